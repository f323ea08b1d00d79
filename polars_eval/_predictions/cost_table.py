"""Costs for any number of classes, given as a table."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import polars as pl

from polars_eval._core.columns import Columns, Label
from polars_eval._core.errors import EvalError, listing
from polars_eval._core.groups import Groups
from polars_eval._core.labels import as_classes, as_label

CostTable: TypeAlias = pl.DataFrame | pl.LazyFrame | Mapping[Any, Mapping[Any, float]]
_PAIR = ["actual", "predicted"]


def read_cost_table(
    costs: CostTable, columns: Columns, dtype: pl.DataType, pos_label: Label | None
) -> pl.DataFrame:
    """Read `costs` as `actual, predicted, cost`, with classes of type `dtype`."""
    cells = _cells(costs)
    prices = [_price(*cell) for cell in cells]
    truth, binarised = columns["y_true"], pos_label is not None or "threshold" in columns

    def classes(side: int) -> pl.Series:
        labels = [cell[side] for cell in cells]
        if binarised and not all(isinstance(label, bool) for label in labels):
            positive = 1 if pos_label is None else pos_label
            labels = [as_label("costs", label, [truth]) == positive for label in labels]
        return as_classes("costs", labels, replace(truth, dtype=dtype))

    table = pl.DataFrame(
        {"actual": classes(0), "predicted": classes(1), "cost": pl.Series(prices, dtype=pl.Float64)}
    )
    if (twice := table.select(_PAIR).is_duplicated()).any():
        actual, predicted, _ = cells[twice.arg_true()[-1]]
        raise EvalError(
            f"costs lists actual {actual!r}, predicted {predicted!r} more than once; give each "
            "cell one cost (with threshold= or pos_label= there are only two classes)"
        )
    return table


def _cells(costs: CostTable) -> list[tuple[Any, ...]]:
    if isinstance(costs, pl.DataFrame | pl.LazyFrame):
        if missing := [name for name in (*_PAIR, "cost") if name not in costs.collect_schema()]:
            raise EvalError(f"costs lacks {listing(missing)}; it needs actual, predicted and cost")
        return costs.lazy().select(*_PAIR, "cost").collect().rows()
    if isinstance(costs, Mapping) and all(isinstance(row, Mapping) for row in costs.values()):
        return [(actual, *cell) for actual, row in costs.items() for cell in row.items()]
    raise EvalError("costs takes a table `actual, predicted, cost` or {actual: {predicted: cost}}")


def _price(actual: Any, predicted: Any, cost: Any) -> float:
    if not (hasattr(cost, "__float__") and math.isfinite(cost)):
        shown = "null" if cost is None else "NaN" if cost != cost else repr(cost)
        raise EvalError(
            f"costs holds {shown} for actual {actual!r}, predicted {predicted!r}; "
            "fill in a finite cost"
        )
    return float(cost)


def priced_totals(pairs: pl.LazyFrame, groups: Groups, table: pl.DataFrame | None) -> pl.LazyFrame:
    """Give `total, correct, spent, constant` per group. With no table, every error costs 1."""
    count, hit = pl.col("count"), pl.col("actual") == pl.col("predicted")
    actuals = groups.agg(pairs, [count.sum()], "actual")
    if table is None:
        priced = pairs.with_columns(cost=(~hit).cast(pl.Float64))
        constant = groups.agg(actuals, [(count.sum() - count.max()).cast(pl.Float64)])
    else:
        priced = _with_cost(pairs, table).map_batches(_all_priced)
        constant = _cheapest_constant(actuals.cache(), groups, table)
    sums = [
        count.sum().alias("total"),
        (count * hit).sum().alias("correct"),
        (count * pl.col("cost")).sum().alias("spent"),
    ]
    return groups.join(groups.agg(priced, sums), constant.rename({"count": "constant"}))


def _with_cost(pairs: pl.LazyFrame, table: pl.DataFrame) -> pl.LazyFrame:
    free = pl.when(pl.col("actual") == pl.col("predicted")).then(0.0)
    return pairs.join(table.lazy(), _PAIR, "left").with_columns(pl.col("cost").fill_null(free))


def _all_priced(priced: pl.DataFrame) -> pl.DataFrame:
    if priced["cost"].has_nulls():
        actual, predicted = priced.filter(pl.col("cost").is_null()).sort(_PAIR)[_PAIR].row(0)
        raise EvalError(
            f"costs has no cell for actual {actual!r}, predicted {predicted!r}, which occurs; "
            "add its cost"
        )
    return priced


def _cheapest_constant(actuals: pl.LazyFrame, groups: Groups, table: pl.DataFrame) -> pl.LazyFrame:
    """Try each class as the only prediction, skipping any that the table cannot price."""
    offered = actuals.join(table.lazy().select(pl.col("predicted").unique()), how="cross")
    own = actuals.with_columns(predicted="actual")
    candidates = pl.concat([offered, own]).unique([*groups.keys, *_PAIR])
    sums = [(pl.col("count") * pl.col("cost")).sum(), pl.col("cost").count().alias("priced")]
    totals = groups.agg(_with_cost(candidates, table), sums, "predicted")
    needed = groups.agg(actuals, [pl.len().alias("classes")])
    complete = groups.join(totals, needed).filter(pl.col("priced") == pl.col("classes"))
    return groups.agg(complete, [pl.col("count").min()])
