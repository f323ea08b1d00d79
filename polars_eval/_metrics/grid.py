"""The fixed grid of decimals to which a stored tally lowers its scores.

It is a stored format: tallies of any day, release and engine must meet on it. To lower a score,
an engine does this, comparing in the score's own float width and computing in Float64:

1. Keep a whole or infinite score, but make -0 into 0.
2. Find the last of the `bands` whose `low` the score reaches.
3. With `k = floor(score * scale)`, take the first of `(k + 1) / scale`, `k / scale` and
   `(k - 1) / scale` that the score reaches, or `low` if that is greater.
"""

import functools
import math
from fractions import Fraction
from typing import NamedTuple

import polars as pl

MOST_DIGITS = 6
_MOST_PLACES = 15
_MOST_PLACES_NEAR_1 = {True: 7, False: _MOST_PLACES}
"""For Float32, and for other scores."""


class Band(NamedTuple):
    """From `low` up to the next band, the grid is the multiples of `1 / scale`."""

    low: float
    scale: float


@functools.cache
def bands(digits: int, *, is_float32: bool) -> tuple[Band, ...]:
    """List the bands in rising order, from minus infinity."""
    ten, near_1 = Fraction(10), _MOST_PLACES_NEAR_1[is_float32]
    places: dict[Fraction, int] = {}
    # A distance from 10^power up to 10^(power + 1) has its last digit in this place.
    for power in range(digits - 1 - _MOST_PLACES, digits):
        last = digits - 1 - power
        places |= {ten**power: last, -(ten ** (power + 1)): last}
        if power < -1:
            places |= dict.fromkeys((1 + ten**power, 1 - ten ** (power + 1)), min(last, near_1))
    places |= {Fraction(1): near_1, Fraction(11, 10): digits - 1}
    found = [Band(-math.inf, 1.0)]
    for low, last in sorted(places.items()):
        if 10**last != found[-1].scale:
            found.append(Band(float(low), float(10**last)))
    return tuple(found)


def on_grid(score: pl.Expr, dtype: pl.DataType, digits: int) -> pl.Expr:
    """Lower Float32 or Float64 scores to the grid, as Float64."""
    table = pl.DataFrame(bands(digits, is_float32=dtype == pl.Float32))
    edges = table["low"].cast(dtype)
    value, low, scale, k = map(pl.col, ("value", "low", "scale", "k"))
    wide = value.cast(pl.Float64)
    step = (k + ((k + 1) / scale).cast(dtype).le(value)) - (k / scale).cast(dtype).gt(value)
    lowered = pl.when(value.floor() == value).then(wide).otherwise((step / scale).clip(low))

    def lower(scores: pl.Series) -> pl.Series:
        band = edges.search_sorted(scores.fill_null(0), side="right") - 1
        rows = table[band].with_columns(value=scores).with_columns(k=(wide * scale).floor())
        return rows.select(without_minus_zero(lowered)).to_series()

    # As an expression, the search would wait for the whole column.
    return score.map_batches(lower, pl.Float64, is_elementwise=True)


def points_below(values: pl.Series, digits: int) -> pl.Series:
    """Give the largest grid point that each Float64 value reaches."""
    return values.to_frame().select(on_grid(pl.first(), pl.Float64(), digits)).to_series()


def next_point(value: float, digits: int) -> float:
    """Give the first grid point above a finite value."""
    every = bands(digits, is_float32=False)
    scale = next(band.scale for band in reversed(every) if band.low <= value)
    below: float = points_below(pl.Series([value]), digits).item()
    return min([(round(below * scale) + 1) / scale, *(b.low for b in every if b.low > value)])


def without_minus_zero(score: pl.Expr) -> pl.Expr:
    return pl.when(score == 0).then(0.0).otherwise(score)
