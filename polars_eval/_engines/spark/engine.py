"""Tally a Spark DataFrame, at the call, with one job for each model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from polars_eval._engines.interface import LABELS_LISTED, Engine
from polars_eval._engines.polars import counting, sorting
from polars_eval._engines.polars.rows import Rows
from polars_eval._engines.spark import area, dialect, outcomes
from polars_eval._engines.spark.dialect import ON_ALIASES, ON_SOURCE, F, to_polars
from polars_eval._errors import refusal
from polars_eval._inputs.checks import conditions
from polars_eval._inputs.columns import Column
from polars_eval._inputs.kinds import (
    ByBin,
    ByClass,
    ByClassScore,
    ByOutcome,
    ByRow,
    ByScore,
    ForArea,
    Kind,
)
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term
from polars_eval._metrics.arithmetic import comparison_width
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES, Findings, Tally

if TYPE_CHECKING:
    from pyspark import sql

MAX_TALLY_ROWS = 1_000_000
LIMIT_SETTING = "spark.polars_eval.maxTallyRows"


class SparkEngine(Engine[pl.DataFrame]):
    """For a Spark DataFrame."""

    def __init__(self, frame: sql.DataFrame) -> None:
        dialect.require_spark(frame)
        self.frame = frame

    def column(self, role: str, spec: Any, place: int = 0) -> Column:
        return dialect.resolve(self.frame, role, spec, place)

    def tally(self, request: Request) -> list[Tally]:
        return [self._tally(request, model) for model in request.models]

    def blank_tallies(self, request: Request) -> list[Tally]:
        kind = ByScore() if isinstance(request.kind, ForArea) else request.kind
        keys = {key: column.dtype for key, column in request.keys.items()}

        def blank(model: Model) -> Tally:
            numbers = dict.fromkeys(("weight", "count", *model.charges, *SIZES), pl.Int64())
            table = pl.Schema({**keys, **numbers, **outcomes.types(model)}).to_frame()
            return _finish(table, kind, model, Groups(tuple(keys)))

        return list(map(blank, request.models)) if keys else []

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.DataFrame:
        self.raise_for(each for tally in tallies for each in tally.findings)
        return result.collect()

    def example(self, quotes: Mapping[str, Term], where: Term) -> dict[str, Any]:
        values = F.struct(*(term.translate(ON_SOURCE).alias(k) for k, term in quotes.items()))
        rows = self.frame.select(F.when(where.translate(ON_SOURCE), values).alias("row"))
        return to_polars(rows.agg(F.max("row").alias("row")).select("row.*")).row(0, named=True)

    def labels(self, column: Column) -> list[Any]:
        distinct = self.frame.select(column.source.alias("label")).dropna().distinct()
        return to_polars(distinct.orderBy("label").limit(LABELS_LISTED)).to_series().to_list()

    def share_a_label(self, first: Column, second: Column) -> bool:
        a, b = (self.frame.select(column.source).dropna() for column in (first, second))
        return not a.intersect(b).isEmpty()

    def total(self, column: Column) -> float:
        return float(to_polars(self.frame.agg(F.sum(column.source.cast("double")))).item())

    def _tally(self, request: Request, model: Model) -> Tally:
        kind, groups, limit = request.kind, Groups(tuple(request.keys)), self._limit()
        if isinstance(kind, ByClassScore) or model.ignored is not None:
            raise refusal("this verb is not available on Spark; run it on a sample in Polars")
        rows, advice = _rows(self.frame, request, model), "use fewer groups"
        if isinstance(kind, ForArea):
            shrunk = area.blocks(rows, groups.keys, kind.partial_limit)
        elif isinstance(kind, ByOutcome | ByRow):
            shrunk = outcomes.merged(rows, model, groups.keys, _words(model))
            advice = outcomes.advice(kind, model, groups)
        else:
            shrunk, advice = _shrink(rows, kind, model, groups.keys)
        table = to_polars(shrunk.limit(limit + 1))
        findings = (_findings(table, model),)
        one_by_one = outcomes.is_one_by_one(kind, model, groups)
        if table.height > limit or (one_by_one and table["count"].sum() > limit):
            self.raise_for(findings)
            if request.cluster is not None:
                advice = "sample whole values of {cluster}"
            raise refusal(
                f"the tally has more than {limit:,} rows, the limit for collecting to the driver; "
                f"{advice}, or raise the Spark setting {LIMIT_SETTING}"
            )
        if isinstance(kind, ForArea):
            return replace(area.as_steps(table.lazy(), groups), findings=findings)
        if isinstance(kind, ByOutcome | ByRow):
            table = outcomes.with_losses(table, model)
        return replace(_finish(table, kind, model, groups), findings=findings)

    def _limit(self) -> int:
        text = self.frame.sparkSession.conf.get(LIMIT_SETTING, str(MAX_TALLY_ROWS)) or ""
        if not (text.isdecimal() and 1 <= int(text) < 2**31 - 1):
            fix = f"set a whole number from 1 to {2**31 - 2}"
            raise refusal(f"{LIMIT_SETTING}={{value!r}} is out of range; {fix}", value=text)
        return int(text)


def _rows(frame: sql.DataFrame, request: Request, model: Model) -> sql.DataFrame:
    """Give each row the model's terms, its `n` and `n_dropped`, and the `bits` of its findings."""
    terms = {"weight": F.lit(1)} | {k: t.translate(ON_ALIASES) for k, t in model.terms.items()}
    bits = dict.fromkeys(_words(model), F.lit(0).cast("long"))
    for i, term in enumerate(conditions(model.checks).values()):
        word, bit = _bit(i)
        bits[word] += F.when(term.translate(ON_ALIASES), bit).otherwise(0)
    kept, counted = model.kept.translate(ON_ALIASES), model.counted.translate(ON_ALIASES)
    # Scores passed for classes are an error, which must not first become a huge tally.
    for check in (check for check in model.checks if check.quotes):
        counted &= ~F.coalesce(check.broken.translate(ON_ALIASES), F.lit(False))
    amounts = ("weight", *model.charges)
    sources = frame.select(*(each.alias(k) for k, each in request.sources.items()))
    return sources.withColumn("counted", counted).select(
        *(F.col(column.alias).alias(key) for key, column in request.keys.items()),
        *(
            F.when(F.col("counted"), x).otherwise(0 if k in amounts else None).alias(k)
            for k, x in terms.items()
        ),
        kept.cast("int").alias("n"),
        (~kept).cast("int").alias("n_dropped"),
        *(value.alias(word) for word, value in bits.items()),
    )


