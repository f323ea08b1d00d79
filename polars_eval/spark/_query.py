"""One call of a Spark verb: tally on the cluster, then carry on as the Polars verb does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from polars_eval._core.columns import Column
from polars_eval._core.errors import EvalError
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval.spark._checks import all_bits, judge_all
from polars_eval.spark._columns import F, IntoColumns, Source, to_polars, value_of
from polars_eval.spark._inputs import SparkInputs

if TYPE_CHECKING:
    from pyspark import sql

MAX_TALLY_ROWS = 1_000_000
LIMIT_SETTING = "spark.polars_eval.maxTallyRows"

Pooling: TypeAlias = "Callable[[sql.DataFrame], sql.DataFrame]"
"""Adds a column `pool`, equal for the rows whose `output` need not be told apart."""


@dataclass(frozen=True)
class Tally(Rows):
    """Rows that each stand for many: `count` is their weight, and costs are their totals.

    The rows that do not count are gathered under a null `actual`, for `n` and `n_dropped`.
    """

    def amount(self, where: pl.Expr) -> pl.Expr:
        return pl.col("count") * where

    def total(self, where: pl.Expr) -> pl.Expr:
        return self.amount(where).sum()

    def sizes(self) -> list[pl.Expr]:
        return [pl.col("n").sum(), pl.col("n_dropped").sum()]


def sizes() -> list[sql.Column]:
    """Add up the columns that every tally carries."""
    return [*sums("n", "n_dropped"), F.bit_or("bits").alias("bits")]


def sums(*names: str) -> list[sql.Column]:
    return [F.sum(name).alias(name) for name in names]


class SparkQuery(Query[pl.DataFrame]):
    """A query whose columns are Spark's. Models, keys and the result are handled as ever."""

    def __init__(self, frame: sql.DataFrame, by: IntoColumns | None) -> None:
        self.source = Source(frame)
        super().__init__(pl.DataFrame(), by)  # type: ignore[arg-type]

    def rehearse(self, verb: Callable[..., Any], specs: Mapping[str, Any], **options: Any) -> None:
        """Call the Polars verb on no rows, so that a bad argument or type raises before any job."""
        columns = {role: self.source.stand_in(role, spec) for role, spec in specs.items()}
        by = [column.expr.alias(column.name) for column in self._by.values()]
        verb(self.source.schema.to_frame(eager=False), **columns, by=by, **options)

    def column(self, role: str, spec: Any) -> Column:
        return self.source.column(role, spec)

    def normalised(self, inputs: SparkInputs, **classes: sql.Column) -> sql.DataFrame:
        """Give every row in the shape of a `Tally`, with any further `classes`."""
        counted, weight = inputs.counted, inputs.weight
        classes = {"actual": inputs.actual, "output": inputs.output, **classes}
        amounts = {"count": weight} | {name: weight * x for name, x in inputs.charges.items()}
        return self.source.inputs().select(
            *(value_of(by).alias(key) for key, by in self._by.items()),
            *(F.when(counted, value).alias(name) for name, value in classes.items()),
            *(F.when(counted, x).otherwise(0).alias(name) for name, x in amounts.items()),
            inputs.kept.cast("int").alias("n"),
            (~inputs.kept).cast("int").alias("n_dropped"),
            all_bits(inputs.watches).alias("bits"),
        )

    def tally(
        self,
        inputs: SparkInputs,
        *,
        advice: str = "check for an id among the labels or in by",
        pooling: Pooling | None = None,
        **classes: sql.Column,
    ) -> Tally:
        """Tally by group, class and output; a pool of outputs goes under its lowest."""
        rows, keys = self.normalised(inputs, **classes), [*self.groups.keys, "actual", *classes]
        totals = [*sums("count", *inputs.charges), *sizes()]
        if pooling is None:
            table = rows.groupBy(*keys, "output").agg(*totals)
        else:
            lowest = F.min("output").alias("output")
            table = pooling(rows).groupBy(*keys, "pool").agg(lowest, *totals).drop("pool")
        frame = self.collect(table, inputs, advice)
        frame = frame.cast({"actual": inputs.actual_dtype, "output": inputs.dtype})
        return Tally(pl.col("actual"), pl.col("output"), inputs.dtype, None, [], frame, self.groups)

    def collect(self, table: sql.DataFrame, inputs: SparkInputs, advice: str) -> pl.LazyFrame:
        """Bring a tally to the driver, unless it is too long or its rows fail a check."""
        limit = self._limit()
        tally = to_polars(table.limit(limit + 1))
        judge_all(inputs.watches, self.source.inputs(), tally["bits"])
        if tally.height > limit:
            raise EvalError(
                f"the tally has more than {limit:,} rows, the limit for collecting to the driver; "
                f"{advice}, or raise the Spark setting {LIMIT_SETTING}"
            )
        return tally.lazy().drop("bits")

    def _limit(self) -> int:
        text = self.source.frame.sparkSession.conf.get(LIMIT_SETTING, str(MAX_TALLY_ROWS)) or ""
        if not (text.isdecimal() and 1 <= int(text) < 2**31 - 1):
            raise EvalError(
                f"{LIMIT_SETTING}={text!r} is out of range; "
                f"set a whole number from 1 to {2**31 - 2}"
            )
        return int(text)
