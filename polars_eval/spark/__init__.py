"""Evaluate Spark DataFrames. Spark tallies the rows; Polars applies the formulas to the tally.

The verbs take the arguments of their Polars namesakes, with Spark columns for expressions, and
run at once. They need the `spark` extra.
"""

from polars_eval.spark._predictions import class_metrics, confusion, cost, metrics
from polars_eval.spark._proportions import compare, interval
from polars_eval.spark._scores import auc, best_threshold, pr, roc, thresholds
from polars_eval.spark._splits import holdout, kfold

__all__ = [
    "auc",
    "best_threshold",
    "class_metrics",
    "compare",
    "confusion",
    "cost",
    "holdout",
    "interval",
    "kfold",
    "metrics",
    "pr",
    "roc",
    "thresholds",
]
