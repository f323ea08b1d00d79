"""The exact AUC of more distinct scores than one machine could sort.

Blocks in order merge into a larger one. So single scores merge into buckets, which are cut at
quantiles and spread over the cluster, and a group's buckets merge into one row for the driver.
"""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from polars_eval._engines.remote.blocks import EQUAL_WITHIN
from polars_eval._engines.spark.dialect import F, doubles, findings, sums, with_bucket
from polars_eval._inputs.kinds import ForArea
from polars_eval._tally.tally import SIZES

if TYPE_CHECKING:
    from pyspark import sql

Crossing = tuple[str, float]
"""Where a partial area ends: at this share of the `pos` or of the `neg` weight."""

_BUCKETS_PER_PARTITION = 4  # Buckets are hashed to partitions, so several each evens them out.
_FEWEST_BUCKETS, _UNGROUPED_BUCKETS, _MOST_BUCKETS = 64, 1024, 4096


def blocks(rows: sql.DataFrame, keys: Sequence[str], kind: ForArea) -> sql.DataFrame:
    """Sum up each group as the blocks that `_engines.remote.blocks` describes."""
    steps, score, crossing = _steps(rows, keys), F.col("score"), kind.partial_limit
    cuts, tied = _survey(steps, keys)
    if tied or kind.ties or crossing is not None:
        # One more shuffle, but a tie is pooled where it lies instead of filling one partition.
        steps = steps.groupBy(*keys, "score").agg(*sums("pos", "neg", *SIZES), *findings(steps))
    steps = with_bucket(steps, score, cuts)
    # The rows that do not count have no score, and stay a part of their own.
    part = F.when(score.isNotNull(), 0)
    if crossing is not None:
        steps = _join(steps, _crossing_score(steps, keys, crossing), keys)
        part = F.when(score > F.col("edge"), 1).when(score < F.col("edge"), -1).otherwise(part)
    own = {"unit": F.col("neg"), "tied": F.col("pos")} if kind.ties else {"unit": F.lit(0.0)}
    steps = steps.withColumns({"part": part, "lead": F.lit(0.0), **own})
    return _merge(_merge(steps, ["bucket", *keys, "part"], "score"), [*keys, "part"], "bucket")


def _steps(rows: sql.DataFrame, keys: Sequence[str]) -> sql.DataFrame:
    """Give each row its sizes, and if it counts, its `score` and its `pos` or `neg` weight."""
    from pyspark.sql import Window

    actual, count, names = F.col("actual"), F.col("count"), rows.columns
    kept = actual.isNotNull() & F.col("output").isNotNull()
    amount = F.when(kept, F.col("weight" if "weight" in names else "count").cast("double"))
    if EQUAL_WITHIN in names:
        total = F.sum(amount).over(Window.partitionBy(*keys, EQUAL_WITHIN))
        amount = F.try_divide(amount, total)
    weight = F.col("amount")
    return rows.withColumn("amount", amount).withColumns(
        {
            "score": F.when(weight > 0, F.col("output")),
            "pos": F.when(actual & (weight > 0), weight).otherwise(0),
            "neg": F.when(~actual & (weight > 0), weight).otherwise(0),
            "n": F.when(kept, count).otherwise(0),
            "n_dropped": F.when(~kept, count).otherwise(0),
        }
    )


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
    pairs = {k: F.col("unit") / unit * F.col(k) for k in ("lead", "tied") if k in table.columns}
    pairs["lead"] += right - wrong
    led = table.withColumns({**pairs, "unit": unit}).groupBy(*within)
    totals = *sums("pos", "neg", *pairs, *SIZES), F.max("unit").alias("unit")
    return led.agg(*totals, *findings(table))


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
