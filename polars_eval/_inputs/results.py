"""Read the columns of a finished result: a figure for each fold, or figures to hold to bounds."""

import polars as pl

from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import is_infinite, read_number
from polars_eval._inputs.terms import as_term


def read_folds(a: Column, b: Column) -> Model:
    """Take `a` as the output and `b` as its rival, in the folds that have both."""
    checks = read_number(a)[2] + read_number(b)[2]
    first, second = a.term.cast(pl.Float64), b.term.cast(pl.Float64)
    text = "{column} holds an infinite value; make it null to leave the fold out"
    checks += [Check(a, is_infinite(first), text), Check(b, is_infinite(second), text)]
    rival = {"rival": second}
    return Model({"a": a, "b": b}, second, first, pl.Float64(), None, tuple(checks), rival)


def read_figures(columns: Columns, sizes: Columns) -> Model:
    """Keep every row, with the columns and its counts of rows as its details."""
    details, checks = {name: size.term for name, size in sizes.items()}, []
    for name, column in columns.items():
        value, dtype, own = read_number(column)
        # Through text, a Float32 of 0.7 is 0.7 and meets that bound.
        details[name] = (value.cast(pl.String) if dtype == pl.Float32 else value).cast(pl.Float64)
        checks += own
    columns, every = {**columns, **sizes}, as_term(True)
    return Model(columns, every, every, pl.Boolean(), None, tuple(checks), details)
