"""A metric with its confidence interval."""

from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._inference import switch
from polars_eval._inference.analytic import analytic_interval
from polars_eval._inference.bootstrap import bootstrap
from polars_eval._inference.delong import one_area
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import cluster_count, observations
from polars_eval._inference.proportions import proportion_interval
from polars_eval._inference.wald import normal_interval
from polars_eval._tally.placements import Placements
from polars_eval._tally.tally import Tally

_FIGURES = ("std_error", "ci_low", "ci_high")


def interval(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Give the limits, inside the metric's range, from the tally of `analysis.kind`."""
    metric, method, groups = analysis.metric, analysis.method, tally.groups
    if method == "analytic":
        limits = tally.with_sizes(_closed_form(tally, analysis))
    elif method == "bootstrap":
        limits = bootstrap(tally, ["predicted"], analysis)
    elif method == "delong":
        limits, short = by_delong(tally, analysis)
        tally = tally.rows if isinstance(tally, Placements) else tally
        tally = replace(tally, table=switch.only_groups(tally.table, short, groups))
    else:
        limits = proportion_interval(tally, metric.name, method, analysis.level)
    limits = limits.with_columns(method=pl.lit(method))
    if analysis.may_switch:
        limits = switch.switched(limits, _closed_form(tally, analysis), groups, analysis, _FIGURES)
    elif analysis.is_default and method == "bootstrap":
        limits = switch.made_sound(limits, "estimate")
    return as_intervals(limits, tally, analysis)


def by_delong(tally: Any, analysis: Analysis) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """Give DeLong's limits, and those of them whose groups may need the closed form."""
    limits = normal_interval(one_area(tally, analysis.metric.name), analysis.level).cache()
    return limits, limits.filter(switch.may_be_short(analysis, paired=False))


def _closed_form(tally: Tally, analysis: Analysis) -> pl.LazyFrame:
    return analytic_interval(observations(tally, analysis.weight_kind), tally.groups, analysis)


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
    )
