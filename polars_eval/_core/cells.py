"""The cells tally: how much weight has each actual and predicted class."""

from __future__ import annotations

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs
from polars_eval._core.rows import Rows

CELLS = ("tp", "fp", "fn", "tn")


def binary_cells(inputs: Inputs) -> dict[str, pl.Expr]:
    """Aggregate the four cells as masked sums, several times faster than grouping by class."""
    actual, predicted = inputs.actual, inputs.output
    masks = (actual & predicted, ~actual & predicted, actual & ~predicted, ~actual & ~predicted)
    return {cell: inputs.total(mask).alias(cell) for cell, mask in zip(CELLS, masks, strict=True)}


def class_pairs(rows: Rows) -> pl.LazyFrame:
    """Tally `actual, predicted, count` for the pairs that occur."""
    keys = rows.groups.keys
    if rows.dtype == pl.Boolean:
        cells = rows.summary(*binary_cells(rows).values())
        pairs = cells.unpivot(CELLS, index=keys, variable_name="cell", value_name="count")
        cell = pl.col("cell")
        pairs = pairs.with_columns(
            actual=cell.is_in(["tp", "fn"]), predicted=cell.is_in(["tp", "fp"])
        )
    else:
        count = rows.total(rows.kept).alias("count")
        pairs = rows.tally([count], actual=rows.actual, predicted=rows.output)
    return pairs.filter(pl.col("count") > 0).select(*keys, "actual", "predicted", "count").cache()


def one_against_rest(pairs: pl.LazyFrame, groups: Groups, labels: pl.Series | None) -> pl.LazyFrame:
    """Give `label, tp, fp, fn, tn` for each class that occurs or is in `labels`.

    The work grows with the pairs that occur, never with the square of the classes.
    """
    count, hit = pl.col("count"), pl.col("actual") == pl.col("predicted")
    # A pair is booked under its actual class and, if it is an error, under its predicted class.
    parts = [
        pairs.select(*groups.keys, label="actual", tp=count * hit, fn=count * ~hit, actual=True),
        pairs.filter(~hit).select(*groups.keys, label="predicted", fp=count, actual=False),
    ]
    if labels is not None:
        parts.append(groups.each(pairs, labels.alias("label")))
    sums = [pl.col("tp", "fp", "fn", "actual").sum(), pl.col("actual").count().alias("pairs")]
    classes = groups.agg(pl.concat(parts, how="diagonal", parallel=False), sums, "label")
    tp, fp, fn = map(pl.col, CELLS[:3])
    # Subtracting weights leaves rounding dust where the answer is 0; counting pairs does not.
    rest = (groups.over((tp + fn).sum()) - tp - fp - fn).clip(lower_bound=0)
    tn = pl.when(pl.col("pairs") < groups.over(pl.col("actual").sum())).then(rest).otherwise(0)
    return classes.select(*groups.keys, "label", tp, fp, fn, tn=tn)
