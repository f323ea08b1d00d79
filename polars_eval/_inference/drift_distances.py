"""How far the scores of each slice lie from those of its reference: `psi` and `ks`."""

import polars as pl

from polars_eval._inference.drift_pools import NUDGE, below_and_up_to, pool_roles
from polars_eval._inference.observations import AMOUNT
from polars_eval._metrics.arithmetic import ratio, unit_of

_AMOUNT, _TOTAL = map(pl.col, ("amount", "total"))
_OWN, _POOLED, _REST, _BELOW, _UP_TO = map(pl.col, ("own", "pooled", "rest", "below", "up_to"))


def distances(
    scored: pl.DataFrame, slices: pl.DataFrame, missing: pl.DataFrame, bins: int
) -> pl.DataFrame:
    """Give each tested slice's `psi`, and its `ks` if both sides have scores.

    `missing` has each side's share of missing scores, `own_mean` and `rest_mean`, and its size.
    """
    totals = scored.group_by("slice").agg(total=AMOUNT.sum())
    roles = pool_roles(slices.join(totals, "slice", "left").with_columns(_TOTAL.fill_null(0)))
    steps = _running(scored, roles)
    own, sides = _of_slices(steps, roles)
    psi = _psi(_cuts(own, steps, sides, bins), missing)
    return psi.join(_largest_gap(own, sides), "slice", "left")


def _ticks(amount: pl.Expr, total: pl.Expr) -> pl.Expr:
    """Give an amount in whole numbers, whose sums and differences leave no dust in an empty bin."""
    return (amount / unit_of(total) * 2.0**61).ceil().cast(pl.Int64)


def _running(scored: pl.DataFrame, roles: pl.DataFrame) -> pl.DataFrame:
    """Give each slice's distinct scores in rising order, with the weights that lie below them.

    - `own`, `pooled`: what the step adds to its slice, and to the pool, each on its own scale
    - `below`, `up_to`: the whole pool's weight under the score, and with it
    """
    steps = scored.group_by("slice", "score").agg(amount=AMOUNT.sum()).sort("score")
    entries = steps.join(roles, "slice", maintain_order="left").with_columns(
        own=_ticks(_AMOUNT, _TOTAL),
        pooled=_ticks(_AMOUNT * pl.col("in_pool"), pl.col("pool_total")),
    )
    below, up_to = below_and_up_to(_POOLED, "pool")
    return entries.select("slice", "pool", "tested", "own", "pooled", below=below, up_to=up_to)


def _of_slices(steps: pl.DataFrame, roles: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the tested steps with their slice's sums over its lower scores, and its totals."""
    own = steps.filter("tested").with_columns(
        own_below=_OWN.cum_sum().over("slice") - _OWN,
        pooled_below=_POOLED.cum_sum().over("slice") - _POOLED,
    )
    pools = steps.group_by("pool").agg(whole=_UP_TO.max())
    sums = own.group_by("slice").agg(own_total=_OWN.sum(), pooled_total=_POOLED.sum())
    tested = roles.filter("tested").select("slice", "pool")
    totals = tested.join(sums, "slice", "left").join(pools, "pool", "left").fill_null(0)
    return own, totals.with_columns(rest_total=pl.col("whole") - pl.col("pooled_total"))


def _either_side(is_own_score: pl.Expr) -> list[tuple[pl.Expr, pl.Expr]]:
    """Give the slice's and the reference's weight under a score, and then with it."""
    own, taken = pl.col("own_below"), pl.col("pooled_below")
    return [
        (own, _BELOW - taken),
        (own + _OWN * is_own_score, _UP_TO - taken - _POOLED * is_own_score),
    ]


def _largest_gap(own: pl.DataFrame, totals: pl.DataFrame) -> pl.DataFrame:
    """The two distribution functions are furthest apart just before or at a slice's own score."""
    gaps = (
        (mine / pl.col("own_total") - rest / pl.col("rest_total")).abs()
        for mine, rest in _either_side(pl.lit(True))
    )
    with_reference = totals.filter(pl.col("rest_total") > 0)
    return own.join(with_reference, "slice").group_by("slice").agg(ks=pl.max_horizontal(gaps).max())


def _cuts(own: pl.DataFrame, steps: pl.DataFrame, totals: pl.DataFrame, bins: int) -> pl.DataFrame:
    """Give the slice's `own` weight and the `rest` up to the end of each bin."""
    shares = pl.DataFrame({"share": [k / bins - NUDGE for k in range(1, bins)]})
    target = (pl.col("share") * pl.col("rest_total")).ceil().cast(pl.Int64)
    wanted = totals.join(shares, how="cross").with_columns(target=target).filter(target > 0)
    # Of the slice's own steps, only those before the first to reach a quantile lie under it.
    _, (_, reached) = _either_side(pl.lit(True))
    nexts = own.select(
        *("slice", "own", "pooled", "own_below", "pooled_below"), next_below=_BELOW, target=reached
    )
    passed = _first_reaching(wanted, nexts, "slice").with_columns(
        pl.col("own", "pooled").fill_null(0),
        pl.col("own_below").fill_null(pl.col("own_total")),
        pl.col("pooled_below").fill_null(pl.col("pooled_total")),
    )
    pool = steps.filter(_POOLED > 0).select("pool", "below", "up_to", target=_UP_TO)
    in_pool = passed.with_columns(pl.col("target") + pl.col("pooled_below"))
    edges = _first_reaching(in_pool, pool, "pool")
    lower, upper = _either_side(pl.col("next_below").eq_missing(_BELOW))
    heavy = (upper[1] - lower[1]) / pl.col("rest_total") > 1 / bins + NUDGE
    return pl.concat(
        [
            edges.filter(heavy).select("slice", own=lower[0], rest=lower[1]),
            edges.select("slice", own=upper[0], rest=upper[1]),
            totals.select("slice", own="own_total", rest="rest_total"),
        ]
    )


def _first_reaching(wanted: pl.DataFrame, steps: pl.DataFrame, by: str) -> pl.DataFrame:
    """Attach the first of some rising steps whose `target` is at least the one wanted."""
    return wanted.sort("target").join_asof(
        steps, on="target", by=by, strategy="forward", check_sortedness=False
    )


def _psi(cuts: pl.DataFrame, missing: pl.DataFrame) -> pl.DataFrame:
    """A bin that one side leaves empty gets half an effective row of that side."""

    def share_of_all(side: str) -> pl.Expr:
        up_to = pl.col(side)
        share = ratio(up_to - up_to.shift(fill_value=0), up_to.last()).over("slice")
        return share.fill_null(0) * (1 - pl.col(f"{side}_mean"))

    ordered = cuts.join(missing, "slice").sort("rest", "own")
    sizes = "slice", "own_size", "rest_size"
    binned = pl.concat(
        [
            ordered.select(*sizes, own=share_of_all("own"), rest=share_of_all("rest")),
            missing.select(*sizes, own="own_mean", rest="rest_mean"),
        ]
    )
    own, rest = (
        pl.when(pl.col(side) > 0).then(side).otherwise(0.5 / pl.col(f"{side}_size"))
        for side in ("own", "rest")
    )
    filled = binned.filter(_OWN + _REST > 0)
    return filled.group_by("slice").agg(psi=((own - rest) * (own / rest).log()).sum())
