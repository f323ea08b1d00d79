"""Evaluate classifiers where the predictions live: in Polars frames and in DuckDB."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from polars_eval import _namespace, expr, sql
from polars_eval._api.baselines import baseline, fit_check
from polars_eval._api.calibrators import Calibrator, calibrator
from polars_eval._api.classes import multiclass_auc, multiclass_metrics, multilabel_metrics
from polars_eval._api.comparisons import compare, leaderboard
from polars_eval._api.curves import gains, pr, roc, roc_hull
from polars_eval._api.intervals import error_distribution, interval, sample_size
from polars_eval._api.monitoring import monitor
from polars_eval._api.predictions import class_metrics, confusion, cost, metrics
from polars_eval._api.probabilities import calibration, calibration_fit, net_benefit
from polars_eval._api.results import compare_folds, compare_rates, gate
from polars_eval._api.scores import auc, score_metrics
from polars_eval._api.slices import compare_slices, drift
from polars_eval._api.stored_tally import tally
from polars_eval._api.tables import Table, table
from polars_eval._api.thresholds import best_threshold, thresholds
from polars_eval._api.weak_spots import fairness, weak_slices
from polars_eval._cross_validation.cross_validate import cross_validate
from polars_eval._cross_validation.result import CrossValidation
from polars_eval._cross_validation.scorer import scorer
from polars_eval._errors import EvalError, EvalWarning
from polars_eval._report import report
from polars_eval._report.result import Report
from polars_eval._splits.folds import cv
from polars_eval._splits.random_splits import holdout, kfold
from polars_eval._splits.time_splits import time_folds

if TYPE_CHECKING:
    from polars_eval import plot as plot
    from polars_eval import spark as spark
else:

    def __getattr__(name: str) -> object:
        """Load `pe.plot` and `pe.spark` on first use."""
        if name not in ("plot", "spark"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"polars_eval.{name}")


# A pickle made with 0.2.0, such as that of a fitted search with a scorer, names these modules.
sys.modules["polars_eval._splits.scorer"] = sys.modules["polars_eval._cross_validation.scorer"]
sys.modules["polars_eval._splits.result"] = sys.modules["polars_eval._cross_validation.result"]

__version__ = "0.3.0.dev0"
__all__ = [
    "Calibrator",
    "CrossValidation",
    "EvalError",
    "EvalWarning",
    "Report",
    "Table",
    "auc",
    "baseline",
    "best_threshold",
    "calibration",
    "calibration_fit",
    "calibrator",
    "class_metrics",
    "compare",
    "compare_folds",
    "compare_rates",
    "compare_slices",
    "confusion",
    "cost",
    "cross_validate",
    "cv",
    "drift",
    "error_distribution",
    "expr",
    "fairness",
    "fit_check",
    "gains",
    "gate",
    "holdout",
    "interval",
    "kfold",
    "leaderboard",
    "metrics",
    "monitor",
    "multiclass_auc",
    "multiclass_metrics",
    "multilabel_metrics",
    "net_benefit",
    "pr",
    "report",
    "roc",
    "roc_hull",
    "sample_size",
    "score_metrics",
    "scorer",
    "sql",
    "table",
    "tally",
    "thresholds",
    "time_folds",
    "weak_slices",
]

_namespace.register(
    exports=(globals()[name] for name in __all__),
    aggregates=(getattr(expr, name) for name in expr.__all__),
)
