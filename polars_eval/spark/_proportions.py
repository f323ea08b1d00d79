"""Intervals and tests for proportions, which need only a tally of the cells."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import polars as pl

import polars_eval as pe
from polars_eval._core.columns import Columns, Label
from polars_eval._core.errors import EvalError, listing
from polars_eval._uncertainty.formulas import (
    comparison_columns,
    interval_columns,
    mcnemar,
    proportion_interval,
)
from polars_eval._uncertainty.options import (
    ANY_CLASSES,
    COMPARE_METHODS,
    INTERVAL_METHODS,
    PAIRED_PROPORTIONS,
    PROPORTIONS,
    Question,
    read_question,
)
from polars_eval._uncertainty.tallies import paired_proportion_tally, proportion_tally
from polars_eval.spark._columns import F, IntoColumn, IntoColumns, IntoNumber, Thresholds
from polars_eval.spark._inputs import SparkInputs, predictions
from polars_eval.spark._query import SparkQuery

if TYPE_CHECKING:
    from pyspark import sql


def interval(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    metric: str = "error_rate",
    method: Literal["wilson", "normal", "exact"] | None = None,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Estimate a proportion with a confidence interval, one row per group and model.

    The arguments and the result are those of `polars_eval.interval`, without DeLong's method,
    the bootstrap and their options.

    Examples
    --------
    >>> rows = [(1, 1)] * 34 + [(1, 0)] * 6  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_pred"])  # doctest: +SKIP
    >>> round(pe.spark.interval(df)["ci_high"].item(), 3)  # doctest: +SKIP
    0.291
    """
    question = _question(INTERVAL_METHODS, PROPORTIONS, metric, method, level)
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_pred": y_pred, "threshold": threshold}
    query.rehearse(pe.interval, specs, metric=metric, pos_label=pos_label)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = query.tally(_outcomes(question, columns, "y_pred", pos_label))
        limits = proportion_interval(proportion_tally(tally, question.metric.name), question)
        return interval_columns(limits, tally.groups, question)

    return query.run(evaluate, **specs)


def compare(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    a: IntoColumn = "a",
    b: IntoColumn = "b",
    *,
    metric: str = "error_rate",
    method: Literal["mcnemar"] | None = None,
    level: float = 0.95,
    adjust: Literal["holm"] | None = None,
    threshold: IntoNumber | None = None,
    threshold_a: IntoNumber | None = None,
    threshold_b: IntoNumber | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Test whether two models differ in a proportion, on the rows that both scored.

    The arguments and the result are those of `polars_eval.compare`, with McNemar's exact test
    as the only method.

    Examples
    --------
    >>> df = spark.createDataFrame([(1, 0, 1)] * 6, ["y_true", "a", "b"])  # doctest: +SKIP
    >>> pe.spark.compare(df).select("p_value", "better").row(0)  # doctest: +SKIP
    (0.03125, 'b')
    """
    question = _question(COMPARE_METHODS, PAIRED_PROPORTIONS, metric, method, level)
    query = SparkQuery(frame, by)
    own = {"threshold_a": threshold_a, "threshold_b": threshold_b}
    specs = {"y_true": y_true, "a": a, "b": b, "threshold": threshold, **own}
    query.rehearse(pe.compare, specs, metric=metric, adjust=adjust, pos_label=pos_label)
    given = query.columns(**specs)

    def model(role: str) -> SparkInputs:
        columns = {"y_true": given["y_true"], role: given[role]}
        if limit := given.get(f"threshold_{role}", given.get("threshold")):
            columns["threshold"] = limit
        return _outcomes(question, columns, role, pos_label)

    first, second = model("a"), model("b")
    both = replace(first, actual=F.when(second.kept, first.actual), rival_watch=second.watch)
    tally = query.tally(both, rival=second.output)
    tests = mcnemar(paired_proportion_tally(tally, question.metric.name), question.level)
    return query.finish(comparison_columns(tests, query.groups, question, adjust))


def _question(
    methods: Mapping[str, Collection[str]],
    proportions: Collection[str],
    metric: str,
    method: str | None,
    level: float,
) -> Question:
    question = read_question(methods, metric, method, level)
    if methods[question.method] != proportions:
        raise EvalError(
            f"metric={metric!r} by method {question.method!r} is not available on Spark; use "
            f"{listing(proportions, 'or', len(proportions))} by the default method, "
            "or evaluate a sample in Polars"
        )
    return question


def _outcomes(
    question: Question, columns: Columns, role: str, pos_label: Label | None
) -> SparkInputs:
    """As in `read_outcomes`, accuracy treats every row as positive and a hit as predicting it."""
    any_classes = question.metric.name in ANY_CLASSES
    inputs = predictions(columns, pos_label, binary=not any_classes, role=role)
    if not any_classes:
        return inputs
    actual, predicted = inputs.actual, inputs.output
    if inputs.dtype == pl.Boolean:
        actual, predicted = actual.cast("boolean"), predicted.cast("boolean")
    hit = actual == predicted
    return SparkInputs(F.when(inputs.kept, True), hit, pl.Boolean(), pl.Boolean(), inputs.watch)
