"""The sort kernel: put rows in order by group, and from the highest score down, exactly.

NumPy sorts bare 64-bit words several times faster than anything sorts rows. So each row becomes one
word, of which the `row` number is left out where it is not needed:

    | group | the score's depth below the highest | row | flag |

If the depth does not fit it loses its lowest bits, and the few rows that this leaves level are put
right from their own scores. All but the sort itself works on parts that fit in the cache.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_eval._threads import Value, on_threads, thread_count

Array: TypeAlias = NDArray[Any]

PART_ROWS = 2**17


class SortedPart(NamedTuple):
    """Neighbouring rows of the order. Rows that tie are in the same part."""

    place: slice
    words: Array
    starts_step: Array
    """Whether each row differs from the one before it in group or score."""
    word_format: "WordFormat"

    @property
    def flags(self) -> Array:
        return (self.words.astype(np.uint8) & 1).view(np.bool_)

    @property
    def rows(self) -> Array:
        return self.word_format.rows(self.words)

    @property
    def scores(self) -> Array:
        """Read the scores back from words that have no row numbers, and so have lost nothing."""
        return self.word_format.scores.values_at(self.words >> self.word_format.score_shift)

    def groups(self) -> tuple[Array, Array]:
        """Give the groups that the part has, and the place at which each begins."""
        shift, depths = self.word_format.group_shift, self.word_format.groups
        if depths is None:
            return np.zeros(1, np.int64), np.zeros(1, np.int64)
        codes = self.words >> shift
        firsts = np.flatnonzero(differs_from_last(codes))
        return depths.values_at(codes[firsts]), firsts


class Depths:
    """Whole numbers from 0 up that fall as some values rise, with the same ties: -0.0 is 0.0."""

    def __init__(self, values: Array) -> None:
        self._dtype, self._is_float = values.dtype, values.dtype.kind == "f"
        self._values = values.view(f"i{values.itemsize}") if self._is_float else values
        lows, highs, smallest, largest = zip(*_by_part(self._extremes, len(values)), strict=True)
        lowest, self._highest = min(lows), max(highs)
        # The bits of positive floats rise with them. Any others need their signs and sizes parted.
        self._gap = min(*smallest, max(largest)) if self._is_float and lowest <= 0 else None
        if self._gap is not None:
            self._highest = max(largest) - self._gap
            lowest = -self._highest if lowest < 0 else 0
        self.bits = (self._highest - lowest).bit_length()

    def of(self, rows: slice | Array, out: Array | None = None) -> Array:
        values = self._values[rows]
        if self._gap is not None:
            # Closing the gap around zero nearly always leaves a bit free for the flag.
            sizes, signs = _magnitudes(values), values >> (8 * values.itemsize - 1)
            sizes -= self._gap
            values = np.maximum(sizes, 0, out=sizes)
            values ^= signs
            values -= signs
        wide = values.astype(np.int64, copy=False).view(np.uint64)
        return np.subtract(np.uint64(self._highest % 2**64), wide, out=out)

    def values_at(self, depths: Array) -> Array:
        values = (np.uint64(self._highest % 2**64) - depths).astype(self._values.dtype)
        if self._gap is not None:
            signs = values & np.iinfo(values.dtype).min
            values = (np.abs(values) + self._gap) * (values != 0) | signs
        return values.view(self._dtype)

    def _extremes(self, rows: slice) -> tuple[int, int, int, int]:
        """Give the least and the greatest value, the room below the least size, and the largest."""
        values = self._values[rows]
        low, high = int(values.min()), int(values.max())
        if low > 0 or not self._is_float:
            return low, high, low - 1, high
        sizes = _magnitudes(values)
        return low, high, int((sizes - 1).view(f"u{sizes.itemsize}").min()), int(sizes.max())


class WordFormat:
    """Where a row's group, depth and number lie in its word."""

    def __init__(self, scores: Array, groups: Array | None, *, numbered: bool) -> None:
        self.scores = Depths(scores)
        self.groups = None if groups is None else Depths(groups)
        room = 63 - (0 if self.groups is None else self.groups.bits)
        self.row_bits = len(scores).bit_length() if numbered or self.scores.bits > room else 0
        self.lost_bits = max(0, self.scores.bits + self.row_bits - room)
        self.score_shift, self.group_shift = np.uint64(self.row_bits + 1), np.uint64(room + 1)

    def pack(self, rows: slice, flags: Array | None, out: Array) -> None:
        self.scores.of(rows, out)
        if self.lost_bits:
            out >>= np.uint64(self.lost_bits)
        out <<= self.score_shift
        if self.groups is not None:
            codes = self.groups.of(rows)
            out |= np.left_shift(codes, self.group_shift, out=codes)
        if self.row_bits:
            out |= np.arange(2 * rows.start, 2 * rows.stop, 2, dtype=np.uint64)
        if flags is not None:
            out |= flags

    def rows(self, words: Array) -> Array:
        return (words.view(np.int64) >> 1) & ((1 << self.row_bits) - 1)

    def as_part(self, place: slice, words: Array) -> SortedPart:
        """Find the ties among sorted words, and order the rows that only seemed to tie."""
        levels = words >> self.score_shift
        starts = differs_from_last(levels)
        if self.lost_bits and not starts.all():
            level = np.flatnonzero(~(starts & np.append(starts[1:], True)))
            depths = self.scores.of(self.rows(words[level]))
            if (~starts[level[1:]] & (depths[1:] < depths[:-1])).any():
                right = np.lexsort((depths, levels[level]))
                words[level], depths = words[level[right]], depths[right]
            starts[level] |= differs_from_last(depths)
        return SortedPart(place, words, starts, self)


