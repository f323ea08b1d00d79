"""The confusion matrix."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Literal

import polars as pl

from polars_eval._core.cells import class_pairs
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.errors import EvalError, one_of
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import read_predictions
from polars_eval._core.query import Query
from polars_eval._formulas.glossary import ratio
from polars_eval._predictions.classes import read_labels

MAX_CLASSES = 5_000
_SIDES = ("actual", "predicted")


def confusion(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    labels: Sequence[Label] | None = None,
    normalize: Literal["all", "actual", "predicted"] = "all",
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Count every pair of actual and predicted class, zeros included.

    Parameters
    ----------
    y_true, y_pred
        The labels, and one model's predictions or a list of several models'.
    labels
        The classes to show, in order. By default, those in the group, up to 5,000.
    normalize
        Whether `share` is of all the cells shown, of the actual class or of the predicted one.
    threshold
        Read `y_pred` as a score, positive from this value up. The classes become Boolean.
    pos_label
        The positive class; every other is negative. The classes become Boolean.
    weight, by
        Row weights, and the columns to group by.

    Returns
    -------
    `actual, predicted, count, share`

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.confusion().rows()
    [(0, 0, 1, 0.25), (0, 1, 1, 0.25), (1, 0, 0, 0.0), (1, 1, 2, 0.5)]
    """
    one_of("normalize", normalize, ("all", "actual", "predicted"))
    query = Query(frame, by, tallied=True)
    short = isinstance(frame, pl.DataFrame) and 2 * frame.height <= MAX_CLASSES

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_predictions(columns, pos_label, binary=False))
        classes = read_labels(labels, columns, rows)
        where = None if short else f"{columns['y_true']} and {columns['y_pred']}"
        return matrix(class_pairs(rows), rows.groups, classes, normalize, where)

    return query.run(evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold, weight=weight)


def matrix(
    pairs: pl.LazyFrame, groups: Groups, labels: pl.Series | None, normalize: str, where: str | None
) -> pl.LazyFrame:
    """Fill the pairs that occur out to the whole square.

    `where` names their columns, unless they are too short to pass the limit on classes.
    """
    keys = groups.keys
    if labels is None and pairs.collect_schema()["actual"] == pl.Boolean:
        labels = pl.Series([False, True])
    if labels is None:
        sides = pl.concat([pairs.select(*keys, label=side) for side in _SIDES], parallel=False)
        if where is not None:
            sides = sides.map_batches(partial(_few_classes, where=where))
        classes = sides.unique().sort("label", multithreaded=False)
    else:
        _few_classes(labels.to_frame("label"), "labels")
        classes = groups.each(pairs, labels.alias("label"))
    classes = classes.cache()
    square = groups.cross(*(classes.select(*keys, pl.col("label").alias(side)) for side in _SIDES))
    filled = square.join(pairs, [*keys, *_SIDES], "left", nulls_equal=True, maintain_order="left")
    count = pl.col("count").fill_null(0)
    total = groups.over(count.sum(), *([] if normalize == "all" else [normalize]))
    # Adding 0 * count makes the divisor a column, which Polars divides by exactly.
    return filled.select(*keys, *_SIDES, count, share=ratio(count, total + 0 * count))


def _few_classes(seen: pl.DataFrame, where: str) -> pl.DataFrame:
    # Looking at the first ones alone is enough to refuse an id column, and far quicker.
    for part in (seen.head(10 * MAX_CLASSES), seen):
        if part["label"].n_unique() > MAX_CLASSES:
            raise EvalError(
                f"{where} hold more than {MAX_CLASSES:,} classes, the limit for a confusion "
                "matrix; check for an id column, choose classes with labels=, or use class_metrics"
            )
    return seen
