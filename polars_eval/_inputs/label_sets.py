"""Read columns in which each row has a set of labels.

A row lists the labels that apply, or else has *indicators*, which mark every label as on or off.
Only an Array column is read as indicators. Any other column that evidently holds them is refused.
The model's details are the `WIDTHS` of its two sides, which are null unless they are indicators.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns, Label, is_list
from polars_eval._inputs.labels import is_text, read_classes
from polars_eval._inputs.list_columns import NamedMatrix, as_lists, elements_of, in_order, row_check
from polars_eval._inputs.models import Model, check_distinct, read_labels
from polars_eval._inputs.stray_predictions import StrayPredictions
from polars_eval._inputs.terms import ELEMENT, Term, as_term, when

WIDTHS = ("actual_width", "output_width")
_NARROW = (pl.Boolean, pl.Int8, pl.UInt8, pl.Int16, pl.UInt16)
"""The types of indicators that may not hold their positions."""
_LIST_THEM = (
    "list the labels that apply to each row, as in [2, 5], "
    "or pass indicators as a 2-D array or an Array column of 0/1, -1/1 or Booleans"
)
_CODINGS = ({"0", "1"}, {"-1", "1"}, {"false", "true"}, {"no", "yes"}, {"n", "y"})


class _Side(NamedTuple):
    """The labels or the predictions."""

    column: Column
    lists: Term
    width: Term
    """How many indicators each row has, or null if the column does not hold indicators."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _LikeIndicators(Check):
    """Fails only if the values of the whole column, which is its one `apart`, look like marks."""

    most_values: int | None = None
    """So few distinct values look like marks. With None, only one of the `_CODINGS` does."""

    def confirmed(self, found: pl.DataFrame) -> Check | None:
        seen = found.to_series()
        if is_list(seen.dtype):  # A tally that does not count labels gives each distinct list.
            seen = seen.explode(empty_as_null=False)
        seen = seen.drop_nulls().unique()
        if self.most_values is not None:
            return self if len(seen) <= self.most_values else None
        # Adding 0 makes numbers of Booleans, and 0 of -0.
        written = {v.strip().lower() if isinstance(v, str) else f"{v + 0:g}" for v in seen}
        return self if written and any(written <= coding for coding in _CODINGS) else None


class _StraysOfSets(StrayPredictions):
    """The tally of sets lists the labels of each side, and only the predictions that count."""

    def confirmed(self, found: pl.DataFrame) -> Check | None:
        truths, predictions, _ = (set(side.drop_nulls().unique()) for side in found)
        return self.judged(truths, predictions)


def read_label_sets(columns: Columns, labels: Sequence[Label] | None, *, is_macro: bool) -> Model:
    """Read the lists in `y_true` and `y_pred`, in one type, which is the model's `dtype`."""
    truth, prediction = columns["y_true"], columns["y_pred"]
    check_distinct(truth, prediction)
    if isinstance(truth, NamedMatrix) and isinstance(prediction, NamedMatrix):
        prediction = in_order(prediction, prediction.names, truth.names)
    dtype = _shared_type(truth, prediction)
    columns, sides = {**columns, "y_pred": prediction}, []
    for column in (truth, prediction):
        width = as_term(None, pl.Int64())
        if measure := _indicator_width(column):
            columns[measure.role], width = measure, measure.term
        sides.append(_Side(column, as_lists(column, dtype), width))
    actual, output = sides
    element_checks = _element_checks(truth) + _element_checks(prediction)
    model = Model.of(columns, actual.lists, output.lists, dtype, *element_checks)
    listed = read_labels(labels, model)
    checks: list[Check] = []
    for own, other in ((actual, output), (output, actual)):
        if own.column.dtype != pl.Null:
            checks += _no_unread_indicators(own, other)
        if f"{own.column.role}_width" in columns:
            checks += _within_indicators(own, other, listed)
    if is_text(dtype):
        known = None if listed is None else listed.to_list()
        check = _StraysOfSets(prediction, model.counted, "", truth=truth, labels=known)
        checks.append(replace(check, apart=[actual.lists, output.lists], is_macro=is_macro))
    widths = dict(zip(WIDTHS, (actual.width, output.width), strict=True))
    return model.with_checks(*checks, details=widths)


def one_label(truth: Column) -> Column:
    """Describe a label of `y_true`, whether a row has one or a list of them."""
    return _elements(truth) if is_list(truth.dtype) else truth


def read_true_sets(
    columns: Columns, classes: pl.Series | None, scores: Term
) -> tuple[Columns, Term, list[Check]]:
    """Read `y_true` alone as lists of labels, beside the number of `scores` in each row."""
    truth = columns["y_true"]
    dtype = read_classes([_elements(truth)])[1] if classes is None else classes.dtype
    lists, width, checks = as_lists(truth, dtype), as_term(None, pl.Int64()), _element_checks(truth)
    labels = lists
    if measure := _indicator_width(truth):
        marked = truth.source.cast(pl.List(pl.Float64)).list.eval((pl.element() > 0).arg_true())
        places = Column("y_true_places", truth.name, pl.List(pl.UInt32), marked)
        columns, width = {**columns, measure.role: measure, places.role: places}, measure.term
        labels = when(width.is_null(), lists, as_lists(places, dtype))
        text = "where {scores} has {size} classes; give each an indicator and a score"
        checks.append(row_check(truth, width.ne(scores), text, size=scores))
    side = _Side(truth, lists, width)
    return columns, labels, checks + _no_unread_indicators(side, side)


