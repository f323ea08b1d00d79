"""Judge the best threshold on rows that had no say in choosing it."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from polars_eval._inference.bootstrap import are_counts
from polars_eval._inference.scored_rows import as_amounts, is_flagged, pooled
from polars_eval._metrics.registry import CELLS
from polars_eval._options import check_rows
from polars_eval._tally.groups import Groups
from polars_eval._tally.merged import unmerged
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.steps import Steps
from polars_eval._verbs.thresholds import SHOWN, Rule, best_threshold

_ACTUAL, _FOLD, _POS, _NEG = map(pl.col, ("actual", "fold", "pos", "neg"))


class Folds(NamedTuple):
    """How many folds to make, and which."""

    k: int
    seed: int
    weight_kind: str | None = None


def with_cross_fit(
    tally: Outcomes, rule: Rule, folds: Folds, resolution: int | None, names: Sequence[str] = SHOWN
) -> pl.LazyFrame:
    """Give the result of `best_threshold`, and then `cross_fitted`."""
    groups, rows = tally.groups, tally.table.cache()
    amounts = pooled(as_amounts(rows, *groups.keys), groups, resolution)
    best = best_threshold(Steps(amounts, tally.row_counts, groups), *rule, names)
    schema = rows.collect_schema()

    def cross_fit(table: pl.DataFrame) -> pl.DataFrame:
        cells = _held_out_cells(_dealt(table, groups, folds), groups, rule, resolution)
        return rule.with_metric(cells).select(*groups.keys, cross_fitted=rule.metric).collect()

    columns = {**{key: schema[key] for key in groups.keys}, "cross_fitted": pl.Float64()}
    return groups.join(best, rows.map_batches(cross_fit, schema=columns))


def _dealt(rows: pl.DataFrame, groups: Groups, folds: Folds) -> pl.DataFrame:
    """Give the amounts from the highest score down, each with its `fold`.

    In each group the negatives are shuffled and dealt to the folds in turn, and then the
    positives. A row's luck depends only on its place in its class, in the order of its values.
    """
    import numpy as np

    if (
        "weight" in rows
        and rows["weight"].is_finite().all()
        and are_counts(rows, folds.weight_kind)
    ):
        copies = pl.col("weight") * (pl.col("count") if "count" in rows else 1)
        rows = rows.with_columns(count=copies, weight=1.0)
    if "count" in rows:
        check_rows(int(rows["count"].sum()), "{cross_fit}", "pass a sample of the rows")
        rows = unmerged(rows.cast({"count": pl.Int64}))
    values = pl.exclude(*groups.keys, "predicted")
    ordered = rows.sort("predicted", values, descending=True)
    place = groups.over(pl.int_range(pl.len()), "actual")
    ticket = ordered.select(2 * place + _ACTUAL).to_series().to_numpy()
    luck = np.random.default_rng(folds.seed).random(ticket.max(initial=0) + 1)[ticket]
    turn = groups.over((pl.col("luck") + _ACTUAL).rank("ordinal")) - 1
    dealt = ordered.with_columns(luck=luck).lazy().with_columns(fold=turn % folds.k)
    return as_amounts(dealt, *groups.keys, "fold").collect()


def _held_out_cells(
    dealt: pl.DataFrame, groups: Groups, rule: Rule, resolution: int | None
) -> pl.LazyFrame:
    """Add up the cells and costs of the folds, for the groups in which each has a threshold."""
    keys, by_fold = groups.keys, Groups((*groups.keys, "fold"))
    amounts = pooled(dealt.lazy(), by_fold, resolution).collect().lazy()
    totals = groups.agg(amounts, [(_POS + _NEG).sum().alias("whole")]).collect().lazy()

    def thresholds(fold: int) -> pl.DataFrame:
        training = pooled(amounts.filter(fold != _FOLD).drop("fold"), groups, resolution)
        steps = Steps(training, training, groups, presorted=None if resolution else training)
        chosen = rule.winners(steps, totals)
        return chosen.select(*keys, "threshold", fold=pl.lit(fold, dealt["fold"].dtype)).collect()

    # A fold at a time, so that memory does not grow with their number.
    chosen = pl.concat(map(thresholds, range(max(1, dealt["fold"].n_unique()))))
    flagged = is_flagged("score")
    parts = (_POS * flagged, _NEG * flagged, _POS * ~flagged, _NEG * ~flagged)
    sums = [part.sum().alias(cell) for cell, part in zip(CELLS, parts, strict=True)]
    if rule.prices is None:
        sums.append(pl.when(flagged).then("flagged").otherwise("passed").sum().alias("cost"))
    judged = (pl.col("threshold").is_not_null().all() & (pl.len() > 0)).alias("judged")
    return groups.agg(by_fold.join(dealt.lazy(), chosen.lazy()), [*sums, judged]).filter("judged")
