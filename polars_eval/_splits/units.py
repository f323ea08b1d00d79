"""Shuffle the units of a split, which are its groups or else its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._splits import hashing
from polars_eval._splits.inputs import Inputs, as_table

Integers: TypeAlias = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Units:
    """What a split deals out, checked."""

    ids: list[pl.Series]
    """The id columns, a row for each unit. Empty when the position is the id."""
    words: list[hashing.Words]
    rows: int
    group: Integers | None
    """The unit of each row, if units are groups."""
    stratum: Integers | None
    """A code for the stratum of each row, if stratified."""

    @classmethod
    def of(cls, inputs: Inputs, values: Sequence[pl.Series], rows: int) -> Units:
        """Read the values of `inputs.columns`."""
        strata, groups, ids = inputs.read(values)
        words = hashing.id_words(ids) if ids else hashing.position_words(rows)
        if ids:
            _check_unique(inputs, ids, words)
        group = None
        if groups:
            group = codes(groups)
            member = np.empty(int(group.max()) + 1 if rows else 0, np.int64)
            member[group] = np.arange(rows)
            ids = [column[member] for column in groups]
            words = hashing.id_words(ids)
        return cls(ids, words, rows, group, codes(strata) if strata else None)

    def __len__(self) -> int:
        return len(self.words[0])

    def shuffle(self, hashes: hashing.Words) -> Integers:
        """List the units by hash, then by id."""
        # Sorting bare numbers is several times faster than an arg-sort, so the unit rides along.
        packed = hashes.astype(np.uint64)
        packed <<= 32
        packed |= np.arange(len(hashes), dtype=np.uint32)
        packed.sort()
        order = packed.astype(np.uint32)
        if self.ids:  # Positions never collide.
            equal = np.flatnonzero(np.diff(packed >> 32) == 0)
            if len(equal):
                places = np.union1d(equal, equal + 1)
                tied = order[places]
                table = as_table([pl.Series(hashes[tied]), *(ids[tied] for ids in self.ids)])
                order[places] = tied[
                    table.select(pl.arg_sort_by(table.columns)).to_series().to_numpy()
                ]
        return order


def _check_unique(inputs: Inputs, keys: list[pl.Series], words: list[hashing.Words]) -> None:
    """Raise if two keys are equal, comparing only those whose hashes are."""
    hashes = hashing.hashes(words, 0, 0, hashing.ASSIGN)
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(shared):
        suspect = pl.Series(hashes).is_in(pl.Series(shared).implode())
        inputs.refuse_duplicates([key.filter(suspect) for key in keys])


def codes(columns: Sequence[pl.Series]) -> Integers:
    """Number the distinct values from 0, in no particular order. Null is a value."""
    if len(columns) == 1 and (quick := _small_codes(columns[0])) is not None:
        return quick
    table = as_table(columns)
    known = table.unique().with_row_index("code")
    found = table.join(known, on=table.columns, nulls_equal=True, maintain_order="left")
    return found["code"].to_numpy()


def _small_codes(column: pl.Series) -> Integers | None:
    """Number labels by a look-up table, which is several times faster than a join."""
    if column.dtype == pl.String:
        column = column.cast(pl.Categorical(pl.Categories.random()))
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.to_physical()
    narrow = column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128)
    if not (narrow or column.dtype == pl.Boolean) or column.has_nulls() or column.is_empty():
        return None
    values = column.to_numpy()
    if values.dtype == bool:
        values = values.view(np.uint8)
    if values.min() < 0 or values.max() > len(values) + 1000:
        return None
    seen = np.zeros(int(values.max()) + 1, bool)
    seen[values] = True
    return values if seen.all() else (seen.cumsum() - 1)[values]


def by_stratum(order: Integers, stratum: Integers | None) -> tuple[Integers, Integers]:
    """Bring each stratum together where it first appears. Return that order and their sizes."""
    if stratum is None:
        return order, np.array([len(order)])
    sizes = np.bincount(stratum.astype(np.intp, copy=False))
    small = np.min_scalar_type(len(sizes))  # NumPy sorts narrow integers in linear time.
    shuffled = stratum.astype(small).take(order)
    first = np.full(len(sizes), len(order))
    for i in range(0, len(order), 1 << 16):  # Most often the first block holds every stratum.
        block = shuffled[i : i + (1 << 16)]
        np.minimum.at(first, block, np.arange(i, i + len(block)))
        if i == 0 and first.max() < len(order):
            break
    strata = first.argsort()
    rank = strata.argsort().astype(small)
    return order.take(rank.take(shuffled).argsort(kind="stable")), sizes[strata]
