"""The exact AUC of more distinct scores than one machine could sort.

A *block* is a run of neighbouring scores, summed up by its `pos` and `neg` weight and its `wins`:
the weight of its own pairs that are ranked correctly. Blocks in order merge into a larger one.
So single scores merge into buckets, cut at quantiles and spread over the cluster, and a group's
buckets merge into one row for the driver.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._core.steps import Amounts
from polars_eval.spark._columns import F, Ladder, doubles
from polars_eval.spark._query import sizes, sums

if TYPE_CHECKING:
    from pyspark import sql

Crossing = tuple[str, float]
"""Where a partial area ends: at this share of the `pos` or of the `neg` weight."""

_BUCKETS_PER_PARTITION = 4  # Buckets are hashed to partitions, so several each evens them out.
_FEWEST_BUCKETS, _MOST_BUCKETS = 64, 16_384


def blocks(rows: sql.DataFrame, keys: Sequence[str], crossing: Crossing | None) -> sql.DataFrame:
    """Sum up each group as one block, or as those above, at and below a crossing."""
    actual, count = F.col("actual"), F.col("count")
    steps = rows.groupBy(*keys, F.col("output").alias("score")).agg(
        F.sum(F.when(actual, count).otherwise(0)).cast("double").alias("pos"),
        F.sum(F.when(~actual, count).otherwise(0)).cast("double").alias("neg"),
        *sizes(),
    )
    score = F.col("score")
    steps = _quantiles(rows).climb(steps, "score", "bucket")
    # The rows that do not count have no score, and stay a part of their own.
    part = F.when(score.isNotNull(), 0)
    if crossing is not None:
        steps = _join(steps, _crossing_score(steps, keys, crossing), keys)
        edge = F.col("edge")
        part = F.when(score > edge, 1).when(score < edge, -1).otherwise(part)
    steps = steps.withColumns({"part": part, "wins": F.col("pos") * F.col("neg") / 2})
    return _merge(_merge(steps, [*keys, "part", "bucket"], "score"), [*keys, "part"], "bucket")


def as_steps(table: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Draw each block as the steps of a curve with the same ends and the same area."""
    pos, neg, part = pl.col("pos"), pl.col("neg"), pl.col("part")
    ahead = pl.when(neg > 0).then((pl.col("wins") / neg).clip(0, pos)).otherwise(0.0)
    # Part 0 is a whole group, whose shape does not matter, or the tie at a crossing: a slope.
    tie = (part == 0) & (pl.col("wins") == pos * neg / 2)
    tied = pl.when(tie).then(pos).otherwise(0.0)
    ahead = pl.when(tie).then(0.0).otherwise(ahead)
    shape = [(ahead, pl.lit(0.0)), (tied, neg), (pos - ahead - tied, pl.lit(0.0))]
    scored = table.drop_nulls("part")
    amounts = pl.concat(
        scored.select(*groups.keys, score=3 * part - i, pos=up, neg=across)
        for i, (up, across) in enumerate(shape)
    )
    return Amounts.of(amounts, groups).steps()


def _quantiles(rows: sql.DataFrame) -> Ladder:
    """Cut the scores into buckets of about equal size. The cuts affect only the balance."""
    setting = rows.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
    wanted = _BUCKETS_PER_PARTITION * (int(setting) if setting.isdecimal() else 200)
    buckets = min(max(wanted, _FEWEST_BUCKETS), _MOST_BUCKETS)
    shares = doubles([i / buckets for i in range(1, buckets)])
    cuts = F.percentile_approx(F.col("output").cast("double"), shares, 4 * buckets)
    found = rows.agg(cuts).collect()[0][0] or []
    return Ladder(sorted({cut for cut in found if cut == cut}))


def _above(amount: str, within: Sequence[str], order: str) -> sql.Column:
    """Add up the rows that rank above each row."""
    from pyspark.sql import Window

    window = Window.partitionBy(*within).orderBy(F.desc(order))
    total = F.sum(amount).over(window.rowsBetween(Window.unboundedPreceding, -1))
    return F.coalesce(total, F.lit(0.0))


def _merge(table: sql.DataFrame, within: Sequence[str], order: str) -> sql.DataFrame:
    wins = F.col("wins") + F.col("neg") * _above("pos", within, order)
    return (
        table.withColumn("wins", wins).groupBy(*within).agg(*sums("pos", "neg", "wins"), *sizes())
    )


def _crossing_score(steps: sql.DataFrame, keys: Sequence[str], crossing: Crossing) -> sql.DataFrame:
    """Find each group's `edge`: the highest score at which the share has been reached."""
    from pyspark.sql import Window

    amount, share = crossing
    steps = steps.withColumn("scored", F.col("score").isNotNull())
    group = [*keys, "scored"]
    bucket = [*group, "bucket"]
    offsets = steps.groupBy(*bucket).agg(*sums(amount))
    offsets = offsets.select(
        *bucket,
        _above(amount, group, "bucket").alias("offset"),
        (share * F.sum(amount).over(Window.partitionBy(*group))).alias("goal"),
    )
    through = F.col("offset") + _above(amount, bucket, "score") + F.col(amount)
    reached = _join(steps, offsets, bucket).withColumn("reached", through >= F.col("goal"))
    return reached.groupBy(*keys).agg(F.max(F.when(F.col("reached"), F.col("score"))).alias("edge"))


def _join(left: sql.DataFrame, right: sql.DataFrame, keys: Sequence[str]) -> sql.DataFrame:
    """Join on keys among which null is a value."""
    names = {key: f"right_{key}" for key in keys}
    equal = (F.col(key).eqNullSafe(F.col(name)) for key, name in names.items())
    on = functools.reduce(operator.and_, equal, F.lit(True))
    return left.join(right.withColumnsRenamed(names), on).drop(*names.values())
