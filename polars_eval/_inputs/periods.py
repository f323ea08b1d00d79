"""Read the column that orders rows in time, and what `monitor` must know of each period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._errors import EvalError, amended, refusal
from polars_eval._inputs.columns import Column, ColumnSource
from polars_eval._inputs.slice_columns import read_beside, read_reference
from polars_eval._inputs.terms import Term
from polars_eval._options import bad_option


@dataclass(frozen=True, eq=False)
class IsNull(Column):
    """A key that tells apart the rows in which a column is null."""

    @classmethod
    def of(cls, column: Column) -> "IsNull":
        return cls(column.role, "__eval_is_null", column.dtype, column.source, column.place)

    @property
    def term(self) -> Term:
        return super().term.is_null()


def read_period(table: ColumnSource, spec: Any, by: Sequence[Column]) -> Column:
    if spec is None or isinstance(spec, list | tuple):
        text = "{argument} takes one column that sorts in time; name it, as in {period='day'}"
        raise refusal(text, argument="period")
    return read_beside(table, "period", spec, by)


def read_since(since: Any, column: Column) -> pl.Series | None:
    """Read one value in the type of the periods. It need not be among them."""
    try:
        values = read_reference(since, column)
    except EvalError as error:
        raise amended(error, "pass the first period to judge", argument="since") from None
    if values is not None and (len(values) > 1 or values.has_nulls()):
        raise bad_option("since", since, "is not one period; pass the first period to judge")
    return values
