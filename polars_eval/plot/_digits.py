"""Shorten thresholds without changing the rows that they flag."""

from __future__ import annotations

import math
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context

import polars as pl

from polars_eval._metrics.arithmetic import as_edges, comparison_width

_ROUNDINGS = [
    Context(digits, way) for digits in range(1, 18) for way in (ROUND_HALF_EVEN, ROUND_FLOOR)
]


def shortest(thresholds: pl.Series, scores: pl.Series) -> pl.Series:
    """Round each threshold to the fewest digits that the same of some rising `scores` reach."""
    import numpy as np

    rising = scores.cast(comparison_width(scores.dtype)).to_numpy()
    width, limits = rising.dtype.type, thresholds.to_list()
    places = np.searchsorted(rising, as_edges(limits, scores.dtype).to_numpy())

    def rounded(limit: float | None, place: int) -> float | None:
        if limit is None or math.isinf(limit):
            return limit
        below = rising[place - 1] if place else -math.inf
        above = rising[place] if place < len(rising) else math.inf
        choices = (float(way.create_decimal_from_float(limit)) for way in _ROUNDINGS)
        return next((each for each in choices if below < width(each) <= above), limit)

    with np.errstate(over="ignore"):
        return pl.Series(thresholds.name, map(rounded, limits, places), pl.Float64)


def written(threshold: float) -> str:
    return repr(threshold).removesuffix(".0")
