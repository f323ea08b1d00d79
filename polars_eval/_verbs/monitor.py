"""An alarm on a metric, which may be looked at after every period."""

import math
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polars_eval._inference import distributions
from polars_eval._inference.closed_form import analytic_interval
from polars_eval._inference.evidence import evidence_of
from polars_eval._inference.limits import as_share, from_share
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import observations
from polars_eval._inference.period_noise import inside, upper_limit, with_noise
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import AREAS, METRICS, Metric
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES, Tally, refusing

FEWEST_PERIODS = 7
_LIMITS = ("estimate", "ci_low", "ci_high")
FIGURES = (*SIZES, *_LIMITS, "bound", "evidence", "alarm")

SINCE_OR_BOUND = "the metric is held to a reference or to a number; pass either {since} or {bound}"
_TOO_FEW = (
    f"the reference needs {FEWEST_PERIODS} periods to learn how much they differ by chance, and "
    "{argument} leaves it {found}; pass a later {since}, or use shorter periods"
)
_WAITING = (
    "the reference is still waiting, since too few of its periods have their labels; wait for "
    "them, or if only a sample is ever labelled, pass the share that is not as {argument}"
)
_PLACE, _LOSS, _BOUND = map(pl.col, ("place", "loss", "bound"))
_IS_BEFORE, _IS_WAITING, _IS_KNOWN = map(pl.col, ("is_before", "is_waiting", "is_known"))


class Watch(NamedTuple):
    """What to hold a metric to. Without a `bound`, that is the level of the reference."""

    analysis: Analysis
    tolerance: float
    bound: float | None
    horizon: int
    max_dropped: float
    models: int = 1


def why_not_watched(metric: Metric) -> str | None:
    """Say why an alarm on a metric would not keep its level, if it would not."""
    if metric.family == "cost":
        return "is too skewed for an alarm to keep its level; watch fpr and fnr, which make it up"
    if not metric.direction:
        return "has no worse side; watch it with drift or compare_slices"
    if metric.is_proportion or metric.family == "loss" or metric.name in ("f1", *AREAS):
        return None
    return "has no alarm known to keep its level; watch a proportion, f1, auc or log_loss"


def monitor(tally: Tally, watch: Watch, since: pl.Series | None) -> pl.LazyFrame:
    """Judge a tally whose last two keys are the period, and whether rows lack their label."""
    *by, period, lacks_label = tally.groups.keys
    each_period = replace(tally.groups, keys=(*by, period))
    unlabelled = (pl.col("n_dropped") * pl.col(lacks_label)).sum().alias("n_unlabelled")
    sizes = each_period.agg(tally.row_counts, [pl.col(SIZES).sum(), unlabelled]).with_columns(
        place=pl.col(period).rank("dense").cast(pl.Int64),
        is_before=False if since is None else pl.col(period) < pl.lit(since).first(),
    )
    rows = observations(tally, watch.analysis.weight_kind)
    result = alarms(rows, sizes, each_period, Groups(tuple(by)), watch)
    return result.with_columns(pl.lit(None).alias(lacks_label))


def alarms(
    rows: pl.LazyFrame, sizes: pl.LazyFrame, each_period: Groups, groups: Groups, watch: Watch
) -> pl.LazyFrame:
    """Give the keys of each period, `metric` and the `FIGURES`, from some observations.

    Besides the keys of both groupings, the `sizes` have `n, n_dropped, n_unlabelled`, the period's
    `place` among all from 1, and whether it `is_before` the end of the reference.
    """
    metric = watch.analysis.metric
    periods = each_period.join(sizes, _estimates(rows, each_period, watch.analysis))
    unlabelled = ratio(pl.col("n_unlabelled"), pl.col("n") + pl.col("n_dropped"))
    marked = periods.with_columns(is_waiting=unlabelled > watch.max_dropped).with_columns(
        is_known=~_IS_WAITING & _LOSS.is_not_null(), tests=(_PLACE == 1).sum() * watch.models
    )
    ordered = _with_a_reference(marked, groups, watch).sort("place")
    known_periods = replace(groups, keys=(*groups.keys, "is_known"))
    bounded = _with_bound(with_noise(ordered, known_periods, _is_share(metric)), groups, watch)
    own_keys = [key for key in each_period.keys if key not in groups.keys]
    kept = [*own_keys, *SIZES, *_LIMITS, "bound", "tests"]
    judged = evidence_of(bounded, groups, _is_share(metric), watch.horizon, kept).sort("place")
    is_enough = pl.col("evidence") * (1 - watch.analysis.level) >= pl.col("tests")
    is_raised = groups.over(is_enough.fill_null(False).cum_sum()) > 0
    return judged.with_columns(
        metric=pl.lit(metric.name), alarm=pl.when(is_raised).then(True).otherwise(is_enough)
    ).select(*each_period.keys, "metric", *FIGURES)


