"""What acting on probabilities gains, at each threshold that someone might hold."""

from collections.abc import Sequence

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.cells import of_cells
from polars_eval._tally.steps import Steps

PERCENTS = tuple(percent / 100 for percent in range(1, 100))


def net_benefit(steps: Steps, at: Sequence[float] = PERCENTS) -> pl.LazyFrame:
    """A false positive weighs as much as the odds of the threshold."""
    odds, total = ratio(pl.col("threshold"), 1 - pl.col("threshold")), of_cells("total")

    def benefit(hits: str, false_alarms: str) -> pl.Expr:
        return ratio(of_cells(hits), total) - ratio(of_cells(false_alarms), total) * odds

    return steps.at(at).with_columns(
        net_benefit=benefit("tp", "fp"), treat_all=benefit("positives", "negatives")
    )
