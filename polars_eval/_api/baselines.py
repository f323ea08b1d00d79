"""The public functions that set a model beside a baseline."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask_for_cells
from polars_eval._docstrings import described
from polars_eval._inference.methods import Sampling, read_analysis
from polars_eval._inputs.columns import (
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    Thresholds,
    given,
    read_column,
)
from polars_eval._inputs.costs import CostTable, cost_options, has_costs, read_cost_table
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.scores import Y_PRED
from polars_eval._inputs.slice_columns import with_train_and_test
from polars_eval._options import flag, number_in
from polars_eval._verbs import baseline as baseline_verbs
from polars_eval._verbs import fit_check as fit_verbs


@described()
def baseline(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    details: bool = False,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
) -> Frame:
    """Test whether a model beats the best constant prediction: in accuracy, or in cost.

    With costs, the test is of mean cost, against the cheapest constant.

    Parameters
    ----------
    y_true
        ... There may be any number of classes, which `threshold` or `pos_label` makes Boolean.
    level
        `beats_baseline` needs `p_value`, of the exact binomial test, and McNemar's test against
        the most common class to be below `1 - level`. Both are one-sided. With costs, clusters or
        importance weights there is one test, the paired closed form, and `p_value` is its.
    details
        Append the paired comparison: `metric, estimate, baseline_estimate, difference, ci_low,
        ci_high, paired_p_value`, and with costs, `savings, savings_low, savings_high`.

    Returns
    -------
    `n, n_dropped, accuracy, majority_class, baseline_accuracy, chance_accuracy, p_value,
    beats_baseline`. Of equally common classes the lowest is named. Chance is the accuracy of
    the same predictions, shuffled. With `cluster`, `n_clusters` comes last.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0] * 99 + [1], "y_pred": [0] * 100})
    >>> df.eval.baseline().select("accuracy", "baseline_accuracy", "beats_baseline").row(0)
    (0.99, 0.99, False)
    """
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    specs |= {"threshold": threshold, "weight": weight, "count": count}
    is_costed = has_costs(given(specs), costs) or costs is not None
    metric = "mean_cost" if is_costed else "accuracy"
    analysis = read_analysis(metric, "analytic", level, Sampling(weight, weight_kind, cluster))
    verb = partial(baseline_verbs.baseline, analysis=analysis, details=flag("details", details))
    classes = ClassOptions(pos_label, labels, costs)
    call = ask_for_cells(frame, y_true, y_pred, classes, by, analysis.kind, **specs)
    call = call.sampled(cluster, weight_kind)
    return call.run_each(lambda m: partial(verb, prices=read_cost_table(costs, m, pos_label)))


@described()
def fit_check(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    split: IntoColumn = "split",
    train: Label = "train",
    test: Label = "test",
    tolerance: float = 0.02,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    details: bool = False,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
) -> Frame:
    """Diagnose underfitting and overfitting from predictions for training and test rows.

    Parameters
    ----------
    split, train, test
        The column that tells the rows apart, and its value in each kind. Rows with any other
        value, such as validation rows, are in neither `n` nor `n_dropped`.
    tolerance
        How much higher the test error may be before it is overfitting.
    details
        Append `train_balanced_error, test_balanced_error, balanced_gap, balanced_ci_low,
        balanced_ci_high`, and the training rows' `beats_baseline, beats_chance`.

    Returns
    -------
    `n, n_dropped, train_error, test_error, baseline_error, gap, ci_low, ci_high, verdict`. The
    gap is test minus training error, with Newcombe's interval. The verdict is `"underfit"` if
    the training rows have errors, and beat neither the baseline nor chance; else `"overfit"`
    if the lower limit of the gap, or of that in balanced error, is above `tolerance`; else
    `"ok"`. With `cluster`, `n_clusters` comes last.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 1] * 40, "y_pred": [0, 1] * 20 + [1] * 40})
    >>> df = df.with_columns(split=pl.Series(["train"] * 40 + ["test"] * 40))
    >>> df.eval.fit_check().select("train_error", "test_error", "verdict").row(0)
    (0.0, 0.5, 'overfit')
    """
    analysis = read_analysis("accuracy", "analytic", level, Sampling(weight, weight_kind, cluster))
    tolerance, details = number_in("tolerance", tolerance, 0, 1, "[]"), flag("details", details)
    verb = partial(fit_verbs.fit_check, analysis=analysis, tolerance=tolerance, details=details)
    classes = ClassOptions(pos_label, labels)
    specs: dict[str, Any] = {"threshold": threshold, "weight": weight, "count": count}
    call = ask_for_cells(frame, y_true, y_pred, classes, by, analysis.kind, **specs)
    column = read_column(call.engine, "split", split)
    call = call.with_models(lambda model: with_train_and_test(model, column, train, test))
    return call.sampled(cluster, weight_kind).run(verb)
