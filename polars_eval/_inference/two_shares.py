"""A proportion on two sets of rows: the test of their difference, and the limits of their ratio."""

import math
from typing import NamedTuple

import polars as pl

from polars_eval._inference import distributions, limits, two_sample
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import COPIES
from polars_eval._inference.proportions import wilson_drop, with_fisher_p
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.formulas import proportion
from polars_eval._metrics.registry import METRICS
from polars_eval._tally.cells import cell_masks
from polars_eval._tally.groups import Groups

_ACTUAL, _PREDICTED = pl.col("actual"), pl.col("predicted")
_FIGURES = ("estimate", "other_estimate", "ratio_low", "ratio_high", "p_value")


class Shares(NamedTuple):
    """Observations that have been through `as_recall`, and the groups that each have a share."""

    rows: pl.LazyFrame
    groups: Groups


def as_recall(rows: pl.LazyFrame, metric: str) -> pl.LazyFrame:
    """Make `actual` say if a row is in a proportion's denominator, and `predicted` its numerator.

    Any proportion is then the recall of those rows, so several can be tested in one table.
    """
    part, whole = proportion(metric, cell_masks(_ACTUAL, _PREDICTED))
    return rows.with_columns(actual=whole > 0, predicted=part > 0)


def compare_shares(own: Shares, other: Shares, level: float, *, are_plain: bool) -> pl.LazyFrame:
    """Give the `_FIGURES` for each group of `own`, whose keys begin with those of `other`."""
    if are_plain:
        counts = other.groups.join(_counts(own, "", level), _counts(other, "other_", level))
        tested = with_fisher_p(_with_ratio_limits(counts.with_columns(correlation=0.0)), own.groups)
    else:
        analysis = Analysis(METRICS["recall"], "analytic", level)
        sides = (two_sample.Side.of(side.rows, side.groups, analysis) for side in (own, other))
        paired = two_sample.against(next(sides), next(sides), analysis)
        limited = _with_ratio_limits(limits.limits(paired, analysis.metric, level))
        tested = two_sample.with_difference(limited, analysis)
    return tested.select(*own.groups.keys, *_FIGURES)


def _counts(side: Shares, prefix: str, level: float) -> pl.LazyFrame:
    """Give each group's `count, total, estimate` and Wilson's limits, under a prefix."""
    count, total, z = pl.col("count"), pl.col("total"), distributions.normal_critical(level)
    sums = [(COPIES * _PREDICTED).sum().alias("count"), (COPIES * _ACTUAL).sum().alias("total")]
    rate = ratio(count, total)
    limited = side.groups.agg(side.rows, sums).with_columns(
        estimate=rate,
        ci_low=(rate - wilson_drop(rate, total, z)).clip(0),
        ci_high=rate + wilson_drop(1 - rate, total, z),
    )
    return limited.select(*side.groups.keys, pl.exclude(side.groups.keys).name.prefix(prefix))


def _with_ratio_limits(sides: pl.LazyFrame) -> pl.LazyFrame:
    """Add the ratios r at which a limit of `a - r b`, joined from the two sides' limits, is 0."""

    def lowest(top: str, bottom: str) -> pl.Expr:
        a, b = pl.col(f"{top}estimate"), pl.col(f"{bottom}estimate")
        drop, rise = a - pl.col(f"{top}ci_low"), pl.col(f"{bottom}ci_high") - b
        # The smaller root of (a - r b)² = drop² + (r rise)² - 2 r correlation drop rise.
        constant, square = a**2 - drop**2, b**2 - rise**2
        middle = a * b - pl.col("correlation") * drop * rise
        root = constant / (middle + (middle**2 - square * constant).clip(0).sqrt())
        return pl.when(constant <= 0, rise.is_not_null()).then(0.0).otherwise(root)

    inverse = lowest("other_", "")
    return sides.with_columns(
        ratio_low=lowest("", "other_"),
        ratio_high=pl.when(inverse == 0).then(math.inf).otherwise(1 / inverse),
    )
