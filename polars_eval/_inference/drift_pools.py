"""The references of many slices, in time that does not grow with their number.

A slice is set against a *pool* of slices, which is added up once for all that share it. Where the
pool holds the slice itself, the reference's sums are the pool's less the slice's own.
"""

import polars as pl

NUDGE = 1e-12
"""Keeps a share that is exactly at a limit from rounding to either side of it."""
_DOMINANT = 0.9
"""Taking a slice with more than this share away from its pool would leave mostly rounding."""
_TOTAL, _IN_POOL, _IS_REFERENCE = map(pl.col, ("total", "in_pool", "is_reference"))


def pool_roles(slices: pl.DataFrame) -> pl.DataFrame:
    """Say of each slice and pool whether the slice is `in_pool`, and is `tested` against it.

    Each `slice` has a `group`, a `total` weight and `is_reference`, which is null if no reference
    was named. A group then has a pool of everything, and one of the rest for a dominant slice.
    """
    pool = 2 * pl.col("group").cast(pl.Int64)
    apart = (~_IS_REFERENCE).fill_null(_DOMINANT * _TOTAL.sum().over("group") < _TOTAL)
    unnamed = slices.select("slice", "total", pool=pool + 1, in_pool=True, tested=~apart)
    roles = pl.concat(
        [
            slices.select("slice", "total", pool=pool, in_pool=~apart, tested=apart),
            unnamed.filter(slices["is_reference"].is_null()),
        ]
    )
    needed = roles.filter((_IN_POOL.any() & pl.col("tested").any()).over("pool"))
    return needed.with_columns(pool_total=(_TOTAL * _IN_POOL).sum().over("pool"))


def below_and_up_to(amount: pl.Expr, within: str) -> tuple[pl.Expr, pl.Expr]:
    """Add up an amount under each `score` of a sorted table, and then with it."""
    score, running = pl.col("score"), amount.cum_sum()
    starts_tie, ends_tie = (score.ne_missing(score.shift(side)) for side in (1, -1))
    return (
        pl.when(starts_tie).then(running - amount).forward_fill().over(within),
        pl.when(ends_tie).then(running).backward_fill().over(within),
    )
