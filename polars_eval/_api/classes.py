"""The public functions for a score for each class, and for a set of labels for each row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._api.predictions import read_zero_division
from polars_eval._api.requests import ask, showing_values
from polars_eval._docstrings import described
from polars_eval._engines.interface import Engine
from polars_eval._errors import limitation
from polars_eval._inputs.class_scores import (
    default_labels,
    default_scores,
    read_score_classes,
    read_score_columns,
    read_score_lists,
)
from polars_eval._inputs.columns import (
    Frame,
    IntoColumn,
    IntoColumns,
    Label,
    is_list,
    misplaced_list,
    read_column,
    read_columns,
)
from polars_eval._inputs.counts import tally_columns
from polars_eval._inputs.kinds import ByClassScore, ByLabel, ByTopScore
from polars_eval._inputs.label_sets import read_label_sets
from polars_eval._inputs.models import read_labels
from polars_eval._options import as_list, bad_option, flag, one_of, whole_number
from polars_eval._verbs import many_classes


@described()
def multiclass_metrics(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    scores: Mapping[Any, IntoColumn] | IntoColumns | None = None,
    *,
    labels: Sequence[Label] | None = None,
    top_k: int = 3,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Judge a score for each class, one row per group and model.

    Parameters
    ----------
    scores
        A List or Array column with a score for each class, or several models' such columns, or a
        mapping from each class to its column. A row with a null in any column is left out. By
        default, the lists in `"scores"` or else in `"y_score"`.
    labels
        The class of each position in the lists. By default 0, 1, 2, ... A frame in a mapping
        whose columns are named for the classes is matched by those names.
    top_k
        How many of the highest scores count as a hit in `top_k_accuracy`.

    Returns
    -------
    `n, n_dropped, accuracy, top_k_accuracy, log_loss, brier, ece`. A tie at the cut gets its share
    of the credit. The last three are null for a group unless each of its rows lies in [0, 1] and
    adds up to 1, within 0.01.

    Examples
    --------
    >>> df = pl.DataFrame({"y": [0, 2], "p": [[0.5, 0.25, 0.25], [0.5, 0.25, 0.25]]})
    >>> df.eval.multiclass_metrics("y", "p", top_k=2).select("accuracy", "top_k_accuracy").row(0)
    (0.5, 0.75)
    """
    kind = ByTopScore(None, whole_number("top_k", top_k, 1))
    call, _ = ask_for_classes(frame, kind, y_true, scores, labels, by, weight=weight, count=count)
    return call.run(many_classes.multiclass_metrics)


@described(like=multiclass_metrics)
def multiclass_auc(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    scores: Mapping[Any, IntoColumn] | IntoColumns | None = None,
    *,
    average: Literal["macro", "weighted", "hand_till"] = "macro",
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    labels: Sequence[Label] | None = None,
    count: IntoColumn | None = None,
    per_class: bool = False,
) -> Frame:
    """Average the AUC over the classes that occur in each group, or give each class's own.

    Parameters
    ----------
    y_true
        ... It may also hold a list of labels, or of 0/1 indicators, for each row.
    average
        Each class against the rest, counted equally (`"macro"`) or by its support
        (`"weighted"`); or every pair of classes (`"hand_till"`).
    per_class
        Give a row for each class against the rest, in the order of the scores, and no average.

    Returns
    -------
    `n, n_dropped, auc`, or with `per_class`, `label, n, n_dropped, auc, average_precision`.

    Examples
    --------
    >>> df = pl.DataFrame({"y": ["a", "b", "b"], "pa": [0.7, 0.4, 0.8], "pb": [0.3, 0.6, 0.2]})
    >>> df.eval.multiclass_auc("y", {"a": "pa", "b": "pb"}).row(0)
    (3, 0, 0.5)
    >>> df.eval.multiclass_auc("y", {"a": "pa", "b": "pb"}, per_class=True).row(0)
    ('a', 3, 0, 0.5, 0.5)
    """
    one_of("average", average, ("macro", "weighted", "hand_till"))
    # With every class given the same total weight, one against the rest averages the pairs.
    kind = ByClassScore(None, average == "hand_till", flag("per_class", per_class))
    if kind.equal_weight and per_class:
        raise bad_option(
            "average", average, "is over pairs of classes; leave it out with {per_class}"
        )
    call, classes = ask_for_classes(
        frame, kind, y_true, scores, labels, by, weight=weight, count=count
    )
    if per_class:
        return call.run(partial(many_classes.class_rankings, labels=classes))
    return call.run(partial(many_classes.multiclass_auc, by_support=average == "weighted"))


