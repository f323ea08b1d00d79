"""Whether the scores of each slice are distributed as those of its reference.

A slice is set against a *pool* of slices, which is sorted once for all that share it. Where the
pool holds the slice itself, the reference's sums are the pool's less the slice's own.
"""

from functools import partial

import polars as pl

from polars_eval._inference.multiplicity import adjusted
from polars_eval._inference.observations import (
    AMOUNT,
    CLUSTER,
    WEIGHT,
    cluster_count,
    observations,
)
from polars_eval._metrics.arithmetic import unit_of
from polars_eval._tally.slices import Slices

_FIGURES = pl.Schema({"psi": float, "ks": float, "p_value": float, "units": int})
_DOMINANT = 0.9
"""Taking a slice with more than this share away from its pool would leave mostly rounding."""
_NUDGE = 1e-12
"""Keeps a share that is exactly a quantile's from rounding to either side of it."""
_SCORE, _AMOUNT, _TOTAL, _SPREAD = map(pl.col, ("score", "amount", "total", "spread"))
_OWN, _POOLED, _REST, _BELOW, _UP_TO = map(pl.col, ("own", "pooled", "rest", "below", "up_to"))


def drift(slices: Slices, bins: int, weight_kind: str | None) -> pl.LazyFrame:
    """Give the sizes, `psi, ks, p_value` and any `n_clusters` of each slice."""
    tally = slices.tally
    rows = observations(tally, weight_kind)
    keys = {key: rows.collect_schema()[key] for key in tally.groups.keys}
    compare = partial(_compared, slices=slices, bins=bins)
    found = rows.map_batches(compare, schema={**keys, **_FIGURES})
    table = tally.groups.join(slices.sizes(), found)
    return table.select(pl.exclude("units"), *cluster_count(tally))


def judged(tests: pl.LazyFrame, adjust: str | None, level: float) -> pl.LazyFrame:
    """Add `p_adjusted` and `drifted` to the tests of every model."""
    clusters = pl.selectors.by_name("n_clusters", require_all=False)
    drifted = (pl.col("p_adjusted") < 1 - level).alias("drifted")
    return adjusted(tests, adjust).select(~clusters, drifted, clusters)


def _compared(rows: pl.DataFrame, slices: Slices, bins: int) -> pl.DataFrame:
    from scipy.special import kolmogorov

    keys = slices.tally.groups.keys
    if not rows.select(AMOUNT.sum().is_finite()).item():
        rows = rows.clear()  # a lazy plan may get here before its check refuses such weights
    listed = rows.group_by(keys).agg(total=AMOUNT.sum()).with_row_index("slice")
    rows = rows.join(listed, keys, nulls_equal=True)
    roles, units = _roles(listed, slices), _units(rows)
    sizes, steps = _effective_sizes(units, roles), _running(rows, roles)
    own, totals = _of_slices(steps)
    psi = _psi(_cuts(own, steps, totals, bins), sizes)
    figures = sizes.join(psi, "slice").join(_largest_gap(own, totals), "slice")
    size = 1 / (1 / figures["own_size"] + 1 / figures["rest_size"])
    p_value = kolmogorov((size.sqrt() * figures["ks"]).to_numpy())
    figures = figures.with_columns(p_value=pl.Series(p_value))
    counted = listed.join(units.group_by("slice").len("units"), "slice")
    table = counted.join(figures, "slice", "left")
    if CLUSTER in rows.columns:
        enough = pl.min_horizontal("units", "rest_units") >= 2
        table = table.with_columns(p_value=pl.when(enough).then("p_value"))
    return table.select(*keys, *(pl.col(name).cast(dtype) for name, dtype in _FIGURES.items()))


def _roles(listed: pl.DataFrame, slices: Slices) -> pl.DataFrame:
    """Say of each slice and pool whether the slice is `in_pool`, and is `tested` against it.

    A group has a pool of the rest for the slices that stand apart, and one of everything.
    """
    over, in_pool = slices.outer.over, pl.col("in_pool")
    pool = 2 * over(pl.col("slice").min()).cast(pl.Int64)
    if slices.reference is None:
        apart = _DOMINANT * over(_TOTAL.sum()) < _TOTAL
        kinds = [(pool, ~apart, apart), (pool + 1, pl.lit(True), ~apart)]
    else:
        kinds = [(pool, slices.is_reference, ~slices.is_reference)]
    roles = pl.concat(
        listed.select("slice", "total", pool=number, in_pool=member, tested=tested)
        for number, member, tested in kinds
    )
    needed = roles.filter((in_pool.any() & pl.col("tested").any()).over("pool"))
    return needed.with_columns(pool_total=(_TOTAL * in_pool).sum().over("pool"))


