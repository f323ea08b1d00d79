"""Division as every formula needs it."""

import polars as pl


def ratio(numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Divide, giving null where the answer is undefined."""
    return pl.when(denominator != 0).then(numerator / denominator)
