"""Evidence that a loss has risen above a limit, which may be looked at after every period.

It is a mean of likelihood ratios, over every period in which the rise could have begun and over
some sizes of rise. While the limit holds, it reaches `1 / p` within the horizon with a chance of at
most `p`.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_eval._inference.period_noise import TINY, is_share, unit_variance
from polars_eval._metrics.arithmetic import shared_value
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups

_RISES = pl.LazyFrame({"rise": [1, 2, 4, 8]})
"""In halves of a period's standard error, since BigQuery cannot partition by a float."""
_LARGEST_STEP = 50
_LARGEST_LOG = 100
"""Of a period's log likelihood ratio, and of the evidence. Beyond them, all is long decided."""
_BAND = 100
_LOSS, _LIMIT, _EFFECTIVE, _RISEN = map(pl.col, ("loss", "loss_limit", "effective", "risen"))


def evidence_of(
    periods: pl.LazyFrame, groups: Groups, metric: Metric, horizon: int, kept: Sequence[str]
) -> pl.LazyFrame:
    """Give the keys, `place`, the columns `kept`, and `evidence` where a period `is_judged`.

    `place` orders the periods. Each has a `loss`, a `loss_limit`, and what `with_noise` adds.
    """
    is_judged, step, total = map(pl.col, ("is_judged", "step", "total"))
    each_rise = replace(groups, keys=(*groups.keys, "rise"))
    risen = _LIMIT + pl.col("rise") / 2 * (unit_variance(_LIMIT, metric) / _EFFECTIVE).sqrt()
    summed = (
        _with_a_shorter_tail(periods)
        .join(_RISES, how="cross")
        .sort("place")
        .with_columns(risen=risen)
        .with_columns(_RISEN.clip(upper_bound=(1 + _LIMIT) / 2 if is_share(metric) else None))
        .with_columns(step=pl.when(is_judged).then(_EFFECTIVE * _log_ratio(metric)).otherwise(0.0))
        .with_columns(step.clip(-_LARGEST_STEP, _LARGEST_STEP))
        .with_columns(
            total=each_rise.over(step.cum_sum()),
            looks=each_rise.over(is_judged.cast(pl.Int64).cum_sum()),
        )
        .with_columns(start=pl.when(is_judged).then(step - total))
    )
    log_evidence = (total + pl.col("log_sum")).clip(upper_bound=_LARGEST_LOG)
    # Each start has one part in `horizon`. One that is still to come has a ratio of 1.
    to_come = (horizon - pl.col("looks")).clip(0)
    weighed = _with_log_sum(summed, each_rise).with_columns(
        evidence=pl.when(is_judged).then((log_evidence.exp() + to_come) / horizon)
    )
    return groups.agg(weighed, [shared_value(pl.col(kept)), pl.col("evidence").mean()], "place")


def _with_a_shorter_tail(periods: pl.LazyFrame) -> pl.LazyFrame:
    """Count a loss above the limit by a logarithm, as far as its noise is that between periods.

    That noise multiplies a low rate, so a few times the usual loss is no rarity.
    """
    excess, stretch = _LOSS - _LIMIT, pl.col("stretch")
    stretched = periods.with_columns(stretch=pl.col("between_share") ** 2 * excess / (2 * _LIMIT))
    shortened = _LIMIT + excess * stretch.log1p() / stretch
    return stretched.with_columns(loss=pl.when(stretch > TINY).then(shortened).otherwise(_LOSS))


def _log_ratio(metric: Metric) -> pl.Expr:
    """Give one effective row's log likelihood ratio.

    It is binomial for a metric of the cells. One of scores has a longer tail, as a gamma has.
    """
    growth = (_RISEN / _LIMIT).log()
    if metric.family == "cells":
        return _LOSS * growth + (1 - _LOSS) * ((_LIMIT - _RISEN) / (1 - _LIMIT)).log1p()
    shape = _LIMIT**2 / unit_variance(_LIMIT, metric)
    return shape * (_LOSS * (1 / _LIMIT - 1 / _RISEN) - growth)


def _with_log_sum(ordered: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Add `log_sum`, the logarithm of the running sum of `exp(start)`, which itself may overflow.

    The sum begins again, on a new scale, whenever the highest start so far enters another band.
    Of two staggered sets of bands, one began at least half a band lower, and so lost nothing.
    """
    start, offsets = pl.col("start"), {"band": 0, "staggered": _BAND // 2}
    highest = groups.over(start.cum_max())
    banded = ordered.with_columns(
        **{name: ((highest + by) / _BAND).floor().cast(pl.Int64) for name, by in offsets.items()}
    )

    def log_sum(band: str) -> pl.Expr:
        scale = pl.col(band) * _BAND
        return scale + groups.over((start - scale).exp().cum_sum(), band).log()

    return banded.with_columns(log_sum=pl.max_horizontal(map(log_sum, offsets)))
