"""Turn the names and expressions that users pass into typed columns."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

import polars as pl

from polars_eval._core.errors import EvalError, is_number, listing, number_in

IntoColumn: TypeAlias = str | pl.Expr
IntoColumns: TypeAlias = IntoColumn | Sequence[IntoColumn]
IntoNumber: TypeAlias = float | str | pl.Expr
Label: TypeAlias = bool | int | float | str
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class Column:
    """One input, with what an error needs to describe it."""

    role: str
    name: str
    expr: pl.Expr
    dtype: pl.DataType
    table: pl.DataFrame | pl.LazyFrame | None = None
    """Where the column lives. An aggregate has no table: it sees only its group."""
    constant: bool = False
    """Whether the user gave a number, which was checked at the call."""
    given: pl.Expr | None = None
    """The user's own expression, where `expr` is an alias of it."""
    values: pl.Series | None = None
    """The column itself, if it is in memory and so short that a look is quicker than a check."""

    def __str__(self) -> str:
        return f"{self.role} column {self.name!r}"

    @property
    def own(self) -> pl.Expr:
        """The column as an expression over `table`."""
        return self.expr if self.given is None else self.given

    def seen_within(self, low: float, high: float) -> bool:
        """Say whether a look shows every value to be in this range, which NaN never is."""
        values: Any = self.values
        if values is None or not (self.dtype.is_integer() or self.dtype.is_float()):
            return False
        # The extremes skip NaN, and the sum does not.
        least, most, total = values.min(), values.max(), values.sum()
        return bool(least is not None and low <= least and most <= high and total == total)

    def distinct(self) -> list[Any]:
        """Read the first few distinct values, for the message of an error."""
        if self.table is None:
            return []
        values = self.table.lazy().select(self.own.drop_nulls().unique().sort().head(11))
        return values.collect().to_series().to_list()


Columns: TypeAlias = Mapping[str, Column]
"""The inputs of one evaluation, by role: `y_true`, `weight` and so on."""


def as_list(specs: Any) -> list[Any]:
    """Read an option that takes none, one or several values."""
    if specs is None:
        return []
    return list(specs) if isinstance(specs, list | tuple) else [specs]


def as_expr(role: str, spec: object) -> pl.Expr:
    """Read a name literally, even one that `pl.col` would take for a pattern."""
    if isinstance(spec, pl.Expr):
        return spec
    if not isinstance(spec, str):
        raise EvalError(f"{role} got {type(spec).__name__}; pass a column name or an expression")
    if spec == "*" or (spec.startswith("^") and spec.endswith("$")):
        return pl.selectors.by_name(spec).as_expr()
    return pl.col(spec)


def as_constant(role: str, spec: Any) -> Column | None:
    """Read a threshold or a cost that is one number for every row."""
    if not (is_number(spec) and (role.startswith("threshold") or role.endswith("_cost"))):
        return None
    if spec != spec:
        raise EvalError(f"{role} is NaN; pass a number")
    value = number_in(role, spec, -math.inf, math.inf, "()" if role.endswith("_cost") else "[]")
    if isinstance(spec, Integral) and abs(value) < 2**63:
        return Column(role, str(spec), pl.lit(int(spec), pl.Int64), pl.Int64(), constant=True)
    return Column(role, str(spec), pl.lit(value, pl.Float64), pl.Float64(), constant=True)


def name_of(spec: IntoColumn) -> str:
    """Name a column without a schema."""
    if isinstance(spec, str):
        return spec
    return spec.meta.output_name(raise_if_undetermined=False) or str(spec)


def resolve(
    table: pl.DataFrame | pl.LazyFrame, schema: pl.Schema, role: str, spec: IntoColumn
) -> Column:
    """Find a column's type from the schema alone."""
    expr = as_expr(role, spec)
    if isinstance(spec, str):
        if spec not in schema:
            raise EvalError(_not_found(role, spec, schema.names()))
        return Column(role, spec, expr, schema[spec], table)
    try:
        found = table.lazy().select(expr).collect_schema()
    except pl.exceptions.ColumnNotFoundError as error:
        missing = [name for name in expr.meta.root_names() if name not in schema]
        raise EvalError(_not_found(role, (missing or [str(expr)])[0], schema.names())) from error
    if len(found) != 1:
        raise EvalError(f"{role} selects {len(found)} columns; pass one column at a time")
    ((name, dtype),) = found.items()
    return Column(role, name, expr, dtype, table)


def _not_found(role: str, name: str, names: list[str]) -> str:
    from difflib import get_close_matches

    folded = {known.strip().casefold(): known for known in names}
    near = get_close_matches(name.strip().casefold(), folded, n=1)
    fix = f"did you mean {folded[near[0]]!r}?" if near else f"pass one of {listing(names, 'or')}"
    return f"{role} column {name!r} is not in the table; {fix}"
