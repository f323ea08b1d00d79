"""Limits and tests from an estimate and its standard error."""

import polars as pl

from polars_eval._inference import distributions

# A spread this small beside the estimates is the rounding of their subtraction.
ROUNDING_NOISE = 1e-14


def around(centre: pl.Expr, reach: pl.Expr) -> dict[str, pl.Expr]:
    return {"ci_low": centre - reach, "ci_high": centre + reach}


def normal_interval(estimates: pl.LazyFrame, level: float) -> pl.LazyFrame:
    """Add the limits to `estimate, std_error`."""
    reach = distributions.normal_critical(level) * pl.col("std_error")
    return estimates.with_columns(**around(pl.col("estimate"), reach))


def standardised() -> pl.Expr:
    """Give `difference` in units of `std_error`: 0 for identical models, null for x / 0."""
    difference, std_error = pl.col("difference"), pl.col("std_error")
    dust = ROUNDING_NOISE * (pl.col("estimate_a").abs() + pl.col("estimate_b").abs())
    same = (std_error <= dust) & (difference.abs() <= dust)
    return pl.when(std_error > dust).then(difference / std_error).when(same).then(0.0)


def wald_test(estimates: pl.LazyFrame, level: float, degrees: pl.Expr | None) -> pl.LazyFrame:
    """Test `difference` against `std_error`, by the t distribution if there are `degrees`."""
    statistic = pl.col("statistic")
    if degrees is None:
        critical = pl.lit(distributions.normal_critical(level))
        p = distributions.normal_p(statistic)
    else:
        critical = distributions.t_critical(level, degrees)
        p = distributions.t_p(statistic, degrees)
    limits = around(pl.col("difference"), critical * pl.col("std_error"))
    return estimates.with_columns(statistic=standardised()).with_columns(**limits, p_value=p)
