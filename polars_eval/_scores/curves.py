"""The ROC and precision-recall curves."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._core.errors import whole_number
from polars_eval._core.inputs import Inputs, read_scores
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._core.steps import Amounts, bucketed, exact
from polars_eval._formulas.glossary import glossary_columns

ROC = {"tpr": "recall", "fpr": "fpr"}
PR = {"precision": "precision", "recall": "recall"}


def roc(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Trace the ROC curve, from flagging nothing down to the lowest score.

    Parameters
    ----------
    y_true, y_score
        The labels, and one model's scores or a list of several models'. Higher means positive.
    resolution
        Pool scores in [0, 1] into this many buckets, in constant memory. Every point still
        lies on the exact curve.
    pos_label
        The positive class. Needed unless labels are Boolean, 0/1 or -1/1.
    weight, by
        Row weights, and the columns to group by.

    Returns
    -------
    `threshold, tp, fp, fn, tn, tpr, fpr`, one row per distinct score.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1], "y_score": [0.9, 0.4, 0.4]})
    >>> df.eval.roc().select("threshold", "tpr", "fpr").rows()
    [(inf, 0.0, 0.0), (0.9, 0.5, 0.0), (0.4, 1.0, 1.0)]
    """
    return _curve(Query(frame, by), ROC, resolution, pos_label, y_true, y_score, weight)


def pr(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Trace the precision-recall curve. Precision is null where nothing is flagged.

    Parameters
    ----------
    y_true, y_score, resolution, pos_label, weight, by
        As in `roc`.

    Returns
    -------
    `threshold, tp, fp, fn, tn, precision, recall`, one row per distinct score.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0], "y_score": [0.9, 0.4]})
    >>> df.eval.pr().select("threshold", "precision", "recall").rows()
    [(inf, None, 0.0), (0.9, 1.0, 1.0), (0.4, 0.5, 1.0)]
    """
    return _curve(Query(frame, by), PR, resolution, pos_label, y_true, y_score, weight)


def _curve(
    query: Query[Frame],
    rates: Mapping[str, str],
    resolution: int | None,
    pos_label: Label | None,
    y_true: IntoColumn,
    y_score: IntoColumns,
    weight: IntoColumn | None,
) -> Frame:
    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_ranked(columns, pos_label, resolution))
        return with_rates(tally(rows, resolution).curve(), rates)

    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight)


def read_ranked(columns: Columns, pos_label: Label | None, resolution: int | None) -> Inputs:
    """Read scores for a verb that takes `resolution`."""
    if resolution is None:
        return read_scores(columns, pos_label)
    whole_number("resolution", resolution, 1)
    return read_scores(columns, pos_label, probabilities_for="resolution")


def tally(rows: Rows, resolution: int | None) -> Amounts:
    return exact(rows) if resolution is None else bucketed(rows, resolution)


def with_rates(curve: pl.LazyFrame, rates: Mapping[str, str]) -> pl.LazyFrame:
    """Add glossary metrics to a curve, under the names that map to them."""
    return curve.with_columns(**{name: glossary_columns()[rates[name]] for name in rates})
