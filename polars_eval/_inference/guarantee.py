"""The thresholds at which a bound can be promised for unseen rows.

The promise holds for all of a group's certified thresholds at once, so any of them may be chosen.
"""

import math

import polars as pl

from polars_eval._inference.distributions import binomial_at_least
from polars_eval._inputs.bounds import Bound
from polars_eval._metrics.formulas import proportion
from polars_eval._metrics.registry import CELLS
from polars_eval._tally.groups import Groups
from polars_eval._versions import cached

COMPLEMENTS = {"fnr": "recall", "fpr": "specificity", "fdr": "precision"}
"""An upper bound on each of these is a lower bound on the other."""
CERTIFIED = Bound("at_least", "certified", 1)

_CHECKPOINT_RATIO, _START_RATIO, _MOST_STARTS = 1.02, 4, 25


def with_certified(curve: pl.LazyFrame, groups: Groups, bound: Bound, level: float) -> pl.LazyFrame:
    """Add `certified`, which is 1 at those thresholds, to the running cells."""
    metric = COMPLEMENTS.get(bound.name, bound.name)
    floor = bound.limit if bound.option == "at_least" else 1 - bound.limit
    count, total = proportion(metric, {cell: pl.col(cell) for cell in CELLS})
    p_value = binomial_at_least(pl.when(count >= floor * total).then(count), total, pl.lit(floor))
    if metric != "precision":
        # The true rate only rises one way along the curve, so the tests need no correction.
        return curve.with_columns(certified=(p_value <= 1 - level).cast(pl.Int8))
    curve = cached(curve)
    tests = _checkpoints(curve, groups, floor, 1 - level).with_columns(p_value=p_value.fill_null(1))
    same = [*groups.keys, "tp", "fp"]
    passed = _passed(tests, groups, 1 - level).select(*same, certified=1).unique()
    return curve.join(passed, same, "left", nulls_equal=True, maintain_order="left")


def _checkpoints(curve: pl.LazyFrame, groups: Groups, floor: float, risk: float) -> pl.LazyFrame:
    """Keep the points at which precision is tested: one each time the flagged rows grow by 2%.

    A walk down them ends at its first failure, which among the first few rows may be bad luck. So
    there are several `starts`, each four times as far down, and a point has `reached` some of them.
    """

    def fewest_rows(starts: int) -> int:
        """With fewer, even a precision of 1 does not pass at a start's share of the risk."""
        return math.ceil(math.log(risk / starts) / math.log(floor))

    fewest = pl.Series([fewest_rows(starts + 1) for starts in range(_MOST_STARTS)])
    last_starts = pl.Series([rows * float(_START_RATIO) ** i for i, rows in enumerate(fewest)])
    most_flagged = pl.min_horizontal(
        pl.sum_horizontal(CELLS), (pl.col("tp") + pl.col("fn")) / floor
    )
    starts = pl.lit(last_starts).search_sorted(most_flagged / 2, "right").cast(pl.Int64).clip(1)
    growth = (pl.col("tp") + pl.col("fp")) / pl.lit(fewest).gather(pl.col("starts") - 1)
    points = curve.with_columns(starts=starts).with_columns(growth=growth)
    growth = pl.col("growth")
    placed = points.filter(growth >= 1).with_columns(
        reached=(growth.log(_START_RATIO).floor().cast(pl.Int64) + 1).clip(upper_bound="starts"),
        checkpoint=growth.log(_CHECKPOINT_RATIO).floor(),
    )
    place = [*groups.keys, "reached", "checkpoint"]
    return placed.unique(place, keep="first", maintain_order=True)


def _passed(tests: pl.LazyFrame, groups: Groups, risk: float) -> pl.LazyFrame:
    """Keep the points that some walk gets to. It gains the share of each start that it passes."""
    reached = pl.col("reached")
    walks = tests.with_columns(start=pl.int_ranges(0, reached))
    allowed = risk * (reached - pl.col("start")) / pl.col("starts")
    has_failed = groups.over((pl.col("p_value") > allowed).cum_max(), "start")
    return walks.explode("start", empty_as_null=False).filter(~has_failed)
