"""The public functions that sum up scores in one row."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask_for_scores, by_score
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Frame, IntoColumn, IntoColumns, Label
from polars_eval._inputs.kinds import ByScore, ForArea
from polars_eval._inputs.rounding import with_few_ties
from polars_eval._metrics.registry import METRICS
from polars_eval._options import flag, number_in
from polars_eval._tally.steps import RankedPairs
from polars_eval._verbs import score_metrics as score_verbs
from polars_eval._verbs.selection import read_select


@described()
def auc(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    max_fpr: float | None = None,
    min_tpr: float | None = None,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    bounds: bool = False,
) -> Frame:
    """Compute the area under the ROC curve, one row per group and model.

    Parameters
    ----------
    max_fpr, min_tpr
        Also measure the part of the curve with few false alarms, or with high recall.
    bounds
        Also give the area with every tied pair lost, and with every one won. On a `tally`, the
        AUC of the rows lies between them.

    Returns
    -------
    `n, n_dropped, auc`; `partial_auc, partial_auc_standardized` with `max_fpr` or `min_tpr`;
    and with `bounds` or `resolution`, `auc_min, auc_max`, between which the exact AUC lies.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.auc().row(0)
    (4, 0, 0.75)
    """
    if max_fpr is not None and min_tpr is not None:
        text = "{argument} and {min_tpr} choose different parts of the curve; pass one"
        raise refusal(text, argument="max_fpr")
    bounds = flag("bounds", bounds) or resolution is not None
    area = ForArea(ties=bounds)
    if max_fpr is not None:
        max_fpr = number_in("max_fpr", max_fpr, 0, 1, "(]")
        area = ForArea(("neg", max_fpr), bounds)
    if min_tpr is not None:
        min_tpr = number_in("min_tpr", min_tpr, 0, 1, "[)")
        area = ForArea(("pos", min_tpr), bounds)
    kind = area if resolution is None else by_score(resolution)
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    if not bounds:
        call = call.with_models(with_few_ties)
    return call.run(partial(score_verbs.auc, max_fpr=max_fpr, min_tpr=min_tpr, bounds=bounds))


@described()
def score_metrics(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    select: str | Sequence[str] | None = None,
) -> Frame:
    """Compute every metric that needs no threshold, one row per group and model.

    Parameters
    ----------
    select
        ... With no ranking metric, the scores are not sorted.

    Returns
    -------
    `n, n_dropped, prevalence, auc, gini, average_precision, ks, log_loss, brier, ece`. The last
    three are null for a group whose scores leave [0, 1].

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [1.0, 0.5, 0.5, 0.0]})
    >>> df.eval.score_metrics(select=["auc", "ks", "brier"]).row(0)
    (0.875, 0.5, 0.125)
    """
    kind, chosen = ByScore(), read_select("score_metrics", select)
    call = ask_for_scores(frame, kind, y_true, y_score, pos_label, by, weight=weight, count=count)
    if any(METRICS[name].family == "ranking" for name in chosen.metrics):
        call = call.with_models(with_few_ties)
        if set(chosen.metrics).issubset(RankedPairs.FORMULAS) and not chosen.wants("ece"):
            call = call.changed(shortcut="pairs")
    verb = partial(score_verbs.score_metrics, names=chosen.metrics, ece=chosen.wants("ece"))
    return call.with_models(chosen.guarded).run(chosen.of(verb))
