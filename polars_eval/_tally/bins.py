"""The bins tally: the weight and the scores in equal bins of [0, 1]."""

from __future__ import annotations

import polars as pl

from polars_eval._metrics.probabilities import uniform_bin
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Tally

SQUARES = ("pos_squares", "neg_squares")
"""The squared weights of each class, which a tally has if its model adds them up as charges."""


class Bins(Tally):
    """A table `bin, count, pos, score_sum`. The scores are added up with their weights."""

    WEIGHTS = ("count",)
    SUMS = ("pos", "score_sum", *SQUARES)

    @classmethod
    def of_steps(cls, steps: Steps, bins: int) -> Bins:
        binned = steps.table.with_columns(bin=uniform_bin(pl.col("score"), bins, steps.score_type))
        table = steps.groups.agg(binned, cls.sums(pl.col("score")), "bin")
        return cls(table, steps.row_counts, steps.groups, steps.findings)

    @staticmethod
    def sums(score: pl.Expr) -> list[pl.Expr]:
        """Aggregate a bin from the `pos` and `neg` weight at each score."""
        count = pl.col("pos") + pl.col("neg")
        scores = (count * score.cast(pl.Float64)).sum()
        return [count.sum().alias("count"), pl.col("pos").sum(), scores.alias("score_sum")]
