"""Read a score for each of many classes: from a column for each, or from one column of lists.

The model's details are the score columns, and its `output` says only that a row has them all.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeGuard

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns, ColumnSource, is_list
from polars_eval._inputs.label_sets import one_label, read_true_sets
from polars_eval._inputs.labels import as_distinct_classes, is_text, read_classes
from polars_eval._inputs.list_columns import (
    NamedMatrix,
    as_lists,
    elements_of,
    in_order,
    named_classes,
    row_check,
)
from polars_eval._inputs.models import Model
from polars_eval._inputs.numbers import read_number
from polars_eval._inputs.terms import ELEMENT, Term, as_term, when

LISTS = "scores"
"""The one detail of a model whose scores are lists."""
_FORMS = "pass one column of lists, or a mapping like {{'cat': 'p_cat', ...}}"
_TOO_FEW = "{argument} must cover two or more classes; " + _FORMS


def default_scores(table: ColumnSource) -> str:
    """Find the column of lists that a call reads if it names none."""
    for name, dtype in table.types_of(("scores", "y_score")).items():
        if is_list(dtype):
            return name
    raise refusal(_TOO_FEW, argument="scores")


def default_labels(truth: Column, scores: Sequence[Column]) -> Sequence[Any] | None:
    """Give the classes that the columns of every model's frame are named for, if they are."""
    if _is_frame(truth):  # Its names put the scores in order instead.
        return None
    named = [named_classes(column, one_label(truth)) for column in scores]
    are_named = bool(named) and all(classes and None not in classes for classes in named)
    return named[0] if are_named else None


def read_score_classes(truth: Column, labels: Any) -> pl.Series | None:
    """Read the class of each position in the lists. None is 0, 1, 2, ..."""
    if labels is not None:
        return _listed_classes(truth, "labels", labels)
    if is_text(read_classes([one_label(truth)])[1]):
        text = "{column} holds text; name the class of each position in {scores} with {labels=}"
        raise refusal(text, column=truth)
    return None


def _is_frame(column: Column) -> TypeGuard[NamedMatrix]:
    return isinstance(column, NamedMatrix) and bool(column.names)


def _listed_classes(truth: Column, option: str, labels: Any) -> pl.Series:
    if isinstance(labels, set | frozenset):
        text = "{argument} is a set, which has no order; list the classes as the scores have them"
        raise refusal(text, argument=option)
    if _is_frame(truth):
        text = (
            "{column} is a frame of indicators, whose labels are its positions; pass {scores} as "
        )
        raise refusal(text + "a frame or a matrix too, and no {labels}", column=truth)
    truth = one_label(truth)
    if truth.dtype == pl.Null and isinstance(labels, Iterable):
        truth = replace(truth, dtype=pl.Series(list(labels), strict=False).dtype)
    _, dtype, _ = read_classes([truth])
    classes = as_distinct_classes(labels, replace(truth, dtype=dtype), option)
    if len(classes) < 2:
        raise refusal(_TOO_FEW, argument="scores")
    return classes


def read_score_columns(
    columns: Columns, scores: Mapping[Any, Any], labels: Any
) -> tuple[Model, pl.Series]:
    """Read a column for each class, and the classes, which are the keys of the option `scores`."""
    if len(scores) < 2:
        raise refusal(_TOO_FEW, argument="scores")
    if labels is not None:
        text = "{argument} is for lists, and {scores} names its own classes; leave it out"
        raise refusal(text, argument="labels")
    classes = _listed_classes(columns["y_true"], "scores", scores)
    columns, label, checks = _read_truth(columns, classes, as_term(len(classes)))
    details = {}
    for name, column in columns.items():
        if column.role == "scores":
            details[name], _, own = read_number(column)
            checks += own
    complete = when(Term("all", *(score.is_not_null() for score in details.values())), True)
    model = Model.of(columns, label, complete, pl.Boolean(), *checks)
    unknown = _unknown(model, _is_unlisted(model, classes), "add its column to {scores}")
    return model.with_checks(unknown, details=details), classes


