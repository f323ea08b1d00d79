"""A metric with its confidence interval."""

from typing import Any

import polars as pl

from polars_eval._inference import closed_form, few_events
from polars_eval._inference.bootstrap import bootstrap
from polars_eval._inference.delong import one_area
from polars_eval._inference.ks import ks_interval
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import are_plain, cluster_count, observations
from polars_eval._inference.proportions import proportion_interval
from polars_eval._inference.proxy import gold_count, with_proxy
from polars_eval._inference.significance import normal_interval
from polars_eval._tally.tally import Tally
from polars_eval._versions import cached


def interval(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Give the limits, inside the metric's range, from the tally of `analysis.kind`."""
    metric, method = analysis.metric, analysis.method
    if method == "analytic":
        limits = tally.with_sizes(_closed_form(tally, analysis))
    elif method == "bootstrap":
        limits = bootstrap(tally, ["predicted"], analysis)
    elif method == "proxy":
        limits = with_proxy(tally, ["predicted"], analysis)
    elif method == "delong":
        limits = normal_interval(one_area(tally, metric), analysis.level)
    else:
        limits = proportion_interval(tally, metric.name, method, analysis.level)
    limits = limits.with_columns(method=pl.lit(method))
    if analysis.is_default and method == "delong":
        limits = few_events.with_sound_limits(limits, analysis)
    return as_intervals(limits, tally, analysis)


def _closed_form(tally: Tally, analysis: Analysis) -> pl.LazyFrame:
    rows, kind = observations(tally, analysis.weight_kind), analysis.weight_kind
    if analysis.metric.name == "ks":
        return ks_interval(rows, tally.groups, analysis, are_plain=are_plain(tally, kind))
    is_biased = closed_form.feels_rare_classes(analysis)
    rows = cached(rows) if is_biased else rows
    limits = closed_form.analytic_interval(rows, tally.groups, analysis)
    if is_biased:
        return closed_form.widened_for_rare_classes(limits, rows, tally.groups, analysis)
    return limits


def as_intervals(limits: pl.LazyFrame, tally: Tally, analysis: Analysis) -> pl.LazyFrame:
    """Give the result of every interval."""
    metric = analysis.metric
    return limits.select(
        *tally.groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate", "std_error"),
        pl.col("ci_low", "ci_high").clip(metric.low, metric.high),
        "method",
        *cluster_count(tally),
        *gold_count(analysis),
    )
