"""Where each row stands in its group, among all the rows and among those of its class.

The rows have `actual` and a score, `output`, and may have the number of a `group`. One with a null
is left out. A *run* is the rows that a sorted part has of one group.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from polars_eval._engines.polars.frame_sort import as_array, in_bands
from polars_eval._engines.polars.sort_kernel import (
    Array,
    SortedPart,
    differs_from_last,
    in_sorted_parts,
)
from polars_eval._threads import Value, on_threads

_GROUP_BANDS = 32
"""Rows that carry a key are twice as wide, so their bands are half as long."""


class Runs(NamedTuple):
    """The `sizes` of the stretches that an array is cut into."""

    sizes: Array

    def sums(self, values: Array) -> Array:
        if len(self.sizes) == 1:
            return np.atleast_1d(values.sum())
        starts = self.sizes.cumsum() - self.sizes
        sums: Array = np.add.reduceat(np.append(values, 0), starts)
        return np.where(self.sizes > 0, sums, 0)

    def spread(self, values: Array) -> Array:
        """Give each stretch's value to its members."""
        return values if len(self.sizes) == 1 else values.repeat(self.sizes)


class Ranks(NamedTuple):
    """A part's rows of one class: how many rows of the part lie `above` each, and are `tied`."""

    places: Array
    above: Array
    tied: Array | None
    """None if no scores of the part tie."""
    runs: Runs
    shift: Array
    """For each run, what turns a count of rows from the part's start into one from its group's."""
    own_shift: Array
    """The same for a count of the class."""

    def placements(self) -> Array:
        """Give twice the group's rows of the other class that rank above, plus those that tie."""
        own_above, own_tied = self._own()
        doubled: Array = self.above - own_above
        doubled += self.runs.spread(self.shift - self.own_shift)
        doubled += doubled
        return doubled if self.tied is None else doubled + self.tied - own_tied

    def placement_sums(self) -> Array:
        """Add those up in each run. However they tie, its own ranks are as 0, 1, 2, ..."""
        sizes = self.runs.sizes
        tied = sizes if self.tied is None else self.runs.sums(self.tied)
        own = 2 * sizes.cumsum() - sizes + 2 * self.own_shift
        sums: Array = 2 * self.runs.sums(self.above) + tied + sizes * (2 * self.shift - own)
        return sums

    def precisions(self) -> Array:
        """Give the share of the class in the group's rows down to each one's score."""
        own_above, own_tied = self._own()
        own = own_above + (own_tied + self.runs.spread(self.own_shift))
        tied = 1 if self.tied is None else self.tied
        shares: Array = own / (self.above + (tied + self.runs.spread(self.shift)))
        return shares

    def _own(self) -> tuple[Array, Array | int]:
        if self.tied is None:
            return np.arange(len(self.above)), 1
        return _ties(differs_from_last(self.above), slice(None))


class RankedPart:
    """A sorted part, with each run's `group`, and its `counts` of negatives and of positives."""

    def __init__(self, part: SortedPart, carried: Mapping[str, Array]) -> None:
        self._flags, self._starts_step = part.flags, part.starts_step
        self.carried = {k: column.take(part.rows, mode="wrap") for k, column in carried.items()}
        self.group, firsts = part.groups()
        sizes = np.diff(firsts, append=len(self._flags))
        if len(sizes) == 1:
            positives = np.array([np.count_nonzero(self._flags)])
        else:
            positives = np.add.reduceat(self._flags, firsts, dtype=np.int64)
        self.counts = np.stack([sizes - positives, positives])
        self._earlier = np.zeros_like(self.counts)

    def follow(self, last: "RankedPart") -> None:
        """Count the rows that its first group has in the parts before it."""
        if last.group[-1] == self.group[0]:
            self._earlier[:, 0] = last._earlier[:, -1] + last.counts[:, -1]

    def ranks(self, actual: bool) -> Ranks:
        places = np.flatnonzero(self._flags if actual else ~self._flags)
        above, tied = (
            (places, None) if self._starts_step.all() else _ties(self._starts_step, places)
        )
        runs, shifts = Runs(self.counts[int(actual)]), self._shifts()
        return Ranks(places, above, tied, runs, shifts.sum(axis=0), shifts[int(actual)])

    def positives_around(self, dtype: DTypeLike) -> tuple[Array, Array]:
        """Count the group's positives above each row's tie, and through it."""
        shift = Runs(self.counts.sum(axis=0)).spread(self._shifts()[1])
        through = self._flags.cumsum(dtype=dtype) + shift.astype(dtype)
        above = through - self._flags
        if not self._starts_step.all():
            start, length = _ties(self._starts_step, slice(None))
            above, through = above.take(start), through.take(start + length - 1)
        return above, through

    def _shifts(self) -> Array:
        shifts: Array = self._earlier - self.counts.cumsum(axis=1) + self.counts
        return shifts


def in_ranked_parts(read: Callable[[RankedPart], Value], rows: pl.DataFrame) -> list[Value]:
    """Give what `read` makes of each part, in order. Any further columns are `carried`."""
    last: list[RankedPart] = []

    def of_band(band: pl.DataFrame) -> list[Value]:
        columns = {column.name: as_array(column) for column in kept(band)}
        ranked = columns.pop("output"), columns.pop("group", None), columns.pop("actual")
        parts = in_sorted_parts(
            lambda part: RankedPart(part, columns), *ranked, numbered=bool(columns)
        )
        for part in parts:
            if last:
                part.follow(last.pop())
            last.append(part)
        return on_threads(read, parts)

    bands = in_bands(rows, "group", _GROUP_BANDS) if "group" in rows else in_bands(rows, "output")
    # Unlike a loop, `map` lets go of each band before the next is made.
    return [value for values in map(of_band, bands) for value in values]


def placements(rows: pl.DataFrame) -> pl.Series:
    """Give the placements of all the rows, in their own order."""
    found = np.zeros(rows.height, np.min_scalar_type(2 * rows.height))

    def write(part: RankedPart) -> None:
        for ranks in map(part.ranks, (False, True)):
            found[part.carried["row"][ranks.places]] = ranks.placements()

    in_ranked_parts(write, rows.with_row_index("row"))
    return pl.Series(found)


def counted_up(rows: pl.DataFrame) -> pl.DataFrame:
    """Give the rows from the lowest score up, with the positives `below` and `up_to` each."""
    scores, dtype = as_array(rows["output"]), np.min_scalar_type(2 * rows.height)
    flipped = rows.with_columns(output=-scores if scores.dtype.kind == "f" else ~scores)

    def read(part: RankedPart) -> dict[str, Array]:
        below, up_to = part.positives_around(dtype)
        group = part.group.repeat(part.counts.sum(axis=0))
        return part.carried | {"group": group, "below": below, "up_to": up_to}

    return pl.concat(map(pl.DataFrame, in_ranked_parts(read, flipped)), rechunk=False)


def kept(rows: pl.DataFrame) -> pl.DataFrame:
    has_nulls = rows["actual"].has_nulls() or rows["output"].has_nulls()
    return rows.drop_nulls(["actual", "output"]) if has_nulls else rows


def _ties(starts_step: Array, places: Array | slice) -> tuple[Array, Array]:
    """Give where the step of each of some places begins, and its length."""
    edges = np.flatnonzero(np.append(starts_step, True))
    step = starts_step.cumsum(dtype=np.uint32)[places].astype(np.intp)
    start = edges.take(step - 1)
    return start, edges.take(step) - start