def _shared_type(truth: Column, prediction: Column) -> pl.DataType:
    elements = [_elements(truth), _elements(prediction)]
    if len({is_text(each.dtype) for each in elements if each.dtype != pl.Null}) > 1:
        raise refusal(
            "{truth} is {truth.dtype} and {column} is {column.dtype}, so they cannot match; "
            "cast one of them",
            truth=truth,
            column=prediction,
        )
    if all(each.dtype == pl.Null for each in elements):
        return pl.String()
    return read_classes(elements)[1]


def _elements(column: Column) -> Column:
    if column.dtype == pl.Null:
        return column
    text = "{column} has type {column.dtype}, not a list of labels; "
    if not is_list(column.dtype):
        text += "split text with str.split, or use metrics where a row has one label"
        raise refusal(text, column=column)
    elements = elements_of(column)
    if isinstance(column.dtype, pl.Array) and elements.dtype in _NARROW:
        return replace(elements, dtype=pl.Int64())
    if not (is_text(elements.dtype) or elements.dtype.is_numeric() or elements.dtype == pl.Null):
        raise refusal(text + _LIST_THEM, column=column)
    return elements


def _element_checks(column: Column) -> list[Check]:
    dtype = _elements(column).dtype
    lists = as_lists(column, dtype)
    text = "with a null; drop it with list.drop_nulls, or make the whole list null"
    if isinstance(column.dtype, pl.Array):
        text = "with a null; fill it in, or make the whole row null to leave it out"
    checks = [row_check(column, lists.any_element(ELEMENT.is_null()), text)]
    if dtype.is_numeric() and not dtype.is_integer():
        fraction = lists.any_element((ELEMENT.cast(pl.Float64) % 1).ne(0))
        checks.append(row_check(column, fraction, "which are not classes; " + _LIST_THEM))
    return checks


def _indicator_width(column: Column) -> Column | None:
    """Give a column with the width of an Array column if all of it is indicators, or else null.

    Only Polars reads lists, so the sources are its expressions.
    """
    if not isinstance(column.dtype, pl.Array):
        return None
    inner, width = elements_of(column).dtype, pl.lit(column.dtype.size, pl.Int64)
    if inner.is_numeric():
        values = column.source.explode(empty_as_null=False).cast(pl.Float64)
        width = pl.when(values.is_in([0.0, 1.0]).all() | (values.abs() == 1).all()).then(width)
    elif inner != pl.Boolean:
        return None
    return Column(f"{column.role}_width", column.name, pl.Int64(), width, column.place)


def _no_unread_indicators(own: _Side, other: _Side) -> list[Check]:
    """Refuse lists that were not read as indicators, and would make no sense as labels."""
    column, size = own.column, own.lists.length()
    check = _LikeIndicators(
        column,
        # Of pairs, only [0, 1] is likelier to list two labels than to mark them.
        (size > 2) | (own.lists.first() >= own.lists.last()),
        "{column} holds {value}, and only such values in any row, which look like indicators; "
        + _LIST_THEM,
        quotes={"value": column.term},
        unless_any=own.width.is_not_null() | size.eq(1),
        apart=[own.lists],
    )
    checks: list[Check] = [check]
    if column.role == "y_true" and elements_of(column).dtype.is_numeric():
        # So do rows of one length on both sides, with fewer values than that, such as 1 and 2.
        for most in (2, 3):
            is_cleared = own.width.is_not_null() | size.ne(other.lists.length()) | (size < most + 1)
            checks.append(replace(check, unless_any=is_cleared, most_values=most))
    return checks


def _within_indicators(own: _Side, other: _Side, labels: pl.Series | None) -> list[Check]:
    """Where one side has indicators, the other side and `labels` must keep to their positions."""
    assert isinstance(own.column.dtype, pl.Array)
    size, place = own.column.dtype.size, ELEMENT.cast(pl.Float64)
    has_indicators = own.width.is_not_null()
    outside = other.lists.any_element((place < 0) | (place >= size))
    differs = has_indicators & other.width.ne(size).fill_null(outside)
    where = f"where {{marks}} has indicators of the labels 0 to {size - 1}; "
    check = row_check(other.column, differs, where + "give both the same labels")
    checks = [replace(check, parts={"marks": own.column})]
    unknown = [] if labels is None else [each for each in labels if not 0 <= each < size]
    if unknown:
        text = "{argument} lists {value}, " + where + "list those of them to judge"
        parts = {"argument": "labels", "value": unknown[0], "marks": own.column}
        checks.append(Check(own.column, has_indicators, text, parts))
    return checks
