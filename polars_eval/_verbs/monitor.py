"""An alarm on a metric, which may be looked at after every period."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polars_eval._inference.closed_form import analytic_interval
from polars_eval._inference.evidence import evidence_of
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import observations
from polars_eval._inference.period_noise import inside, with_limit, with_noise
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import AREAS, METRICS, SYNONYMS, Metric, canonical, of_family
from polars_eval._options import bad_option
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES, Tally, refusing

WATCHED = [name for name, metric in METRICS.items() if metric.is_proportion and metric.direction]
WATCHED += ["f1", *AREAS, *of_family("loss")]
_WITH_NO_SIDE = [name for name, metric in METRICS.items() if not metric.direction]
_ASIDE = (*WATCHED, *_WITH_NO_SIDE, *of_family("cost"))
NOT_WATCHED = {
    "is too skewed for an alarm to keep its level; watch fpr and fnr": list(of_family("cost")),
    "has no worse side; watch it with drift or compare_slices": _WITH_NO_SIDE,
    "has no alarm that is known to keep its level; watch a proportion, f1, auc or log_loss": [
        name for name in METRICS if name not in _ASIDE
    ],
}
"""The other metrics, by the reason. Many are biased in a small period, which adds up over time."""
FEWEST_PERIODS = 7
_TRUSTED = 0.8
"""The part of a period's effective rows that counts against a fixed bound. The limit of a reference
leaves room for a variance that was learnt too low, and a fixed bound leaves none."""
_LIMITS = ("estimate", "ci_low", "ci_high")
FIGURES = (*SIZES, *_LIMITS, "bound", "evidence", "alarm")

_YEAR_LAST = "^[^0-9]*[0-9]{1,2}[^0-9]+[0-9]|^(0[1-9]|[1-3][0-9]){2}(19|20)[0-9]{2}$"
"""As in 31/01/2026, Q1 2026 or 31012026."""
_UNSORTED = (
    "{argument} holds text that may not sort in time; cast it to a date or a number, "
    "or write it in one length, with the year first and the month as a number"
)
_UNLIKE = "{argument} is not written as the periods are; write it like {value!r}"
_TOO_FEW = (
    f"the reference needs {FEWEST_PERIODS} periods to learn how much they differ by chance, and "
    "{argument} leaves it {found}; pass a later {since}, or use shorter periods"
)
_WAITING = (
    "is still waiting, since too few of its periods have their labels; wait for them, "
    "or if only a sample is ever labelled, pass the share that is not as {argument}"
)
_PLACE, _LOSS, _BOUND, _CHANCE = map(pl.col, ("place", "loss", "bound", "chance"))
_IS_BEFORE, _IS_WAITING, _IS_KNOWN = map(pl.col, ("is_before", "is_waiting", "is_known"))


class Watch(NamedTuple):
    """What to hold a metric to. Without a `bound`, that is the level of the reference."""

    analysis: Analysis
    tolerance: float
    bound: float | None
    horizon: int
    max_dropped: float
    models: int = 1


def watched(metric: str) -> str:
    """Read the option `metric`."""
    name = SYNONYMS.get(metric, metric) if isinstance(metric, str) else None
    if isinstance(metric, list | tuple):
        raise bad_option("metric", metric, "is not one name; call monitor once for each metric")
    for reason, names in NOT_WATCHED.items():
        if name in names:
            raise bad_option("metric", metric, reason)
    return canonical("metric", metric, WATCHED)


def monitor(tally: Tally, watch: Watch, since: pl.Series | None) -> pl.LazyFrame:
    """Judge a tally whose last two keys are the period, and whether rows lack their label."""
    *by, period, lacks_label = tally.groups.keys
    each_period = replace(tally.groups, keys=(*by, period))
    unlabelled = (pl.col("n_dropped") * pl.col(lacks_label)).sum().alias("n_unlabelled")
    sizes = each_period.agg(tally.row_counts, [pl.col(SIZES).sum(), unlabelled]).with_columns(
        place=pl.col(period).rank("dense").cast(pl.Int64),
        is_before=False if since is None else pl.col(period) < pl.lit(since).first(),
    )
    if sizes.collect_schema()[period] in (pl.String, pl.Categorical):
        text = pl.col(period).cast(pl.String)
        is_wrong = text.str.contains(_YEAR_LAST) | (_shape(text).n_unique() > 1)
        sizes = refusing(sizes, is_wrong, _UNSORTED, argument="period")
        if since is not None:
            is_like = _shape(text).str.starts_with(_shape(pl.lit(since).first().cast(pl.String)))
            sizes = refusing(sizes, ~is_like, _UNLIKE, argument="since", value=text)
    rows = observations(tally, watch.analysis.weight_kind)
    result = alarms(rows, sizes, each_period, Groups(tuple(by)), watch, by)
    return result.with_columns(pl.lit(None).alias(lacks_label))


def _shape(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all("[0-9]", "0")


def alarms(
    rows: pl.LazyFrame,
    sizes: pl.LazyFrame,
    each_period: Groups,
    groups: Groups,
    watch: Watch,
    names: Sequence[str],
) -> pl.LazyFrame:
    """Give the keys of each period, `metric` and the `FIGURES`, from some observations.

    Besides the keys of both groupings, the `sizes` have `n, n_dropped, n_unlabelled`, the period's
    `place` among all from 1, and whether it `is_before` the end of the reference. An error
    calls a group by its values in the columns `names`.
    """
    metric = watch.analysis.metric
    periods = each_period.join(sizes, _estimates(rows, each_period, watch.analysis))
    unlabelled = ratio(pl.col("n_unlabelled"), pl.col("n") + pl.col("n_dropped"))
    marked = periods.with_columns(is_waiting=unlabelled > watch.max_dropped).with_columns(
        is_known=~_IS_WAITING & _LOSS.is_not_null(),
        chance=(1 - watch.analysis.level) / ((_PLACE == 1).sum() * watch.models),
    )
    ordered = _with_a_reference(marked, groups, watch, names).sort("place")
    known_periods = replace(groups, keys=(*groups.keys, "is_known"))
    bounded = _with_bound(with_noise(ordered, known_periods, metric), groups, watch)
    own_keys = [key for key in each_period.keys if key not in groups.keys]
    kept = [*own_keys, *SIZES, *_LIMITS, "bound", "chance"]
    judged = evidence_of(bounded, groups, metric, watch.horizon, kept).sort("place")
    is_enough = pl.col("evidence") * _CHANCE >= 1
    is_raised = groups.over(is_enough.fill_null(False).cum_sum()) > 0
    return judged.with_columns(
        metric=pl.lit(metric.name), alarm=pl.when(is_raised).then(True).otherwise(is_enough)
    ).select(*each_period.keys, "metric", *FIGURES)


def _as_loss(value: pl.Expr, metric: Metric) -> pl.Expr:
    """Put a metric on a scale where 0 is best. F1 becomes Jaccard's index, a proportion."""
    if metric.better == "lower":
        return value
    return (1 - value) / (1 - metric.low) if metric.name != "f1" else 1 - value / (2 - value)