def _bit(condition: int) -> tuple[str, int]:
    """Give the column and the bit that say whether a row meets a condition of the checks."""
    word, place = divmod(condition, 63)
    return f"bits_{word}", 2**place


def _words(model: Model) -> list[str]:
    return sorted({_bit(i)[0] for i in range(len(conditions(model.checks)) or 1)})


def _findings(table: pl.DataFrame, model: Model) -> Findings:
    places = {name: _bit(i) for i, name in enumerate(conditions(model.checks))}
    met = {name: pl.col(word) & bit > 0 for name, (word, bit) in places.items()}
    return Findings(model.checks, table.lazy().select(**met))


def _shrink(
    rows: sql.DataFrame, kind: Kind, model: Model, keys: Sequence[str]
) -> tuple[sql.DataFrame, str]:
    """Merge the rows that the tally need not tell apart, and say what would leave fewer still."""
    score, output = F.col("output").cast("double"), F.min("output")
    match kind:
        case ByScore(resolution=int(resolution)):
            rows = rows.withColumn("bucket", _edges_reached(score, resolution, model.dtype))
            advice = "lower {resolution} or use fewer groups"
        case ByScore(at=tuple(thresholds)):
            rounded = pl.Series(thresholds).cast(comparison_width(model.dtype))
            rows = dialect.with_bucket(rows, "output", rounded.to_list())
            advice = "use fewer thresholds or groups"
        case ByBin(bins):
            rows = rows.withColumn("bucket", _edges_reached(score, bins, model.dtype))
            mean = F.try_divide(F.sum(score * F.col("weight")), F.sum("weight"))
            output = F.least(F.greatest(mean, F.min(score)), F.max(score))
            advice = "use fewer bins or groups"
        case _:
            rows, output = rows.withColumnRenamed("output", "bucket"), F.col("bucket")
            advice = "check for an id among the labels or in {by}"
            if isinstance(kind, ByScore):
                advice = "round the scores, or pool them with {resolution=} where the verb takes it"
    merged = rows.groupBy(*keys, "actual", *model.details, "bucket")
    sums = *dialect.sums("weight", *model.charges), *dialect.row_counts(_words(model))
    return merged.agg(output.alias("output"), *sums).drop("bucket"), advice


def _edges_reached(score: sql.Column, bins: int, dtype: pl.DataType) -> sql.Column:
    """Count the edges as `_metrics.probabilities.edges_reached` does."""
    nearest = F.rint(score * bins)
    edge: sql.Column = ON_SOURCE["cast"](nearest / bins, comparison_width(dtype))
    return nearest - (score < edge).cast("int")


def _finish(table: pl.DataFrame, kind: Kind, model: Model, groups: Groups) -> Tally:
    """Tally the merged rows, in each of which `weight` stands for many."""
    if isinstance(kind, ByOutcome | ByRow):
        return outcomes.tally(table, kind, model, groups)
    if isinstance(kind, ByClass):
        table = table.cast({"actual": model.dtype, "output": model.dtype})
    values = pl.col("actual"), pl.col("output"), pl.col("weight")
    columns = {name: pl.col(name) for name in (*groups.keys, "weight", *model.terms)}
    rows = Rows(*values, table.lazy(), columns, model, groups, [pl.col(SIZES).sum()])
    return counting.tally(kind, rows) if counting.can_stream(kind) else sorting.tally(kind, rows)
