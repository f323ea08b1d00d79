"""Read a score for each of many classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Table, read_columns
from polars_eval._inputs.labels import as_classes, read_classes
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import read_number, read_weight
from polars_eval._inputs.terms import Term, when


def read_class_scores(table: Table, scores: Any, **specs: Any) -> tuple[Model, pl.Series]:
    """Give a model whose details are the scores, and the class of each."""
    if not isinstance(scores, Mapping) or len(scores) < 2:
        raise refusal(
            "{argument} must map two or more classes to columns; "
            "pass one like {{'cat': 'p_cat', ...}}",
            argument="scores",
        )
    columns = read_columns(table, **specs)
    truth = columns["y_true"]
    (actual,), dtype, checks = read_classes([truth])
    if truth.dtype == pl.Null:
        dtype = pl.Series(list(scores), strict=False).dtype
        actual = truth.term.cast(dtype)
    classes = as_classes("scores", scores, replace(truth, dtype=dtype))
    weight, weight_checks = read_weight(columns.get("weight"))
    checks += weight_checks
    details = {}
    for place, spec in enumerate(scores.values()):
        columns[f"score_{place}"] = column = table.column("scores", spec, place)
        details[f"score_{place}"], _, own = read_number(column)
        checks += own
    complete = when(Term("all", *(score.is_not_null() for score in details.values())), True)
    model = Model(columns, actual, complete, pl.Boolean(), weight, tuple(checks), details)
    unknown = model.counted & ~Term("is_in", actual, classes)
    text = "{column} holds {value!r}, which has no score; add its column to {scores}"
    return model.with_checks(Check(truth, unknown, text, quotes={"value": actual})), classes
