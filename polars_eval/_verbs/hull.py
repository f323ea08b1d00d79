"""The convex hull of one or several ROC curves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._verbs.curves import with_roc_rates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# How far rounding can move a rate. A point no further than this from a chord lies on it.
_ROUNDING = 1e-14


def possible_corners(steps: Steps) -> pl.LazyFrame:
    """Give the points of the ROC curve that could be corners of a hull."""
    tp, fp, over = pl.col("tp"), pl.col("fp"), steps.groups.over
    # Only an end, or a point reached by rising and left by moving right, can be a corner.
    rises, runs = over(tp > tp.shift()), over(fp < fp.shift(-1))
    knee = (rises & runs) | rises.is_null() | runs.is_null()
    return with_roc_rates(steps.curve().filter(knee)).drop_nulls(["tpr", "fpr"])


def roc_hull(points: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Pick from the `possible_corners` of one model, or of several that `model` tells apart."""
    place = [*groups.keys, "fpr", "tpr"]
    owner = ["model"] if "model" in points.collect_schema() else []
    ordered = points.sort(*place, *owner, maintain_order=True)
    return ordered.filter(pl.struct(place).is_first_distinct()).map_batches(_corners)


def _corners(points: pl.DataFrame) -> pl.DataFrame:
    x, y = points["fpr"].to_numpy(), points["tpr"].to_numpy()
    return points.filter(pl.Series(_quickhull(x, y), dtype=pl.Boolean))


def _quickhull(x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the upper hulls of sorted runs of points, each from (0, 0) to (1, 1), all at once.

    Every round splits each chord at its highest point and drops the points below. The area left
    above a chord shrinks fourfold per round on average, so the rounds are few.
    """
    import numpy as np

    corner: NDArray[np.bool_] = (x == y) & ((x == 0) | (x == 1))
    open_ = np.flatnonzero(~corner)
    while open_.size:
        corners = np.flatnonzero(corner)
        chord = np.searchsorted(corners, open_)
        a, b = corners[chord - 1], corners[chord]
        dx, dy = x[b] - x[a], y[b] - y[a]
        height = dx * (y[open_] - y[a]) - dy * (x[open_] - x[a])
        noise = _ROUNDING * (dx * y[b] + dy * x[b])
        above = height > noise
        open_, chord, height, noise = open_[above], chord[above], height[above], noise[above]
        top = np.zeros(len(corners))
        np.maximum.at(top, chord, height)
        # Of several equally high points, the first is a corner and the middle ones are not.
        highest = np.flatnonzero(height >= top[chord] - noise)
        corner[open_[highest[np.diff(chord[highest], prepend=-1) > 0]]] = True
        open_ = open_[~corner[open_]]
    return corner
