"""The tallies of scores: the weight of each class at each score, or in each bin."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import ClassVar, Self, TypeAlias

import polars as pl

from polars_eval._metrics.arithmetic import as_edges, ratio
from polars_eval._metrics.ranking import STEPS, gini
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Tally
from polars_eval._versions import cached

_SCORE, _POS, _NEG, _TP, _FP = map(pl.col, ("score", "pos", "neg", "tp", "fp"))
_ENDS_TIE = pl.col("ends_tie")
_AREA = ratio(pl.col("wins"), 2.0 * pl.col("positives") * pl.col("negatives")).clip(0, 1)
Pick: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]
SQUARES = ("pos_squares", "neg_squares")
"""The squared weights of each class, which a tally has if its model adds them up as charges."""


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Tally):
    """A table `score, pos, neg`, in any order and with any repeats.

    With per-row costs there are also `flagged` and `passed`, the cost under each prediction.
    """

    presorted: pl.LazyFrame | None = None
    """The same table from the highest score down, if the engine has a faster way to it."""
    tracer: Callable[[Pick], pl.LazyFrame] | None = None
    """Does `picked` in less memory, if the engine can."""

    WEIGHTS = ("pos", "neg")
    SUMS = ("flagged", "passed")
    RANKING = STEPS
    """The formulas over its `running` cells."""

    @property
    def score_type(self) -> pl.DataType:
        return self.table.collect_schema()["score"]

    @property
    def is_weighted(self) -> bool:
        return self.table.collect_schema()["pos"].is_float()

    @property
    def weight_above(self) -> pl.Expr:
        """The weight of the higher scores, in each row of the `running` cells."""
        return self.groups.over((_TP + _FP).shift(fill_value=0))

    def edges(self, limits: Sequence[float]) -> tuple[float, ...]:
        """Round some limits as these scores meet them."""
        return tuple(as_edges(limits, self.score_type))

    def running(self) -> pl.LazyFrame:
        """Give `threshold, tp, fp, fn, tn` at each distinct score, and `cost` if rows have one."""
        ordered = self._ordered()
        return self._accumulate(ordered, ordered.collect_schema())

    def curve(self) -> pl.LazyFrame:
        """Give the running cells, each group's preceded by those of flagging nothing."""
        # That step adds nothing, and its null score ties with no other, not even with infinity.
        ordered, keys = self._ordered(), self.groups.keys
        schema = ordered.collect_schema()
        start = _nothing(tuple(column for column in schema.items() if column[0] not in keys))
        if keys:
            ordered = cached(ordered)
            start = ordered.select(keys).unique().join(start, how="cross").select(schema.names())
        return self._accumulate(pl.concat([start, ordered], parallel=False), schema)

    def picked(self, pick: Pick) -> pl.LazyFrame:
        """Give the few points that `pick` keeps of the `curve`, or of each stretch of it."""
        return pick(self.curve()) if self.tracer is None else self.tracer(pick)

    def at(self, thresholds: Sequence[float]) -> pl.LazyFrame:
        """Give the running cells at some rising thresholds alone."""
        limits, keys = pl.Series(thresholds, dtype=pl.Float64), self.groups.keys
        # A score's stand-in is how many of the thresholds it reaches.
        reached = thresholds_reached(_SCORE, self.score_type, thresholds)
        ranks = pl.int_range(1, len(limits) + 1, eager=True).alias("score")
        every = self.groups.each(self.table, ranks)
        padded = pl.concat([self.table.with_columns(score=reached), every], how="diagonal")
        padded = padded.with_columns(pl.exclude(*keys, "score").fill_null(0))
        cells = replace(self, table=padded, presorted=None).running()
        rank = pl.col("threshold").cast(pl.Int64)
        return cells.filter(rank > 0).with_columns(threshold=pl.lit(limits).gather(rank - 1))

    def collected(self) -> Self:
        held = Tally.collected(replace(self, table=self._ordered()))
        return replace(held, presorted=held.table, tracer=None)

    def _ordered(self) -> pl.LazyFrame:
        if self.presorted is None:
            return self.groups.sort(self.table, "score")
        return self.presorted

    def _accumulate(self, ordered: pl.LazyFrame, schema: pl.Schema) -> pl.LazyFrame:
        running, final = _sums(self.groups, schema["pos"].is_float(), "flagged" in schema)
        return ordered.select(*running).filter(_ENDS_TIE).select(*final)


class PooledSteps(Steps):
    """Each pool is under its own lowest score, so two tallies' pools would not meet in a sum."""

    WEIGHTS = ()  # type: ignore[assignment]


@dataclass(frozen=True, eq=False, repr=False)
class ClassSteps(Tally):
    """The steps of each class against the rest. Its own table is only the row counts."""

    of_class: tuple[Steps, ...] = ()


class RankedPairs(Tally):
    """All that the AUC needs: a row `n, n_dropped, positives, negatives, wins` for each group.

    A pair ranked correctly is two wins, and a tie is one. With weights, `negatives` and `wins` are
    both divided by a power of two. For average precision it has the positives' summed `precisions`.
    """

    AMOUNTS = ("positives", "negatives", "wins")
    FORMULAS: ClassVar[dict[str, pl.Expr]] = {
        "auc": _AREA,
        "gini": gini(_AREA),
        "average_precision": ratio(pl.col("precisions"), pl.col("positives")).clip(0, 1),
    }


def thresholds_reached(score: pl.Expr, dtype: pl.DataType, thresholds: Sequence[float]) -> pl.Expr:
    """Count how many of some rising thresholds a score reaches."""
    rounded = as_edges(thresholds, dtype)
    # As an expression, the search would wait for the whole column.
    search = partial(rounded.search_sorted, side="right")
    found = score.cast(rounded.dtype).map_batches(search, pl.get_index_type(), is_elementwise=True)
    return found.cast(pl.Int64)


def with_amounts(running: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Add `pos` and `neg` to running cells: what each row adds to the one before it."""
    pos, neg = (groups.over(cell - cell.shift(fill_value=0)) for cell in (_TP, _FP))
    return running.with_columns(pos=pos, neg=neg)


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


@lru_cache(maxsize=16)
def _nothing(columns: tuple[tuple[str, pl.DataType], ...]) -> pl.LazyFrame:
    """Give one row of amounts with no score. Making a frame is slow beside a small curve."""
    return pl.LazyFrame({name: [None if name == "score" else 0] for name, _ in columns}, columns)


class Bins(Tally):
    """A table `bin, count, pos, score_sum`. The scores are added up with their weights."""

    WEIGHTS = ("count",)
    SUMS = ("pos", "score_sum", *SQUARES)

    @staticmethod
    def sums(score: pl.Expr) -> list[pl.Expr]:
        """Aggregate a bin from the `pos` and `neg` weight at each score."""
        count = pl.col("pos") + pl.col("neg")
        scores = (count * score.cast(pl.Float64)).sum()
        return [count.sum().alias("count"), pl.col("pos").sum(), scores.alias("score_sum")]
