"""A report that says how good the models are. May import `plot`, `_api` and below."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import polars as pl

from polars_eval._api.call import IntoFrame
from polars_eval._docstrings import described
from polars_eval._inputs.columns import IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._report.result import Report, check_can_write

if TYPE_CHECKING:
    from polars_eval._inputs.costs import CostTable


@overload
def report(
    frame: IntoFrame[pl.DataFrame] | pl.LazyFrame,
    y_true: IntoColumn = ...,
    y_score: IntoColumns | Mapping[Any, IntoColumn] | None = ...,
    path: None = None,
    **options: Any,
) -> Report: ...
@overload
def report(
    frame: IntoFrame[pl.DataFrame] | pl.LazyFrame,
    y_true: IntoColumn,
    y_score: IntoColumns | Mapping[Any, IntoColumn] | None,
    path: str | os.PathLike[str],
    **options: Any,
) -> Path: ...
@overload
def report(
    frame: IntoFrame[pl.DataFrame] | pl.LazyFrame,
    y_true: IntoColumn = ...,
    y_score: IntoColumns | Mapping[Any, IntoColumn] | None = ...,
    *,
    path: str | os.PathLike[str],
    **options: Any,
) -> Path: ...
@described()  # type: ignore[misc]  # the overloads leave the options to this signature
def report(
    frame: IntoFrame[pl.DataFrame] | pl.LazyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns | Mapping[Any, IntoColumn] | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    y_pred: IntoColumns | None = None,
    threshold: IntoNumber | Sequence[IntoNumber] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    level: float = 0.95,
    resamples: int = 1000,
    title: str = "Classifier evaluation",
    cluster: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
    features: str | Sequence[str] | None = None,
    period: IntoColumn | None = None,
    split: IntoColumn | None = None,
) -> Report | Path:
    """Say in plain words how good the models are, with the tables and plots behind the verdict.

    It needs the `plot` extra. A part that a tally or a remote table cannot give is left out, with
    a line that says why.

    Parameters
    ----------
    y_score
        The column of scores for the positive class, or a list of up to ten models' columns. For
        many classes, one model's mapping from each class to its column, or its column of lists.
    path
        A file to write at once: Markdown if it ends in `.md`, and otherwise HTML.
    y_pred
        The column of predicted classes, or a list of several models' columns. With neither this
        nor `y_score`, the columns of those names are used.
    threshold
        Also judge the scores as decisions, positive from this value up. It is a number or a
        column, or a list with one for each model.
    by
        Columns whose groups are compared, each column alone. Decisions between two classes, or
        else scores at their cheapest threshold, are also tested for equal error and flag rates.
    tp_cost, fp_cost, fn_cost, tn_cost
        What a true positive, a false positive, a false negative and a true negative cost: a
        number or a column. The two errors' costs come together, and the others are 0 by default.
        With costs, the cheapest model leads. With none, no threshold is advised.
    costs
        In place of those four, a mapping such as `{"fraud": {"ok": 50}, "ok": {"fraud": 5}}`, with
        the actual class first, or a table of `actual, predicted, cost`.
    level
        The confidence of every interval and test, between 0 and 1.
    resamples
        Has no effect: no part of the report resamples.
    title
        The heading.
    labels
        The classes; any other prediction is wrong. Where `y_score` is a column of lists, the class
        of each position.
    features
        The names of columns to search for slices of rows on which the decisions are worse. It
        needs `threshold` or `y_pred`.
    period
        A column that sorts in time, such as a week, for a trend. From eight periods on, the later
        ones are tested against the first third, or the first seven if that is more.
    split
        A column that holds `"train"` and `"test"`, to set the two side by side. The rest of the
        report is then about the test rows alone. The table must be in memory.

    Returns
    -------
    A `Report`, or with `path`, the path that was written.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0] * 20, "y_pred": [1, 0] * 20})
    >>> report = df.eval.report()
    >>> report.findings.select("question", "status", "model").row(0)
    ('Is it good?', 'good', 'y_pred')
    >>> report.save("report.html").name
    'report.html'
    """
    from polars_eval._report.assembly import assemble
    from polars_eval._report.evaluation import read_evaluation

    target = None if path is None else check_can_write(path)
    charges = {"tp_cost": tp_cost, "fp_cost": fp_cost, "fn_cost": fn_cost, "tn_cost": tn_cost}
    evaluation = read_evaluation(
        frame,
        y_true,
        y_score,
        y_pred,
        threshold,
        by,
        labels,
        costs,
        charges={name: value for name, value in charges.items() if value is not None},
        options={"pos_label": pos_label, "weight": weight, "count": count},
        sampling={"level": level, "cluster": cluster, "weight_kind": weight_kind},
        breakdowns={"features": features, "period": period, "split": split},
    )
    result = assemble(evaluation, title)
    return result if target is None else result.save(target)
