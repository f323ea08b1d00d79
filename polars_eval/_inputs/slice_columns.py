"""Read which rows are set against which: a `slice` and its `reference`, or training and test."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, ColumnSource, Label, read_column
from polars_eval._inputs.labels import as_label, read_positive
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import not_nan
from polars_eval._inputs.terms import Term, when
from polars_eval._options import as_list, bad_option


def read_slice(table: ColumnSource, spec: Any, by: Sequence[Column], place: int = 0) -> Column:
    """Resolve the one column whose values are compared."""
    if spec is None or isinstance(spec, list | tuple):
        text = "{argument} takes the one column whose values are compared; name it, as in {slice=}"
        raise refusal(text, argument="slice")
    return read_beside(table, "slice", spec, by, place)


def read_beside(
    table: ColumnSource, role: str, spec: Any, by: Sequence[Column], place: int = 0
) -> Column:
    """Resolve a column that divides the groups further, and so may not be one of their keys."""
    column = read_column(table, role, spec, place)
    if column.name in (key.name for key in by):
        raise refusal("{column} is in {by} as well; list each column once", column=column)
    return column


def read_slices(table: ColumnSource, specs: Any, by: Sequence[Column]) -> tuple[Column, ...]:
    """Resolve one column, or several whose combinations are compared."""
    listed = enumerate(as_list(specs) or [None])
    columns = tuple(read_slice(table, spec, by, place) for place, spec in listed)
    names = [column.name for column in columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        text = "{argument} lists {value!r} twice; list each column once"
        raise refusal(text, argument="slice", value=repeated[0])
    return columns


def read_combinations(reference: Any, columns: Sequence[Column]) -> pl.Series | None:
    """Do as `read_reference`. For several columns, read tuples of their values as structs."""
    if len(columns) == 1 or reference is None:
        return read_reference(reference, columns[0])
    listed = as_list(reference)
    rows = listed if listed and all(isinstance(each, list | tuple) for each in listed) else [listed]
    if any(len(row) != len(columns) for row in rows):
        text = "does not give a value for each column of {slice}; pass a tuple of {size}, in order"
        raise bad_option("reference", reference, text, size=len(columns))
    fields = {
        str(place): pl.concat(_as_value(row[place], column) for row in rows)
        for place, column in enumerate(columns)
    }
    return pl.DataFrame(fields).to_struct("reference")


def read_reference(reference: Any, column: Column) -> pl.Series | None:
    """Read one or several values as the slice column's type. Text may spell a date or a number."""
    if reference is None:
        return None
    if hasattr(reference, "tolist"):  # NumPy's arrays and scalars
        reference = reference.tolist()
    is_collection = isinstance(reference, pl.Series | set | range)
    values = list(reference) if is_collection else as_list(reference)
    if not values:
        raise bad_option("reference", values, "lists nothing; leave it out for all other rows")
    return pl.concat(_as_value(value, column) for value in values).unique(maintain_order=True)


def _as_value(value: Any, column: Column) -> pl.Series:
    is_naive = isinstance(value, date) and getattr(value, "tzinfo", None) is None
    if is_naive and column.dtype == pl.Datetime:
        value = value.isoformat()  # which is read in the column's own time zone
    given = pl.Series("reference", [value])
    try:
        typed = _parsed(given, column.dtype) if isinstance(value, str) else given.cast(column.dtype)
        # A cast may round, or turn a number into a date.
        alike = given.dtype.is_temporal() == column.dtype.is_temporal()
        exact = column.dtype.is_float() or typed.cast(given.dtype).equals(given)
        if isinstance(value, str | None) or (alike and exact):
            return typed
    except pl.exceptions.PolarsError:
        pass
    text = "cannot be a value of {column}, of type {column.dtype}; pass one that the column holds"
    raise bad_option("reference", value, text, column=column)


def _parsed(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict({"true": True, "false": False})
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Time):
        return text.str.strptime(dtype)
    return text.cast(dtype)


def with_train_and_test(model: Model, split: Column, train: Label, test: Label) -> Model:
    """Add the detail `in_test`, which is null for the ignored rows of neither side."""
    in_train, has_train = _side(split, "train", train)
    in_test, has_test = _side(split, "test", test)
    if train == test:
        text = "{argument} and {test} are both {value!r}; pass two different values"
        raise refusal(text, argument="train", value=train)
    return replace(
        model,
        columns={**model.columns, "split": split},
        checks=(has_train, *not_nan(split, "make it null"), has_test, *model.checks),
        details={"in_test": when(in_train | in_test, in_test)},
        ignored=~(in_train | in_test),
    )


def _side(split: Column, option: str, value: Label) -> tuple[Term, Check]:
    """Flag the rows of one side. A side that the whole table lacks is a typing mistake."""
    (side,), _ = read_positive([split], as_label(option, value, [split]))
    text = "{argument=value} does not occur in {column}, which holds {seen}; "
    text += "the check needs predictions for training and test rows"
    parts = {"argument": option, "value": value}
    check = Check(split, side.is_not_null(), text, parts, label_columns=[split], unless_any=side)
    return side, check
