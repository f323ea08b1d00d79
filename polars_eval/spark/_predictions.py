"""The Spark verbs for hard predictions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import polars as pl

import polars_eval as pe
from polars_eval._core.cells import class_pairs
from polars_eval._core.columns import Columns, Label
from polars_eval._core.costs import COST_OPTIONS, has_costs
from polars_eval._predictions.classes import read_labels
from polars_eval._predictions.confusion import matrix
from polars_eval._predictions.cost import charged_totals, cost_columns
from polars_eval._predictions.cost_table import CostTable, priced_totals, read_cost_table
from polars_eval._predictions.metrics import class_table, metrics_table
from polars_eval.spark._columns import IntoColumn, IntoColumns, IntoNumber, Thresholds
from polars_eval.spark._inputs import predictions
from polars_eval.spark._query import SparkQuery

if TYPE_CHECKING:
    from pyspark import sql


def confusion(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    labels: Sequence[Label] | None = None,
    normalize: Literal["all", "actual", "predicted"] = "all",
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Count every pair of actual and predicted class, zeros included.

    The arguments and the result are those of `polars_eval.confusion`.

    Examples
    --------
    >>> rows = [(1, 1), (1, 0), (0, 0)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_pred"])  # doctest: +SKIP
    >>> pe.spark.confusion(df)["count"].to_list()  # doctest: +SKIP
    [1, 0, 1, 1]
    """
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_pred": y_pred, "threshold": threshold, "weight": weight}
    query.rehearse(pe.confusion, specs, labels=labels, normalize=normalize, pos_label=pos_label)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = query.tally(predictions(columns, pos_label, binary=False))
        classes = read_labels(labels, columns, tally)
        where = f"{columns['y_true']} and {columns['y_pred']}"
        return matrix(class_pairs(tally), tally.groups, classes, normalize, where)

    return query.run(evaluate, **specs)


def metrics(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    beta: float = 1,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    labels: Sequence[Label] | None = None,
    zero_division: float | None = 0,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Compute every metric of hard predictions, one row per group and model.

    The arguments and the result are those of `polars_eval.metrics`.

    Examples
    --------
    >>> rows = [(1, 1), (1, 0), (0, 0)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_pred"])  # doctest: +SKIP
    >>> pe.spark.metrics(df).select("precision", "recall").row(0)  # doctest: +SKIP
    (1.0, 0.5)
    """
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_pred": y_pred, "threshold": threshold, "weight": weight}
    averaging = {"average": average, "labels": labels, "zero_division": zero_division}
    query.rehearse(pe.metrics, specs, beta=beta, pos_label=pos_label, **averaging)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = query.tally(predictions(columns, pos_label, binary=average == "binary"))
        classes = read_labels(labels, columns, tally)
        return metrics_table(tally, average, classes, float(beta), zero_division)

    return query.run(evaluate, **specs)


def class_metrics(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    labels: Sequence[Label] | None = None,
    beta: float = 1,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Compute every metric for each class against the rest.

    The arguments and the result are those of `polars_eval.class_metrics`.

    Examples
    --------
    >>> rows = [(1, 1), (1, 0), (0, 0)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_pred"])  # doctest: +SKIP
    >>> pe.spark.class_metrics(df).select("label", "recall").rows()  # doctest: +SKIP
    [(0, 1.0), (1, 0.5)]
    """
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_pred": y_pred, "threshold": threshold, "weight": weight}
    query.rehearse(pe.class_metrics, specs, labels=labels, beta=beta, pos_label=pos_label)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = query.tally(predictions(columns, pos_label, binary=False))
        classes = read_labels(labels, columns, tally)
        return class_table(class_pairs(tally), tally.groups, classes, float(beta))

    return query.run(evaluate, **specs)


def cost(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Add up what the predictions cost. With no cost option, every error costs 1.

    The arguments and the result are those of `polars_eval.cost`. `costs` is a Polars table or a
    mapping.

    Examples
    --------
    >>> rows = [(1, 1), (1, 0), (0, 0)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_pred"])  # doctest: +SKIP
    >>> pe.spark.cost(df, fp_cost=1, fn_cost=20)["total_cost"].item()  # doctest: +SKIP
    20.0
    """
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_pred": y_pred, "threshold": threshold, "weight": weight}
    specs |= zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True)
    query.rehearse(pe.cost, specs, costs=costs, pos_label=pos_label)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        inputs = predictions(columns, pos_label, binary=has_costs(columns))
        if has_costs(columns):
            return cost_columns(charged_totals(query.tally(inputs.with_charges())))
        tally = query.tally(inputs)
        table = None if costs is None else read_cost_table(costs, columns, tally.dtype, pos_label)
        return cost_columns(
            tally.with_sizes(priced_totals(class_pairs(tally), tally.groups, table))
        )

    return query.run(evaluate, **specs)
