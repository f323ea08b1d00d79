"""The steps tally: the cells at each distinct score, from the highest score down."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._core.numbers import in_width
from polars_eval._core.ordering import by_score
from polars_eval._core.rows import Rows

_SCORE, _POS, _NEG, _TP, _FP = map(pl.col, ("score", "pos", "neg", "tp", "fp"))
_ENDS_TIE = pl.col("ends_tie")


@dataclass(frozen=True)
class Amounts:
    """What each score adds to the tally: `score, pos, neg`, with any repeats.

    With per-row costs there are also `flagged` and `passed`, the cost under each prediction.
    """

    ordered: pl.LazyFrame
    """From the highest score down within each group."""
    groups: Groups

    @classmethod
    def of(cls, frame: pl.LazyFrame, groups: Groups) -> Amounts:
        """Take amounts in any order."""
        return cls(groups.sort(frame, "score", descending=True), groups)

    def steps(self) -> pl.LazyFrame:
        """Give `threshold, tp, fp, fn, tn` at each distinct score, and `cost` if rows have one."""
        return self._accumulate(self.ordered, self.ordered.collect_schema())

    def curve(self) -> pl.LazyFrame:
        """Give the steps, each group's preceded by the one that flags nothing."""
        # That step adds nothing, and its null score ties with no other, not even with infinity.
        ordered, schema, keys = self.ordered, self.ordered.collect_schema(), self.groups.keys
        start = _nothing(tuple(column for column in schema.items() if column[0] not in keys))
        if keys:
            ordered = ordered.cache()
            start = ordered.select(keys).unique().join(start, how="cross").select(schema.names())
        return self._accumulate(pl.concat([start, ordered], parallel=False), schema)

    def _accumulate(self, ordered: pl.LazyFrame, schema: pl.Schema) -> pl.LazyFrame:
        running, final = _sums(self.groups, schema["pos"].is_float(), "flagged" in schema)
        return ordered.select(*running).filter(_ENDS_TIE).select(*final)


@lru_cache(maxsize=16)
def _sums(groups: Groups, weighted: bool, costed: bool) -> tuple[list[pl.Expr], list[pl.Expr]]:
    """Give the columns to compute at every row, and from them the columns of a step."""
    over = groups.over

    def below(amount: pl.Expr) -> pl.Expr:
        # Summed from the far end, since the total less a running sum would leave dust.
        return over(amount.cum_sum(reverse=True).shift(-1, fill_value=0))

    running = {"tp": over(_POS.cum_sum()), "fp": over(_NEG.cum_sum())}
    if weighted:
        running |= {"fn": below(_POS), "tn": below(_NEG)}
    final = {name: pl.col(name) for name in running}
    if not weighted:
        final |= {"fn": over(_TP.last()) - _TP, "tn": over(_FP.last()) - _FP}
    if costed:
        running["cost"] = over(pl.col("flagged").cum_sum()) + below(pl.col("passed"))
        final["cost"] = pl.col("cost")
    running |= {"score": _SCORE, "ends_tie": over(_SCORE.ne_missing(_SCORE.shift(-1)))}
    final = {"threshold": _SCORE.cast(pl.Float64).fill_null(math.inf), **final}

    def named(columns: dict[str, pl.Expr]) -> list[pl.Expr]:
        return [*map(pl.col, groups.keys), *(value.alias(name) for name, value in columns.items())]

    return named(running), named(final)


def exact(rows: Rows) -> Amounts:
    """Take every row that counts. The amounts come after the sort, which then carries less."""
    columns = [rows.output.alias("score"), *_amounts(rows)]
    return Amounts(by_score(rows).select(*rows.groups.keys, *columns), rows.groups)


def bucketed(rows: Rows, resolution: int) -> Amounts:
    """Pool scores in [0, 1] into equal buckets, each under its lowest score, in flat memory."""
    bucket = (rows.output.cast(pl.Float64) * resolution).floor().cast(pl.Int64, strict=False)
    return Amounts.of(_pooled(rows, bucket).drop("bucket"), rows.groups)


def by_distinct_score(rows: Rows) -> Amounts:
    """Pool equal scores. The key is the score, so this needs less of each row than `_pooled`."""
    sums = [rows.total(rows.actual).alias("pos"), rows.total(~rows.actual).alias("neg")]
    pooled = rows.tally(sums, score=rows.output).drop("n", "n_dropped")
    return Amounts.of(pooled.filter(_SCORE.is_not_null(), _POS + _NEG > 0), rows.groups)


def steps_at(rows: Rows, thresholds: Sequence[float]) -> pl.LazyFrame:
    """Give the steps at the given thresholds alone, without sorting the rows."""
    limits = pl.Series("threshold", sorted(set(thresholds)), pl.Float64)
    rounded = pl.select(in_width(pl.lit(limits), rows.dtype)).to_series()
    # A row's stand-in score is how many of the thresholds it reaches. As an expression,
    # the search would wait for the whole column.
    reached = in_width(rows.output, rows.dtype).map_batches(
        partial(rounded.search_sorted, side="right"), pl.get_index_type(), is_elementwise=True
    )
    pooled = _pooled(rows, reached.cast(pl.Int64)).drop("score").rename({"bucket": "score"})
    every = rows.groups.each(pooled, pl.Series("score", range(1, len(limits) + 1), pl.Int64))
    padded = pl.concat([pooled, every], how="diagonal")
    padded = padded.with_columns(pl.exclude(*rows.groups.keys, "score").fill_null(0))
    steps = Amounts.of(padded, rows.groups).steps().filter(pl.col("threshold") > 0)
    rank = pl.col("threshold").cast(pl.Int64)
    return steps.with_columns(threshold=pl.lit(limits).gather(rank - 1))


@lru_cache(maxsize=16)
def _nothing(columns: tuple[tuple[str, pl.DataType], ...]) -> pl.LazyFrame:
    """Give one row of amounts with no score. Making a frame is slow beside a small curve."""
    return pl.LazyFrame({name: [None if name == "score" else 0] for name, _ in columns}, columns)


def _pooled(rows: Rows, bucket: pl.Expr) -> pl.LazyFrame:
    """Add up the amounts in each bucket, beside its lowest score."""
    sums = [pl.when(rows.counted).then(amount).sum() for amount in _amounts(rows)]
    lowest = pl.when(rows.counted).then(rows.output).min().alias("score")
    pooled = rows.tally([lowest, *sums], bucket=bucket)
    return pooled.drop("n", "n_dropped").drop_nulls("score")


def _amounts(rows: Rows) -> list[pl.Expr]:
    amounts = [rows.amount(rows.actual).alias("pos"), rows.amount(~rows.actual).alias("neg")]
    if "flagged" in rows.frame.collect_schema():
        costs = [pl.col("flagged"), pl.col("passed")]
        amounts += costs if rows.weight is None else [cost * rows.weight for cost in costs]
    return amounts