def in_sorted_parts(
    read: Callable[[SortedPart], Value],
    scores: Array,
    groups: Array | None = None,
    flags: Array | None = None,
    *,
    numbered: bool = False,
) -> list[Value]:
    """Sort rows, and give what `read` makes of each part, in order.

    `groups` are integers in a range no wider than 2^32. Only `numbered` parts know their `rows`.
    """
    if not len(scores):
        return []
    word_format = WordFormat(scores, groups, numbered=numbered)
    words = np.empty(len(scores), np.uint64)

    def pack(rows: slice) -> None:
        word_format.pack(rows, None if flags is None else flags[rows], words[rows])

    _by_part(pack, len(words))
    if _is_sorted(words[::-1]):
        words = words[::-1]
    elif not _is_sorted(words):
        _sort(words, thread_count() if len(words) > PART_ROWS else 1)
    shift = word_format.score_shift
    # Each cut moves back to the first row of its score, so that no tie is parted.
    cuts = np.unique(words.searchsorted(words[::PART_ROWS] >> shift << shift))
    places = [slice(start, stop) for start, stop in itertools.pairwise([*cuts, len(words)])]
    return on_threads(lambda place: read(word_format.as_part(place, words[place])), places)


def sorted_columns(
    scores: Array, groups: Array | None, flags: Array | None, *others: Array
) -> list[Array]:
    """Give the scores, any flags and the other columns in order."""
    columns = [scores, *([] if flags is None else [flags]), *others]
    results = [np.empty_like(column) for column in columns]

    def write(part: SortedPart) -> None:
        rows = part.rows
        results[0][part.place] = scores.take(rows) if part.word_format.row_bits else part.scores
        if flags is not None:
            results[1][part.place] = part.flags
        for column, result in zip(reversed(others), reversed(results), strict=False):
            column.take(rows, out=result[part.place], mode="wrap")

    in_sorted_parts(write, scores, groups, flags, numbered=bool(others) or groups is not None)
    return results


def _sort(words: Array, threads: int) -> None:
    """Sort in place: part the words at a rank, and sort each side on its share of the threads."""
    if threads == 1:
        words.sort()
        return
    left = threads // 2
    middle = len(words) * left // threads
    words.partition(middle)
    sides = [(words[:middle], left), (words[middle:], threads - left)]
    on_threads(lambda side: _sort(*side), sides)


def _is_sorted(words: Array) -> bool:
    """NumPy's sort gains nothing from order. The first rows nearly always settle it."""
    return all((run[:-1] <= run[1:]).all() for run in (words[:100], words))


def _by_part(work: Callable[[slice], Value], rows: int) -> list[Value]:
    parts = [slice(i, min(i + PART_ROWS, rows)) for i in range(0, rows, PART_ROWS)]
    return on_threads(work, parts)


def _magnitudes(float_bits: Array) -> Array:
    sizes: Array = float_bits & np.iinfo(float_bits.dtype).max
    return sizes


def differs_from_last(values: Array) -> Array:
    differs = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs
