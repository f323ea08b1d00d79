"""The public functions for hard predictions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import Call, IntoFrame
from polars_eval._api.requests import ask_for_cells
from polars_eval._docstrings import described
from polars_eval._engines.interface import Verb
from polars_eval._inputs.columns import (
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    Thresholds,
    given,
)
from polars_eval._inputs.costs import CostTable, cost_options, has_costs, read_cost_table
from polars_eval._inputs.labels import ASK_AVERAGE
from polars_eval._inputs.models import Model, read_labels
from polars_eval._inputs.predictions import ClassOptions, read_order
from polars_eval._inputs.scores import Y_PRED
from polars_eval._metrics.averages import AVERAGES, is_macro
from polars_eval._options import flag, number_in, one_of
from polars_eval._verbs import confusion as confusion_verbs
from polars_eval._verbs import cost as cost_verbs
from polars_eval._verbs import metrics as metric_verbs
from polars_eval._verbs.kappa import with_weighted_kappa
from polars_eval._verbs.row_limit import limited
from polars_eval._verbs.selection import read_select


@described()
def confusion(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    labels: Sequence[Label] | None = None,
    normalize: Literal["all", "actual", "predicted"] = "all",
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    wide: bool = False,
) -> Frame:
    """Count every pair of actual and predicted class, zeros included.

    With `threshold` or `pos_label` the classes are Boolean.

    Parameters
    ----------
    labels
        The classes to show, in order. By default, those in the group, up to 5,000. Beside
        `pos_label` they are all the classes, and any other prediction is wrong.
    normalize
        Whether `share` is of all the cells shown, of the actual class or of the predicted one.
    wide
        Draw the matrix: a row for each `actual` class, and a column for each predicted one. It
        holds counts, or shares if `normalize` names a side. A LazyFrame is read at the call.

    Returns
    -------
    `actual, predicted, count, share`

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.confusion().rows()
    [(0, 0, 1, 0.25), (0, 1, 1, 0.25), (1, 0, 0, 0.0), (1, 1, 2, 0.5)]
    >>> df.eval.confusion(wide=True).rows(named=True)
    [{'actual': 0, '0': 1, '1': 1}, {'actual': 1, '0': 0, '1': 2}]
    """
    one_of("normalize", normalize, ("all", "actual", "predicted"))
    flag("wide", wide)
    classes = ClassOptions(pos_label, labels, any_spelling=True)
    specs: dict[str, Any] = {"threshold": threshold, "weight": weight, "count": count}
    call = ask_for_cells(frame, y_true, y_pred, classes, by, **specs)
    models = call.request.models
    verb = partial(confusion_verbs.confusion, normalize=normalize, models=len(models))

    def verb_for(model: Model) -> Verb:
        sources = model.columns["y_true"], model.columns["y_pred"]
        return partial(verb, labels=read_labels(labels, model), sources=sources)

    cells = call.run_each(verb_for)
    truth = models[0].columns["y_true"].dtype
    return confusion_verbs.widened(cells, normalize, labels is not None, truth) if wide else cells


@described()
def metrics(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    beta: float = 1,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    labels: Sequence[Label] | None = None,
    zero_division: float | None = 0,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    select: str | Sequence[str] | None = None,
    kappa_weights: Literal["linear", "quadratic"] | None = None,
) -> Frame:
    """Compute every metric of hard predictions, one row per group and model.

    Parameters
    ----------
    zero_division
        What a class's undefined value counts as in an average. None skips the class.
    pos_label
        ... Nor does an average, or a `select` of only accuracy or error rate.
    select
        ... Any metric of the confusion matrix may be named.
    kappa_weights
        ... It needs an `average`.

    Returns
    -------
    `n, n_dropped, tp, fp, fn, tn` and each metric, such as `recall`. An undefined value is null.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.metrics(select=["accuracy", "recall", "f1"]).row(0)
    (0.75, 1.0, 0.8)
    """
    chosen = read_select("metrics", select)
    verb = partial(
        metric_verbs.metrics,
        names=chosen.metrics,
        zero_division=read_zero_division(zero_division),
        beta=number_in("beta", beta, 0),
        average=one_of("average", average, AVERAGES),
    )
    one_of("kappa_weights", kappa_weights, ("linear", "quadratic", None))
    has_two_classes = pos_label is not None or threshold is not None
    counts_hits = average == "binary" and not (has_two_classes or chosen.needs_positive_class)
    classes = ClassOptions(
        pos_label,
        labels,
        binary=average == "binary" and not counts_hits,
        is_macro=is_macro(average, chosen.metrics),
        fix=ASK_AVERAGE,
        counts_hits=counts_hits,
    )
    specs: dict[str, Any] = {"threshold": threshold, "weight": weight, "count": count}
    call = ask_for_cells(frame, y_true, y_pred, classes, by, **specs).with_models(chosen.guarded)
    if counts_hits:
        call = call.with_models(Model.as_hits)
    if average == "binary":
        return call.run(chosen.of(verb))

    def verb_for(model: Model) -> Verb:
        averaged = _with_labels(verb, read_labels(labels, model), call)
        if kappa_weights and chosen.wants("kappa"):
            averaged = with_weighted_kappa(kappa_weights, averaged, read_order(labels, model))
        return chosen.of(averaged)

    return call.run_each(verb_for)


@described()
def class_metrics(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    labels: Sequence[Label] | None = None,
    beta: float = 1,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    select: str | Sequence[str] | None = None,
) -> Frame:
    """Compute every metric for each class against the rest.

    With `threshold` or `pos_label` the classes are Boolean.

    Parameters
    ----------
    labels
        The classes to report, in order. By default, those in the group. Beside `pos_label` they
        are all the classes, and any other prediction is wrong.
    select
        ... The column `label` always stays.

    Returns
    -------
    `label, support, tp, fp, fn, tn` and each metric, such as `recall`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": ["cat", "cat", "dog"], "y_pred": ["cat", "dog", "dog"]})
    >>> df.eval.class_metrics(select=["support", "recall"]).rows()
    [('cat', 2, 0.5), ('dog', 1, 1.0)]
    """
    chosen, beta = read_select("class_metrics", select), number_in("beta", beta, 0)
    verb = partial(metric_verbs.class_metrics, beta=beta, names=chosen.metrics)
    specs: dict[str, Any] = {"threshold": threshold, "weight": weight, "count": count}
    call = ask_for_cells(frame, y_true, y_pred, ClassOptions(pos_label, labels), by, **specs)
    return call.run_each(lambda m: chosen.of(_with_labels(verb, read_labels(labels, m), call)))


@described()
def cost(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
) -> Frame:
    """Add up what the predictions cost. With no cost option, every error costs 1.

    The four costs are for two classes, and a table of `costs` for any number.

    Returns
    -------
    `n, n_dropped, accuracy, total_cost, mean_cost, baseline_cost, savings`. The baseline is the
    group's cheapest constant prediction.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 1, 0], "y_pred": [1, 0, 1], "amount": [90, 20, 35]})
    >>> df.eval.cost(fn_cost="amount", fp_cost=5).select("total_cost", "baseline_cost").row(0)
    (25.0, 5.0)
    """
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    specs |= {"threshold": threshold, "weight": weight, "count": count}
    has_costs(given(specs), costs)
    call = ask_for_cells(frame, y_true, y_pred, ClassOptions(pos_label, labels, costs), by, **specs)
    verb = cost_verbs.cost
    return call.run_each(lambda m: partial(verb, prices=read_cost_table(costs, m, pos_label)))


def read_zero_division(value: float | None) -> float | None:
    return None if value is None else number_in("zero_division", value, 0, 1, "[]")


def _with_labels(verb: Any, labels: pl.Series | None, call: Call[Any]) -> Verb:
    return limited(partial(verb, labels=labels), "labels", labels, len(call.request.models))
