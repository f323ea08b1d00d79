"""The glossary of a model's hard predictions: binary, averaged or per class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import polars as pl

from polars_eval._core.cells import CELLS, binary_cells, class_pairs, one_against_rest
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.errors import EvalError, number_in, one_of
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import read_predictions
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._formulas.averages import AVERAGES, averaged
from polars_eval._formulas.catalogue import GLOSSARY
from polars_eval._formulas.glossary import with_glossary
from polars_eval._predictions.classes import position, read_labels


def metrics(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    beta: float = 1,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    labels: Sequence[Label] | None = None,
    zero_division: float | None = 0,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Compute every metric of hard predictions, one row per group and model.

    Parameters
    ----------
    y_true, y_pred
        The labels, and one model's predictions or a list of several models'.
    beta
        How many times more recall matters than precision in `fbeta`.
    average
        `"binary"` for a positive class; otherwise how to average any number of classes.
    labels
        The classes to average over. By default, those in the group.
    zero_division
        What a class's undefined value counts as in an average. None skips the class.
    threshold
        Read `y_pred` as a score, positive from this value up.
    pos_label
        The positive class. Needed unless labels are Boolean, 0/1 or -1/1.
    weight, by
        Row weights, and the columns to group by.

    Returns
    -------
    `n, n_dropped, tp, fp, fn, tn` and the glossary. An undefined value is null.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.metrics().select("accuracy", "recall", "f1").row(0)
    (0.75, 1.0, 0.8)
    """
    beta = number_in("beta", beta, 0)
    one_of("average", average, AVERAGES)
    if zero_division is not None:
        zero_division = number_in("zero_division", zero_division, 0, 1, "[]")
    if average == "binary" and labels is not None:
        raise EvalError("labels chooses the classes of an average; pass average=, or pos_label=")
    query = Query(frame, by, tallied=True)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_predictions(columns, pos_label, binary=average == "binary"))
        return metrics_table(rows, average, read_labels(labels, columns, rows), beta, zero_division)

    return query.run(evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight)


def class_metrics(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    labels: Sequence[Label] | None = None,
    beta: float = 1,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Compute every metric for each class against the rest.

    Parameters
    ----------
    y_true, y_pred
        The labels, and one model's predictions or a list of several models'.
    labels
        The classes to report, in order. By default, those in the group.
    beta, threshold, pos_label, weight, by
        As in `metrics`. With `threshold` or `pos_label` the classes are Boolean.

    Returns
    -------
    `label, support, tp, fp, fn, tn` and the glossary.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": ["cat", "cat", "dog"], "y_pred": ["cat", "dog", "dog"]})
    >>> df.eval.class_metrics().select("label", "support", "recall").rows()
    [('cat', 2, 0.5), ('dog', 1, 1.0)]
    """
    beta = number_in("beta", beta, 0)
    query = Query(frame, by, tallied=True)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_predictions(columns, pos_label, binary=False))
        return class_table(class_pairs(rows), rows.groups, read_labels(labels, columns, rows), beta)

    return query.run(evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight)


def metrics_table(
    rows: Rows, average: str, labels: pl.Series | None, beta: float, zero_division: float | None
) -> pl.LazyFrame:
    """Give the sizes, cells and glossary of each group. An average has null cells."""
    if average == "binary":
        return with_glossary(rows.summary(*binary_cells(rows).values()), beta)
    pairs, groups = class_pairs(rows), rows.groups
    listed = position("label", labels).is_not_null()
    classes = one_against_rest(pairs, groups, labels).with_columns(listed=listed)
    blank = pl.lit(None, pairs.collect_schema()["count"])
    table = averaged(classes, groups, average, beta, zero_division)
    return rows.with_sizes(table.select(*groups.keys, *map(blank.alias, CELLS), *GLOSSARY))


def class_table(
    pairs: pl.LazyFrame, groups: Groups, labels: pl.Series | None, beta: float
) -> pl.LazyFrame:
    """Give the cells and glossary of each class in a tally of pairs."""
    place = position("label", labels)
    classes = one_against_rest(pairs, groups, labels)
    listed = classes if labels is None else classes.filter(place.is_not_null())
    support = (pl.col("tp") + pl.col("fn")).alias("support")
    ordered = listed.sort(place, multithreaded=False)
    return with_glossary(ordered.select(*groups.keys, "label", support, *CELLS), beta)
