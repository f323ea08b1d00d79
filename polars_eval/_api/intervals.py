"""The public functions for intervals and paired tests."""

from __future__ import annotations

from functools import partial
from typing import Literal

from polars_eval._api.call import Call, engine_for
from polars_eval._api.requests import ask, listing_labels, output_column
from polars_eval._inference import compare as comparisons
from polars_eval._inference import interval as intervals
from polars_eval._inference.methods import read_adjust, read_analysis, read_resampling
from polars_eval._inputs.columns import (
    Columns,
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    Thresholds,
    read_column,
    read_columns,
)
from polars_eval._inputs.cost_table import CostTable
from polars_eval._inputs.costs import cost_options
from polars_eval._inputs.defaults import Y_PRED
from polars_eval._inputs.models import Model
from polars_eval._inputs.outcomes import read_outcomes
from polars_eval._inputs.request import Request, read_by
from polars_eval._options import check_count


def interval(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    metric: str = "error_rate",
    method: Literal["wilson", "normal", "exact", "delong", "bootstrap"] | None = None,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    beta: float = 1,
    resamples: int = 1000,
    seed: int = 0,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    progress: bool = True,
) -> Frame:
    """Estimate a metric with a confidence interval, one row per group and model.

    Parameters
    ----------
    y_true, y_pred
        The labels, and one model's output or a list of several models'. The output is a score
        for a metric of scores. Accuracy and error rate take any number of classes.
    metric
        Any metric of `metrics`, `"total_cost"`, `"mean_cost"`, `"auc"`, `"gini"`,
        `"average_precision"`, `"ks"`, `"log_loss"` or `"brier"`.
    method
        For a proportion `"wilson"` (the default), `"normal"` or `"exact"` (Clopper-Pearson). For
        the AUC and Gini `"delong"`. For any metric `"bootstrap"`, the default for the rest.
        All assume independent rows.
    level
        The confidence, between 0 and 1.
    threshold, pos_label, by, average, beta
        As in `metrics`.
    tp_cost, fp_cost, fn_cost, tn_cost, costs
        As in `cost`.
    resamples, seed, progress
        The bootstrap's size and seed, and whether a long one shows a progress bar.
    weight, weight_kind
        Row weights, for the bootstrap only. `"counts"` stand for repeated rows; with
        `"importance"` each row is one observation that carries its weight. By default, weights
        are counts if all are whole numbers.

    Returns
    -------
    `metric, n, n_dropped, estimate, std_error, ci_low, ci_high, method`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1] * 40, "y_pred": [1] * 34 + [0] * 6})
    >>> df.eval.interval().select(pl.col("estimate", "ci_low", "ci_high").round(3)).row(0)
    (0.15, 0.071, 0.291)
    """
    resampling = read_resampling(resamples, seed, weight_kind, progress)
    check_count("resamples", resampling.resamples)
    analysis = read_analysis(metric, method, level, resampling, weight, average, beta)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"threshold": threshold}

    def read(columns: Columns) -> Model:
        return read_outcomes(
            analysis.metric, {"y_pred": columns}, pos_label, costs, analysis.average
        )

    y_pred = output_column(frame, y_pred, threshold, analysis.metric.name)
    call = ask(frame, analysis.kind, read, by, y_true=y_true, y_pred=y_pred, weight=weight, **specs)
    return call.run(partial(intervals.interval, analysis=analysis))


def compare(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    a: IntoColumn = "a",
    b: IntoColumn = "b",
    *,
    metric: str = "error_rate",
    method: Literal["mcnemar", "delong", "paired", "bootstrap"] | None = None,
    level: float = 0.95,
    adjust: Literal["holm"] | None = None,
    threshold: IntoNumber | None = None,
    threshold_a: IntoNumber | None = None,
    threshold_b: IntoNumber | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    beta: float = 1,
    resamples: int = 1000,
    seed: int = 0,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    progress: bool = True,
) -> Frame:
    """Test whether two models differ, on the rows that both scored, one row per group.

    Parameters
    ----------
    y_true, a, b
        The labels and the two models' outputs.
    method
        Exact `"mcnemar"` for error rate, accuracy, recall, specificity, `fpr` and `fnr`;
        `"delong"` for the AUC and Gini; the `"paired"` t-test for costs, log loss and the Brier
        score; and `"bootstrap"` for any metric. The default is the first that fits.
    adjust
        `"holm"` corrects the p-values for testing several groups. The limits do not change.
    threshold, threshold_a, threshold_b
        Read both outputs as scores, or give a model a threshold of its own.
    metric, level, pos_label, by, tp_cost, fp_cost, fn_cost, tn_cost, costs, average, beta
        As in `interval`.
    resamples, seed, weight, weight_kind, progress
        As in `interval`, for the bootstrap.

    Returns
    -------
    `metric, n, n_dropped, estimate_a, estimate_b, difference, std_error, ci_low, ci_high,
    statistic, p_value, p_adjusted, better, method`. The difference is a minus b. `better` is
    `"a"` or `"b"` when `p_adjusted < 1 - level`, and otherwise null.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1] * 8, "old": [0] * 6 + [1] * 2, "new": [1] * 8})
    >>> df.eval.compare("y_true", "old", "new").select("difference", "p_value", "better").row(0)
    (0.75, 0.03125, 'b')
    """
    resampling = read_resampling(resamples, seed, weight_kind, progress)
    check_count("resamples", resampling.resamples)
    analysis = read_analysis(metric, method, level, resampling, weight, average, beta, paired=True)
    verb = partial(comparisons.compare, analysis=analysis, adjust=read_adjust(adjust))
    engine, charges = engine_for(frame), cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    shared = read_columns(engine, y_true=y_true, threshold=threshold, weight=weight, **charges)
    models = {}
    for role, output, own in (("a", a, threshold_a), ("b", b, threshold_b)):
        models[role] = shared | {role: engine.column(role, output)}
        if own is not None:
            models[role]["threshold"] = read_column(engine, f"threshold_{role}", own)
    with listing_labels(engine, list(models.values())):
        pair = read_outcomes(analysis.metric, models, pos_label, costs, analysis.average)
    return Call(engine, Request(analysis.kind, read_by(engine, by), (pair,))).run(verb)
