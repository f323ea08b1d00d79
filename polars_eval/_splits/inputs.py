"""The columns that a split reads, and how its new columns get onto an eager or lazy frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from polars_eval._engines.database.table import Table
from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError, refusal
from polars_eval._inputs.columns import Column, Frame, IntoColumns, spelling
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS
from polars_eval._inputs.frames import Convertible, ForeignFrame, is_a
from polars_eval._inputs.labels import is_text
from polars_eval._options import as_list
from polars_eval._splits.options import STABLE_KEYS_CHECKED

Assign: TypeAlias = Callable[[list[pl.Series], int], list[pl.Series]]
"""From the input columns and their length to the new columns of every stacked copy."""

_ROW = "__eval_row"
_ADDED = "__eval_added"


@dataclass(frozen=True)
class Inputs:
    """The `stratify`, `groups` and `key` columns."""

    stratify: list[Column]
    groups: list[Column]
    key: list[Column]

    @classmethod
    def of(
        cls,
        frame: Frame,
        stratify: IntoColumns | None,
        groups: IntoColumns | None,
        key: IntoColumns | None,
    ) -> Inputs:
        """Find the columns in the schema and check their types."""
        if stratify is None and groups is None and key is None:
            return cls([], [], [])  # The schema of a wide frame takes longer than a small split.
        schema = frame.collect_schema()

        def find(role: str, specs: IntoColumns | None) -> list[Column]:
            return [resolve(frame, schema, role, spec) for spec in as_list(specs)]

        inputs = cls(find("stratify", stratify), find("groups", groups), find("key", key))
        for column in inputs.groups + inputs.key:
            dtype = column.dtype
            whole = dtype.is_integer() or (isinstance(dtype, pl.Decimal) and dtype.scale == 0)
            if not (whole or is_text(dtype)):
                text = "{column} is {column.dtype}; ids must be integers or text, so cast it"
                raise refusal(text, column=column)
        return inputs

    @property
    def columns(self) -> list[Column]:
        """All of them, in the order that `read` expects."""
        return self.stratify + self.groups + self.key

    def read(self, values: Sequence[pl.Series]) -> tuple[list[pl.Series], ...]:
        """Check the values of `columns`, and return them as strata, groups and keys."""
        first, second = len(self.stratify), len(self.stratify) + len(self.groups)
        for column, strata in zip(self.stratify, values, strict=False):
            refuse_nan(column, strata)
        ids = [_as_ids(*pair) for pair in zip(self.columns[first:], values[first:], strict=True)]
        return list(values[:first]), ids[: second - first], ids[second - first :]

    def read_from(self, frame: pl.DataFrame) -> tuple[list[pl.Series], ...]:
        """Do as `read` does, with the values in a table."""
        return self.read([values_of(frame, column) for column in self.columns])

    def refuse_duplicates(self, keys: Sequence[pl.Series]) -> None:
        """Raise if two of these keys are equal."""
        table = as_table(keys)
        if (table.n_unique() if len(keys) > 1 else keys[0].n_unique()) < table.height:
            row = table.filter(table.is_duplicated()).row(0)
            raise refusal(
                "{argument} column {names} holds the duplicate {shown}; "
                "pass a unique key, or pass it as {groups} to keep its rows together",
                column=self.key[0],
                value=row if len(row) > 1 else row[0],
                names=", ".join(repr(column.name) for column in self.key),
                shown=", ".join(map(repr, row)),
            )


def as_polars(frame: Frame | Convertible, *named: Any) -> Frame:
    """Convert another library's table, with any levels of its index that the call has `named`."""
    table: Any = frame
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        foreign = as_foreign(frame)
        specs = [EVAL_COUNT, EVAL_DIGITS, *(spec for each in named for spec in as_list(each))]
        table = foreign.whole(spelt(foreign.names, spec) for spec in specs)
    result: Frame = table
    return result


def spelt(names: Sequence[str], spec: Any) -> Any:
    """Find a default column in any letter case, and leave an expression as it is."""
    return spelling(names, spec) if isinstance(spec, str) else spec


def as_foreign(frame: Convertible) -> ForeignFrame:
    """Refuse a table that is not in memory."""
    if is_a(frame, "pyspark.sql", "DataFrame"):
        raise refusal(
            "got a Spark frame, which this would bring into memory; "
            "use pe.spark.kfold or pe.spark.holdout, or collect it with toArrow()"
        )
    if isinstance(frame, Table):
        raise refusal(
            "got a table in a database, which this would bring into memory; "
            "fetch its rows first, for example with pl.read_database"
        )
    return ForeignFrame(frame)


def count_column(frame: Frame) -> str | None:
    """Find a tally's `eval_count`, in any letter case."""
    # The schema of a wide frame takes longer than a small split.
    names = frame.columns if isinstance(frame, pl.DataFrame) else frame.collect_schema().names()
    name = spelling(names, EVAL_COUNT)
    return name if name in names and frame.collect_schema()[name].is_numeric() else None


def refuse_tally(frame: Frame) -> None:
    """Raise before the rows of a table are drawn at random, if it is a tally."""
    if name := count_column(frame):
        raise refusal(
            "the table is a tally, whose column {name!r} counts rows that a random split cannot "
            "part; split the rows before the tally, or by {groups=} such as the day",
            name=name,
        )


