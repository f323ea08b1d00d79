"""The public functions that trace scores from end to end."""

from __future__ import annotations

from functools import partial

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask_for_scores, by_score
from polars_eval._docstrings import described
from polars_eval._inputs.columns import Frame, IntoColumn, IntoColumns, Label
from polars_eval._inputs.kinds import ByScore
from polars_eval._options import whole_number
from polars_eval._tally.groups import Groups
from polars_eval._verbs import curves, score_bins


@described()
def roc(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Trace the ROC curve, from flagging nothing down to the lowest score.

    Parameters
    ----------
    resolution
        ... Every point still lies on the exact curve.

    Returns
    -------
    `threshold, tp, fp, fn, tn, tpr, fpr`, one row per distinct score.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1], "y_score": [0.9, 0.4, 0.4]})
    >>> df.eval.roc().select("threshold", "tpr", "fpr").rows()
    [(inf, 0.0, 0.0), (0.9, 0.5, 0.0), (0.4, 1.0, 1.0)]
    """
    kind = by_score(resolution)
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    return call.run(curves.roc)


@described(like=roc)
def pr(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Trace the precision-recall curve. Precision is null where nothing is flagged.

    Returns
    -------
    `threshold, tp, fp, fn, tn, precision, recall`, one row per distinct score.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0], "y_score": [0.9, 0.4]})
    >>> df.eval.pr().select("threshold", "precision", "recall").rows()
    [(inf, None, 0.0), (0.9, 1.0, 1.0), (0.4, 0.5, 1.0)]
    """
    kind = by_score(resolution)
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    return call.run(curves.pr)


@described()
def roc_hull(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Keep the corners of the ROC curve's convex hull: the points that some costs make best.

    Parameters
    ----------
    y_score
        ... Several models share one hull.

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
    kind = ByScore()
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    corners = partial(curves.roc_hull, groups=Groups(tuple(call.request.keys)))
    return call.run(curves.possible_corners, across_models=corners)


@described()
def gains(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 10,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Show how many positives each score quantile finds, from the highest scores down.

    Parameters
    ----------
    bins
        The number of quantiles. Tied scores stay in the bin where they begin.

    Returns
    -------
    `bin, threshold, count, positives` of the bin itself, then `depth, gain, lift, informedness`
    of flagging it and every bin before it.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 0, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.gains(bins=2).select("bin", "threshold", "depth", "gain", "lift").rows()
    [(0, 0.6, 0.5, 1.0, 2.0), (1, 0.1, 1.0, 1.0, 1.0)]
    """
    kind, bins = ByScore(), whole_number("bins", bins, 1)
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    return call.run(partial(score_bins.gains, bins=bins))
