"""Read what a stored tally keeps of each row."""

from collections.abc import Sequence

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns
from polars_eval._inputs.counts import read_count
from polars_eval._inputs.labels import label_checks
from polars_eval._inputs.matrices import one_score
from polars_eval._inputs.models import Model, check_distinct
from polars_eval._inputs.numbers import read_number, read_weight
from polars_eval._inputs.rounding import one_grid
from polars_eval._inputs.terms import Term, as_term, when

KEPT_ROLES = ("y_true", "y_score", "y_pred", "weight")
"""The columns that tell a tally's rows apart, in the order of the result."""


def read_for_storage(columns: Columns, means: Sequence[Column], digits: int | None) -> Model:
    """Give a model that keeps every row, whose details are the `KEPT_ROLES` that were given.

    For each mean it has two charges: `sum_i` of the values, and `nulls_i`. Scores that a
    tally has rounded before have their `digits` as one more detail.
    """
    count, checks = read_count(columns)
    for output in (columns[role] for role in ("y_score", "y_pred") if role in columns):
        check_distinct(columns["y_true"], output)
    details: dict[str, Term] = {}
    for role in (role for role in KEPT_ROLES if role in columns):
        column = columns[role]
        if role == "y_score":
            column, own = one_score(column, columns["y_true"], None)
            checks += own
        details[role], own = _kept(column, digits)
        checks += own
    if "y_score" in columns and "digits" in columns:
        details["digits"] = read_number(columns["digits"])[0]
        checks += one_grid(columns, digits)
    charges = {}
    for place, column in enumerate(means):
        values, _, own = read_number(column)
        value = values.cast(pl.Float64)
        charges[f"sum_{place}"] = value if count is None else value * count
        charges[f"nulls_{place}"] = when(value.is_null(), 1.0, 0.0)
        checks += own
    every, named = as_term(True), {**columns, **{column.alias: column for column in means}}
    return Model(
        named, every, every, pl.Boolean(), None, tuple(checks), details, charges, count=count
    )


def _kept(column: Column, digits: int | None) -> tuple[Term, list[Check]]:
    if column.role == "y_score":
        return _score(column, digits)
    if column.role == "weight":
        weight, checks = read_weight(column)
        assert weight is not None
        return weight, checks
    # Scores passed for classes would be stored whole, and merge with nothing.
    return column.term, label_checks([column], "pass it as {y_score}")


def _score(column: Column, digits: int | None) -> tuple[Term, list[Check]]:
    score, dtype, checks = read_number(column)
    if digits is None or dtype.is_integer():
        exact = score.cast(pl.Float64)
        return when(exact.eq(0), 0.0, exact), checks
    if dtype.is_float() and dtype not in (pl.Float32, pl.Float64):
        text = (
            "{column} has type {column.dtype}, which is coarser than the grid; cast it to Float32"
        )
        raise refusal(text, column=column)
    width = dtype if dtype.is_float() else pl.Float64()
    return Term("on_grid", score.cast(width), width, digits), checks
