"""Counted rows as the plain table that users store."""

import polars as pl

from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS
from polars_eval._inputs.storage import KEPT_ROLES
from polars_eval._tally.counted_rows import CountedRows


def stored(tally: CountedRows, means: list[str], digits: int | None) -> pl.LazyFrame:
    """Give the details in order, `eval_count`, the means under some names, and `eval_digits`."""
    table, groups, count = tally.table, tally.groups, pl.col("count")
    schema = table.collect_schema()
    details = [role for role in KEPT_ROLES if role in schema]
    coarsest = pl.lit(digits, pl.Int8)
    if "digits" in schema:
        # Rounding again restores no digit.
        earlier = pl.when(pl.col("digits") > 0).then("digits").min()
        table = table.with_columns(digits=pl.min_horizontal(earlier.cast(pl.Int8), coarsest))
        sums = pl.exclude(*groups.keys, *details, "digits").sum()
        table, coarsest = groups.agg(table, [sums], *details, "digits"), pl.col("digits")
    averages = (
        pl.when(pl.col(f"nulls_{place}") == 0).then(pl.col(f"sum_{place}") / count).alias(name)
        for place, name in enumerate(means)
    )
    rounding = [coarsest.fill_null(0).alias(EVAL_DIGITS)] if "y_score" in details else []
    return table.sort(details, nulls_last=True).select(
        *groups.keys, *details, count.alias(EVAL_COUNT), *averages, *rounding
    )
