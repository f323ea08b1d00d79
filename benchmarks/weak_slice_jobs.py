"""The search for weak slices, against the least that it must do: count each pair of features."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl
from harness import Job

import polars_eval as pe

ROWS = 1_000_000


def table() -> pl.DataFrame:
    """Ten numbers and ten categories. Two planted slices have twice the errors."""
    rng = np.random.default_rng(0)
    numbers = {f"x{i}": rng.random(ROWS) for i in range(10)}
    words = {
        f"c{i}": pl.Series(list("abcdefgh")).gather(rng.integers(0, 8, ROWS)) for i in range(10)
    }
    is_weak = pl.sql_expr("(c0 = 'a' AND x0 > 0.5) OR (x1 > 0.8 AND x2 > 0.7)")
    wrong = pl.lit(rng.random(ROWS)) < 0.1 * (1 + is_weak)
    return pl.DataFrame(numbers | words).with_columns(y_true=True, y_pred=~wrong)


def jobs(_: int) -> Iterator[Job]:
    """The peer's numbers are put into deciles beforehand, and that is not timed."""
    df = table()
    features = df.columns[:20]
    binned = df.with_columns((pl.col("^x.$") * 10).cast(pl.UInt8))

    def by_pairs() -> int:
        sums = [pl.len(), pl.col("y_pred").sum()]
        return len([binned.group_by(pair).agg(sums) for pair in combinations(features, 2)])

    yield Job(
        "`weak_slices`, 1M rows and 20 features",
        lambda: pe.weak_slices(df, features=features).height,
        {"a `group_by` for each pair": by_pairs},
        1 / 3,
        lambda slices, pairs: (slices, pairs) == (2, 190),
    )
