"""Evaluate Spark DataFrames. Spark tallies the rows, and the same verbs run on the tally.

The verbs are the typed functions, such as `pe.auc`. On Spark they take its columns for expressions,
and run at once. Only the splits are Spark's own. All need the `spark` extra.

Examples
--------
>>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
>>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
>>> pe.spark.auc(df).row(0)  # doctest: +SKIP
(3, 0, 0.5)
"""

# May import `_splits`, `_api` and below.

from polars_eval._api.baselines import baseline
from polars_eval._api.calibrators import calibrator
from polars_eval._api.classes import multiclass_auc, multiclass_metrics
from polars_eval._api.comparisons import compare, leaderboard
from polars_eval._api.curves import gains, pr, roc, roc_hull
from polars_eval._api.intervals import interval
from polars_eval._api.monitoring import monitor
from polars_eval._api.predictions import class_metrics, confusion, cost, metrics
from polars_eval._api.probabilities import calibration, calibration_fit, net_benefit
from polars_eval._api.scores import auc, score_metrics
from polars_eval._api.slices import compare_slices, drift
from polars_eval._api.stored_tally import tally
from polars_eval._api.thresholds import best_threshold, thresholds
from polars_eval._api.weak_spots import fairness, weak_slices
from polars_eval.spark._splits import holdout, kfold

__all__ = [
    "auc",
    "baseline",
    "best_threshold",
    "calibration",
    "calibration_fit",
    "calibrator",
    "class_metrics",
    "compare",
    "compare_slices",
    "confusion",
    "cost",
    "drift",
    "fairness",
    "gains",
    "holdout",
    "interval",
    "kfold",
    "leaderboard",
    "metrics",
    "monitor",
    "multiclass_auc",
    "multiclass_metrics",
    "net_benefit",
    "pr",
    "roc",
    "roc_hull",
    "score_metrics",
    "tally",
    "thresholds",
    "weak_slices",
]
