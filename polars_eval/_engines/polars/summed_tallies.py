"""The tallies that one aggregation gives, in flat memory and with the checks in the same pass."""

import functools
import itertools
import operator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import polars as pl

from polars_eval._engines.polars.rows import IN_MEMORY, Rows
from polars_eval._inputs.kinds import (
    ByBin,
    ByClass,
    ByClassScore,
    ByLabel,
    ByOutcome,
    ByRow,
    ByScore,
    ByTopScore,
    ForArea,
    ForStorage,
    Kind,
)
from polars_eval._inputs.request import Request
from polars_eval._metrics.probabilities import edges_reached, uniform_bin
from polars_eval._metrics.registry import CELLS
from polars_eval._tally.cells import BinaryCells, Cells
from polars_eval._tally.steps import Bins, PooledSteps, RankedPairs, Steps, thresholds_reached
from polars_eval._tally.tally import SIZES, CountedRows, Placements, Tally

_SCORE, _FLAGGED, _PASSED = map(pl.col, ("score", "flagged", "passed"))


class ByDistinctScore:
    """The engine's own kind: `Steps` by grouping equal scores, for when they are few."""


class ForSums(NamedTuple):
    """Another of its own: some sums of the ranking, which the sort kernel adds up as it goes."""

    tally: type[RankedPairs | Placements]
    names: tuple[str, ...]


PolarsKind: TypeAlias = Kind | ByDistinctScore | ForSums


def kind_of(request: Request) -> PolarsKind:
    """Choose the fastest way to what a request asks for."""
    kind, model = request.kind, request.models[0]
    needs_sort = isinstance(kind, ForArea | ByScore) and not is_summed(kind)
    if model.count is not None:  # counted rows have few distinct scores
        return ByDistinctScore() if needs_sort else kind
    # Running sums of weights must start again in each group, which NumPy's cannot.
    has_plain_sums = model.weight is None or not request.keys
    if isinstance(kind, ForArea) and kind == ForArea() and has_plain_sums:
        return ForSums(RankedPairs, RankedPairs.AMOUNTS)
    match request.shortcut:
        case "pairs" if model.weight is None:
            return ForSums(RankedPairs, (*RankedPairs.AMOUNTS, "precisions"))
        case "placements":
            return ForSums(Placements, Placements.OF_TWO if model.details else Placements.OF_ONE)
        case "rows" if needs_sort:
            return ByRow()
    return kind


def is_summed(kind: PolarsKind) -> bool:
    """Tell whether one aggregation gives this kind of tally. The others hold every row."""
    if isinstance(kind, ByScore):
        return kind != ByScore()
    return not isinstance(kind, ForArea | ForSums | ByClassScore | ByRow)


def summed_tally(kind: PolarsKind, rows: Rows) -> Tally:
    """Make a tally whose `row_counts` hold the findings too."""
    dtype = rows.model.dtype
    match kind:
        case ByClass() if dtype != pl.Boolean:
            return _by_class(rows, rows.total(rows.kept))
        case ByClass():
            return _by_flags(rows) if rows.model.details else _four_cells(rows)
        case ByOutcome():
            weight = () if rows.weight is None else ("weight",)
            return _by_class(rows, rows.counter.where(rows.counted), *weight)
        case ForStorage():
            return _for_storage(rows)
        case ByTopScore(classes, top_k):
            from polars_eval._engines.polars.top_score_tally import top_bins  # loads NumPy

            return top_bins(rows, classes, top_k)
        case ByLabel(labels):
            from polars_eval._engines.polars.label_set_tally import label_sets  # loads SciPy

            return label_sets(rows, None if labels is None else labels.cast(dtype))
        case ByDistinctScore():
            return _by_distinct_score(rows)
        case _:
            assert isinstance(kind, ByScore | ByBin)
            pool = pool_of(kind, rows.output, dtype) if rows.pool is None else rows.pool
            return _binned(rows, pool) if isinstance(kind, ByBin) else _pooled(rows, pool)


