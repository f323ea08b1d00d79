"""Fisher's exact test of two proportions, for many pairs at once."""

import polars as pl

from polars_eval._inference.distributions import log_choose
from polars_eval._tally.groups import Groups

_SPREADS = 10
"""How many standard deviations beyond the count seen the tails are added up to."""
_AS_LIKELY = 1e-7
"""How far rounding can part the logarithms of two equal chances."""


def with_fisher_p(table: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Add the two-sided `p_value` to `count, total, other_count, other_total`.

    It is the chance of every split of the counts that is no likelier than the one seen.
    """
    table = table.cache()
    seen, m, k = map(pl.col, ("count", "total", "other_total"))
    counted, whole = seen + pl.col("other_count"), m + k
    mean = counted * m / whole
    reach = (seen - mean).abs() + _SPREADS * ((mean * k / whole * (1 - counted / whole)).sqrt() + 1)
    low = pl.max_horizontal(0, counted - k, (mean - reach).floor())
    high = pl.min_horizontal(m, counted, (mean + reach).ceil())

    def log_ways(count: pl.Expr) -> pl.Expr:
        return log_choose(m, count) + log_choose(k, counted - count)

    # By Hoeffding's bound, no Float64 is small enough for the chance of a count this far out.
    is_remote = (seen - mean) ** 2 > 400 * pl.min_horizontal(m, k, counted, whole - counted) + 1
    splits = table.filter(m > 0, k > 0, ~is_remote).select(
        *groups.keys,
        *("count", "total", "other_count", "other_total"),
        seen=log_ways(seen),
        split=pl.int_ranges(low.cast(pl.Int64), high.cast(pl.Int64) + 1),
    )
    odds = pl.col("odds")
    relative = splits.explode("split", empty_as_null=False).with_columns(
        odds=log_ways(pl.col("split")) - pl.col("seen")
    )
    chance = (odds - odds.max()).exp()
    p = (chance * (odds <= _AS_LIKELY)).sum() / chance.sum()
    tested = groups.join(table, groups.agg(relative, [p.alias("p_value")]))
    return tested.with_columns(p_value=pl.when(m > 0, k > 0).then(pl.col("p_value").fill_null(0)))