def as_table(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """Put columns side by side, whatever their names."""
    return pl.DataFrame({str(i): column for i, column in enumerate(columns)})


def refuse_nan(column: Column, values: pl.Series) -> None:
    """Raise if the values hold NaN."""
    if values.dtype.is_float() and values.is_nan().any():
        raise refusal("{column} holds NaN; fill or drop those rows", column=column, value=math.nan)


def refuse_null(column: Column, values: pl.Series) -> None:
    """Raise if the values hold null."""
    if values.has_nulls():
        raise null_id(column)


def null_id(column: Column) -> EvalError:
    return refusal("{column} holds null; fill or drop those rows", column=column)


def _as_ids(column: Column, values: pl.Series) -> pl.Series:
    refuse_null(column, values)
    if values.dtype.is_decimal():
        return values.cast(pl.Int128)
    return values if values.dtype.is_integer() else values.cast(pl.String)


def attach(
    frame: Frame,
    columns: Sequence[Column],
    assign: Assign,
    added: Mapping[str, pl.DataType],
    *,
    copies: int = 1,
    streams: bool = False,
) -> Frame:
    """Stack `copies` of the frame and append the columns that `assign` makes.

    `assign` gets whole columns, once. If it `streams`, it may get them a batch at a time.
    """
    if isinstance(frame, pl.DataFrame):
        new = assign([values_of(frame, column) for column in columns], frame.height)
        kept = frame.drop(added, strict=False) if added.keys() & set(frame.columns) else frame
        if not kept.width:
            return pl.DataFrame(new)
        return (pl.concat([kept] * copies) if copies > 1 else kept).hstack(new)

    def assign_packed(packed: pl.Series) -> pl.DataFrame:
        values = packed.struct.unnest().get_columns()[: len(columns)]
        return pl.DataFrame(assign(values, len(packed)))

    packed = _pack(columns)
    if copies == 1:
        new_columns = packed.map_batches(
            lambda batch: assign_packed(batch).to_struct(), pl.Struct(added), is_elementwise=streams
        )
        # The filter keeps every row. It stops the optimiser from dropping the checks in `assign`.
        checked = frame.with_columns(new_columns.alias(_ADDED)).filter(pl.col(_ADDED).is_not_null())
        return checked.drop(added, strict=False).unnest(_ADDED)

    source = frame.cache()
    plan = source.select(packed).map_batches(
        lambda table: assign_packed(table.to_series()), schema=dict(added)
    )
    # Unlike a union of the copies, a cross join's plan does not grow with their number.
    stacked = pl.LazyFrame({_ROW: range(copies)}).join(
        source.drop(added, strict=False), how="cross", maintain_order="left_right"
    )
    return pl.concat([stacked, plan], how="horizontal_extend").drop(_ROW)


def check_leading_keys(frame: Frame, inputs: Inputs) -> Frame:
    """Refuse duplicates among the first keys; for a lazy frame, as its rows stream past."""
    import numpy as np

    def check(keys: Iterable[pl.Series]) -> None:
        leading = (key.head(STABLE_KEYS_CHECKED) for key in keys)
        inputs.refuse_duplicates(list(map(_as_ids, inputs.key, leading)))

    if isinstance(frame, pl.DataFrame):
        check(values_of(frame, column) for column in inputs.key)
        return frame

    # A second branch of the plan would scan twice, or buffer without bound. Instead each batch
    # notes fingerprints by row number. They may be left from an earlier run, or collide, so a
    # match is only a reason to read the keys themselves.
    source, seen = frame, np.zeros(STABLE_KEYS_CHECKED, np.uint64)
    keys = [column.source.alias(str(i)) for i, column in enumerate(inputs.key)]

    def watch(batch: pl.Series) -> pl.Series:
        rows = batch.struct.field(_ROW)
        if len(rows) and rows[0] < len(seen):
            leading = batch.filter(rows < len(seen)).struct.unnest()
            seen[leading[_ROW].to_numpy()] = leading.drop(_ROW).hash_rows().to_numpy() | 1
            noted = np.sort(seen[seen > 0])
            if (noted[1:] == noted[:-1]).any():
                check(source.select(keys).head(len(seen)).collect())
        return rows.is_not_null()

    watched = pl.struct(_ROW, *keys).map_batches(watch, pl.Boolean, is_elementwise=True)
    return frame.with_row_index(_ROW).filter(watched).drop(_ROW)


def _pack(columns: Sequence[Column]) -> pl.Expr:
    fields = [column.source.alias(str(i)) for i, column in enumerate(columns)]
    if not any(field.meta.root_names() for field in fields):
        fields.append(pl.int_range(pl.len()).alias(_ROW))  # Something must carry the length.
    return pl.struct(fields)


def values_of(frame: pl.DataFrame, column: Column) -> pl.Series:
    if column.source.meta.is_column():
        return frame.get_column(column.name)  # Running a query would be most of a small call.
    return frame.with_columns(column.source.alias(_ROW)).get_column(_ROW)
