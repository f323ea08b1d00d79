"""How far the scores of each slice lie from those of its reference: `psi` and `ks`."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from polars_eval._inference.drift_means import NUDGE, computed, pool_roles, streamed
from polars_eval._inference.observations import AMOUNT
from polars_eval._metrics.arithmetic import ratio, unit_of
from polars_eval._metrics.ranking import around_tie

_AMOUNT, _TOTAL, _OWN, _POOLED = map(pl.col, ("amount", "total", "own", "pooled"))
_BELOW, _OWN_BELOW, _TAKEN_BELOW = map(pl.col, ("below", "own_below", "taken_below"))
_UP_TO, _OWN_UP_TO, _TAKEN_UP_TO = map(pl.col, ("up_to", "own_up_to", "taken_up_to"))
_OWN_TOTAL, _TAKEN_TOTAL, _REST_TOTAL = map(pl.col, ("own_total", "taken_total", "rest_total"))
_REST_BELOW, _REST_UP_TO = _BELOW - _TAKEN_BELOW, _UP_TO - _TAKEN_UP_TO


class PoolSteps(NamedTuple):
    """The `steps` of each pool, each tested slice's `own` and its `totals`, and their search."""

    steps: pl.LazyFrame
    own: pl.LazyFrame
    totals: pl.LazyFrame
    first_reaching: Callable[[pl.LazyFrame, pl.LazyFrame, str], pl.LazyFrame]


def weighed_steps(scored: pl.LazyFrame, slices: pl.LazyFrame) -> PoolSteps:
    """Give those of any observations."""
    roles = roles_of(scored, slices)
    steps = computed(_pool_steps(scored, roles))
    own = computed(_own_steps(steps))
    return PoolSteps(steps, own, streamed(_totals(own, steps, roles)), first_reaching)


def distances(pools: PoolSteps, missing: pl.LazyFrame, bins: int) -> pl.LazyFrame:
    """Give each tested slice's `psi`, and its `ks` if both sides have scores.

    `missing` has each side's share of missing scores, `own_mean` and `rest_mean`, and its size.
    """
    gaps = streamed(_largest_gap(pools.own, pools.totals))
    return _psi(_cuts(pools, bins), missing).join(gaps, "slice_id", "left")


def roles_of(scored: pl.LazyFrame, slices: pl.LazyFrame) -> pl.LazyFrame:
    """Give the `pool_roles` by the weight of each slice's scores."""
    weights = streamed(scored.group_by("slice_id").agg(total=AMOUNT.sum()))
    weighed = slices.join(weights, "slice_id", "left").with_columns(_TOTAL.fill_null(0))
    return computed(pool_roles(weighed))


def _ticks(amount: pl.Expr, total: pl.Expr) -> pl.Expr:
    """Give an amount in whole numbers, whose sums and differences leave no dust in an empty bin."""
    return (amount / unit_of(total) * 2.0**61).ceil().cast(pl.Int64)


def _pool_steps(scored: pl.LazyFrame, roles: pl.LazyFrame) -> pl.LazyFrame:
    """Give each slice's distinct scores in rising order, with the weights that lie below them.

    - `own`, `pooled`: what the step adds to its slice, and to the pool, each on its own scale
    - `below`, `up_to`: the whole pool's weight under the score, and with it
    """
    steps = streamed(scored.group_by("slice_id", "score").agg(amount=AMOUNT.sum())).sort("score")
    entries = steps.join(roles, "slice_id", maintain_order="left").with_columns(
        own=_ticks(_AMOUNT, _TOTAL),
        pooled=_ticks(_AMOUNT * pl.col("in_pool"), pl.col("pool_total")),
    )
    below, up_to = (each.over("pool") for each in around_tie(pl.col("score"), _POOLED))
    return entries.select("slice_id", "pool", "tested", "own", "pooled", below=below, up_to=up_to)


def _own_steps(steps: pl.LazyFrame) -> pl.LazyFrame:
    """Add up each tested slice's `own` weight, and the part that is `taken` from its pool."""
    running = steps.filter("tested").with_columns(
        own_up_to=_OWN.cum_sum().over("slice_id"), taken_up_to=_POOLED.cum_sum().over("slice_id")
    )
    below = running.with_columns(own_below=_OWN_UP_TO - _OWN, taken_below=_TAKEN_UP_TO - _POOLED)
    return below.drop("own", "pooled")


def _totals(own: pl.LazyFrame, steps: pl.LazyFrame, roles: pl.LazyFrame) -> pl.LazyFrame:
    """Give all of each tested slice's weight, and of its reference's."""
    pools = steps.group_by("pool").agg(whole=_UP_TO.max())
    sums = own.group_by("slice_id").agg(own_total=_OWN_UP_TO.max(), taken_total=_TAKEN_UP_TO.max())
    tested = roles.filter("tested").select("slice_id", "pool")
    totals = tested.join(sums, "slice_id", "left").join(pools, "pool", "left")
    filled = totals.with_columns(pl.col("own_total", "taken_total", "whole").fill_null(0))
    return filled.with_columns(rest_total=pl.col("whole") - _TAKEN_TOTAL)


