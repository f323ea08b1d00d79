"""Allow for the many chances that many tests give to a false alarm."""

import polars as pl


def adjusted(tests: pl.LazyFrame, adjust: str | None) -> pl.LazyFrame:
    """Add `p_adjusted`: by Holm's method over all the rows, if asked."""
    p = pl.col("p_value")
    if not adjust:
        return tests.with_columns(p_adjusted=p)
    order = p.arg_sort(nulls_last=True)
    stepped = (p.gather(order) * (p.count().cast(pl.Int64) - pl.int_range(pl.len()))).cum_max()
    return tests.with_columns(p_adjusted=stepped.clip(upper_bound=1).gather(order.arg_sort()))


def shown_lead(level: float) -> pl.Expr:
    """Give the `difference` where its adjusted test shows it to be real, and null elsewhere."""
    return pl.when(pl.col("p_adjusted") < 1 - level).then("difference")
