"""Refuse the rows in which `weak_slices` or `fairness` would find nothing, and so look clean."""

from dataclasses import replace

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import NO_LABELS
from polars_eval._tally.tally import Tally

MANY_VALUES = 50
"""With no more, a column is never taken for an id."""
_VALUE, _SIZE = pl.col("value"), pl.col("size")


def requiring_rows(tally: Tally, y_true: Column) -> Tally:
    """Give the same tally, which raises when it is read if it has no rows."""

    def checked(table: pl.DataFrame) -> pl.DataFrame:
        if table.is_empty():
            raise refusal(NO_LABELS, column=y_true)
        return table

    return replace(tally, table=tally.table.map_batches(checked))


def refuse_id(rows: pl.DataFrame, column: Column, min_rows: int = 30, *, is_cut: bool) -> None:
    """An id has many values that are all rare, or whole numbers too close never to repeat.

    Each of the rows has a `value`, and stands for `size` rows. Values that are cut may be rare.
    """
    if is_cut and not column.dtype.is_integer():
        return
    seen = rows.drop_nulls("value").group_by("value").agg(_SIZE.sum())
    if is_cut:
        # So many numbers, drawn at random from this span, would give 20 equal pairs.
        is_dense = _VALUE.max().cast(pl.Float64) - _VALUE.min() < seen.height**2 / 40
        is_id, fix = is_dense & (_SIZE.max() == 1), "cast it to a float if it is a quantity"
    else:
        is_id, fix = _SIZE.max() < max(min_rows, 2), "put its values into fewer groups"
    if seen.height > MANY_VALUES and seen.select(is_id).item():
        text = "{column} looks like an id, with {values:,} values that hardly repeat; "
        raise refusal(text + f"leave it out, or {fix}", column=column, values=seen.height)
