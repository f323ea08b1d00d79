"""Read the column that tells training rows from test rows."""

from dataclasses import replace

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Label
from polars_eval._inputs.labels import as_label, read_positive
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import not_nan
from polars_eval._inputs.terms import Term, as_term


def with_sides(model: Model, split: Column, train: Label, test: Label) -> Model:
    """Add the detail `in_test`, which is null for the ignored rows of neither side."""
    in_train, has_train = _side(split, "train", train)
    in_test, has_test = _side(split, "test", test)
    if train == test:
        text = "{argument} and {test} are both {value!r}; pass two different values"
        raise refusal(text, argument="train", value=train)
    return replace(
        model,
        columns={**model.columns, "split": split},
        checks=(has_train, *not_nan(split, "make it null"), has_test, *model.checks),
        details={"in_test": in_test | (~in_train & as_term(None, pl.Boolean()))},
        ignored=~(in_train | in_test),
    )


def _side(split: Column, option: str, value: Label) -> tuple[Term, Check]:
    """Flag the rows of one side. A side that the whole table lacks is a typing mistake."""
    (side,), _ = read_positive([split], as_label(option, value, [split]))
    text = "{argument=value} does not occur in {column}, which holds {seen}; "
    text += "the check needs predictions for training and test rows"
    parts = {"argument": option, "value": value}
    return side, Check(
        split, side.is_not_null(), text, parts, label_columns=[split], unless_any=side
    )
