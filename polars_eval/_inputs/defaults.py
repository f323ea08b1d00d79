"""Which column is the score when the caller named none."""

from collections.abc import Mapping
from typing import Any, Final

import polars as pl

from polars_eval._errors import warn


class _Unnamed(str):
    """A default column, which differs from the same name given by the caller only in its type."""


Y_PRED: Final[str] = _Unnamed("y_pred")
OUTPUTS = ("y_pred", "y_score")


def is_unnamed(spec: Any) -> bool:
    return isinstance(spec, _Unnamed)


def default_score(schema: Mapping[str, pl.DataType]) -> str:
    """Choose between `OUTPUTS` for a call that needs a score. Hard predictions are none."""
    if "y_score" not in schema:
        return "y_pred"
    if "y_pred" not in schema or not schema["y_pred"].is_numeric():
        return "y_score"
    chosen, other = OUTPUTS[:: -1 if schema["y_pred"].is_integer() else 1]
    warn(
        "this needs a score, and reads the column {value!r} rather than {other!r}; "
        "name the one that you mean, as in {argument=value}",
        argument="y_pred",
        value=chosen,
        other=other,
    )
    return chosen
