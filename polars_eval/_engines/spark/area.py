"""The exact AUC of more distinct scores than one machine could sort.

A *block* is a run of neighbouring scores, summed up by its `pos` and `neg` weight and its `lead`:
the weight of its own pairs that are ranked rightly, less that of those ranked wrongly. Blocks in
order merge into a larger one. So single scores merge into buckets, which are cut at quantiles and
spread over the cluster, and a group's buckets merge into one row for the driver.

A lead is a product of two weights, which could overflow or vanish. So it is kept divided by the
block's `unit`, a power of two near its `neg`, which rounds nothing.
"""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._engines.spark.dialect import F, doubles, row_counts, sums, with_bucket
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps

if TYPE_CHECKING:
    from pyspark import sql

Crossing = tuple[str, float]
"""Where a partial area ends: at this share of the `pos` or of the `neg` weight."""

_BUCKETS_PER_PARTITION = 4  # Buckets are hashed to partitions, so several each evens them out.
_FEWEST_BUCKETS, _UNGROUPED_BUCKETS, _MOST_BUCKETS = 64, 1024, 4096


def blocks(rows: sql.DataFrame, keys: Sequence[str], crossing: Crossing | None) -> sql.DataFrame:
    """Sum up each group as one block, or as those above, at and below a crossing."""
    actual, count, score = F.col("actual"), F.col("weight").cast("double"), F.col("score")
    steps = rows.withColumnRenamed("output", "score").withColumns(
        {"pos": F.when(actual, count).otherwise(0), "neg": F.when(~actual, count).otherwise(0)}
    )
    cuts, tied = _survey(steps, keys)
    if tied or crossing is not None:
        # One more shuffle, but a tie is pooled where it lies instead of filling one partition.
        steps = steps.groupBy(*keys, "score").agg(*sums("pos", "neg"), *row_counts())
    steps = with_bucket(steps, "score", cuts)
    # The rows that do not count have no score, and stay a part of their own.
    part = F.when(score.isNotNull(), 0)
    if crossing is not None:
        steps = _join(steps, _crossing_score(steps, keys, crossing), keys)
        part = F.when(score > F.col("edge"), 1).when(score < F.col("edge"), -1).otherwise(part)
    steps = steps.withColumns({"part": part, "lead": F.lit(0.0), "unit": F.lit(0.0)})
    return _merge(_merge(steps, ["bucket", *keys, "part"], "score"), [*keys, "part"], "bucket")


def as_steps(table: pl.LazyFrame, groups: Groups) -> Steps:
    """Draw each block as the steps of a curve with the same ends and the same area."""
    pos, neg, lead, unit = map(pl.col, ("pos", "neg", "lead", "unit"))
    # A rise, a slope and a rise. The tie at a crossing has no lead, and so keeps its true shape.
    upright = pl.when(neg > 0).then((lead.abs() / (neg / unit)).clip(0, pos)).otherwise(0.0)
    flat = pl.lit(0.0)
    shape = [(upright * (lead > 0), flat), (pos - upright, neg), (upright * (lead < 0), flat)]
    scored = table.drop_nulls("part")
    amounts = pl.concat(
        scored.select(*groups.keys, score=3 * pl.col("part") - i, pos=up, neg=across)
        for i, (up, across) in enumerate(shape)
    )
    return Steps(amounts, table, groups)


def _survey(rows: sql.DataFrame, keys: Sequence[str]) -> tuple[list[float], bool]:
    """Estimate quantiles of the scores, and whether many are tied. Neither affects the result."""
    setting = rows.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
    wanted = _BUCKETS_PER_PARTITION * (int(setting) if setting.isdecimal() else 200)
    needed = min(max(wanted, _FEWEST_BUCKETS), _MOST_BUCKETS)
    # Small buckets sort faster, but every group has its own, and all must be merged again.
    buckets = needed if keys else max(needed, _UNGROUPED_BUCKETS)
    score = F.coalesce(F.col("score").cast("double"), F.lit(-math.inf))
    shares = doubles([i / buckets for i in range(1, buckets)])
    ((quantiles, distinct, total),) = rows.agg(
        F.percentile_approx(score, shares, 2 * buckets),
        F.approx_count_distinct(F.xxhash64(score, *keys) if keys else score),
        F.count("*"),
    ).collect()
    cuts = Counter(cut if cut == cut else math.inf for cut in quantiles or [])
    lopsided = max(cuts.values(), default=0) > buckets / needed
    return sorted(cuts), lopsided or distinct < total / 4


def _through(amount: str, within: Sequence[str], order: str) -> sql.Column:
    """Add up the rows that rank above each row or tie with it."""
    from pyspark.sql import Window

    return F.sum(amount).over(Window.partitionBy(*within).orderBy(F.desc(order)))


def _merge(table: sql.DataFrame, within: Sequence[str], order: str) -> sql.DataFrame:
    from pyspark.sql import Window

    # In the order of the running sums, so that one pass over the sorted rows gives all three.
    ranked = Window.partitionBy(*within).orderBy(F.desc(order))
    whole = ranked.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    table = table.withColumns(
        {
            "tp": _through("pos", within, order),
            "fp": _through("neg", within, order),
            "negatives": F.sum("neg").over(whole),
        }
    )
    unit = F.pow(2.0, F.floor(F.log2(F.greatest("negatives", F.lit(sys.float_info.min)))))
    # A tied pair is in both products, and cancels.
    right, wrong = F.col("neg") / unit * F.col("tp"), F.col("fp") / unit * F.col("pos")
    lead = F.col("unit") / unit * F.col("lead") + (right - wrong)
    led = table.withColumns({"lead": lead, "unit": unit}).groupBy(*within)
    return led.agg(*sums("pos", "neg", "lead"), F.max("unit").alias("unit"), *row_counts())


def _crossing_score(steps: sql.DataFrame, keys: Sequence[str], crossing: Crossing) -> sql.DataFrame:
    """Find each group's `edge`: the highest score at which the share has been reached."""
    from pyspark.sql import Window

    amount, share = crossing
    steps = steps.withColumn("scored", F.col("score").isNotNull())
    group = [*keys, "scored"]
    bucket = ["bucket", *group]
    totals = steps.groupBy(*bucket).agg(*sums(amount))
    above = _through(amount, group, "bucket") - F.col(amount)
    goal = share * F.sum(amount).over(Window.partitionBy(*group))
    placed = _join(steps, totals.select(*bucket, (goal - above).alias("lacking")), bucket)
    reached = F.when(_through(amount, bucket, "score") >= F.col("lacking"), F.col("score"))
    return placed.withColumn("edge", reached).groupBy(*keys).agg(F.max("edge").alias("edge"))


def _join(left: sql.DataFrame, right: sql.DataFrame, keys: Sequence[str]) -> sql.DataFrame:
    """Join on keys among which null is a value."""
    names = {key: f"right_{key}" for key in keys}
    equal = (F.col(key).eqNullSafe(F.col(name)) for key, name in names.items())
    on = functools.reduce(operator.and_, equal, F.lit(True))
    return left.join(right.withColumnsRenamed(names), on).drop(*names.values())
