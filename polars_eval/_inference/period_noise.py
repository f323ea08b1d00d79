"""Learn from the periods so far how much a metric varies by chance, within a period and between.

A period has a `loss`, which is the metric on a scale where higher is worse, its `variance`, and the
effective rows that it rests on, its `size`. A loss is a share on [0, 1], or else an unbounded mean.
"""

import polars as pl

from polars_eval._inference.limits import effective_size
from polars_eval._inference.proportions import wilson_drop
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups

TINY = 1e-12
"""Keeps a loss off the ends of its range, and a variance above 0."""
_LOSS, _SIZE, _VARIANCE = map(pl.col, ("loss", "size", "variance"))
_MEAN, _ROWS, _WITHIN, _BETWEEN = map(pl.col, ("mean", "total_size", "within", "between"))
_DOUBT = 1.0


def unit_variance(loss: pl.Expr, is_share: bool) -> pl.Expr:
    """Give the variance of one effective row: a coin's, or an exponential amount's."""
    return loss * (1 - loss) if is_share else loss * loss


def inside(loss: pl.Expr, is_share: bool) -> pl.Expr:
    return loss.clip(TINY, 1 - TINY if is_share else None)


def with_noise(periods: pl.LazyFrame, groups: Groups, is_share: bool) -> pl.LazyFrame:
    """Add to sorted periods what each, together with those before it, shows.

    - `mean`: of the losses
    - `mean_size`: the effective rows of that mean
    - `effective`: the effective rows of the period itself, by the earlier periods alone
    """

    def so_far(value: pl.Expr) -> pl.Expr:
        return groups.over(value.fill_null(0).cum_sum())

    def previous(value: pl.Expr) -> pl.Expr:
        return groups.over(value.shift(1))

    paired = periods.with_columns(
        step=_LOSS - previous(_LOSS), pair_size=1 / (1 / _SIZE + 1 / previous(_SIZE))
    )
    step, pair_size, pairs = map(pl.col, ("step", "pair_size", "pairs"))
    summed = paired.with_columns(
        total_size=so_far(_SIZE),
        mean=inside(ratio(so_far(_SIZE * _LOSS), so_far(_SIZE)), is_share),
        within=ratio(so_far(_SIZE**2 * _VARIANCE), so_far(_SIZE * _VARIANCE.is_not_null())),
        concentration=ratio(so_far(_SIZE**2), so_far(_SIZE) ** 2),
        pairs=so_far(step.is_not_null().cast(pl.Float64)),
        squared_steps=so_far(pair_size * step**2),
        pair_sizes=so_far(pair_size),
    )
    # Successive differences, unlike a variance, hardly grow when the level shifts.
    doubted = pl.col("squared_steps") * (1 + ratio(pl.lit(_DOUBT), pairs))
    excess = doubted - pairs * _WITHIN.fill_null(0)
    scaled = summed.with_columns(
        within=_row_variance(is_share),
        between=ratio(excess, 2 * pl.col("pair_sizes")).clip(0) / unit_variance(_MEAN, is_share),
    )
    return scaled.with_columns(
        mean_size=1 / (_WITHIN / _ROWS + _BETWEEN * pl.col("concentration")),
        effective=1 / (previous(_WITHIN) / _SIZE + previous(_BETWEEN)),
    )


def _row_variance(is_share: bool) -> pl.Expr:
    """Give one row's variance over the `unit_variance`. With few events, a share's is about 1."""
    within = _WITHIN.fill_null(0)
    if not is_share:
        return (within / unit_variance(_MEAN, is_share)).clip(TINY)
    rarer = pl.min_horizontal(_MEAN, 1 - _MEAN)
    return _ROWS / effective_size(rarer, within / _ROWS, _ROWS, 1 / _ROWS)


def upper_limit(z: pl.Expr, is_share: bool) -> pl.Expr:
    """Give the limit that lies `z` standard errors above the `mean`."""
    size = pl.col("mean_size")
    return _MEAN + wilson_drop(1 - _MEAN, size, z) if is_share else _MEAN * (z / size.sqrt()).exp()
