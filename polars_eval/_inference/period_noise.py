"""Learn from the periods so far how much a metric varies by chance, within a period and between.

A period has a `loss`, which is the metric on a scale where higher is worse, its `variance`, and the
effective rows that it rests on, its `size`. A loss is a share on [0, 1], or else an unbounded mean.
"""

import math

import polars as pl

from polars_eval._inference.limits import effective_size
from polars_eval._inference.proportions import wilson_drop
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups

TINY = 1e-12
"""Keeps a loss off the ends of its range."""
_LOSS, _SIZE, _VARIANCE = map(pl.col, ("loss", "size", "variance"))
_MEAN, _ROWS, _WITHIN, _BETWEEN = map(pl.col, ("mean", "total_size", "within", "between"))
_DOUBT = 4
"""From k pairs of periods, the variance between them is taken `1 + _DOUBT / k` times as large."""
_HIDDEN = 1.5
"""Small periods can hide a variance between them, which a large one would then show. So after k
pairs of equal periods, none counts as more than `√k / (2 * _HIDDEN)` of them."""
_OWN = 0.5
"""A period of an unbounded loss is given at least this part of the variance that its rows show."""


def is_share(metric: Metric) -> bool:
    return metric.high < math.inf


def unit_variance(loss: pl.Expr, metric: Metric) -> pl.Expr:
    """Give the variance of one effective row: a coin's, or an exponential amount's."""
    return loss * (1 - loss) if is_share(metric) else loss * loss


def inside(loss: pl.Expr, metric: Metric) -> pl.Expr:
    return loss.clip(TINY, 1 - TINY if is_share(metric) else None)


def with_noise(periods: pl.LazyFrame, groups: Groups, metric: Metric) -> pl.LazyFrame:
    """Add to sorted periods what each, together with those before it, shows.

    - `mean`: of the losses
    - `mean_size`: the effective rows of that mean
    - `effective`: the effective rows of the period itself, by the earlier periods
    - `between_share`: the part of the period's variance that lies between periods
    """

    def so_far(value: pl.Expr) -> pl.Expr:
        return groups.over(value.fill_null(0).cum_sum())

    def previous(value: pl.Expr) -> pl.Expr:
        return groups.over(value.shift(1))

    paired = periods.with_columns(
        step=_LOSS - previous(_LOSS), pair_size=1 / (1 / _SIZE + 1 / previous(_SIZE))
    )
    step, pair_size, pairs, pair_sizes = map(pl.col, ("step", "pair_size", "pairs", "pair_sizes"))
    summed = paired.with_columns(
        total_size=so_far(_SIZE),
        mean=inside(ratio(so_far(_SIZE * _LOSS), so_far(_SIZE)), metric),
        within=ratio(so_far(_SIZE**2 * _VARIANCE), so_far(_SIZE * _VARIANCE.is_not_null())),
        concentration=ratio(so_far(_SIZE**2), so_far(_SIZE) ** 2),
        pairs=so_far(step.is_not_null().cast(pl.Float64)),
        squared_steps=so_far(pair_size * step**2),
        pair_sizes=so_far(pair_size),
    )
    # Successive differences, unlike a variance, hardly grow when the level shifts.
    excess = ratio(pl.col("squared_steps") - pairs * _WITHIN.fill_null(0), 2 * pair_sizes).clip(0)
    between = summed.with_columns(_WITHIN.fill_null(0), between=excess * (1 + _DOUBT / pairs))
    scaled = _with_few_events(between, metric).with_columns(_BETWEEN / unit_variance(_MEAN, metric))
    scaled = scaled.with_columns(hidden=ratio(_HIDDEN * _WITHIN * pairs.sqrt(), pair_sizes))
    hidden, concentration = pl.col("hidden"), pl.col("concentration")
    of_mean = (_WITHIN / _ROWS + _BETWEEN * concentration).clip(hidden * concentration)
    of_period = (previous(_WITHIN) / _SIZE + previous(_BETWEEN)).clip(previous(hidden))
    if not is_share(metric):
        # A few rows can hold most of an unbounded loss, and then its own variance shows it.
        # It is scaled back to the usual level as that of a count of such rows would be.
        usual = previous(_MEAN)
        own = _VARIANCE.fill_null(_LOSS**2) / (usual * _LOSS.clip(usual))
        of_period = of_period.clip(own * _OWN)
    sized = scaled.with_columns(mean_size=1 / of_mean, effective=1 / of_period)
    return sized.with_columns(between_share=previous(_BETWEEN) * pl.col("effective"))


def _with_few_events(periods: pl.LazyFrame, metric: Metric) -> pl.LazyFrame:
    """Put `within` in units of the `unit_variance`, and allow for rare events not yet seen.

    A share's then leans towards 1. A log loss gets one more row, of a chance of one in all so far.
    """
    if is_share(metric):
        rarer = pl.min_horizontal(_MEAN, 1 - _MEAN)
        size = effective_size(rarer, _WITHIN / _ROWS, _ROWS, 1 / _ROWS)
        return periods.with_columns(within=_ROWS / size)
    surprise = (_ROWS + 1).log()
    widened = periods.with_columns(_MEAN + surprise / _ROWS, _WITHIN + surprise**2 / _ROWS)
    return widened.with_columns(_WITHIN / unit_variance(_MEAN, metric))


def with_limit(periods: pl.LazyFrame, metric: Metric) -> pl.LazyFrame:
    """Add a `limit` above the `mean`, high enough for the `chance` allowed for a false alarm.

    It is 1.55 standard errors above for 5%, and 3.05 for 0.5%. That grows faster than a normal
    quantile, since the standard error is itself uncertain. The numbers are from simulation.
    """
    z, size = pl.col("z"), pl.col("mean_size")
    if is_share(metric):
        limit = _MEAN + wilson_drop(1 - _MEAN, size, z)
    else:
        limit = _MEAN * (z / size.sqrt()).exp()
    squared = 2.4 + 3 * (0.05 / pl.col("chance")).clip(1).log()
    return periods.with_columns(z=squared.sqrt()).with_columns(limit=limit)
