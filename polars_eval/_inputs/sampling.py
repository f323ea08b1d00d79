"""Read how the rows were sampled: their weights, what those stand for, and their clusters."""

from math import inf

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column
from polars_eval._inputs.numbers import not_nan, read_number
from polars_eval._inputs.terms import Term
from polars_eval._options import one_of

_MOST_WEIGHT = 1e305
"""A total weight that leaves room for a loss or a small factor before Float64 overflows."""
_HARMLESS_WEIGHT = _MOST_WEIGHT / 2**64


def read_weight(column: Column) -> tuple[Term, list[Check]]:
    """Read weights as Float64, all of them finite and at least zero."""
    values, _, checks = read_number(column)
    weight = values.cast(pl.Float64)
    text = "{column} holds {value}; weights must be finite and at least 0, so fill or filter"
    return weight, [
        *checks,
        Check(column, weight.is_null(), text, {"value": None}),
        Check(column, weight < 0, text, quotes={"value": weight}, safe_range=(0, inf)),
        Check(column, weight.eq(inf), text, {"value": inf}),
        Check(
            column,
            weight > _HARMLESS_WEIGHT,
            f"{{column}} adds up to more than {_MOST_WEIGHT:g}; divide the weights by the largest",
            least_total=_MOST_WEIGHT,
            safe_range=(0, _HARMLESS_WEIGHT),
        ),
    ]


def read_weight_kind(weight_kind: str | None) -> str | None:
    return one_of("weight_kind", weight_kind, ("counts", "importance", None))


def require_weight_kind(weight: object, weight_kind: str | None) -> None:
    """Refuse to guess what the weights stand for."""
    if weight is not None and read_weight_kind(weight_kind) is None:
        raise refusal(
            "{weight} needs {argument}, since the limits depend on it; pass {weight_kind='counts'} "
            "if a row stands for that many independent rows, or else {weight_kind='importance'}",
            argument="weight_kind",
        )


def whole_weights(column: Column, kept: Term) -> Check:
    """Require weights that count rows to be whole numbers."""
    weight = column.term.cast(pl.Float64)
    text = "{column} holds {value}, which cannot count rows; pass {weight_kind='importance'}"
    return Check(column, kept & (weight % 1).ne(0), text, quotes={"value": weight})


def never_missing(column: Column) -> list[Check]:
    """Require every row to have its cluster, or its period."""
    fix = f"give such rows a {column.role}, or filter them out"
    no_null = Check(column, column.term.is_null(), "{column} holds null; " + fix, {"value": None})
    return [no_null, *not_nan(column, fix)]
