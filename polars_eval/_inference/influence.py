"""How much each observation moves a metric, which is all that a closed form needs to know of it.

Every metric gives the same columns:

- `estimate`, of the observation's group;
- `z`, its weight times the metric's derivative by that weight;
- `share_1` and `share_2`, its share of each of the two totals that the metric rests on, such as
  the positives and the negatives. A plain ratio has the same total twice.
"""

import polars as pl

from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import AMOUNT, WEIGHT
from polars_eval._inference.placed_rows import Placed, placed_rows
from polars_eval._metrics import averages
from polars_eval._metrics.arithmetic import ratio, shared_value
from polars_eval._metrics.formulas import is_ratio_of_sums, of_cells, proportion
from polars_eval._metrics.ranking import Placement
from polars_eval._metrics.registry import AREAS, CELLS
from polars_eval._tally.cells import cell_masks, class_position, one_against_rest
from polars_eval._tally.groups import Groups, RankingGroups
from polars_eval._tally.ordered_classes import (
    BY_CHANCE,
    KAPPA,
    OBSERVED,
    placed_classes,
    with_distances,
)
from polars_eval._versions import cached

FIGURES = ("estimate", "z", "share_1", "share_2")
_ACTUAL, _ESTIMATE, _COUNT = map(pl.col, ("actual", "estimate", "count"))
_STEP = 2.0**-10
_NUDGES = pl.LazyFrame(
    [
        ("", 1.0, 0.0),
        *(
            (cell, 1 + steps * _STEP, part / (12 * _STEP))
            for cell in CELLS
            for steps, part in ((-2, 1), (-1, -8), (1, 8), (2, -1))
        ),
    ],
    ["cell", "factor", "part"],
    orient="row",
)
"""The cells as they are, and the five-point rule for a derivative by the logarithm of each."""


def influence(
    rows: pl.LazyFrame, groups: Groups, analysis: Analysis, output: str = "predicted"
) -> pl.LazyFrame:
    """Add the `FIGURES` to some observations, for the model whose column is `output`."""
    metric = analysis.metric
    if metric.family == "ranking":
        return _of_ranking(rows, groups, analysis, output)
    if not is_plain_ratio(analysis):
        return _of_formula(rows, groups, analysis, output)
    part, whole = pl.col(output), pl.lit(1.0)
    if metric.family == "cells":
        part, whole = proportion(metric.name, cell_masks(_ACTUAL, part), analysis.beta)
    moved = _of_ratio(rows.with_columns(part=part.cast(pl.Float64), whole=whole), groups)
    if metric.name == "total_cost":
        # In units of the total weight, whose square might overflow. A row adds all of its cost.
        return moved.with_columns(z=pl.col("share_1") * part)
    return moved


def is_plain_ratio(analysis: Analysis) -> bool:
    """Tell whether the metric divides one sum over the rows by another."""
    metric = analysis.metric
    is_binary = metric.family == "cells" and analysis.average == "binary"
    return metric.is_amount or (is_binary and is_ratio_of_sums(metric.name))


def weighs_classes_alike(analysis: Analysis) -> bool:
    """Tell whether the metric is a mean over many classes, in which a rare one counts in full."""
    if analysis.metric.name == "balanced_accuracy":
        return analysis.average != "binary"
    return analysis.average == "macro" and analysis.metric.name not in averages.of_whole_matrix()