def pool_of(kind: ByScore | ByBin, score: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Number the pool or the bin that a score falls in."""
    if isinstance(kind, ByBin):
        return uniform_bin(score, kind.bins, dtype)
    if kind.resolution is not None:
        return edges_reached(score, kind.resolution, dtype)
    return thresholds_reached(score, dtype, kind.at or ())


def _four_cells(rows: Rows) -> BinaryCells:
    charges = {}
    if rows.model.charges:
        spent = pl.when(rows.output).then(_FLAGGED).otherwise(_PASSED)
        charges = {"spent": spent, "flagged": _FLAGGED, "passed": _PASSED}
    sums = (pl.when(rows.counted).then(cost).sum().alias(name) for name, cost in charges.items())
    counts = rows.aggregate([*rows.cells().values(), *sums])
    table = counts.select(*rows.groups.keys, *SIZES, *CELLS, *charges) if rows.findings else counts
    return BinaryCells(table, counts, rows.groups)


def _by_class(rows: Rows, count: pl.Expr, *more: str) -> Cells:
    details = {name: pl.col(name) for name in (*rows.model.details, *more)}
    apart = {"actual": rows.actual, "predicted": rows.output, **details}
    counts = rows.aggregate([count.alias("count")], **apart)
    return Cells(counts.select(*rows.groups.keys, *apart, "count"), counts, rows.groups)


def _by_flags(rows: Rows) -> Cells:
    """With Boolean classes and details, take a masked sum for each way that they can fall."""
    flags = {"actual": rows.actual, "predicted": rows.output}
    flags |= {name: pl.col(name) for name in rows.model.details}
    # Each way is named by a number, whose binary digits are the flags.
    ways = itertools.product(*((~flag, flag) for flag in flags.values()))
    masks = {str(i): functools.reduce(operator.and_, way) for i, way in enumerate(ways)}
    counts = rows.aggregate(rows.total(mask).alias(name) for name, mask in masks.items())
    keys, number = rows.groups.keys, pl.col("way").cast(pl.Int64)
    long = counts.unpivot(list(masks), index=keys, variable_name="way", value_name="count")
    values = {name: (number & 2 ** (len(flags) - 1 - i)) > 0 for i, name in enumerate(flags)}
    return Cells(long.select(*keys, **values, count="count"), counts, rows.groups)


def _pooled(rows: Rows, pool: pl.Expr) -> Steps:
    """Add up the amounts in each pool of scores, under its lowest."""
    sums = [pl.when(rows.counted).then(amount).sum() for amount in rows.step_amounts()]
    lowest = pl.when(rows.counted).then(rows.output).min().alias("score")
    counts = rows.aggregate([lowest, *sums], pool=pool)
    table = counts.select(*rows.groups.keys, "score", "pos", "neg", *rows.model.charges)
    return PooledSteps(table.drop_nulls("score"), counts, rows.groups)


def _by_distinct_score(rows: Rows) -> Steps:
    """The key is the score, so this needs less of each row than `_pooled`."""
    charges, pos = rows.model.charges, rows.total(rows.actual).alias("pos")
    if rows.counter is IN_MEMORY and rows.weight is None:
        # Each sum costs a tenth of the time, so those that follow from the others come after.
        labelled = rows.actual.count().cast(pl.Int64).alias("labelled")
        sums = [IN_MEMORY.every.alias("rows"), labelled, pos]
        n = pl.col("labelled") * _SCORE.is_not_null()
        counts = replace(rows, sizes=()).aggregate(sums, score=rows.output)
        counts = counts.with_columns(n=n, n_dropped=pl.col("rows") - n, neg=n - pl.col("pos"))
    else:
        sums = [pos, rows.total(~rows.actual).alias("neg")]
        sums += [pl.when(rows.counted).then(name).sum() for name in charges]
        counts = rows.aggregate(sums, score=rows.output)
    scored = counts.filter(_SCORE.is_not_null(), pl.col("pos") + pl.col("neg") > 0)
    table = scored.select(*rows.groups.keys, "score", "pos", "neg", *charges)
    return Steps(table, counts, rows.groups)


def _for_storage(rows: Rows) -> CountedRows:
    details, charges = rows.model.details, rows.model.charges
    sums = [pl.col(name).sum() for name in charges]
    counts = rows.aggregate(sums, **{name: pl.col(name) for name in details})
    table = counts.select(*rows.groups.keys, *details, *charges, count="n")
    return CountedRows(table, counts, rows.groups)


def _binned(rows: Rows, pool: pl.Expr) -> Bins:
    sums = [
        rows.total(rows.kept).alias("count"),
        rows.total(rows.kept & rows.actual).alias("pos"),
        rows.sum(rows.output.cast(pl.Float64)).alias("score_sum"),
        *(pl.when(rows.counted).then(name).sum() for name in rows.model.charges),
    ]
    counts = rows.aggregate(sums, bin=pool)
    columns = (*rows.groups.keys, "bin", "count", "pos", "score_sum", *rows.model.charges)
    return Bins(counts.select(columns), counts, rows.groups)
