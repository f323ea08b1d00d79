"""A metric with its confidence interval."""

from typing import Any

import polars as pl

from polars_eval._inference.bootstrap import bootstrap
from polars_eval._inference.delong import one_area
from polars_eval._inference.methods import Analysis
from polars_eval._inference.proportions import proportion_interval
from polars_eval._inference.wald import normal_interval


def interval(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Give the limits, inside the metric's range, from the tally of `analysis.kind`."""
    metric, method = analysis.metric, analysis.method
    if method == "bootstrap":
        limits = bootstrap(tally, ["predicted"], analysis)
    elif method == "delong":
        limits = normal_interval(one_area(tally, metric.name), analysis.level)
    else:
        limits = proportion_interval(tally, metric.name, method, analysis.level)
    return limits.select(
        *tally.groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate", "std_error"),
        pl.col("ci_low", "ci_high").clip(metric.low, metric.high),
        method=pl.lit(method),
    )
