"""The steps tally: the cells at each distinct score, from the highest score down."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._core.numbers import in_width, sort_column
from polars_eval._core.rows import Rows

_BARE = {"actual", "score"}


@dataclass(frozen=True)
class Amounts:
    """What each score adds to the tally: `score, pos, neg`, in any order and with any repeats.

    With per-row costs there are also `flagged` and `passed`, the cost under each prediction.
    """

    frame: pl.LazyFrame
    groups: Groups
    ordered: pl.LazyFrame
    """The same, from the highest score down within each group."""

    @classmethod
    def of(cls, frame: pl.LazyFrame, groups: Groups) -> Amounts:
        frame = frame.cache()
        return cls(frame, groups, groups.sort(frame, "score", descending=True))

    def steps(self) -> pl.LazyFrame:
        """Give `threshold, tp, fp, fn, tn` at each distinct score, and `cost` if rows have one."""
        over, schema = self.groups.over, self.frame.collect_schema()
        score, pos, neg = pl.col("score"), pl.col("pos"), pl.col("neg")

        def below(amount: pl.Expr) -> pl.Expr:
            # Summed from the far end, since the total less a running sum would leave dust.
            return over(amount.cum_sum(reverse=True).shift(-1, fill_value=0))

        running = {"tp": over(pos.cum_sum()), "fp": over(neg.cum_sum())}
        if "flagged" in schema:
            running["cost"] = over(pl.col("flagged").cum_sum()) + below(pl.col("passed"))
        if schema["pos"].is_float():
            running |= {"fn": below(pos), "tn": below(neg)}
        steps = self.ordered.select(
            *self.groups.keys,
            threshold=score.cast(pl.Float64),
            ends_tie=over(score.ne_missing(score.shift(-1))),
            **running,
        ).filter("ends_tie")
        if "fn" not in running:
            tp, fp = pl.col("tp"), pl.col("fp")
            steps = steps.with_columns(fn=over(tp.last()) - tp, tn=over(fp.last()) - fp)
        costs = ["cost"] if "cost" in running else []
        return steps.select(*self.groups.keys, "threshold", "tp", "fp", "fn", "tn", *costs)

    def curve(self) -> pl.LazyFrame:
        """Give the steps, each group's preceded by the one that flags nothing."""
        names = {"pos": "fn", "neg": "tn", "passed": "cost"}
        schema = self.frame.collect_schema()
        totals = [pl.col(name).sum().alias(names[name]) for name in names if name in schema]
        zero = pl.lit(0, schema["pos"])
        start = self.groups.agg(self.frame, totals).filter(pl.col("fn") + pl.col("tn") > 0)
        start = start.select(
            *self.groups.keys,
            pl.lit(math.inf).alias("threshold"),
            zero.alias("tp"),
            zero.alias("fp"),
            *(total.meta.output_name() for total in totals),
        )
        return pl.concat([start, self.steps()])


def exact(rows: Rows) -> Amounts:
    """Take every row that counts."""
    counted = _counted(rows)
    # A sort's time grows with what it carries, so the amounts are made after it, and a weight
    # travels with its label as its sign.
    if not rows.few and rows.dtype.is_float() and set(counted.collect_schema()) == _BARE:
        ordered = _merge_classes(counted, rows.dtype)
    elif rows.weight is None:
        ordered = rows.groups.sort(counted, "score", descending=True)
    else:
        signed = counted.with_columns(rows.weight * (2.0 * rows.actual - 1)).drop("actual")
        ordered = rows.groups.sort(signed, "score", descending=True)
        ordered = ordered.with_columns(rows.weight.abs(), actual=rows.weight > 0)
    columns = [*rows.groups.keys, "score", *_amounts(rows)]
    return Amounts(counted.select(columns), rows.groups, ordered.select(columns))


def bucketed(rows: Rows, resolution: int) -> Amounts:
    """Pool scores in [0, 1] into equal buckets, each under its lowest score, in flat memory."""
    bucket = (rows.output.cast(pl.Float64) * resolution).floor().cast(pl.Int64, strict=False)
    return Amounts.of(_pooled(rows, bucket).drop("bucket"), rows.groups)


def steps_at(rows: Rows, thresholds: Sequence[float]) -> pl.LazyFrame:
    """Give the steps at the given thresholds alone, without sorting the rows."""
    limits = pl.Series("threshold", sorted(set(thresholds)), pl.Float64)
    rounded = pl.select(in_width(pl.lit(limits), rows.dtype)).to_series()
    # A row's stand-in score is how many of the thresholds it reaches.
    reached = pl.lit(rounded).search_sorted(in_width(rows.output, rows.dtype), side="right")
    pooled = _pooled(rows, reached.cast(pl.Int64)).drop("score").rename({"bucket": "score"})
    ranks = pl.LazyFrame({"score": range(1, len(limits) + 1)}, {"score": pl.Int64})
    every = rows.groups.present(pooled).join(ranks, how="cross").drop("rows")
    padded = pl.concat([pooled, every], how="diagonal")
    padded = padded.with_columns(pl.exclude(*rows.groups.keys, "score").fill_null(0))
    steps = Amounts.of(padded, rows.groups).steps().filter(pl.col("threshold") > 0)
    rank = pl.col("threshold").cast(pl.Int64)
    return steps.with_columns(threshold=pl.lit(limits).gather(rank - 1))


def _merge_classes(counted: pl.LazyFrame, dtype: pl.DataType) -> pl.LazyFrame:
    """The fast path with nothing to carry: two bare sorts and a merge beat one sort with labels."""
    negated = sort_column(-pl.col("score"), dtype)
    positives, negatives = (
        counted.filter(actual=label).select(negated).with_columns(actual=label)
        for label in (True, False)
    )
    return positives.merge_sorted(negatives, "score").with_columns(-pl.col("score"))


def _pooled(rows: Rows, bucket: pl.Expr) -> pl.LazyFrame:
    """Add up the amounts in each bucket, beside its lowest score."""
    sums = [pl.when(rows.counted).then(amount).sum() for amount in _amounts(rows)]
    lowest = pl.when(rows.counted).then(rows.output).min().alias("score")
    pooled = rows.tally([lowest, *sums], bucket=bucket)
    return pooled.drop("n", "n_dropped").drop_nulls("score")


def _counted(rows: Rows) -> pl.LazyFrame:
    return rows.frame.filter(rows.counted).rename({"output": "score"})


def _amounts(rows: Rows) -> list[pl.Expr]:
    amounts = [rows.amount(rows.actual).alias("pos"), rows.amount(~rows.actual).alias("neg")]
    if "flagged" in rows.frame.collect_schema():
        costs = [pl.col("flagged"), pl.col("passed")]
        amounts += costs if rows.weight is None else [cost * rows.weight for cost in costs]
    return amounts
