"""Tally a Spark DataFrame, at the call, with one job for each model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from polars_eval._engines.interface import LABELS_LISTED, Engine
from polars_eval._engines.polars import counting, sorting
from polars_eval._engines.polars.rows import Rows
from polars_eval._engines.spark import area, dialect
from polars_eval._engines.spark.dialect import ON_ALIASES, ON_SOURCE, F, to_polars
from polars_eval._errors import refusal
from polars_eval._inputs.checks import conditions
from polars_eval._inputs.columns import Column
from polars_eval._inputs.kinds import ByBin, ByClass, ByScore, ForArea, Kind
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
            numbers = dict.fromkeys(("weight", *model.charges, *SIZES), pl.Int64())
            flags = dict.fromkeys(("actual", *model.details), pl.Boolean())
            table = pl.Schema({**keys, **flags, "output": model.dtype, **numbers}).to_frame()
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
        if not isinstance(kind, ByClass | ByScore | ByBin | ForArea) or model.ignored is not None:
            raise refusal(
                "this method needs the outcome of each row, which is not available on Spark; "
                "use a metric of the cells with no {weight} or {average}, or a sample in Polars"
            )
        rows, advice = _rows(self.frame, request, model), "use fewer groups"
        if isinstance(kind, ForArea):
            shrunk = area.blocks(rows, groups.keys, kind.partial_limit)
        else:
            shrunk, advice = _shrink(rows, kind, model, groups.keys)
        table = to_polars(shrunk.limit(limit + 1))
        met = {k: pl.col("bits") & 2**i > 0 for i, k in enumerate(conditions(model.checks))}
        findings = (Findings(model.checks, table.lazy().select(**met)),)
        if table.height > limit:
            self.raise_for(findings)
            raise refusal(
                f"the tally has more than {limit:,} rows, the limit for collecting to the driver; "
                f"{advice}, or raise the Spark setting {LIMIT_SETTING}"
            )
        if isinstance(kind, ForArea):
            return replace(area.as_steps(table.lazy(), groups), findings=findings)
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
    met = (term.translate(ON_ALIASES) for term in conditions(model.checks).values())
    bits = sum(
        (F.when(each, 2**i).otherwise(0) for i, each in enumerate(met)), F.lit(0).cast("long")
    )
    kept, counted = model.kept.translate(ON_ALIASES), model.counted.translate(ON_ALIASES)
    # Scores passed for classes are an error, which must not first become a huge tally.
    for check in (check for check in model.checks if check.quotes):
        counted &= ~F.coalesce(check.broken.translate(ON_ALIASES), F.lit(False))
    amounts = ("weight", *model.charges)
    return frame.select(*(each.alias(k) for k, each in request.sources.items())).select(
        *(F.col(column.alias).alias(key) for key, column in request.keys.items()),
        *(
            F.when(counted, x).otherwise(0 if k in amounts else None).alias(k)
            for k, x in terms.items()
        ),
        kept.cast("int").alias("n"),
        (~kept).cast("int").alias("n_dropped"),
        bits.alias("bits"),
    )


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
    sums = *dialect.sums("weight", *model.charges), *dialect.row_counts()
    return merged.agg(output.alias("output"), *sums).drop("bucket"), advice


def _edges_reached(score: sql.Column, bins: int, dtype: pl.DataType) -> sql.Column:
    """Count the edges as `_metrics.probabilities.edges_reached` does."""
    nearest = F.rint(score * bins)
    edge: sql.Column = ON_SOURCE["cast"](nearest / bins, comparison_width(dtype))
    return nearest - (score < edge).cast("int")


def _finish(table: pl.DataFrame, kind: Kind, model: Model, groups: Groups) -> Tally:
    """Tally the merged rows, in each of which `weight` stands for many."""
    if isinstance(kind, ByClass):
        table = table.cast({"actual": model.dtype, "output": model.dtype})
    values = pl.col("actual"), pl.col("output"), pl.col("weight")
    columns = {name: pl.col(name) for name in (*groups.keys, "weight", *model.terms)}
    rows = Rows(*values, table.lazy(), columns, model, groups, [pl.col(SIZES).sum()])
    return counting.tally(kind, rows) if counting.can_stream(kind) else sorting.tally(kind, rows)
