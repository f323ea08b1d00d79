"""The steps of a drift test for rows that count as one, from the engine's own ranks."""

import polars as pl

from polars_eval._inference.drift_distances import PoolSteps, first_reaching
from polars_eval._tally.groups import RankingGroups

_BELOW, _UP_TO = pl.col("below"), pl.col("up_to")


def counted_steps(scored: pl.LazyFrame, roles: pl.LazyFrame, groups: RankingGroups) -> PoolSteps:
    """Make each row a step, so that steps may repeat. A pool's have their slice and its `whole`.

    Some tested slice must have a score.
    """
    # Numbered in the order of the slices, so that their steps come in that order too.
    numbered = roles.sort("slice_id").with_row_index("role").collect()

    def of_role(name: str) -> pl.Expr:
        return pl.lit(numbered[name]).gather("role")

    entries = scored.join(numbered.lazy(), "slice_id")
    ranked = groups.counted_up(
        entries.select("role", group="pool", output="score", actual="in_pool").collect()
    ).lazy()
    # A slice's scores that have no row of the pool between them may as well be equal.
    tested = ranked.filter(of_role("tested")).select(
        low=_BELOW, high=_UP_TO, group="role", output=_BELOW + _UP_TO, actual=True
    )
    counted = groups.counted_up(tested.collect()).lazy().rename({"group": "role"})
    own = counted.select(
        of_role("slice_id"),
        below="low",
        up_to="high",
        own_below=_BELOW,
        own_up_to=_UP_TO,
        taken_below=_BELOW * of_role("in_pool"),
        taken_up_to=_UP_TO * of_role("in_pool"),
    )
    steps = ranked.rename({"group": "pool"}).with_columns(
        of_role("slice_id"), pooled=of_role("in_pool"), whole=of_role("pool_total")
    )
    total, whole = (pl.col(name).cast(pl.Int64) for name in ("total", "pool_total"))
    taken = total * pl.col("in_pool")
    totals = roles.filter("tested").select(
        "slice_id", "pool", own_total=total, taken_total=taken, rest_total=whole - taken
    )
    return PoolSteps(steps, own, totals, _first_in_order)


def _first_in_order(wanted: pl.LazyFrame, steps: pl.LazyFrame, by: str) -> pl.LazyFrame:
    """Do as `first_reaching` by bisection, for steps with a falling `by` and a rising `target`."""
    asked, held = wanted.collect(), steps.collect()
    room = 1 + (held.select(pl.col("target").max()).item() or 0)
    key = pl.col("target").cast(pl.Int64) - room * pl.col(by).cast(pl.Int64)
    keys, sought = (each.lazy().select(key).collect().to_series() for each in (held, asked))
    places = keys.search_sorted(sought, "left")
    near = held[places.filter(places < held.height).unique().sort()]
    return first_reaching(asked.lazy(), near.lazy().cast({"target": pl.Int64}), by)
