"""Whether two models differ on the same rows."""

from __future__ import annotations

from typing import Literal

import polars as pl

from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.costs import COST_OPTIONS
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._predictions.cost_table import CostTable
from polars_eval._uncertainty.bootstrap import Resampling, bootstrap, read_resampling
from polars_eval._uncertainty.formulas import comparison_columns, mcnemar, standardised, wald_test
from polars_eval._uncertainty.options import COMPARE_METHODS, Question, read_adjust, read_question
from polars_eval._uncertainty.outcomes import OUTPUTS, read_outcomes
from polars_eval._uncertainty.tallies import (
    delong_tally,
    paired_mean_tally,
    paired_proportion_tally,
)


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
    weighted = weight is not None
    question = read_question(
        COMPARE_METHODS, metric, method, level, weighted=weighted, average=average, beta=beta
    )
    read_adjust(adjust)
    resampling = read_resampling(resamples, seed, weight_kind, progress)
    query = Query(frame, by)
    charges = dict(zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True))
    shared = query.columns(y_true=y_true, threshold=threshold, weight=weight, **charges)

    def model(role: str, output: IntoColumn, own: IntoNumber | None) -> Columns:
        limit = {} if own is None else {"threshold": query.column(f"threshold_{role}", own)}
        return {**shared, role: query.column(role, output), **limit}

    models = {"a": model("a", a, threshold_a), "b": model("b", b, threshold_b)}
    tests = _test(read_outcomes(query, question, models, pos_label, costs), question, resampling)
    return query.finish(comparison_columns(tests, query.groups, question, adjust))


def _test(rows: Rows, question: Question, resampling: Resampling) -> pl.LazyFrame:
    name, level = question.metric.name, question.level
    if question.method == "mcnemar":
        return mcnemar(paired_proportion_tally(rows, name), level)
    if question.method == "delong":
        return wald_test(delong_tally(rows, name, OUTPUTS), level, None)
    if question.method == "paired":
        tally = paired_mean_tally(rows, summed=name == "total_cost")
        return wald_test(tally, level, pl.col("n") - 1)
    return (
        bootstrap(rows, OUTPUTS, question, resampling)
        .with_columns(difference=pl.col("estimate_a") - pl.col("estimate_b"))
        .with_columns(statistic=standardised())
    )
