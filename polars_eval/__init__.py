"""Evaluate classifiers where the predictions live: in Polars frames and in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING

from polars_eval import _namespace, _splits, _uncertainty, expr, sql
from polars_eval._core.errors import EvalError
from polars_eval._predictions.confusion import confusion
from polars_eval._predictions.cost import cost
from polars_eval._predictions.metrics import class_metrics, metrics
from polars_eval._report import report
from polars_eval._scores.auc import auc
from polars_eval._scores.best_threshold import best_threshold
from polars_eval._scores.bins import calibration, gains
from polars_eval._scores.curves import pr, roc
from polars_eval._scores.hull import roc_hull
from polars_eval._scores.multiclass import multiclass_auc
from polars_eval._scores.summary import score_metrics
from polars_eval._scores.thresholds import thresholds
from polars_eval._splits import *  # noqa: F403
from polars_eval._uncertainty import *  # noqa: F403

if TYPE_CHECKING:
    from polars_eval import plot as plot
else:

    def __getattr__(name: str) -> object:
        """Load `pe.plot` on first use."""
        if name != "plot":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("polars_eval.plot")


__all__ = [
    "EvalError",
    "auc",
    "best_threshold",
    "calibration",
    "class_metrics",
    "confusion",
    "cost",
    "expr",
    "gains",
    "metrics",
    "multiclass_auc",
    "pr",
    "report",
    "roc",
    "roc_hull",
    "score_metrics",
    "sql",
    "thresholds",
]
__all__ += _splits.__all__
__all__ += _uncertainty.__all__

_namespace.register(
    verbs=(globals()[name] for name in __all__ if _namespace.is_verb(globals()[name])),
    aggregates=(getattr(expr, name) for name in expr.__all__),
)
