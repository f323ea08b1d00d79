"""A metric with its confidence interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import polars as pl

from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.costs import COST_OPTIONS
from polars_eval._core.query import Query
from polars_eval._predictions.cost_table import CostTable
from polars_eval._uncertainty.bootstrap import bootstrap, read_resampling
from polars_eval._uncertainty.formulas import interval_columns, normal_interval, proportion_interval
from polars_eval._uncertainty.options import INTERVAL_METHODS, read_question
from polars_eval._uncertainty.outcomes import OUTPUTS, read_outcomes
from polars_eval._uncertainty.tallies import delong_tally, proportion_tally


def interval(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    metric: str = "error_rate",
    method: Literal["wilson", "normal", "exact", "delong", "bootstrap"] | None = None,
    level: float = 0.95,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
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
    weighted = weight is not None
    question = read_question(
        INTERVAL_METHODS, metric, method, level, weighted=weighted, average=average, beta=beta
    )
    resampling = read_resampling(resamples, seed, weight_kind, progress)
    query, name, outputs = Query(frame, by), question.metric.name, OUTPUTS[:1]

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = read_outcomes(query, question, {"y_pred": columns}, pos_label, costs)
        if question.method == "bootstrap":
            limits = bootstrap(rows, outputs, question, resampling)
        elif question.method == "delong":
            limits = normal_interval(delong_tally(rows, name, outputs), question.level)
        else:
            limits = proportion_interval(proportion_tally(rows, name), question)
        return interval_columns(limits, rows.groups, question)

    charges = dict(zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True))
    return query.run(
        evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight, **charges
    )