def _units(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each slice's `amount` in each cluster, or else in one unit that stands for its rows.

    The squared weights in a unit add up to `spread` times its squared amount.
    """
    amount = AMOUNT.sum().alias("amount")
    if CLUSTER in rows.columns:
        return rows.group_by("slice", unit=CLUSTER).agg(amount).with_columns(spread=1.0)
    spread = ((AMOUNT / _TOTAL) * (WEIGHT / _TOTAL)).sum()
    return rows.group_by("slice").agg(amount, spread=spread).with_columns(unit="slice")


def _effective_sizes(units: pl.DataFrame, roles: pl.DataFrame) -> pl.DataFrame:
    """Give Kish's `own_size` and `rest_size`, and count the `rest_units`."""
    share, held, sharers = map(pl.col, ("share", "held", "sharers"))
    in_pool = pl.col("in_pool")
    shares = (
        units.join(roles, "slice")
        .with_columns(share=pl.when(in_pool).then(_AMOUNT / pl.col("pool_total")).otherwise(0))
        .with_columns(
            held=share.sum().over("pool", "unit"), sharers=in_pool.sum().over("pool", "unit")
        )
        .with_columns(
            pool_squares=(_SPREAD * share * held).sum().over("pool"),
            pool_units=pl.col("unit").filter(in_pool).n_unique().over("pool"),
        )
    )
    # A unit's square falls from held ** 2 to (held - share) ** 2 when the slice leaves the pool.
    squares = pl.col("pool_squares").first() - (_SPREAD * share * (2 * held - share)).sum()
    return (
        shares.filter("tested")
        .group_by("slice")
        .agg(
            own_size=1 / (_SPREAD * (_AMOUNT / _TOTAL) ** 2).sum(),
            rest_size=(1 - share.sum()) ** 2 / squares,
            rest_units=pl.col("pool_units").first() - (in_pool & (sharers == 1)).sum(),
        )
    )


def _ticks(amount: pl.Expr, total: pl.Expr) -> pl.Expr:
    """Give an amount in whole numbers, whose sums and differences leave no dust in an empty bin."""
    return (amount / unit_of(total) * 2.0**61).ceil().cast(pl.Int64)


def _running(rows: pl.DataFrame, roles: pl.DataFrame) -> pl.DataFrame:
    """Give each slice's distinct scores in rising order, with the weights that lie below them.

    - `own`, `pooled`: what the step adds to its slice, and to the pool, each on its own scale
    - `below`, `up_to`: the whole pool's weight under the score, and with it
    """
    steps = rows.group_by("slice", score="predicted").agg(amount=AMOUNT.sum()).sort("score")
    entries = steps.join(roles, "slice", maintain_order="left").with_columns(
        own=_ticks(_AMOUNT, _TOTAL),
        pooled=_ticks(_AMOUNT * pl.col("in_pool"), pl.col("pool_total")),
    )
    running = _POOLED.cum_sum()
    starts_tie, ends_tie = (_SCORE.ne_missing(_SCORE.shift(side)) for side in (1, -1))
    return entries.select(
        *("slice", "pool", "tested", "own", "pooled"),
        below=pl.when(starts_tie).then(running - _POOLED).forward_fill().over("pool"),
        up_to=pl.when(ends_tie).then(running).backward_fill().over("pool"),
    )


def _of_slices(steps: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the tested steps with their slice's sums over its lower scores, and its totals."""
    own = steps.filter("tested").with_columns(
        own_below=_OWN.cum_sum().over("slice") - _OWN,
        pooled_below=_POOLED.cum_sum().over("slice") - _POOLED,
    )
    pools = steps.group_by("pool").agg(whole=_UP_TO.max())
    sums = own.group_by("slice", "pool").agg(own_total=_OWN.sum(), pooled_total=_POOLED.sum())
    rest_total = pl.col("whole") - pl.col("pooled_total")
    return own, sums.join(pools, "pool").with_columns(rest_total=rest_total)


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
    return own.join(totals, "slice").group_by("slice").agg(ks=pl.max_horizontal(gaps).max())


def _cuts(own: pl.DataFrame, steps: pl.DataFrame, totals: pl.DataFrame, bins: int) -> pl.DataFrame:
    """Give the slice's `own` weight and the `rest` up to the end of each bin."""
    shares = pl.DataFrame({"share": [k / bins - _NUDGE for k in range(1, bins)]})
    target = (pl.col("share") * pl.col("rest_total")).ceil().cast(pl.Int64)
    wanted = totals.join(shares, how="cross").with_columns(target=target)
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
    heavy = (upper[1] - lower[1]) / pl.col("rest_total") > 1 / bins + _NUDGE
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


def _psi(cuts: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    """A bin that one side leaves empty gets half an effective row of that side."""
    binned = cuts.sort("rest", "own").with_columns(
        (side - side.shift(fill_value=0)).over("slice") / side.last().over("slice")
        for side in (_OWN, _REST)
    )
    own, rest = (
        pl.when(pl.col(side) > 0).then(side).otherwise(0.5 / pl.col(f"{side}_size"))
        for side in ("own", "rest")
    )
    filled = binned.filter(_OWN + _REST > 0).join(sizes, "slice")
    return filled.group_by("slice").agg(psi=((own - rest) * (own / rest).log()).sum())
