"""Which column is the score when the caller named none."""

from collections.abc import Mapping
from typing import Any, Final

import polars as pl

from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Columns
from polars_eval._inputs.labels import may_have_fractions
from polars_eval._options import as_list


class _Unnamed(str):
    """A default column, which differs from the same name given by the caller only in its type."""


class _Preferred(str):
    """`y_score`, where it was chosen over a `y_pred` whose type could hold scores too."""


Y_PRED: Final[str] = _Unnamed("y_pred")
OUTPUTS = ("y_pred", "y_score")


def is_unnamed(spec: Any) -> bool:
    return isinstance(spec, _Unnamed)


def default_score(schema: Mapping[str, pl.DataType]) -> str:
    """Choose between `OUTPUTS` for a call that needs a score. Hard predictions are none."""
    if "y_score" not in schema:
        return "y_pred"
    return (
        _Preferred("y_score") if may_have_fractions(schema.get("y_pred", pl.Null())) else "y_score"
    )


def passed_over(specs: Mapping[str, Any]) -> dict[str, str]:
    """Name `y_pred` as a further column to read, if only its values can show it to be no score."""
    outputs = (spec for role in OUTPUTS for spec in as_list(specs.get(role)))
    return {"unread": "y_pred"} if any(isinstance(each, _Preferred) for each in outputs) else {}


def no_second_score(columns: Columns) -> list[Check]:
    """Whole floats are classes, such as those that one missing value made floats in pandas."""
    if (column := columns.get("unread")) is None:
        return []
    value = column.term.cast(pl.Float64)
    text = (
        "this needs a score, and the columns 'y_score' and 'y_pred' could both be one; "
        "name the one that you mean, as in {argument=value}"
    )
    parts = {"argument": "y_pred", "value": "y_score"}
    return [Check(column, ~value.is_nan() & (value % 1).ne(0), text, parts)]
