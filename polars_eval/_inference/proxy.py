"""The method "proxy": a metric of the true labels, from a few of them and a proxy on every row."""

import itertools

import polars as pl

from polars_eval._inference.distributions import normal_critical, normal_p
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import COPIES, observations
from polars_eval._tally.cells import Cells
from polars_eval._tally.tally import refusing

_IS_GOLD, _N_GOLD = pl.col("is_gold"), pl.col("n_gold")
_AMOUNTS = {"rows": COPIES, "labelled": COPIES * _IS_GOLD, "positive": COPIES * pl.col("truth")}
_UNLABELLED = (
    "too many rows have a pair of prediction and {argument} that no labelled row has; "
    "label some rows of every pair, chosen at random"
)


def with_proxy(cells: Cells, outputs: list[str], analysis: Analysis) -> pl.LazyFrame:
    """Give each group's sizes, `n_gold`, estimates and limits, and for two models their test."""
    groups, flags = cells.groups, ["actual", *outputs]
    ways = list(itertools.product((False, True), repeat=len(flags)))
    masks = [pl.all_horizontal(map(pl.Expr.eq, map(pl.col, flags), way)) for way in ways]
    sums = [
        pl.concat_arr((amount * mask).sum() for mask in masks).alias(name)
        for name, amount in _AMOUNTS.items()
    ]
    counts = groups.agg(observations(cells, analysis.weight_kind), sums)
    subject = "estimate" if len(outputs) == 1 else "difference"
    of_two = [] if len(outputs) == 1 else ["estimate_a", "estimate_b", "statistic"]
    figures = [subject, "std_error", "ci_low", "ci_high", *of_two]

    def estimated(table: pl.DataFrame) -> pl.DataFrame:
        from polars_eval._inference.strata import Strata  # loads NumPy

        rows, labelled, positive = (table[name].to_numpy() for name in _AMOUNTS)
        strata = Strata(rows, labelled, positive, ways, analysis)
        down, up = strata.reach(normal_critical(analysis.level))
        values = [strata.value, sum(strata.reach(1)) / 2, strata.value - down, strata.value + up]
        values += [*strata.estimates(), strata.touching_z()] if of_two else []
        found = table.select(*groups.keys, is_guess=pl.Series(strata.is_guess()))
        found = found.hstack(pl.DataFrame(dict(zip(figures, values, strict=True))))
        return found.with_columns(pl.when(~pl.col("is_guess")).then(pl.col(figures).fill_nan(None)))

    schema = {key: counts.collect_schema()[key] for key in groups.keys}
    schema |= {"is_guess": pl.Boolean()} | dict.fromkeys(figures, pl.Float64())
    gold = groups.agg(cells.table, [(pl.col("count") * _IS_GOLD).sum().alias("n_gold")])
    result = groups.join(cells.with_sizes(gold), counts.map_batches(estimated, schema=schema))
    result = result.with_columns(_N_GOLD.fill_null(0).cast(pl.Int64))
    is_hopeless = pl.col("is_guess").all() & (pl.col("is_guess") & (_N_GOLD > 0)).any()
    result = refusing(result, is_hopeless, _UNLABELLED, argument="proxy")
    return result.with_columns(p_value=normal_p(pl.col("statistic"))) if of_two else result


def gold_count(analysis: Analysis) -> list[pl.Expr]:
    """Select `n_gold`, if there is a proxy."""
    return [_N_GOLD] if analysis.method == "proxy" else []