def _from_loss(loss: pl.Expr, metric: Metric) -> pl.Expr:
    if metric.better == "lower":
        return loss
    return 1 - loss * (1 - metric.low) if metric.name != "f1" else _f1(1 - loss)


def _f1(jaccard: pl.Expr) -> pl.Expr:
    return jaccard * 2 / (jaccard + 1)


def _estimates(rows: pl.LazyFrame, each_period: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give each period's estimate and limits, and its `loss` with its `variance` and `size`."""
    is_f1 = analysis.metric.name == "f1"
    metric = METRICS["jaccard"] if is_f1 else analysis.metric
    figures = analytic_interval(rows, each_period, analysis._replace(metric=metric)).select(
        *each_period.keys,
        pl.col(_LIMITS).clip(upper_bound=metric.high),
        loss=_as_loss(pl.col("estimate"), metric),
        variance=pl.col("variance") / (1 - metric.low) ** 2,
        size=ratio(pl.lit(1.0), pl.col("row_spread")),
    )
    return figures.with_columns(_f1(pl.col(_LIMITS))) if is_f1 else figures


def _with_a_reference(
    periods: pl.LazyFrame, groups: Groups, watch: Watch, names: Sequence[str]
) -> pl.LazyFrame:
    """Refuse periods from which nothing can be learnt."""
    is_waiting = _IS_WAITING.all()
    if watch.bound is None:
        found = (_PLACE * _IS_BEFORE).max()
        periods = refusing(periods, found < FEWEST_PERIODS, _TOO_FEW, argument="since", found=found)
        every, labelled = (groups.over(p.sum()) for p in (_IS_BEFORE, _IS_BEFORE & ~_IS_WAITING))
        is_waiting |= (every >= FEWEST_PERIODS) & (labelled < FEWEST_PERIODS)
    marked = periods.with_columns(lacks_reference=is_waiting)
    lacks, parts = pl.col("lacks_reference"), {f"key_{i}": pl.col(n) for i, n in enumerate(names)}
    marked = refusing(marked, lacks.all(), f"the reference {_WAITING}", argument="max_dropped")
    group = ", ".join(f"{{{part}}}" for part in parts)
    text = f"the reference of the group {group} {_WAITING}"
    return refusing(marked, lacks, text, argument="max_dropped", **parts)


def _with_bound(periods: pl.LazyFrame, groups: Groups, watch: Watch) -> pl.LazyFrame:
    """Add whether a period `is_judged`, and the `bound`, which as a loss is the `loss_limit`.

    A group that lacks a reference, because it began late, takes its first known periods for one.
    """
    metric, is_reference = watch.analysis.metric, pl.col("is_reference")
    known_before = groups.over(_IS_KNOWN.cum_sum()) - _IS_KNOWN
    marked = periods.with_columns(is_reference=_IS_BEFORE | (known_before < FEWEST_PERIODS))
    if watch.bound is None:
        is_last = groups.over(_PLACE.filter(is_reference & _IS_KNOWN).max()) == _PLACE
        limit = groups.over(pl.col("limit").filter(is_last).max())
        held = with_limit(marked, metric).with_columns(limit=pl.when(~is_reference).then(limit))
        held = held.with_columns(bound=_from_loss(pl.col("limit"), metric))
    else:
        held = marked.with_columns(pl.col("effective") * _TRUSTED, bound=watch.bound)
    return (
        held.with_columns(_BOUND - metric.direction * watch.tolerance)
        .with_columns(_BOUND.clip(metric.low, metric.high), is_judged=_IS_KNOWN & ~is_reference)
        .with_columns(loss_limit=_as_loss(_BOUND, metric))
        .with_columns(inside(pl.col("loss_limit"), metric))
    )
