"""Outcomes in which a `count` stands for that many equal rows."""

import polars as pl


def unmerged(rows: pl.DataFrame) -> pl.DataFrame:
    """Repeat each row by its `count`."""
    each = pl.row_index().repeat_by("count").explode(empty_as_null=False)
    return rows.select(pl.exclude("count").gather(each))
