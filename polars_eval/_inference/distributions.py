"""SciPy's distributions as expressions over a finished tally. Null in gives null out."""

import polars as pl


def _special(function: str, *arguments: pl.Expr) -> pl.Expr:
    def call(packed: pl.Series) -> pl.Series:
        from scipy import special

        columns = (column.to_numpy() for column in packed.struct.unnest())
        return pl.Series(getattr(special, function)(*columns), dtype=pl.Float64, nan_to_null=True)

    fields = (each.cast(pl.Float64).alias(str(i)) for i, each in enumerate(arguments))
    return pl.struct(fields).map_batches(call, pl.Float64, is_elementwise=True)


def normal_critical(level: float) -> float:
    """Give the z that has `level` of the normal distribution between -z and z."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - level) / 2)


def normal_p(z: pl.Expr) -> pl.Expr:
    """Give the two-sided p-value of a normal statistic."""
    return 2 * _special("ndtr", -z.abs())


def t_critical(level: float, degrees: pl.Expr) -> pl.Expr:
    return -_special("stdtrit", degrees, pl.lit((1 - level) / 2))


def t_p(t: pl.Expr, degrees: pl.Expr) -> pl.Expr:
    """Give the two-sided p-value of a t statistic."""
    return 2 * _special("stdtr", degrees, -t.abs())


def binomial_at_least(count: pl.Expr, total: pl.Expr, rate: pl.Expr) -> pl.Expr:
    """Give the chance of `count` or more successes in `total` trials."""
    tail = _special("betainc", count, total - count + 1, rate)
    return pl.when(count == 0).then(1.0).otherwise(tail)


def log_choose(total: pl.Expr, count: pl.Expr) -> pl.Expr:
    """Give the logarithm of the ways to choose `count` of `total`."""
    return -(total + 1).log() - _special("betaln", count + 1, total - count + 1)


def exact_low(count: pl.Expr, total: pl.Expr, level: float) -> pl.Expr:
    """Give Clopper and Pearson's lower limit: the rate that puts `count` in the upper tail."""
    low = _special("betaincinv", count, total - count + 1, pl.lit((1 - level) / 2))
    return pl.when(count == 0).then(0.0).otherwise(low)


def exact_high(count: pl.Expr, total: pl.Expr, level: float) -> pl.Expr:
    """Give Clopper and Pearson's upper limit: the rate that puts `count` in the lower tail."""
    high = _special("betainccinv", count + 1, total - count, pl.lit((1 - level) / 2))
    return pl.when(count == total).then(1.0).otherwise(high)


def kolmogorov_tail(x: pl.Expr) -> pl.Expr:
    """Give the chance that Kolmogorov's statistic is above `x`."""
    return _special("kolmogorov", x)


def chi_squared_tail(statistic: pl.Expr, degrees: pl.Expr) -> pl.Expr:
    """Give the chance of a chi-squared statistic above this one."""
    return _special("chdtrc", degrees, statistic)
