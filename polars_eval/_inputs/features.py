"""Read the columns that describe a row: the `features` of a search, or the `groups` of people."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._errors import listing, refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, ColumnSource, read_column
from polars_eval._inputs.labels import is_text
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import not_nan
from polars_eval._inputs.slice_columns import read_reference
from polars_eval._options import as_list, bad_option

NO_LABELS = "no row has both a label in {column} and a prediction; pass labelled rows"


def read_features(table: ColumnSource, specs: Any, by: Sequence[Column]) -> list[Column]:
    """Resolve columns on which a condition can be written in SQL."""
    features = _read_each(table, "features", specs, by)
    for column in features:
        dtype = column.dtype
        if column.stored is None:
            text = "{column} is computed, so a slice could not name it; add it to the table first"
            raise refusal(text, column=column)
        is_time = isinstance(dtype, pl.Datetime) and dtype.time_zone is None
        if not (is_time or is_text(dtype) or dtype.is_numeric() or dtype in (pl.Boolean, pl.Date)):
            text = "{column} has type {column.dtype}; cast it to text, a number or a date"
            raise refusal(text, column=column)
    return features


def read_groups(
    table: ColumnSource, specs: Any, reference: Any, by: Sequence[Column]
) -> dict[Column, pl.Series | None]:
    """Resolve the columns whose values are compared, each with its reference if it has one."""
    groups = _read_each(table, "groups", specs, by)
    for column in groups:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            text = "{column} has type {column.dtype}; give each group a name or a number"
            raise refusal(text, column=column)
    names, reference = [column.name for column in groups], {} if reference is None else reference
    if not isinstance(reference, Mapping) or not set(reference) <= set(names):
        text = "must map columns of {groups} to values; pass a mapping with the key {choices}"
        raise bad_option("reference", reference, text, choices=listing(names, "or"))
    # Here None is a value like any other: the group of nulls.
    values = {name: [None] if value is None else value for name, value in reference.items()}
    return {column: read_reference(values.get(column.name), column) for column in groups}


def _read_each(table: ColumnSource, role: str, specs: Any, by: Sequence[Column]) -> list[Column]:
    columns = [read_column(table, role, spec, i) for i, spec in enumerate(as_list(specs))]
    if not columns:
        raise refusal("{argument} lists nothing; pass at least one column", argument=role)
    names = [column.name for column in (*by, *columns)]
    for column in columns:
        if names.count(column.name) > 1:
            text = "{column} is listed twice, or is in {by} as well; list each column once"
            raise refusal(text, column=column)
    return columns


def detail_of(column: Column) -> str:
    """Name a column as the tally has it."""
    return f"{column.role}_{column.place}"


def with_features(model: Model, columns: Sequence[Column]) -> Model:
    """Make the columns details of a model. Some row must count, as no result would look clean."""
    named = {detail_of(column): column for column in columns}
    labelled = Check(model.columns["y_true"], ~model.kept, NO_LABELS, unless_any=model.kept)
    checks = (check for column in columns for check in not_nan(column, "make it null"))
    details = {name: column.term for name, column in named.items()}
    described = replace(model, columns={**model.columns, **named}, details=details)
    return described.with_checks(*checks, labelled)
