"""Which method answers which metric, and which tally it needs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from polars_eval._errors import listing
from polars_eval._inputs.kinds import ByClass, ByOutcome, ByRow, ByScore, ForMeans, Kind
from polars_eval._metrics.averages import AVERAGES, has_average
from polars_eval._metrics.cells import has_fixed_denominator
from polars_eval._metrics.registry import METRICS, Metric, canonical, of_family
from polars_eval._options import bad_option, flag, number_in, one_of, whole_number

_PROPORTIONS = [name for name, metric in METRICS.items() if metric.is_proportion]

# A metric's default is the first method that lists it.
_INTERVAL_METHODS: Mapping[str, Collection[str]] = {
    **dict.fromkeys(("wilson", "normal", "exact"), _PROPORTIONS),
    "delong": ("auc", "gini"),
    "bootstrap": METRICS,
}
_COMPARE_METHODS: Mapping[str, Collection[str]] = {
    "mcnemar": list(filter(has_fixed_denominator, METRICS)),
    "delong": ("auc", "gini"),
    "paired": of_family("cost", "loss"),
    "bootstrap": METRICS,
}


class Resampling(NamedTuple):
    """The options of the bootstrap."""

    resamples: int = 1000
    seed: int = 0
    weight_kind: str | None = None
    progress: bool = False


class Analysis(NamedTuple):
    """Which metric to estimate, by which method and at which confidence."""

    metric: Metric
    method: str
    level: float = 0.95
    average: str = "binary"
    beta: float = 1.0
    resampling: Resampling = Resampling()
    kind: Kind = ForMeans()
    """The coarsest tally that the method can work from."""


def read_level(level: float) -> float:
    return number_in("level", level, 0, 1)


def read_adjust(adjust: str | None) -> str | None:
    return one_of("adjust", adjust, ("holm", None))


def read_resampling(
    resamples: int, seed: int, weight_kind: str | None, progress: bool
) -> Resampling:
    return Resampling(
        whole_number("resamples", resamples, 2),
        whole_number("seed", seed, 0, 2**64 - 1),
        one_of("weight_kind", weight_kind, ("counts", "importance", None)),
        flag("progress", progress),
    )


def read_analysis(
    metric: str,
    method: str | None,
    level: float,
    resampling: Resampling,
    weight: object,
    average: str = "binary",
    beta: float = 1,
    paired: bool = False,
) -> Analysis:
    """Check the options of `interval`, or of `compare` if two models are `paired`."""
    methods = _COMPARE_METHODS if paired else _INTERVAL_METHODS
    name, subject = canonical("metric", metric), "{metric=name}"
    fitting = [each for each, metrics in methods.items() if name in metrics]
    if one_of("average", average, AVERAGES) != "binary" and METRICS[name].needs_positive_class:
        if not has_average(name):
            raise bad_option("metric", name, "has no average over classes; leave {average} out")
        fitting, subject = ["bootstrap"], "{metric=name} with {average=kind}"
    else:
        average = "binary"
    if method is not None and method not in fitting:
        parts = {"name": name, "kind": average, "choices": listing(fitting, "or")}
        raise bad_option("method", method, f"does not fit {subject}; use {{choices}}", **parts)
    method = method or fitting[0]
    if weight is not None and method != "bootstrap":
        raise bad_option("method", method, "does not take {weight}; pass {method='bootstrap'}")
    beta, family = number_in("beta", beta, 0), METRICS[name].family
    kind: Kind = ByOutcome()
    if method == "paired":
        kind = ForMeans()
    elif family in ("ranking", "loss"):  # scores seldom repeat
        kind = ByScore() if method == "delong" and not paired else ByRow()
    elif family == "cells" and weight is None and not (paired and average != "binary"):
        kind = ByClass()
    return Analysis(METRICS[name], method, read_level(level), average, beta, resampling, kind)