def read_score_lists(columns: Columns, labels: Sequence[Any] | None) -> Model:
    """Read `y_true`, any `weight` and `count`, and the lists in `scores`."""
    truth, matrix = columns["y_true"], columns["scores"]
    classes = read_score_classes(truth, labels)
    if _is_frame(truth) and _is_frame(matrix):
        matrix = in_order(matrix, matrix.names, truth.names)
    else:
        own = named_classes(matrix, one_label(truth))
        matrix = in_order(matrix, own, range(len(own)) if classes is None else classes.to_list())
    scores, score_checks = _read_lists(matrix, None if classes is None else len(classes))
    columns, label, checks = _read_truth({**columns, "scores": matrix}, classes, scores.length())
    complete = when(scores.is_not_null(), True)
    model = Model.of(columns, label, complete, pl.Boolean(), *checks, *score_checks)
    if classes is None:
        fix = "the positions in {scores} are the classes 0, 1, 2, ... unless {labels=} names them"
        unknown = _unknown(model, _is_no_position(model, scores.length()), fix)
    else:
        fix = "list it in {labels}, at the position of its score"
        unknown = _unknown(model, _is_unlisted(model, classes), fix)
    return model.with_checks(unknown, details={LISTS: scores})


def _read_truth(
    columns: Columns, classes: pl.Series | None, scores: Term
) -> tuple[Columns, Term, list[Check]]:
    """Read each row's label or list of labels, with any further columns that this takes."""
    truth = columns["y_true"]
    if is_list(truth.dtype):
        return read_true_sets(columns, classes, scores)
    (label,), _, checks = read_classes([truth])
    if truth.dtype == pl.Null and classes is not None:
        label = truth.term.cast(classes.dtype)
    return columns, label, checks


def _unknown(model: Model, has_no_score: Term, fix: str) -> Check:
    truth = model.columns["y_true"]
    text = "{value}, with a label that" if is_list(truth.dtype) else "{value!r}, which"
    text = "{column} holds " + text + " has no score; " + fix
    return Check(truth, model.counted & has_no_score, text, quotes={"value": model.actual})


def _is_unlisted(model: Model, classes: pl.Series) -> Term:
    if is_list(model.columns["y_true"].dtype):
        return model.actual.any_element(~ELEMENT.is_in(classes))
    return ~model.actual.is_in(classes)


def _is_no_position(model: Model, scores: Term) -> Term:
    lowest = highest = model.actual
    if is_list(model.columns["y_true"].dtype):
        lowest, highest = Term("smallest", model.actual), Term("largest", model.actual)
    return (lowest.cast(pl.Float64) < 0) | (highest.cast(pl.Float64) >= scores)


def _read_lists(column: Column, classes: int | None) -> tuple[Term, list[Check]]:
    """Require a number for each class in every list, and so lists of one length."""
    inner = elements_of(column).dtype if is_list(column.dtype) else pl.Object()
    if not (inner.is_numeric() or inner in (pl.Boolean, pl.Null)):
        text = "{column} has type {column.dtype}, not a list of numbers; " + _FORMS
        raise refusal(text, column=column)
    scores = as_lists(column, inner if inner.is_integer() or inner.is_float() else pl.Float64())
    size, fix = scores.length(), "; give every row one score for each class"
    if classes is None:
        usual = Term("commonest", size)
        text = "of length {size}, where most rows have {usual} scores" + fix
        ragged = replace(row_check(column, size.ne(usual), text, size=size, usual=usual), same=size)
        checks = [ragged, row_check(column, size < 2, "not two or more classes' scores" + fix)]
    else:
        text = f"of length {{size}}, where {{labels}} lists {classes} classes" + fix
        checks = [row_check(column, size.ne(classes), text, size=size)]
    fix = "; fill it in, or make the whole list null to leave the row out"
    checks.append(row_check(column, scores.any_element(ELEMENT.is_null()), "with a null" + fix))
    if inner.is_float():
        checks.append(row_check(column, scores.any_element(ELEMENT.is_nan()), "with NaN" + fix))
    return scores, checks