def _largest_gap(own: pl.LazyFrame, totals: pl.LazyFrame) -> pl.LazyFrame:
    """The two distribution functions are furthest apart just before or at a slice's own score."""
    before = (_OWN_BELOW / _OWN_TOTAL - _REST_BELOW / _REST_TOTAL).abs()
    at = (_OWN_UP_TO / _OWN_TOTAL - _REST_UP_TO / _REST_TOTAL).abs()
    with_reference = own.join(totals.filter(_REST_TOTAL > 0), "slice_id")
    return with_reference.group_by("slice_id").agg(ks=pl.max_horizontal(before, at).max())


def _cuts(pools: PoolSteps, bins: int) -> pl.LazyFrame:
    """Give the slice's `own` weight and the `rest` up to the end of each bin.

    A score that holds more than a bin's share of the reference has a bin to itself.
    """
    edges = computed(_edges(pools, bins))
    share = (_REST_UP_TO - _REST_BELOW) / _REST_TOTAL
    is_heavy = share > 1 / bins + NUDGE
    return pl.concat(
        [
            edges.filter(is_heavy).select("slice_id", own=_OWN_BELOW, rest=_REST_BELOW),
            edges.select("slice_id", own=_OWN_UP_TO, rest=_REST_UP_TO),
            pools.totals.select("slice_id", own=_OWN_TOTAL, rest=_REST_TOTAL),
        ]
    )


def _edges(pools: PoolSteps, bins: int) -> pl.LazyFrame:
    """Give the running sums at each quantile of each slice's reference."""
    quantiles = pools.totals.filter(_REST_TOTAL > 0).with_columns(quantile=pl.int_ranges(1, bins))
    target = ((pl.col("quantile") / bins - NUDGE) * _REST_TOTAL).ceil().cast(pl.Int64)
    wanted = quantiles.explode("quantile", empty_as_null=False).with_columns(target=target)
    # Of the slice's own steps, only those before the first to reach a quantile lie under it.
    sums = _OWN_BELOW, _OWN_UP_TO, _TAKEN_BELOW, _TAKEN_UP_TO
    nexts = pools.own.select("slice_id", *sums, next_below=_BELOW, target=_REST_UP_TO)
    passed = pools.first_reaching(wanted, nexts, "slice_id").with_columns(
        _OWN_BELOW.fill_null(_OWN_TOTAL), _TAKEN_BELOW.fill_null(_TAKEN_TOTAL)
    )
    pool = pools.steps.filter(_POOLED > 0).select("pool", "below", "up_to", target=_UP_TO)
    in_pool = passed.with_columns(pl.col("target") + _TAKEN_BELOW)
    at_own_score = pl.when(pl.col("next_below") == _BELOW)
    return pools.first_reaching(in_pool, pool, "pool").with_columns(
        at_own_score.then(_OWN_UP_TO).otherwise(_OWN_BELOW),
        at_own_score.then(_TAKEN_UP_TO).otherwise(_TAKEN_BELOW),
    )


def first_reaching(wanted: pl.LazyFrame, steps: pl.LazyFrame, by: str) -> pl.LazyFrame:
    """Attach the first step whose `target` is at least the one wanted. Its columns only rise."""
    return wanted.sort("target").join_asof(
        steps, on="target", by=by, strategy="forward", check_sortedness=False
    )


def _psi(cuts: pl.LazyFrame, missing: pl.LazyFrame) -> pl.LazyFrame:
    """Turn the cuts into bins, with one more for the missing scores."""

    def share_of_all(side: str) -> pl.Expr:
        up_to = pl.col(side)
        share = ratio(up_to - up_to.shift(fill_value=0), up_to.max()).over("slice_id")
        return share.fill_null(0) * (1 - pl.col(f"{side}_mean"))

    sizes = "slice_id", "own_size", "rest_size"
    sides = missing.select(*sizes, "own_mean", "rest_mean")
    ordered = cuts.join(sides, "slice_id").sort("rest", "own")
    of_scores = ordered.select(*sizes, own=share_of_all("own"), rest=share_of_all("rest"))
    of_missing = sides.select(*sizes, own="own_mean", rest="rest_mean")
    filled = pl.concat([of_scores, of_missing]).filter(_OWN + pl.col("rest") > 0)
    return filled.group_by("slice_id").agg(psi=stability_index(_OWN, pl.col("rest")))


def stability_index(own: pl.Expr, rest: pl.Expr) -> pl.Expr:
    """Aggregate the PSI from each bin's two shares.

    A bin that one side leaves empty gets half an effective row of that side.
    """
    own = pl.when(own > 0).then(own).otherwise(0.5 / pl.col("own_size"))
    rest = pl.when(rest > 0).then(rest).otherwise(0.5 / pl.col("rest_size"))
    return ((own - rest) * (own / rest).log()).sum()
