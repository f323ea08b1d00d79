"""What a model's predictions cost, beside the cheapest constant prediction."""

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.cost_table import UNPRICED
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import CELLS
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES

_PAIR = ["actual", "predicted"]


def cost(cells: Cells, prices: pl.DataFrame | None = None) -> pl.LazyFrame:
    """Charge what the tally added up, or else by a table of `prices`, or else 1 for each error."""
    if "spent" in cells.table.collect_schema():
        totals = cells.table.with_columns(
            total=pl.sum_horizontal(CELLS),
            correct=pl.col("tp") + pl.col("tn"),
            constant=pl.min_horizontal("flagged", "passed"),
        )
    else:
        totals = cells.with_sizes(_priced_totals(cells.pairs(), cells.groups, prices))
    total = pl.col("total")
    spent, constant = (pl.when(total > 0).then(name) for name in ("spent", "constant"))
    return totals.select(
        *cells.groups.keys,
        *SIZES,
        accuracy=ratio(pl.col("correct"), total),
        total_cost=spent,
        mean_cost=ratio(spent, total),
        baseline_cost=constant,
        savings=constant - spent,
    )


def _priced_totals(pairs: pl.LazyFrame, groups: Groups, table: pl.DataFrame | None) -> pl.LazyFrame:
    """Give `total, correct, spent, constant` per group. With no table, every error costs 1."""
    count, hit = pl.col("count"), pl.col("actual") == pl.col("predicted")
    actuals = groups.agg(pairs, [count.sum()], "actual")
    if table is None:
        priced = pairs.with_columns(cost=(~hit).cast(pl.Float64))
        constant = groups.agg(actuals, [(count.sum() - count.max()).cast(pl.Float64)])
    else:
        priced = with_cost(pairs, table).map_batches(all_priced)
        constant = cheapest_constant(actuals.cache(), groups, table).drop("predicted")
    sums = [
        count.sum().alias("total"),
        (count * hit).sum().alias("correct"),
        (count * pl.col("cost")).sum().alias("spent"),
    ]
    return groups.join(groups.agg(priced, sums), constant.rename({"count": "constant"}))


def with_cost(pairs: pl.LazyFrame, table: pl.DataFrame) -> pl.LazyFrame:
    free = pl.when(pl.col("actual") == pl.col("predicted")).then(0.0)
    return pairs.join(table.lazy(), _PAIR, "left").with_columns(pl.col("cost").fill_null(free))


def all_priced(priced: pl.DataFrame) -> pl.DataFrame:
    if priced["cost"].has_nulls():
        actual, predicted = priced.filter(pl.col("cost").is_null()).sort(_PAIR)[_PAIR].row(0)
        raise refusal(UNPRICED, argument="costs", actual=actual, predicted=predicted)
    return priced


def cheapest_constant(actuals: pl.LazyFrame, groups: Groups, table: pl.DataFrame) -> pl.LazyFrame:
    """Give the one `predicted` class that costs least, and its cost as `count`.

    A class that the table cannot price for every actual one is skipped.
    """
    offered = actuals.join(table.lazy().select(pl.col("predicted").unique()), how="cross")
    own = actuals.with_columns(predicted="actual")
    candidates = pl.concat([offered, own]).unique([*groups.keys, *_PAIR])
    sums = [(pl.col("count") * pl.col("cost")).sum(), pl.col("cost").count().alias("priced")]
    totals = groups.agg(with_cost(candidates, table), sums, "predicted")
    needed = groups.agg(actuals, [pl.len().alias("classes")])
    complete = groups.join(totals, needed).filter(pl.col("priced") == pl.col("classes"))
    return groups.agg(
        complete, [pl.col("count").min(), pl.col("predicted").sort_by("count", "predicted").first()]
    )
