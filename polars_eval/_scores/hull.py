"""The convex hull of one or several ROC curves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import read_scores
from polars_eval._core.query import Query
from polars_eval._core.steps import exact
from polars_eval._scores.curves import ROC, with_rates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# How far rounding can move a rate. A point no further than this from a chord lies on it.
_ROUNDING = 1e-14


def roc_hull(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Keep the corners of the ROC curve's convex hull: the points that some costs make best.

    Parameters
    ----------
    y_true, y_score, pos_label, weight, by
        As in `roc`. Several models share one hull.

    Returns
    -------
    The columns of `roc`. With several models, `model` owns the corner; a shared corner goes to
    the name that sorts first. A group with one class has no hull.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.roc_hull()["threshold"].to_list()
    [inf, 0.9, 0.4, 0.1]
    """
    query = Query(frame, by)
    groups: Groups = query.groups
    tp, fp = pl.col("tp"), pl.col("fp")

    def knees(columns: Columns) -> pl.LazyFrame:
        curve = exact(query.rows(read_scores(columns, pos_label))).curve()
        # Only an end, or a point reached by rising and left by moving right, can be a corner.
        rises, runs = groups.over(tp > tp.shift()), groups.over(fp < fp.shift(-1))
        knee = (rises & runs) | rises.is_null() | runs.is_null()
        return with_rates(curve.filter(knee), ROC).drop_nulls(list(ROC))

    points = query.per_model(knees, y_true=y_true, y_score=y_score, weight=weight)
    place = [*groups.keys, "fpr", "tpr"]
    owner = ["model"] if "model" in points.collect_schema() else []
    ordered = points.sort(*place, *owner, maintain_order=True)
    distinct = ordered.filter(pl.struct(place).is_first_distinct())
    return query.finish(distinct.map_batches(_corners))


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
