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
    parts = [
        pairs.filter(hit).select(*groups.keys, label="actual", tp=count, pairs=1),
        pairs.filter(~hit).select(*groups.keys, label="predicted", fp=count, pairs=1),
        pairs.filter(~hit).select(*groups.keys, label="actual", fn=count, pairs=1),
    ]
    if labels is not None:
        listed = groups.present(pairs).join(labels.to_frame("label").lazy(), how="cross")
        parts.append(listed.drop("rows"))
    sums = [pl.col("tp", "fp", "fn", "pairs").sum()]
    classes = groups.agg(pl.concat(parts, how="diagonal"), sums, "label")
    totals = groups.agg(pairs, [count.sum().alias("total"), pl.len().alias("all_pairs")])
    # Subtracting weights leaves rounding dust where the answer is 0; counting pairs does not.
    rest = (pl.col("total") - pl.col("tp") - pl.col("fp") - pl.col("fn")).clip(lower_bound=0)
    tn = pl.when(pl.col("pairs") < pl.col("all_pairs")).then(rest).otherwise(0)
    return groups.join(classes, totals).select(*groups.keys, "label", *CELLS[:3], tn=tn)
