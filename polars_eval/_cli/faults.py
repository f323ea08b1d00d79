"""Say where in the files a verb found bad data."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from polars_eval._api.requests import lacks_values, with_values
from polars_eval._cli.source import Source, column
from polars_eval._engines.polars.engine import LazyEngine
from polars_eval._errors import EvalError, error_part
from polars_eval._options import as_list

_CHARGED_TO_POSITIVES = {"tp_cost": True, "fn_cost": True, "fp_cost": False, "tn_cost": False}


def located(error: EvalError, source: Source, arguments: Mapping[str, Any]) -> EvalError:
    """Note the error's row, or else its file, if it is about one of the table's columns."""
    name = error.column
    if name is None or name not in source.schema:
        return error
    if lacks_values(error):  # a verb does not read a lazy frame for them
        engine = LazyEngine(source.frame)
        error = with_values(error, engine, engine.column("y_true", name))
    problem = str(error).removeprefix(str(error_part(error, "column")))
    if " holds the duplicate " in problem:
        key = pl.struct(map(column, as_list(arguments["key"])))
        values = error.value if isinstance(error.value, tuple) else [error.value]
        same = (key.struct[i] == value for i, value in enumerate(values))
        places = source.find(name, pl.all_horizontal(same), most=2)
    elif problem.startswith(" holds null") or (
        problem.startswith(" holds") and error.value is not None
    ):
        places = source.find(name, _holding(error, arguments))
    else:
        places = []
    error.add_note(" and ".join(places) or source.origin(name))
    return error


def _holding(error: EvalError, arguments: Mapping[str, Any]) -> pl.Expr:
    cell = column(str(error.column))
    if isinstance(error.value, float):
        cell = cell.cast(pl.Float64)
    value = error.value
    if isinstance(value, list):
        cell, value = cell.cast(dtype := pl.List(pl.Series(value).dtype)), pl.lit(value, dtype)
    holds = cell.eq_missing(value)
    if error.argument not in _CHARGED_TO_POSITIVES:
        return holds
    positive = column(arguments["y_true"]).eq(arguments.get("pos_label", 1))
    return holds & (positive == _CHARGED_TO_POSITIVES[str(error.argument)])