def _is_share(metric: Metric) -> bool:
    return metric.high < math.inf


def _as_loss(value: pl.Expr, metric: Metric) -> pl.Expr:
    """Put a metric on a scale where higher is worse. F1 becomes Jaccard's index, a proportion."""
    if not _is_share(metric):
        return value
    share = as_share(value, metric)
    share = share / (2 - share) if metric.name == "f1" else share
    return 1 - share if metric.better == "higher" else share


def _from_loss(loss: pl.Expr, metric: Metric) -> pl.Expr:
    if not _is_share(metric):
        return loss
    share = 1 - loss if metric.better == "higher" else loss
    return _f1(share) if metric.name == "f1" else from_share(share, metric)


def _f1(jaccard: pl.Expr) -> pl.Expr:
    return 2 * jaccard / (1 + jaccard)


def _estimates(rows: pl.LazyFrame, each_period: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give each period's estimate and limits, and its `loss` with its `variance` and `size`."""
    metric, is_f1 = analysis.metric, analysis.metric.name == "f1"
    measured = METRICS["jaccard"] if is_f1 else metric
    limits = pl.col(_LIMITS).clip(metric.low, metric.high)
    span = metric.high - metric.low if _is_share(metric) else 1
    return analytic_interval(rows, each_period, analysis._replace(metric=measured)).select(
        *each_period.keys,
        _f1(limits) if is_f1 else limits,
        loss=_as_loss(pl.col("estimate"), measured),
        variance=pl.col("variance") / span**2,
        size=1 / pl.col("row_spread"),
    )


def _with_a_reference(periods: pl.LazyFrame, groups: Groups, watch: Watch) -> pl.LazyFrame:
    """Refuse periods from which nothing can be learnt."""
    is_waiting = _IS_WAITING.all()
    if watch.bound is None:
        found = (_PLACE * _IS_BEFORE).max()
        periods = refusing(periods, found < FEWEST_PERIODS, _TOO_FEW, argument="since", found=found)
        every, labelled = (groups.over(p.sum()) for p in (_IS_BEFORE, _IS_BEFORE & ~_IS_WAITING))
        is_waiting |= (every >= FEWEST_PERIODS) & (labelled < FEWEST_PERIODS)
    return refusing(periods, is_waiting, _WAITING, argument="max_dropped")


def _with_bound(periods: pl.LazyFrame, groups: Groups, watch: Watch) -> pl.LazyFrame:
    """Add whether a period `is_judged`, and the `bound`, which as a loss is the `loss_limit`.

    A group that lacks a reference, because it began late, takes its first known periods for one.
    """
    metric, is_reference = watch.analysis.metric, pl.col("is_reference")
    known_before = groups.over(_IS_KNOWN.cum_sum()) - _IS_KNOWN
    marked = periods.with_columns(is_reference=_IS_BEFORE | (known_before < FEWEST_PERIODS))
    if watch.bound is None:
        # The tail beyond this z is at most the level's own, shared among the tests.
        z = distributions.normal_critical(watch.analysis.level)
        shared_z = (z * z + 2 * pl.col("tests").log()).sqrt()
        is_last = groups.over(_PLACE.filter(is_reference & _IS_KNOWN).max()) == _PLACE
        limit = pl.when(is_last).then(upper_limit(shared_z, _is_share(metric)))
        held = pl.when(~is_reference).then(_from_loss(groups.over(limit.max()), metric))
    else:
        held = pl.lit(watch.bound, pl.Float64)
    bounded = marked.with_columns(
        bound=(held - metric.direction * watch.tolerance).clip(metric.low, metric.high),
        is_judged=_IS_KNOWN & ~is_reference,
    )
    return bounded.with_columns(loss_limit=inside(_as_loss(_BOUND, metric), _is_share(metric)))
