"""Read and compare numeric columns: scores, thresholds and weights."""

from __future__ import annotations

from math import inf

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Column
from polars_eval._core.errors import EvalError


def read_number(column: Column) -> tuple[pl.Expr, pl.DataType, list[Check]]:
    """Read a column in its own type, so that no two values merge, and refuse NaN."""
    if column.dtype in (pl.Boolean, pl.Null):
        return column.expr.cast(pl.Float64), pl.Float64(), []
    if not column.dtype.is_numeric():
        raise EvalError(f"{column} has type {column.dtype}, not a number; cast it to Float64")
    if column.constant or not column.dtype.is_float() or column.seen_within(-inf, inf):
        return column.expr, column.dtype, []
    message = f"{column} holds NaN; replace it, for example with fill_nan(None)"
    return column.expr, column.dtype, [Check(column.expr.is_nan().any(), lambda _: message)]


def in_width(threshold: pl.Expr, score: pl.DataType) -> pl.Expr:
    """Round a threshold as the scores were rounded: a Float32 score of 0.7 reaches 0.7."""
    return threshold.cast(score if score.is_float() else pl.Float64)


def reaches(
    score: pl.Expr, dtype: pl.DataType, threshold: pl.Expr, limit_dtype: pl.DataType
) -> pl.Expr:
    """Say whether `score >= threshold`."""
    if dtype.is_integer() and limit_dtype.is_integer():
        return score >= threshold
    return in_width(score, dtype) >= in_width(threshold, dtype)


def read_weight(column: Column | None) -> tuple[pl.Expr | None, list[Check]]:
    """Read weights as Float64, all of them finite and at least zero."""
    if column is None:
        return None, []
    values, _, checks = read_number(column)
    weight = values.cast(pl.Float64)
    low, high = weight.min(), weight.max()

    def message(found: float | None) -> str:
        shown = "null" if found is None else repr(found)
        return f"{column} holds {shown}; weights must be finite and at least 0, so fill or filter"

    return weight, [
        *checks,
        Check(weight.null_count() > 0, message),
        Check(low < 0, message, low),
        Check(high == inf, message, high),
    ]


def probability_check(column: Column, counted: pl.Expr, needed_by: str) -> Check:
    """Require the scores of the rows that count to lie in [0, 1]."""
    score = column.expr.cast(pl.Float64)
    bad = counted & ((score < 0) | (score > 1))
    return Check(
        bad.any(),
        lambda found: (
            f"{column} holds {found!r}, outside [0, 1], and {needed_by} needs probabilities; "
            "rescale the scores, for example with a sigmoid"
        ),
        pl.when(bad).then(score).max(),
    )
