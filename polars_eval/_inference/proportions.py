"""Intervals and tests for a share of some rows."""

import math
from typing import Any, TypeVar

import polars as pl

from polars_eval._inference import distributions
from polars_eval._inference.wald import around, normal_interval, wald_test
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.cells import proportion
from polars_eval._metrics.registry import CELLS
from polars_eval._tally.cells import Cells, cell_masks

Number = TypeVar("Number", float, pl.Expr)


def wilson_drop(rate: Number, total: Number, z: Any) -> Number:
    """Give how far Wilson's lower limit lies below the rate; `1 - rate` gives the upper's rise."""
    root: Any = (total * rate * (1 - rate) + z * z / 4) ** 0.5
    drop: Number = (z * z * (rate - 0.5) + z * root) / (total + z * z)
    return drop


def newcombe_drop(rate_a: Number, n_a: Number, rate_b: Number, n_b: Number, z: float) -> Number:
    """Give how far Newcombe's lower limit lies below a - b; swapping them gives the rise."""
    drop: Number = (wilson_drop(rate_a, n_a, z) ** 2 + wilson_drop(1 - rate_b, n_b, z) ** 2) ** 0.5
    return drop


def newcombe_limits(
    a: tuple[pl.Expr, pl.Expr], b: tuple[pl.Expr, pl.Expr], level: float
) -> dict[str, pl.Expr]:
    """Give the limits of a - b, from each rate and the independent rows it was measured on."""
    gap, z = a[0] - b[0], distributions.normal_critical(level)
    return {"ci_low": gap - newcombe_drop(*a, *b, z), "ci_high": gap + newcombe_drop(*b, *a, z)}


def proportion_interval(cells: Cells, metric: str, method: str, level: float) -> pl.LazyFrame:
    """Give the sizes, `estimate, std_error` and the limits."""
    count, total = proportion(metric, {cell: pl.col(cell) for cell in CELLS})
    shares = cells.four_cells().with_columns(count=count, total=total)
    count, total = pl.col("count"), pl.col("total")
    rate = ratio(count, total)
    estimates = shares.with_columns(estimate=rate, std_error=_rate_variance(rate, total).sqrt())
    if method == "normal":
        return normal_interval(estimates, level)
    if method == "exact":
        low, high = distributions.clopper_pearson(count, total, level)
    else:
        z = distributions.normal_critical(level)
        low, high = rate - wilson_drop(rate, total, z), rate + wilson_drop(1 - rate, total, z)
    defined = pl.when(total > 0)
    return estimates.with_columns(ci_low=defined.then(low), ci_high=defined.then(high))


def mcnemar(cells: Cells, metric: str, level: float) -> pl.LazyFrame:
    """Test the prediction against the `rival` exactly, with the Bonett-Price interval."""
    (in_a, among), (in_b, _) = (
        proportion(metric, cell_masks(pl.col("actual"), pl.col(model)))
        for model in ("predicted", "rival")
    )
    parts = {"a": in_a, "b": in_b, "total": among, "discordant": (in_a - in_b).abs()}
    sums = [(pl.col("count") * part).sum().alias(name) for name, part in parts.items()]
    a, b, total, discordant = map(pl.col, parts)
    total = pl.when(total > 0).then(total)

    def std_error(changed: pl.Expr, size: pl.Expr) -> pl.Expr:
        return (changed - (a - b) ** 2 / size).clip(lower_bound=0).sqrt() / size

    larger = (discordant + (a - b).abs()) / 2
    tail = distributions.binomial_at_least(larger, discordant, pl.lit(0.5))
    reach = distributions.normal_critical(level) * std_error(discordant + 2, total + 2)
    return cells.with_sizes(cells.groups.agg(cells.table, sums)).with_columns(
        estimate_a=a / total,
        estimate_b=b / total,
        difference=(a - b) / total,
        std_error=std_error(discordant, total),
        **around((a - b) / (total + 2), reach),
        statistic=pl.when(total > 0).then(ratio(a - b, discordant.sqrt()).fill_null(0)),
        p_value=pl.when(total > 0).then((2 * tail).clip(upper_bound=1)),
    )


def independent_rates(
    a: tuple[float, float], b: tuple[float, float], method: str, level: float
) -> pl.LazyFrame:
    """Test two rates, each with the rows that it was measured on."""
    difference = a[0] - b[0]
    variance = _rate_variance(*map(pl.lit, a)) + _rate_variance(*map(pl.lit, b))
    estimates = pl.LazyFrame({"n": [int(a[1]) + int(b[1])], "n_dropped": [0]}).with_columns(
        estimate_a=a[0], estimate_b=b[0], difference=difference, std_error=variance.sqrt()
    )
    if method == "normal":
        return wald_test(estimates, level, None)
    z = distributions.normal_critical(level)
    return estimates.with_columns(
        ci_low=difference - newcombe_drop(*a, *b, z),
        ci_high=difference + newcombe_drop(*b, *a, z),
        statistic=math.copysign(_touching_z(max(a, b), min(a, b)), difference),
    ).with_columns(p_value=distributions.normal_p(pl.col("statistic")))


def _rate_variance(rate: pl.Expr, total: pl.Expr) -> pl.Expr:
    return ratio(rate * (1 - rate), total)


def _touching_z(higher: tuple[float, float], lower: tuple[float, float]) -> float:
    """Find the z at which Newcombe's interval just reaches zero."""
    from scipy.optimize import brentq

    gap = higher[0] - lower[0]
    return float(brentq(lambda z: newcombe_drop(*higher, *lower, z) - gap, 0, 1e12, maxiter=500))
