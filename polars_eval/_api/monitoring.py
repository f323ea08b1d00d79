"""The public function that watches a deployed model."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from polars_eval._api.call import Call, IntoFrame
from polars_eval._api.requests import ask_for_outcomes
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inference.methods import Sampling, read_analysis
from polars_eval._inputs.columns import Frame, IntoColumn, IntoColumns, Label, Thresholds
from polars_eval._inputs.periods import IsNull, read_period, read_since
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.sampling import never_missing
from polars_eval._inputs.scores import Y_PRED
from polars_eval._options import number_in, whole_number
from polars_eval._verbs import monitor as monitor_verbs


@described()
def monitor(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    period: IntoColumn,
    tolerance: float,
    since: Any = None,
    bound: float | None = None,
    metric: str = "error_rate",
    horizon: int = 365,
    max_dropped: float = 0,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    labels: Sequence[Label] | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Raise an alarm once a model has got worse, one row per group, period and model.

    The result may be looked at after every period. Later periods never change an earlier row.

    Parameters
    ----------
    y_true
        ... They are null until they arrive.
    period
        A column that sorts in time, such as a day.
    tolerance
        How much worse the metric may get, in its own units, and still be acceptable.
    since
        The first period to judge. Those before it, at least seven, are the reference.
    bound
        In place of `since`, the value to hold the metric to. The first seven periods then serve
        to learn how much periods differ by chance.
    metric
        A proportion such as `"error_rate"`, `"recall"` or `"fpr"`, or `"f1"`, `"auc"`, `"gini"`,
        `"log_loss"` or `"brier"`.
    horizon, level
        If nothing has got worse, the chance of any alarm in `horizon` periods is at most
        `1 - level`. It is shared among the models, and the groups of the first period.
    max_dropped
        A period in which more than this share of the rows lack a label is not judged yet.
    by
        Each group is watched on its own.

    Returns
    -------
    After the period, `metric, n, n_dropped, estimate, ci_low, ci_high, bound, evidence, alarm`.
    The limits are those of the period alone, and `bound` includes the tolerance. `evidence` is
    null in a period that is not judged. So is `alarm`, until it is raised; then it stays.

    Examples
    --------
    >>> errors = [10, 12, 9, 11, 8, 10, 12, 11, 30, 32, 9]
    >>> df = pl.DataFrame(
    ...     {"day": day, "y_true": 1, "y_pred": int(row >= wrong)}
    ...     for day, wrong in enumerate(errors)
    ...     for row in range(100)
    ... )
    >>> df.eval.monitor(period="day", since=7, tolerance=0.01)["alarm"].to_list()[6:]
    [None, False, False, True, True]
    """
    sampling = Sampling(weight, weight_kind, cluster)
    analysis = read_analysis(monitor_verbs.watched(metric), "analytic", level, sampling)
    entry = analysis.metric
    if (since is None) == (bound is None):
        text = "the metric is held to a reference or to a number; pass either {since} or {bound}"
        raise refusal(text, argument="since")
    watch = monitor_verbs.Watch(
        analysis,
        number_in("tolerance", tolerance, 0, entry.high, "[)"),
        None if bound is None else number_in("bound", bound, 0, entry.high),
        whole_number("horizon", horizon, 1),
        number_in("max_dropped", max_dropped, 0, 1, "[]"),
    )
    specs = {"threshold": threshold, "weight": weight, "count": count}
    classes = ClassOptions(pos_label, labels)
    call: Call[Frame] = ask_for_outcomes(frame, analysis, y_true, y_pred, classes, by, **specs)
    models = call.request.models
    column = read_period(call.engine, period, call.request.by)
    lacks_label = IsNull.of(models[0].columns["y_true"])
    watch = watch._replace(models=len(models))
    verb = partial(monitor_verbs.monitor, watch=watch, since=read_since(since, column))
    call = call.changed(by=(*call.request.by, column, lacks_label)).sampled(cluster, weight_kind)
    checked = call.with_models(lambda model: model.with_checks(*never_missing(column)))
    return checked.run(verb).drop(lacks_label.name)
