"""A deployed model's days, for `monitor`."""

from datetime import date

import numpy as np
import polars as pl

SINCE = date(2026, 1, 11)
"""Day 10."""


def days():
    """Thirty uneven days in three regions.

    "south" gets worse on day 18, and "late" begins on day 14. In "north", day 12 and the last two
    lack some labels, day 15 some predictions, and day 16 has no positive.
    """
    rng, day, region, y = np.random.default_rng(3), *map(pl.col, ("day", "region", "y_true"))
    size = 3000
    drawn = {
        "day": rng.choice(30, size, p=rng.dirichlet(np.full(30, 12))),
        "region": rng.choice(["north", "south", "late"], size),
        "y_true": rng.random(size) < 0.4,
        "noise": rng.normal(size=size),
        "w": rng.choice([0, 0.5, 2], size),
        "k": rng.integers(1, 4, size),
        "shop": rng.integers(0, 12, size),
    }
    north, lead = region == "north", pl.when(region == "south", day >= 18).then(-1).otherwise(1.3)
    score = (1 / (1 + (-lead * (2 * y - 1) - pl.col("noise")).exp())).clip(0.02, 0.98).round(2)
    is_some = north & (pl.col("shop") < 4)
    return (
        pl.DataFrame(drawn)
        .filter((region != "late") | (day >= 14), ~(north & (day == 16) & y))
        .with_columns(
            y_true=pl.when(~(is_some & day.is_in([12, 28, 29]))).then(y),
            y_score=pl.when(~(is_some & (day == 15))).then(score),
            date=pl.date(2026, 1, 1) + pl.duration(days=day),
        )
        .with_columns(y_pred=pl.col("y_score") >= 0.5, text=pl.col("date").cast(pl.String))
        .drop("noise")
    )


DAYS = days()
