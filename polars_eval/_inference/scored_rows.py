"""A tally of each row's score: as steps, and as the predictions at some threshold."""

import polars as pl

from polars_eval._metrics.probabilities import edges_reached
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps

_ACTUAL, _SCORE = pl.col("actual"), pl.col("score")


def is_flagged(score: str) -> pl.Expr:
    """Compare a score with a `threshold` that was chosen among the scores."""
    return pl.col(score).cast(pl.Float64) >= pl.col("threshold")


def as_amounts(rows: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """Give what each row adds to a tally of steps."""
    schema = rows.collect_schema()
    amount = pl.col("count") if "count" in schema else pl.lit(1, pl.Int64)
    amount = amount * pl.col("weight") if "weight" in schema else amount
    costs = (pl.col(name) * amount for name in Steps.SUMS if name in schema)
    return rows.select(
        *keys, *costs, score="predicted", pos=amount * _ACTUAL, neg=amount * ~_ACTUAL
    )


def pooled(amounts: pl.LazyFrame, groups: Groups, resolution: int | None) -> pl.LazyFrame:
    """Add up the amounts in each of so many equal buckets, under its lowest score."""
    if resolution is None:
        return amounts
    pool = edges_reached(_SCORE, resolution, amounts.collect_schema()["score"])
    sums = [_SCORE.min(), pl.exclude(*groups.keys, "pool", "score").sum()]
    return groups.agg(amounts.with_columns(pool=pool), sums, "pool").drop("pool")
