"""Read the column that says how many identical rows each row stands for."""

from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Columns, Table
from polars_eval._inputs.numbers import read_number
from polars_eval._inputs.terms import Term, when

EVAL_COUNT = "eval_count"
_MOST_ROWS = 10**18
"""A total that Int64 holds with room to spare."""
_HARMLESS_COUNT = 10**9


def count_or_default(table: Table, count: Any) -> Any:
    """Give `count`, or else a tally's own column, so that no tally is misread as rows."""
    return EVAL_COUNT if count is None and table.types_of([EVAL_COUNT]) else count


def read_count(columns: Columns) -> tuple[Term | None, list[Check]]:
    """Read counts as Int64. A bad one is 1, so that nothing fails before its check does."""
    column, weight = columns.get("count"), columns.get("weight")
    if column is None:
        return None, []
    if weight is not None and weight.name == column.name == EVAL_COUNT:
        text = "{column} is already the count, and would count twice; leave out {weight}"
        raise refusal(text, column=weight)
    values, dtype, checks = read_number(column)
    number = values.cast(pl.Float64)
    whole, is_bad = values, number < 0
    if not dtype.is_integer():
        whole, is_bad = number, is_bad | (when(number < _MOST_ROWS, number, 0.0) % 1).ne(0)
    text = "{column} holds {value}; counts must be whole numbers from 0 up, so fill or filter"
    return when(~is_bad & (number < _MOST_ROWS), whole, 1).cast(pl.Int64), [
        *checks,
        Check(column, number.is_null(), text, {"value": None}),
        Check(column, is_bad, text + ", or pass it as {weight}", quotes={"value": whole}),
        Check(
            column,
            number > _HARMLESS_COUNT,
            f"{{column}} adds up to {_MOST_ROWS:g} rows or more; pass it as {{weight}}",
            least_total=_MOST_ROWS,
            safe_range=(0, _HARMLESS_COUNT),
        ),
    ]
