"""Give a frame's columns and groups as the arrays that the sort kernel takes."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from polars_eval._engines.polars.sort_kernel import Array

PLAIN_NUMBERS = {pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64}
PLAIN_NUMBERS |= {pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_WIDEST_KEY = 2**20


class Numbering(NamedTuple):
    """A number for each row's group, and the way back from numbers to keys."""

    numbers: pl.Series
    keys_of: Callable[[pl.Series], pl.DataFrame]


def number_groups(keys: pl.DataFrame) -> Numbering:
    """Number the groups. One column of integers that lie close together needs no search."""
    first = keys.to_series()
    is_integer = first.dtype.is_integer() and first.dtype in PLAIN_NUMBERS
    if keys.width == 1 and is_integer and len(first) and not first.has_nulls():
        low, high = cast(tuple[int, int], (first.min(), first.max()))
        if high - low < max(_WIDEST_KEY, len(first)) and high < 2**63:
            return Numbering(first, lambda numbers: numbers.cast(first.dtype).to_frame(first.name))
    distinct = keys.lazy().unique().collect()
    numbered = distinct.lazy().with_row_index("number")
    found = keys.lazy().join(
        numbered, keys.columns, "left", nulls_equal=True, maintain_order="left"
    )
    return Numbering(found.select("number").collect()["number"], lambda numbers: distinct[numbers])


def as_array(column: pl.Series) -> Array:
    """Give a column as it is or, if NumPy lacks its type, as ranks."""
    is_plain = column.dtype in PLAIN_NUMBERS or column.dtype == pl.Boolean
    values = column if is_plain else column.rank("dense")
    chunks = [chunk.to_numpy() for chunk in values.get_chunks()]
    # NumPy joins long chunks faster than Polars does, and gives the memory back sooner.
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