def _of_ratio(rows: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Each row adds its `part` above the line and its `whole` below."""
    part, whole, total = map(pl.col, ("part", "whole", "total"))
    return (
        groups.with_totals(rows, estimate=(AMOUNT * part).sum(), total=(AMOUNT * whole).sum())
        .with_columns(estimate=ratio(_ESTIMATE, total), total=ratio(WEIGHT, total))
        .with_columns(
            z=total * (part - _ESTIMATE * whole), share_1=total * whole, share_2=total * whole
        )
        .drop("total", "part", "whole")
    )


def _of_ranking(
    rows: pl.LazyFrame, groups: Groups, analysis: Analysis, output: str
) -> pl.LazyFrame:
    placed = Placement(pl.col(output), _ACTUAL, AMOUNT, WEIGHT)
    assert analysis.metric.influence is not None
    if isinstance(groups, RankingGroups) and analysis.metric.name in AREAS:
        ordered, placed = placed_rows(rows, groups, placed), Placed(*placed)
    else:
        ordered = groups.sort(rows, output)
    for stage in (stages := analysis.metric.influence(placed)):
        ordered = ordered.with_columns(**{k: groups.over(value) for k, value in stage.items()})
    return ordered.drop({name for stage in stages for name in stage}.difference(FIGURES))


def _of_formula(
    rows: pl.LazyFrame, groups: Groups, analysis: Analysis, output: str
) -> pl.LazyFrame:
    rows = cached(rows)
    of_each_pair = _of_weighted_kappa if analysis.kappa_weights else _of_each_pair
    per_weight = of_each_pair(pairs_of(rows, groups, output), groups, analysis)
    on = [*groups.keys, "actual", output]
    found = rows.join(per_weight.rename({"predicted": output}), on, nulls_equal=True)
    return found.with_columns(pl.col(FIGURES[1:]) * WEIGHT)


def _of_each_pair(pairs: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give the `FIGURES` of a unit of weight in each pair of classes.

    It moves a cell of its actual class and one of its predicted, and `tn` of the others.
    """
    keys, pairs = groups.keys, cached(pairs.with_columns(total=groups.over(_COUNT.sum())))
    slopes = cached(_slopes(pairs.with_columns(_COUNT / pl.col("total")), groups, analysis))
    tp, fp, fn, tn, all_tn = map(pl.col, (*CELLS, "all_tn"))
    of_actual = slopes.select(*keys, actual="label", hit=tp - tn, miss=fn - tn)
    of_predicted = slopes.select(*keys, predicted="label", false_alarm=fp - tn)
    of_group = groups.agg(slopes, [shared_value(_ESTIMATE), tn.sum().alias("all_tn")])
    joined = groups.join(pairs, of_group)
    for side, table in (("actual", of_actual), ("predicted", of_predicted)):
        joined = joined.join(table, [*keys, side], "left", nulls_equal=True)
    hit, miss, false_alarm = (pl.col(name).fill_null(0) for name in ("hit", "miss", "false_alarm"))
    slope = all_tn + pl.when(pl.col("predicted") == _ACTUAL).then(hit).otherwise(miss + false_alarm)
    return joined.select(
        *keys,
        "actual",
        "predicted",
        "estimate",
        z=pl.when(_ESTIMATE.is_not_null()).then(slope / pl.col("total")),
        **_class_shares(groups, analysis),
    )


def _of_weighted_kappa(pairs: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Do the same for weighted kappa, which is no formula of each class's cells.

    A pair adds its distance to the observed one, and each of its classes adds to that by chance.
    """
    assert analysis.kappa_weights is not None
    pairs = cached(pairs)
    classes = placed_classes(pairs, groups, analysis.labels)
    apart = with_distances(pairs, classes, groups, analysis.kappa_weights)
    summed = groups.with_totals(
        apart, total=_COUNT.sum(), observed=OBSERVED, by_chance=BY_CHANCE, estimate=KAPPA
    )
    to_chance = (1 - _ESTIMATE) * (pl.col("from_actual") + pl.col("from_predicted"))
    slope = ratio(to_chance - pl.col("distance") - pl.col("observed"), pl.col("by_chance"))
    return summed.select(
        *groups.keys,
        *("actual", "predicted", "estimate"),
        z=slope / pl.col("total"),
        **_class_shares(groups, analysis),
    )


def pairs_of(rows: pl.LazyFrame, groups: Groups, output: str = "predicted") -> pl.LazyFrame:
    """Add up observations as `actual, predicted, count`."""
    renamed = rows.with_columns(predicted=output)
    return groups.agg(renamed, [AMOUNT.sum().alias("count")], "actual", "predicted")


def classes_of(pairs: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give the cells of each class that a formula of the cells reads, and whether it is listed."""
    if analysis.average == "binary":
        return one_against_rest(pairs, groups, pl.Series([True])).filter("label")
    classes = one_against_rest(pairs, groups, analysis.labels)
    return classes.with_columns(listed=class_position(analysis.labels).is_not_null())


def formula(analysis: Analysis, add: averages.Sum = pl.Expr.sum) -> pl.Expr:
    """Give the metric from `classes_of`, where `add` sums a term over the classes."""
    name, beta = analysis.metric.name, analysis.beta
    if analysis.average == "binary":
        return of_cells(name, beta, lambda cell: add(pl.col(cell)))
    return averages.average(name, analysis.average, beta, add)


def of_pairs(pairs: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give each group's `estimate` of a formula of the cells."""
    classes = classes_of(cached(pairs), groups, analysis).with_columns(
        averages.near_one(groups.over)
    )
    return groups.agg(classes, [formula(analysis).alias("estimate")])


def _slopes(pairs: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give the estimate, and its derivative by each cell of each class."""
    cell, as_is = pl.col("cell"), pl.col("cell") == ""
    nudged = (
        classes_of(pairs, groups, analysis)
        .join(_NUDGES, how="cross")
        .with_columns(
            *(pl.col(each).alias(f"plain_{each}") for each in CELLS),
            *(pl.col(each) * pl.when(cell == each).then("factor").otherwise(1) for each in CELLS),
        )
    )
    terms: dict[str, pl.Expr] = {}

    def as_column(term: pl.Expr) -> pl.Expr:
        terms[name := f"term_{len(terms)}"] = term
        return pl.col(name)

    def with_the_other_classes(term: pl.Expr) -> pl.Expr:
        plain = pl.when(as_is).then(term).sum()
        return term + (groups.over(plain) - groups.over(plain, "label"))

    def slope(of: str) -> pl.Expr:
        change = pl.when(cell == of).then(pl.col("value") * pl.col("part")).sum()
        return ratio(change, pl.col(f"plain_{of}").max()).fill_null(0).alias(of)

    value = formula(analysis, as_column)
    nudged = nudged.with_columns(**terms)
    if analysis.average != "binary":
        nudged = nudged.with_columns(with_the_other_classes(pl.col(name)) for name in terms)
    estimate = pl.when(as_is).then("value").max().alias("estimate")
    return groups.agg(nudged.with_columns(value=value), [estimate, *map(slope, CELLS)], "label")


def _class_shares(groups: Groups, analysis: Analysis) -> dict[str, pl.Expr]:
    """Give the shares of a unit of weight, for a table of pairs."""
    support = groups.over(_COUNT.sum(), "actual")
    if analysis.average == "binary":
        # A formula that divides by the predicted classes rests on them as much as on the actual.
        sides = ("actual", "predicted")[: 1 + ("flagged" in analysis.metric.formula)]
        parts = [(pl.col(side), groups.over(_COUNT.sum(), side) * len(sides)) for side in sides]
        return {
            "share_1": pl.sum_horizontal(side / total for side, total in parts),
            "share_2": pl.sum_horizontal(~side / total for side, total in parts),
        }
    share = 1 / pl.col("total")
    if analysis.average == "macro" or analysis.metric.name == "balanced_accuracy":
        share = 1 / (support * groups.over(_ACTUAL.n_unique()))
    return {"share_1": share, "share_2": share}
