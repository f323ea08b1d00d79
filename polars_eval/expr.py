"""Metrics as aggregates: one number per group, in `select`, `agg`, `over` and windows.

Each takes the options of the verb that reports it, and is named after its metric.

Examples
--------
>>> df = pl.DataFrame({"g": [1, 1, 2, 2], "y": [1, 0, 1, 0], "p": [0.9, 0.2, 0.3, 0.8]})
>>> by_group = df.group_by("g", maintain_order=True)
>>> by_group.agg(pe.expr.auc("y", "p"), pl.col("y").eval.recall("p", threshold=0.5)).rows()
[(1, 1.0, 1.0), (2, 0.0, 0.0)]
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeVar

import polars as pl

from polars_eval._aggregates import aggregate
from polars_eval._core.columns import IntoColumn, IntoNumber, Label

__all__ = [
    "accuracy",
    "auc",
    "average_precision",
    "balanced_accuracy",
    "brier",
    "diagnostic_odds_ratio",
    "error_rate",
    "f1",
    "false_omission_rate",
    "fbeta",
    "fdr",
    "fnr",
    "fpr",
    "gini",
    "informedness",
    "jaccard",
    "kappa",
    "ks",
    "log_loss",
    "lr_negative",
    "lr_positive",
    "markedness",
    "mcc",
    "mean_cost",
    "npv",
    "precision",
    "predicted_positive_rate",
    "prevalence",
    "recall",
    "specificity",
    "total_cost",
]

_F = TypeVar("_F", bound=Callable[..., pl.Expr])


class _OfCells(Protocol):
    def __call__(
        self,
        y_true: IntoColumn = "y_true",
        y_pred: IntoColumn = "y_pred",
        *,
        threshold: IntoNumber | None = None,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr: ...


class _OfScores(Protocol):
    def __call__(
        self,
        y_true: IntoColumn = "y_true",
        y_score: IntoColumn = "y_score",
        *,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr: ...


def _named(function: _F, name: str, meaning: str, verb: str) -> _F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Aggregate {meaning}.\n\nThe arguments are as in `{verb}`."
    return function


def _of_cells(name: str, meaning: str) -> _OfCells:
    def metric(
        y_true: IntoColumn = "y_true",
        y_pred: IntoColumn = "y_pred",
        *,
        threshold: IntoNumber | None = None,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr:
        return aggregate(
            name, pos_label, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight
        )

    return _named(metric, name, meaning, "metrics")


def _of_scores(name: str, meaning: str) -> _OfScores:
    def metric(
        y_true: IntoColumn = "y_true",
        y_score: IntoColumn = "y_score",
        *,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr:
        return aggregate(name, pos_label, y_true=y_true, y_score=y_score, weight=weight)

    return _named(metric, name, meaning, "score_metrics")


class _OfCosts(Protocol):
    def __call__(
        self,
        y_true: IntoColumn = "y_true",
        y_pred: IntoColumn = "y_pred",
        *,
        tp_cost: IntoNumber | None = None,
        fp_cost: IntoNumber | None = None,
        fn_cost: IntoNumber | None = None,
        tn_cost: IntoNumber | None = None,
        threshold: IntoNumber | None = None,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr: ...


def _of_costs(name: str, meaning: str) -> _OfCosts:
    def metric(
        y_true: IntoColumn = "y_true",
        y_pred: IntoColumn = "y_pred",
        *,
        tp_cost: IntoNumber | None = None,
        fp_cost: IntoNumber | None = None,
        fn_cost: IntoNumber | None = None,
        tn_cost: IntoNumber | None = None,
        threshold: IntoNumber | None = None,
        pos_label: Label | None = None,
        weight: IntoColumn | None = None,
    ) -> pl.Expr:
        costs = {"tp_cost": tp_cost, "fp_cost": fp_cost, "fn_cost": fn_cost, "tn_cost": tn_cost}
        return aggregate(
            name,
            pos_label,
            1,
            y_true=y_true,
            y_pred=y_pred,
            threshold=threshold,
            weight=weight,
            **costs,
        )

    return _named(metric, name, meaning, "cost")


def fbeta(
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumn = "y_pred",
    *,
    beta: float = 1,
    threshold: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """Aggregate the F-score in which recall matters `beta` times as much as precision.

    The arguments are as in `metrics`.
    """
    return aggregate(
        "fbeta", pos_label, beta, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight
    )


accuracy = _of_cells("accuracy", "the share of rows predicted correctly, for any number of classes")
error_rate = _of_cells(
    "error_rate", "the share of rows predicted wrongly, for any number of classes"
)
balanced_accuracy = _of_cells("balanced_accuracy", "the mean of recall and specificity")
prevalence = _of_cells("prevalence", "the share of rows that are positive")
precision = _of_cells("precision", "the share of flagged rows that are positive")
recall = _of_cells("recall", "the share of positives that are flagged")
specificity = _of_cells("specificity", "the share of negatives that are passed")
npv = _of_cells("npv", "the share of passed rows that are negative")
fpr = _of_cells("fpr", "the share of negatives that are flagged")
fnr = _of_cells("fnr", "the share of positives that are passed")
fdr = _of_cells("fdr", "the share of flagged rows that are negative")
false_omission_rate = _of_cells("false_omission_rate", "the share of passed rows that are positive")
f1 = _of_cells("f1", "the harmonic mean of precision and recall")
jaccard = _of_cells("jaccard", "the overlap of positive and flagged rows over their union")
mcc = _of_cells("mcc", "Matthews' correlation of labels and predictions")
kappa = _of_cells("kappa", "Cohen's agreement beyond chance")
informedness = _of_cells("informedness", "recall + specificity - 1")
markedness = _of_cells("markedness", "precision + npv - 1")
lr_positive = _of_cells("lr_positive", "recall / fpr")
lr_negative = _of_cells("lr_negative", "fnr / specificity")
diagnostic_odds_ratio = _of_cells(
    "diagnostic_odds_ratio", "lr_positive / lr_negative, as (tp * tn) / (fp * fn)"
)
predicted_positive_rate = _of_cells("predicted_positive_rate", "the share of rows that are flagged")

total_cost = _of_costs("total_cost", "what the predictions cost in all")
mean_cost = _of_costs("mean_cost", "what the predictions cost per row")

auc = _of_scores("auc", "the area under the ROC curve")
gini = _of_scores("gini", "2 * auc - 1")
average_precision = _of_scores("average_precision", "the mean precision at each positive")
ks = _of_scores("ks", "the largest gap between the true and false positive rates")
log_loss = _of_scores("log_loss", "the mean negative natural log of the true class's probability")
brier = _of_scores("brier", "the mean squared error of the probabilities")
