"""Intervals, tests and baselines."""

from polars_eval._uncertainty.baselines import baseline, fit_check
from polars_eval._uncertainty.compare import compare
from polars_eval._uncertainty.gate import gate
from polars_eval._uncertainty.interval import interval
from polars_eval._uncertainty.planning import error_distribution, sample_size
from polars_eval._uncertainty.reported import compare_folds, compare_rates

__all__ = [
    "baseline",
    "compare",
    "compare_folds",
    "compare_rates",
    "error_distribution",
    "fit_check",
    "gate",
    "interval",
    "sample_size",
]
