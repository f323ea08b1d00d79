"""Shuffle the units of a split, which are its groups or else its rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polars_eval._engines.polars.frame_sort import as_array
from polars_eval._splits import hashing
from polars_eval._splits.blocks import BLOCK, Integers, blocks, by_code, count_codes
from polars_eval._splits.hashing import Words, id_words
from polars_eval._splits.split_columns import SplitBy, Values, as_ids, refuse_nan, side_by_side


class Shuffle(NamedTuple):
    """The units of one repeat, in the order that docs/hash.md calls slot."""

    by_stratum: Integers
    """By hash, with each stratum brought together where it first appears."""
    sizes: Integers
    """The units in each stratum, as they come in `by_stratum`."""


class Units:
    """What a split deals out, read from the values of its columns."""

    def __init__(self, by: SplitBy, values: Values, rows: int) -> None:
        for column in by.stratify:
            refuse_nan(column, values[column])
        groups = [as_ids(column, values[column]) for column in by.groups]
        self.ids = [as_ids(column, values[column]) for column in by.key]
        """The id columns, a row for each unit. Empty when the position is the id."""
        self.words, self.count = id_words(self.ids), rows
        if self.ids:
            _check_unique(by, self.ids, self.words)
        self.stratum_of_row = _codes([values[c] for c in by.stratify]) if by.stratify else None
        self.group_of_row = _codes(groups) if groups else None
        if self.group_of_row is not None:
            self.count = int(self.group_of_row.max()) + 1 if rows else 0
            member = np.empty(self.count, np.uint32)
            member[self.group_of_row] = np.arange(rows, dtype=np.uint32)
            self.ids = [column[member] for column in groups]
            self.words = id_words(self.ids)

    def by_hash(self, hashes: Words) -> Integers:
        """List the units by hash, then by id. The list takes the memory of `hashes`."""
        # Sorting bare numbers is several times faster than an arg-sort, so the unit rides along.
        packed = hashes.astype(np.uint64)
        packed <<= 32
        for block in blocks(self.count):
            packed[block] |= np.arange(block.start, block.stop, dtype=np.uint64)
        packed.sort()
        order = hashes
        order[:] = packed
        if not self.ids:  # Positions never collide.
            return order
        packed >>= 32
        collisions = np.flatnonzero(packed[1:] == packed[:-1])
        if len(collisions):
            places = np.union1d(collisions, collisions + 1)
            tied = order[places]
            table = side_by_side([pl.Series(packed[places]), *(ids[tied] for ids in self.ids)])
            by_id = table.select(pl.arg_sort_by(table.columns)).to_series()
            order[places] = tied[by_id.to_numpy()]
        return order


def stratified(by_hash: Integers, stratum: Integers | None) -> Shuffle:
    """Order the units by slot, given the stratum of each."""
    if stratum is None:
        return Shuffle(by_hash, np.array([len(by_hash)]))
    sizes = count_codes(stratum)
    strata = _in_order_of_appearance(by_hash, stratum, len(sizes))
    narrow = np.min_scalar_type(len(sizes))  # NumPy sorts narrow integers in linear time.
    turn = strata.argsort().astype(narrow)[stratum]
    sizes = sizes[strata]
    return Shuffle(by_code(by_hash, turn, sizes), sizes)


def _check_unique(by: SplitBy, keys: list[pl.Series], words: list[Words]) -> None:
    """Raise if two keys are equal. It is faster to compare only those whose hashes are."""
    hashes = hashing.hashes(words, len(keys[0]), 0, 0, hashing.ASSIGN)
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(shared):
        suspect = pl.Series(hashes).is_in(pl.Series(shared).implode())
        by.refuse_duplicates([key.filter(suspect) for key in keys])


def _in_order_of_appearance(order: Integers, codes: Integers, count: int) -> Integers:
    first = np.full(count, len(order))
    for block in blocks(len(order), max(BLOCK // 8, count)):
        np.minimum.at(first, codes.take(order[block]), np.arange(block.start, block.stop))
        if first.max() < len(order):
            break  # Most often the first block holds every code.
    return first.argsort()


def _codes(columns: Sequence[pl.Series]) -> Integers:
    """Number the distinct values from 0, in no particular order. Null is a value."""
    if len(columns) == 1 and (quick := _small_codes(columns[0])) is not None:
        return quick
    table = side_by_side(columns)
    is_long = table.height > 16 * BLOCK  # A stream copies less, but is slower to start.
    rows: Any = table.lazy() if is_long else table
    known = rows.unique().with_row_index("code")
    found = rows.join(known, on=table.columns, nulls_equal=True, maintain_order="left")
    if is_long:
        found = found.select("code").collect(engine="streaming")
    return as_array(found["code"])


def _small_codes(column: pl.Series) -> Integers | None:
    """Number labels by a look-up table, which is several times faster than a join."""
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical(pl.Categories.random()))
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.to_physical()
    narrow = column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128)
    if not (narrow or column.dtype == pl.Boolean) or column.has_nulls() or column.is_empty():
        return None
    values = as_array(column)
    if values.dtype == bool:
        values = values.view(np.uint8)
    span = int(values.max()) + 1
    if values.min() < 0 or span > len(values) + 1000:
        return None
    seen, narrowest = np.zeros(span, bool), np.min_scalar_type(span)
    seen[values] = True
    return values.astype(narrowest) if seen.all() else (seen.cumsum() - 1).astype(narrowest)[values]
