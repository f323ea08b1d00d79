"""Which method answers which metric, and which tally it needs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import polars as pl

from polars_eval._errors import listing, refusal
from polars_eval._inputs.kinds import ByClass, ByOutcome, ByRow, ByScore, Kind
from polars_eval._inputs.outcomes import read_kappa_weights
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._metrics.averages import AVERAGES, has_average
from polars_eval._metrics.formulas import has_fixed_denominator
from polars_eval._metrics.registry import AREAS, METRICS, Metric, canonical, of_family
from polars_eval._options import bad_option, check_count, flag, number_in, one_of, whole_number

_PROPORTIONS = [name for name, metric in METRICS.items() if metric.is_proportion]
_SMOOTH = [name for name, metric in METRICS.items() if metric.is_smooth]

# A metric's default is the first method that lists it.
INTERVAL_METHODS: Mapping[str, Collection[str]] = {
    **dict.fromkeys(("wilson", "normal", "exact"), _PROPORTIONS),
    "delong": AREAS,
    "analytic": [*_SMOOTH, "ks"],
    "bootstrap": METRICS,
}
COMPARE_METHODS: Mapping[str, Collection[str]] = {
    "mcnemar": list(filter(has_fixed_denominator, METRICS)),
    "delong": AREAS,
    "analytic": _SMOOTH,
    "paired": of_family("cost", "loss"),
    "bootstrap": METRICS,
}
_FOR_ANY_SAMPLE = ("analytic", "bootstrap")


class Resampling(NamedTuple):
    """The options of the bootstrap."""

    resamples: int = 1000
    seed: int = 0
    progress: bool = False


class Sampling(NamedTuple):
    """The options that say how the rows came about, as the caller gave them."""

    weight: object = None
    weight_kind: str | None = None
    cluster: object = None
    proxy: object = None


class Analysis(NamedTuple):
    """Which metric to estimate, by which method and at which confidence."""

    metric: Metric
    method: str
    level: float = 0.95
    average: str = "binary"
    beta: float = 1.0
    resampling: Resampling = Resampling()
    kind: Kind = ByRow()
    """The coarsest tally that the method can work from."""
    weight_kind: str | None = None
    is_default: bool = False
    """Whether the caller left the method to us."""
    labels: pl.Series | None = None
    """The classes of an average, or the order of those of a weighted kappa."""
    kappa_weights: str | None = None


def read_level(level: float) -> float:
    return number_in("level", level, 0, 1)


def read_adjust(adjust: str | None) -> str | None:
    return one_of("adjust", adjust, ("holm", None))


def read_resampling(resamples: int, seed: int, progress: bool) -> Resampling:
    check_count("resamples", count := whole_number("resamples", resamples, 2))
    return Resampling(count, whole_number("seed", seed, 0, 2**64 - 1), flag("progress", progress))


def read_analysis(
    metric: str,
    method: str | None,
    level: float,
    sampling: Sampling,
    average: str = "binary",
    beta: float = 1,
    *,
    resampling: Resampling = Resampling(),  # noqa: B008
    labels: object = None,
    paired: bool = False,
    kappa_weights: str | None = None,
) -> Analysis:
    """Check the options of `interval`, or of `compare` if two models are `paired`."""
    entry, kind = METRICS[canonical("metric", metric)], read_weight_kind(sampling.weight_kind)
    average = _read_average(entry, average, labels)
    kappa_weights = _read_kappa_weights(entry, kappa_weights, average, method)
    chosen = _read_method(entry, method, average, sampling, labels, paired)
    require_weight_kind(sampling.weight, kind)
    return Analysis(
        entry,
        chosen,
        read_level(level),
        average,
        number_in("beta", beta, 0),
        resampling,
        _kind(entry, chosen, average, sampling, paired),
        kind,
        is_default=method is None,
        kappa_weights=kappa_weights,
    )


def smooth_metric(metric: str) -> Metric:
    """Read the `metric` of a verb that has only closed forms."""
    entry = METRICS[canonical("metric", metric)]
    if not entry.is_smooth:
        raise bad_option("metric", metric, "has no closed-form test; use another, such as 'auc'")
    return entry


def _read_average(metric: Metric, average: str, labels: object) -> str:
    if labels is not None and metric.family in ("ranking", "loss"):
        text = "{argument} does not apply to a metric of scores; leave it out"
        raise refusal(text, argument="labels")
    if one_of("average", average, AVERAGES) == "binary" or not metric.needs_positive_class:
        return "binary"
    if not has_average(metric.name):
        raise bad_option("metric", metric.name, "has no average over classes; leave {average} out")
    return average


def _read_kappa_weights(
    metric: Metric, kappa_weights: str | None, average: str, method: str | None
) -> str | None:
    """Two classes have one distance, so weights change nothing for them."""
    if read_kappa_weights(kappa_weights) and metric.name != "kappa":
        text = "{argument} does not apply to {metric=name}; pass {metric='kappa'}"
        raise refusal(text, argument="kappa_weights", name=metric.name)
    if kappa_weights and method == "bootstrap":
        raise bad_option("method", method, "does not take {kappa_weights}; leave {method} out")
    return None if average == "binary" else kappa_weights


def _check_for_proxy(metric: Metric, method: str | None, average: str, sampling: Sampling) -> None:
    if metric.family != "cells":
        text = "does not go with {proxy}; use a metric of hard predictions, such as 'f1'"
        raise bad_option("metric", metric.name, text)
    if average != "binary":
        raise bad_option("average", average, "does not go with {proxy}; pass {pos_label=} instead")
    if method is not None:
        raise bad_option("method", method, "does not go with {proxy}; leave {method} out")
    reason = (
        "does not go with {proxy}, whose limits hold only for independent rows that count alike"
    )
    if sampling.cluster is not None:
        fix = "keep one row of each cluster, or use the labelled rows alone"
        raise refusal(f"{{argument}} {reason}; {fix}", argument="cluster")
    if sampling.weight is not None and sampling.weight_kind == "importance":
        fix = "leave out {weight}, or use the labelled rows alone"
        raise bad_option("weight_kind", "importance", f"{reason}; {fix}")


def _read_method(
    metric: Metric,
    method: str | None,
    average: str,
    sampling: Sampling,
    labels: object,
    paired: bool,
) -> str:
    if sampling.proxy is not None:
        _check_for_proxy(metric, method, average, sampling)
        return "proxy"
    methods = COMPARE_METHODS if paired else INTERVAL_METHODS
    fitting, subject = [m for m in methods if metric.name in methods[m]], "{metric=name}"
    if average != "binary":
        fitting, subject = list(_FOR_ANY_SAMPLE), "{metric=name} with {average=kind}"
    if average != "binary" and labels is not None:
        fitting, subject = ["analytic"], "{labels}"
    if method is not None and method not in fitting:
        parts = {"name": metric.name, "kind": average, "choices": listing(fitting, "or")}
        raise bad_option("method", method, f"does not fit {subject}; use {{choices}}", **parts)
    general = [each for each in _FOR_ANY_SAMPLE if each in fitting]
    for option in ("cluster", "weight"):
        if getattr(sampling, option) is not None and method not in (None, *general):
            choices = " or ".join(f"{{method={each!r}}}" for each in general)
            raise bad_option("method", method, f"does not take {{{option}}}; pass {choices}")
    is_plain = sampling.weight is None and sampling.cluster is None
    return method or (fitting if is_plain else general)[0]


def _kind(metric: Metric, method: str, average: str, sampling: Sampling, paired: bool) -> Kind:
    plain = sampling.weight is None and sampling.cluster is None
    if metric.family == "ranking" and plain and not paired and method != "bootstrap":
        return ByScore()
    if metric.family in ("ranking", "loss") or method == "paired":  # scores seldom repeat
        return ByRow()
    has_few_cells = metric.family == "cells" and not (paired and average != "binary")
    return ByClass() if has_few_cells and sampling.weight is None else ByOutcome()
