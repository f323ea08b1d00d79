"""Read label columns: as positive or negative, or as classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._core.checks import Check, findings, judge
from polars_eval._core.columns import Column, Label
from polars_eval._core.errors import EvalError, listing

_ASK_POS_LABEL = "say which is positive with pos_label="


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def label_checks(columns: Sequence[Column]) -> list[Check]:
    """Refuse types that are not labels or cannot match, and check that floats are whole."""
    for column in columns:
        dtype = column.dtype
        if not (is_text(dtype) or dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)):
            raise EvalError(f"{column} has type {dtype}; cast it to Boolean, integer or text")
    typed = [column for column in columns if column.dtype != pl.Null]
    if len({is_text(column.dtype) for column in typed}) > 1:
        a, b = typed
        raise EvalError(
            f"{a} is {a.dtype} and {b} is {b.dtype}, so they cannot match; "
            "cast one of them, or pass threshold= if the prediction is a score"
        )
    return [_whole(c) for c in columns if c.dtype.is_float() or c.dtype.is_decimal()]


def read_positive(
    columns: Sequence[Column], pos_label: Label | None
) -> tuple[list[pl.Expr], list[Check]]:
    """Say for each column whether its label is the positive one."""
    checks = label_checks(columns)
    if pos_label is None:
        for column in columns:
            if is_text(column.dtype):
                seen = column.distinct() if isinstance(column.table, pl.DataFrame) else []
                raise EvalError(f"{column} holds {listing(seen) or 'text'}; {_ASK_POS_LABEL}")
        checks += _screened([column for column in columns if column.dtype.is_numeric()])
        return [_equals(column, 1) for column in columns], checks
    label = as_label("pos_label", pos_label, columns)
    flags = [_equals(column, label) for column in columns]
    return flags, checks + _beside_boolean(columns) + _occurs(columns, flags, pos_label)


def read_classes(columns: Sequence[Column]) -> tuple[list[pl.Expr], pl.DataType, list[Check]]:
    """Bring the columns to one type in which their labels compare."""
    checks = label_checks(columns) + _beside_boolean(columns)
    dtypes = [column.dtype for column in columns if column.dtype != pl.Null]
    if not dtypes or pl.Boolean in dtypes:
        return [_equals(column, 1) for column in columns], pl.Boolean(), checks
    dtype = pl.String() if is_text(dtypes[0]) else dtypes[0]
    if dtype.is_numeric() and len(set(dtypes)) > 1:
        empty = [pl.Schema({"label": each}).to_frame() for each in dtypes]
        dtype = pl.concat(empty, how="vertical_relaxed").dtypes[0]
        if dtype.is_float():
            dtype = pl.Float64()
    return [column.expr.cast(dtype) for column in columns], dtype, checks


def as_label(option: str, value: Any, columns: Sequence[Column]) -> int | str:
    """Check that a label given as an option could occur in the columns."""
    value = value.item() if hasattr(value, "item") else value
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    if not (whole or isinstance(value, str)):
        raise EvalError(f"{option} got {value!r}; a label is a Boolean, a whole number or text")
    for column in columns:
        fits = value in (0, 1) if column.dtype == pl.Boolean else whole != is_text(column.dtype)
        if not fits and column.dtype != pl.Null:
            raise EvalError(
                f"{option} got {value!r}, which cannot match {column} of type {column.dtype}; "
                "pass a label of that type"
            )
    return int(value) if whole else str(value)


def as_classes(option: str, values: Any, classes: Column) -> pl.Series:
    """Read a list of labels as the type of the classes."""
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        raise EvalError(f"{option} got {values!r}; pass a list of labels")
    labels = [as_label(option, value, [classes]) for value in values]
    series = pl.Series(option, labels, pl.String if is_text(classes.dtype) else pl.Int128)
    typed = series.cast(classes.dtype, strict=False)
    if typed.has_nulls():
        raise EvalError(
            f"{option} got {series.filter(typed.is_null())[0]!r}, which does not fit {classes} "
            f"of type {classes.dtype}; cast the column to a wider type"
        )
    return typed


def _equals(column: Column, label: int | str) -> pl.Expr:
    if column.dtype == pl.Null:
        return column.expr.cast(pl.Boolean)
    if column.dtype == pl.Boolean:
        return column.expr if label else ~column.expr
    if isinstance(column.dtype, pl.Enum) and label not in column.dtype.categories:
        return column.expr.cast(pl.String) == label
    return column.expr == label


def _whole(column: Column) -> Check:
    value = column.expr.cast(pl.Float64)
    bad = value % 1 != 0  # NaN and infinities too, since their remainder is NaN

    def message(found: float) -> str:
        if found != found:
            return f"{column} holds NaN; make it null with fill_nan(None) to leave the row out"
        fix = "labels are whole numbers" if column.role == "y_true" else "pass threshold="
        return f"{column} holds {found!r}, which is not a class; {fix}"

    return Check(bad.any(), message, pl.when(bad).then(value).max())


def _screened(columns: Sequence[Column]) -> list[Check]:
    """Check the coding. In memory, one cheap pass clears 0/1, and only others get a closer look."""
    if all(column.seen_within(0, 1) for column in columns):
        return []
    table = columns[0].table
    if not (isinstance(table, pl.DataFrame) and all(c.dtype.is_integer() for c in columns)):
        return _coded(columns)

    def look_closer(_: None) -> None:
        checks = _coded([replace(column, expr=column.own) for column in columns])
        judge(checks, table.lazy().select(findings(checks)).collect())

    other_bits = (~column.expr.bitwise_or().is_between(0, 1) for column in columns)
    return [Check(pl.any_horizontal(other_bits), look_closer)]


def _coded(columns: Sequence[Column]) -> list[Check]:
    """Without pos_label, numbers must be 0/1 or -1/1, and the same in every column."""
    has_zero = pl.any_horizontal((column.expr == 0).any() for column in columns)

    def checks(column: Column) -> list[Check]:
        def message(found: float | None) -> str:
            zero = " while 0 occurs too" if found == -1 else ""
            return (
                f"{column} holds {listing(column.distinct() or [found])}{zero}, not 0/1 or -1/1; "
                f"{_ASK_POS_LABEL} (for more than two classes, see average= in metrics)"
            )

        outside = ~column.expr.is_between(-1, 1)
        # A verb can list the labels once it has failed, which spares every sound call the work.
        evidence = pl.when(outside).then(column.expr).max() if column.table is None else None
        return [
            Check(outside.any(), message, evidence),
            Check((column.expr == -1).any(), lambda _: message(-1), beside=has_zero),
        ]

    return [check for column in columns for check in checks(column)]


def _beside_boolean(columns: Sequence[Column]) -> list[Check]:
    """Numbers match Booleans only as 0 and 1."""
    flags = [column for column in columns if column.dtype == pl.Boolean]
    numbers = [column for column in columns if column.dtype.is_numeric()]
    if not (flags and numbers):
        return []
    low, high = numbers[0].expr.min(), numbers[0].expr.max()
    return [
        Check(
            (low < 0) | (high > 1),
            lambda found: (
                f"{numbers[0]} holds {found!r}, which cannot match Boolean {flags[0]}; "
                "cast one of them"
            ),
            pl.when(low < 0).then(low).otherwise(high),
        )
    ]


def _occurs(columns: Sequence[Column], flags: Sequence[pl.Expr], label: Label) -> list[Check]:
    """A pos_label that is absent from a table with several labels is a typing mistake."""
    if columns[0].table is None:
        return []

    def message(_: None) -> str | None:
        # Listing the labels costs more than most metrics, so it waits until this rare case.
        others = sorted({value for column in columns for value in column.distinct()})
        if len(others) < 2:
            return None
        where = " or ".join(map(str, columns))
        return f"pos_label {label!r} does not occur in {where}; pass one of {listing(others, 'or')}"

    return [Check(pl.len() > 0, message, unless=pl.any_horizontal(flag.any() for flag in flags))]
