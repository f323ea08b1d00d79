"""Allow for the many chances that many tests give to a false alarm."""

import polars as pl


def adjusted(tests: pl.LazyFrame, adjust: str | None) -> pl.LazyFrame:
    """Add `p_adjusted`, by Holm's method if asked, over all the rows. Their order is lost."""
    if not adjust:
        return tests.with_columns(p_adjusted="p_value")
    p = pl.col("p_value")
    stepped = (p * (p.count().cast(pl.Int64) - pl.int_range(pl.len()))).cum_max()
    return tests.sort(p, nulls_last=True).with_columns(p_adjusted=stepped.clip(upper_bound=1))
