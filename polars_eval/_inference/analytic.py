"""The method "analytic": influence, then one variance, then a link."""

import polars as pl

from polars_eval._inference import links, spread
from polars_eval._inference.methods import Analysis
from polars_eval._tally.groups import Groups


def analytic_interval(rows: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give each group's `estimate, std_error` and limits, from some observations."""
    summary = spread.summary(spread.of_one_model(rows, groups, analysis), groups, analysis)
    return links.limits(links.with_shape(summary, analysis.metric), analysis.metric, analysis.level)


def analytic_test(rows: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Test each group's prediction against its `rival`."""
    summary = spread.summary(spread.of_difference(rows, groups, analysis), groups, analysis)
    return links.with_paired_test(summary, analysis.metric, analysis.level)
