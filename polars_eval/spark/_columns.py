"""Resolve Spark columns, and describe them to the Polars code that holds the rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from polars_eval._core.columns import Column, as_constant, resolve
from polars_eval._core.errors import EvalError

try:
    from pyspark.sql import functions as F
except ModuleNotFoundError:  # `require_spark` reports it, so that tools can still import us.
    F = None  # type: ignore[assignment]

if TYPE_CHECKING:
    from pyspark import sql

__all__ = ["F"]

IntoColumn: TypeAlias = "str | sql.Column"
IntoColumns: TypeAlias = "IntoColumn | Sequence[IntoColumn]"
IntoNumber: TypeAlias = "float | IntoColumn"
Thresholds: TypeAlias = "IntoNumber | Sequence[IntoNumber | None]"


def require_spark(frame: object) -> None:
    """Refuse anything but a Spark DataFrame with an end."""
    try:
        from pyspark.sql import DataFrame
    except ModuleNotFoundError as error:
        raise ImportError("polars_eval.spark needs PySpark; install the `spark` extra") from error
    if not isinstance(frame, DataFrame):
        raise EvalError(
            f"got {type(frame).__module__.split('.')[0]}.{type(frame).__name__} where a Spark "
            "DataFrame goes; for a Polars frame, use the verb of the same name in polars_eval"
        )
    if frame.isStreaming:
        raise EvalError("got a streaming DataFrame; evaluate each batch inside foreachBatch")


def by_name(name: str) -> sql.Column:
    """Read a name literally, even one with dots or backticks."""
    return F.col("`" + name.replace("`", "``") + "`")


def to_polars(frame: sql.DataFrame) -> pl.DataFrame:
    """Bring every row to the driver."""
    return pl.DataFrame(frame.toArrow())


def _dtype(spark_type: sql.types.DataType) -> pl.DataType:
    import pyarrow as pa
    from pyspark.sql.pandas.types import to_arrow_type

    return pl.Series(pa.array([], to_arrow_type(spark_type, timezone="UTC"))).dtype


class Source:
    """A user's frame, and the columns of it that a call has asked for, under private names."""

    def __init__(self, frame: sql.DataFrame) -> None:
        require_spark(frame)
        self.frame = frame
        self.schema = pl.Schema()
        """The private names and their types."""
        self._asked: dict[str, sql.Column] = {}
        self._known: dict[str | int, Column] = {}

    def column(self, role: str, spec: Any) -> Column:
        """Resolve a name or a Spark column, or a number where the role takes one."""
        from pyspark import sql

        if constant := as_constant(role, spec):
            return constant
        identity = spec if isinstance(spec, str) else id(spec)
        if identity in self._known:
            return replace(self._known[identity], role=role)
        if isinstance(spec, str):
            # Only the names matter here: this raises for one that is not in the table.
            names = pl.Schema(dict.fromkeys(self.frame.columns, pl.Null))
            resolve(names.to_frame(), names, role, spec)
            field, spec = self.frame.schema[spec], by_name(spec)
        elif isinstance(spec, sql.Column):
            field = self._field(role, spec)
        else:
            kind = "a Polars expression" if isinstance(spec, pl.Expr) else type(spec).__name__
            raise EvalError(f"{role} got {kind}; pass a column name or a Spark column")
        alias = f"input_{len(self._asked)}"
        self._asked[alias], self.schema[alias] = spec, _dtype(field.dataType)
        self._known[identity] = Column(role, field.name, pl.col(alias), self.schema[alias])
        return self._known[identity]

    def stand_in(self, role: str, spec: Any) -> Any:
        """Rewrite an argument that names columns for a Polars frame of `schema`."""
        if isinstance(spec, list | tuple):
            return [self.stand_in(role, each) for each in spec]
        if spec is None or (column := self.column(role, spec)).constant:
            return spec
        return column.expr.alias(column.name)

    def _field(self, role: str, spec: sql.Column) -> sql.types.StructField:
        from pyspark.errors import AnalysisException

        try:
            fields = self.frame.select(spec).schema.fields
        except AnalysisException as error:
            raise EvalError(f"{role} does not fit the table: {error.getMessage()}") from error
        if len(fields) != 1:
            raise EvalError(f"{role} selects {len(fields)} columns; pass one column at a time")
        return fields[0]

    def original(self, column: Column) -> sql.Column:
        """Give a column as the user wrote it."""
        return self._asked[alias_of(column)]

    def inputs(self) -> sql.DataFrame:
        """Evaluate the columns, after which no name of the user's can meet one of ours."""

        def exact(alias: str) -> sql.Column:
            # Text is compared by its bytes, as on the driver, whatever the table's collation.
            spec = self._asked[alias]
            return F.collate(spec, "UTF8_BINARY") if self.schema[alias] == pl.String else spec

        return self.frame.select(*(exact(alias).alias(alias) for alias in self._asked))


def alias_of(column: Column) -> str:
    return column.expr.meta.output_name()


def value_of(column: Column) -> sql.Column:
    """Refer to a column of `Source.inputs`, or to a constant."""
    return F.lit(pl.select(column.expr).item()) if column.constant else F.col(alias_of(column))


def doubles(values: Sequence[float]) -> sql.Column:
    """Write an array as one literal. From a list, Spark may build it anew for every row."""
    import numpy as np

    return F.lit(np.array(values, np.float64))


@dataclass(frozen=True)
class Ladder:
    """Numbers in rising order, among which every row is placed by binary search."""

    rungs: Sequence[float]

    def climb(self, frame: sql.DataFrame, score: str, name: str) -> sql.DataFrame:
        """Add the column `name`: how many of the numbers the score reaches."""
        frame, reached = frame.withColumn(name, F.lit(0)), F.col(name)
        rungs, value = doubles(self.rungs), F.col(score).cast("double")
        for power in reversed(range(len(self.rungs).bit_length())):
            # Past the last rung `get` gives null, which no score reaches.
            higher = value >= F.get(rungs, reached + (2**power - 1))
            frame = frame.withColumn(name, reached + F.when(higher, 2**power).otherwise(0))
        return frame
