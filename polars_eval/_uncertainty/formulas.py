"""Intervals and tests as formulas over a tally with one row per group."""

from __future__ import annotations

from typing import Any, TypeVar

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._formulas.glossary import ratio
from polars_eval._uncertainty import distributions
from polars_eval._uncertainty.options import Question

Number = TypeVar("Number", float, pl.Expr)
# A spread this small beside the estimates is the rounding of their subtraction.
_DUST = 1e-14


def rate_variance(rate: pl.Expr, total: pl.Expr) -> pl.Expr:
    return ratio(rate * (1 - rate), total)


def wilson_drop(rate: Number, total: Number, z: float) -> Number:
    """Give how far Wilson's lower limit lies below the rate; `1 - rate` gives the upper's rise."""
    root: Any = (total * rate * (1 - rate) + z * z / 4) ** 0.5
    drop: Number = (z * z * (rate - 0.5) + z * root) / (total + z * z)
    return drop


def newcombe_drop(rate_a: Number, n_a: Number, rate_b: Number, n_b: Number, z: float) -> Number:
    """Give how far Newcombe's lower limit lies below a - b; swapping them gives the rise."""
    drop: Number = (wilson_drop(rate_a, n_a, z) ** 2 + wilson_drop(1 - rate_b, n_b, z) ** 2) ** 0.5
    return drop


def _around(centre: pl.Expr, reach: pl.Expr) -> dict[str, pl.Expr]:
    return {"ci_low": centre - reach, "ci_high": centre + reach}


def normal_interval(estimates: pl.LazyFrame, level: float) -> pl.LazyFrame:
    """Add the limits to `estimate, std_error`."""
    reach = distributions.normal_critical(level) * pl.col("std_error")
    return estimates.with_columns(**_around(pl.col("estimate"), reach))


def proportion_interval(tally: pl.LazyFrame, question: Question) -> pl.LazyFrame:
    """Add `estimate, std_error` and the limits to `count, total`."""
    count, total = (pl.col(name).cast(pl.Float64) for name in ("count", "total"))
    rate = ratio(count, total)
    estimates = tally.with_columns(estimate=rate, std_error=rate_variance(rate, total).sqrt())
    if question.method == "normal":
        return normal_interval(estimates, question.level)
    if question.method == "exact":
        low, high = distributions.clopper_pearson(count, total, question.level)
    else:
        z = distributions.normal_critical(question.level)
        low, high = rate - wilson_drop(rate, total, z), rate + wilson_drop(1 - rate, total, z)
    defined = pl.when(total > 0)
    return estimates.with_columns(ci_low=defined.then(low), ci_high=defined.then(high))


def interval_columns(limits: pl.LazyFrame, groups: Groups, question: Question) -> pl.LazyFrame:
    """Give the result of `interval`, with the limits inside the metric's range."""
    metric = question.metric
    return limits.select(
        *groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate", "std_error"),
        pl.col("ci_low", "ci_high").clip(metric.low, metric.high),
        method=pl.lit(question.method),
    )


def mcnemar(tally: pl.LazyFrame, level: float) -> pl.LazyFrame:
    """Test `count_a, count_b, total, discordant` exactly, with the Bonett-Price interval."""
    a, b, discordant = (pl.col(c).cast(pl.Float64) for c in ("count_a", "count_b", "discordant"))
    total = pl.when(pl.col("total") > 0).then(pl.col("total").cast(pl.Float64))

    def std_error(changed: pl.Expr, size: pl.Expr) -> pl.Expr:
        return (changed - (a - b) ** 2 / size).clip(lower_bound=0).sqrt() / size

    larger = (discordant + (a - b).abs()) / 2
    tail = distributions.binomial_at_least(larger, discordant, pl.lit(0.5))
    reach = distributions.normal_critical(level) * std_error(discordant + 2, total + 2)
    return tally.with_columns(
        estimate_a=a / total,
        estimate_b=b / total,
        difference=(a - b) / total,
        std_error=std_error(discordant, total),
        **_around((a - b) / (total + 2), reach),
        statistic=pl.when(total > 0).then(ratio(a - b, discordant.sqrt()).fill_null(0)),
        p_value=pl.when(total > 0).then((2 * tail).clip(upper_bound=1)),
    )


def standardised() -> pl.Expr:
    """Give `difference` in units of `std_error`: 0 for identical models, null for x / 0."""
    difference, std_error = pl.col("difference"), pl.col("std_error")
    dust = _DUST * (pl.col("estimate_a").abs() + pl.col("estimate_b").abs())
    same = (std_error <= dust) & (difference.abs() <= dust)
    return pl.when(std_error > dust).then(difference / std_error).when(same).then(0.0)


def wald_test(estimates: pl.LazyFrame, level: float, degrees: pl.Expr | None) -> pl.LazyFrame:
    """Test `difference` against `std_error`, by the t distribution if there are `degrees`."""
    statistic, std_error = pl.col("statistic"), pl.col("std_error")
    if degrees is None:
        critical, p = (
            pl.lit(distributions.normal_critical(level)),
            distributions.normal_p(statistic),
        )
    else:
        critical = distributions.t_critical(level, degrees)
        p = distributions.t_p(statistic, degrees)
    return estimates.with_columns(statistic=standardised()).with_columns(
        **_around(pl.col("difference"), critical * std_error),
        p_value=p,
    )


def _holm(tests: pl.LazyFrame) -> pl.LazyFrame:
    p = pl.col("p_value")
    stepped = (p * (p.count().cast(pl.Int64) - pl.int_range(pl.len()))).cum_max()
    return tests.sort(p, nulls_last=True).with_columns(p_adjusted=stepped.clip(upper_bound=1))


def comparison_columns(
    tests: pl.LazyFrame, groups: Groups, question: Question, adjust: str | None
) -> pl.LazyFrame:
    """Give the result of every comparison: adjust the p-values and name the better model."""
    metric, span = question.metric, question.metric.high - question.metric.low
    sign = {True: 1, False: -1, None: 0}[metric.higher_is_better]
    lead = pl.when(pl.col("p_adjusted") < 1 - question.level).then(sign * pl.col("difference"))
    adjusted = _holm(tests) if adjust else tests.with_columns(p_adjusted="p_value")
    return adjusted.select(
        *groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate_a", "estimate_b", "difference", "std_error"),
        pl.col("ci_low", "ci_high").clip(-span, span),
        *("statistic", "p_value", "p_adjusted"),
        better=pl.when(lead > 0).then(pl.lit("a")).when(lead < 0).then(pl.lit("b")),
        method=pl.lit(question.method),
    )
