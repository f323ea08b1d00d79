"""What columns of lists have in common, whether they hold scores or labels."""

from dataclasses import replace

import polars as pl

from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column
from polars_eval._inputs.terms import Term

ELEMENT = Term("element")
"""Each value of a list in turn, inside `any_element`."""


def elements_of(column: Column) -> Column:
    """Describe the values inside a column of lists, for reading its type."""
    assert isinstance(column.dtype, pl.List | pl.Array)
    return replace(column, dtype=column.dtype.inner)  # type: ignore[arg-type]


def as_lists(column: Column, inner: pl.DataType) -> Term:
    return column.term.cast(pl.List(inner))


def length(lists: Term) -> Term:
    return Term("length", lists)


def any_element(lists: Term, condition: Term) -> Term:
    return Term("any_element", lists, condition)


def row_check(column: Column, broken: Term, text: str, **quotes: Term) -> Check:
    """Make a check whose error goes on from the list that broke it."""
    text = "{column} holds {value}, " + text
    return Check(column, broken, text, quotes={"value": column.term, **quotes})