@described()
def multilabel_metrics(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    average: Literal["micro", "macro", "weighted", "samples"] = "micro",
    labels: Sequence[Label] | None = None,
    per_label: bool = False,
    zero_division: float | None = 0,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Judge predictions of any number of labels for each row, one row per group and model.

    Parameters
    ----------
    y_true, y_pred
        Lists of the labels that apply and that were predicted, in any order. An empty list has no
        labels, and a null one leaves the row out. An Array column or a 2-D array of only 0/1, -1/1
        or Booleans has indicators of the labels 0, 1, 2, ... `y_pred` may list several models.
    average
        Pool the labels' cells (`"micro"`), or take the mean over the labels (`"macro"`), over the
        labels by their support (`"weighted"`), or over the rows (`"samples"`).
    labels
        The labels to judge; any other is ignored. By default, those that occur in the group, or
        every position of the indicators. A macro average of text needs them if some predicted
        label never occurs in `y_true`.
    per_label
        Give a row for each label instead of the averages.
    zero_division
        What an undefined value counts as in an average. None skips it.

    Returns
    -------
    `n, n_dropped, exact_match, hamming_loss, precision, recall, f1, jaccard`, or with `per_label`,
    `label, support, tp, fp, fn, tn, precision, recall, f1, jaccard`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [["a", "b"], ["b"]], "y_pred": [["a"], ["b"]]})
    >>> df.eval.multilabel_metrics().select("exact_match", "hamming_loss", "f1").row(0)
    (0.5, 0.25, 0.8)
    """
    one_of("average", average, many_classes.AVERAGES)
    zero_division = read_zero_division(zero_division)
    verb = partial(many_classes.multilabel_metrics, average=average, zero_division=zero_division)
    if flag("per_label", per_label):
        verb = partial(many_classes.label_metrics)
    engine = engine_for(frame)
    _require_lists(engine, "multilabel_metrics")
    read = partial(read_label_sets, labels=labels, is_macro=average == "macro" and not per_label)
    specs = {"y_true": y_true, "y_pred": y_pred, "weight": weight, "count": count}
    call = ask(engine, ByLabel(), read, by, **specs)
    call = call.changed(kind=ByLabel(read_labels(labels, call.request.models[0])))
    return call.run_each(lambda model: partial(verb, labels=read_labels(labels, model)))


def ask_for_classes(
    frame: IntoFrame[Frame],
    kind: ByTopScore | ByClassScore,
    y_true: Any,
    scores: Any,
    labels: Any,
    by: Any,
    **amounts: Any,
) -> tuple[Call[Frame], pl.Series | None]:
    """Ask for a tally of a score for each class, and give the classes unless they are 0, 1, ..."""
    engine = engine_for(frame)
    truth = read_column(engine, "y_true", y_true)
    if is_list(truth.dtype):
        if isinstance(kind, ByTopScore) or kind.equal_weight:
            other = "multilabel_metrics" if isinstance(kind, ByTopScore) else "another average"
            with showing_values(engine, [{"y_true": truth}]):
                raise misplaced_list(truth, "label", other)
        _require_lists(engine, "a list of labels")
    classes: pl.Series | None
    if isinstance(scores, Mapping):
        columns = read_columns(engine, y_true=y_true, **tally_columns(engine.names, **amounts))
        for place, spec in enumerate(scores.values()):
            columns[f"score_{place}"] = engine.column("scores", spec, place)
        with showing_values(engine, [columns]):
            model, classes = read_score_columns(columns, scores, labels)
        return Call.of(engine, kind._replace(classes=classes), by, model), classes
    if scores is None:
        scores = default_scores(engine)
    _require_lists(engine, "a column of lists")
    if labels is None:
        labels = default_labels(truth, [read_column(engine, "scores", s) for s in as_list(scores)])
    read = partial(read_score_lists, labels=labels)
    call = ask(engine, kind, read, by, y_true=y_true, scores=scores, **amounts)
    classes = read_score_classes(truth, labels)
    return call.changed(kind=kind._replace(classes=classes)), classes


def _require_lists(engine: Engine[Any], what: str) -> None:
    if not engine.reads_lists:
        raise limitation(
            f"{what} is not available on Spark or in a database; "
            "write the rows to Parquet and pass pl.scan_parquet, or use the DuckDB macro"
        )
