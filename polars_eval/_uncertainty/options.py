"""Which method answers which metric, checked before any row is read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from polars_eval._core.errors import EvalError, listing, number_in, one_of
from polars_eval._formulas.averages import AVERAGES
from polars_eval._formulas.catalogue import METRICS, Metric, canonical

ANY_CLASSES = ("accuracy", "error_rate")
"""The metrics that need no positive class."""
PAIRED_PROPORTIONS = (*ANY_CLASSES, "recall", "specificity", "fpr", "fnr")
"""The proportions whose denominator is the same rows for every model."""
PROPORTIONS = (
    *PAIRED_PROPORTIONS,
    *("precision", "npv", "fdr", "false_omission_rate", "jaccard"),
    *("prevalence", "predicted_positive_rate"),
)

# A metric's default is the first method that lists it.
INTERVAL_METHODS: Mapping[str, Collection[str]] = {
    "wilson": PROPORTIONS,
    "normal": PROPORTIONS,
    "exact": PROPORTIONS,
    "delong": ("auc", "gini"),
    "bootstrap": METRICS,
}
COMPARE_METHODS: Mapping[str, Collection[str]] = {
    "mcnemar": PAIRED_PROPORTIONS,
    "delong": ("auc", "gini"),
    "paired": ("mean_cost", "total_cost", "log_loss", "brier"),
    "bootstrap": METRICS,
}


@dataclass(frozen=True)
class Question:
    """What to measure, by which method and at which confidence."""

    metric: Metric
    method: str
    level: float
    average: str = "binary"
    beta: float = 1.0


def read_level(level: float) -> float:
    return number_in("level", level, 0, 1)


def read_adjust(adjust: str | None) -> str | None:
    return one_of("adjust", adjust, ("holm", None))


def read_flag(option: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise EvalError(f"{option}={value!r} is not a Boolean; pass True or False")
    return value


def read_question(
    methods: Mapping[str, Collection[str]],
    metric: str,
    method: str | None,
    level: float,
    *,
    weighted: bool = False,
    average: str = "binary",
    beta: float = 1,
) -> Question:
    """Check the options of `interval` or `compare`, whose `methods` come first."""
    name = canonical("metric", metric)
    fitting = [each for each, metrics in methods.items() if name in metrics]
    subject = f"metric={name!r}"
    if one_of("average", average, AVERAGES) != "binary" and name not in ANY_CLASSES:
        if METRICS[name].family != "cells" or METRICS[name].high > 1:
            raise EvalError(f"{subject} has no average over classes; leave average out")
        fitting, subject = ["bootstrap"], f"{subject} with average={average!r}"
    if method is not None and method not in fitting:
        raise EvalError(f"method={method!r} does not fit {subject}; use {listing(fitting, 'or')}")
    method = method or fitting[0]
    if weighted and method != "bootstrap":
        raise EvalError(f"method={method!r} does not take weight; pass method='bootstrap'")
    average = "binary" if name in ANY_CLASSES else average
    return Question(METRICS[name], method, read_level(level), average, number_in("beta", beta, 0))
