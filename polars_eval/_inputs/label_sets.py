"""Read columns in which each row has a set of labels."""

from dataclasses import replace

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns, is_list
from polars_eval._inputs.labels import is_text, read_classes, spelt_alike
from polars_eval._inputs.lists import ELEMENT, any_element, as_lists, elements_of, length, row_check
from polars_eval._inputs.models import Model
from polars_eval._inputs.terms import Term

_LIST_THEM = "list the labels that apply to each row, as in [2, 5]"


def read_label_sets(columns: Columns, *, own_classes: bool) -> Model:
    """Read the lists in `y_true` and `y_pred`, in one type, which is the model's `dtype`.

    With `own_classes` the two need have no label in common.
    """
    truth, prediction = sides = columns["y_true"], columns["y_pred"]
    elements = [_elements(column) for column in sides]
    if len({is_text(each.dtype) for each in elements if each.dtype != pl.Null}) > 1:
        raise refusal(
            "{truth} is {truth.dtype} and {column} is {column.dtype}, so they cannot match; "
            "cast one of them",
            truth=truth,
            column=prediction,
        )
    _, dtype, _ = read_classes(elements)
    if all(each.dtype == pl.Null for each in elements):
        dtype = pl.String()
    actual, predicted = (as_lists(column, dtype) for column in sides)
    checks = [*_checks(truth), *_checks(prediction)]
    # Lists that begin alike are enough to clear it, and nearly always there are some.
    alike = Term("first", actual).eq(Term("first", predicted))
    for check in [] if own_classes else spelt_alike(*elements):
        checks.append(replace(check, unless_any=alike, label_columns=sides))
    return Model.of(columns, actual, predicted, dtype, *checks)


def _elements(column: Column) -> Column:
    if column.dtype == pl.Null:
        return column
    text = "{column} has type {column.dtype}, not a list of labels; "
    if not is_list(column.dtype):
        text += "split text with str.split, or use metrics where a row has one label"
        raise refusal(text, column=column)
    elements = elements_of(column)
    if not (is_text(elements.dtype) or elements.dtype.is_numeric() or elements.dtype == pl.Null):
        raise refusal(text + _LIST_THEM, column=column)
    return elements


def _checks(column: Column) -> list[Check]:
    dtype = _elements(column).dtype
    lists = as_lists(column, dtype)
    text = "with a null; drop it with list.drop_nulls, or make the whole list null"
    checks = [row_check(column, any_element(lists, ELEMENT.is_null()), text)]
    if dtype.is_numeric() and not dtype.is_integer():
        fraction = any_element(lists, (ELEMENT.cast(pl.Float64) % 1).ne(0))
        checks.append(row_check(column, fraction, "which are not classes; " + _LIST_THEM))
    if dtype.is_numeric():
        text = "and only 0 and 1 in any row, which look like indicators; " + _LIST_THEM
        size = length(lists)
        other = any_element(lists, (ELEMENT < 0) | (ELEMENT > 1)) | size.eq(1)
        # Of pairs, only [0, 1] is likelier to list two labels than to mark them.
        is_marks = (size > 2) | (Term("first", lists) >= Term("last", lists))
        checks.append(replace(row_check(column, is_marks, text), unless_any=other))
    return checks
