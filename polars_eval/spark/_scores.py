"""The Spark verbs for scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import polars as pl

import polars_eval as pe
from polars_eval._core.columns import Columns, Label
from polars_eval._core.costs import COST_OPTIONS
from polars_eval._core.numbers import in_width
from polars_eval._core.steps import steps_at
from polars_eval._scores.auc import auc_formulas
from polars_eval._scores.best_threshold import read_goal
from polars_eval._scores.curves import PR, ROC, with_rates
from polars_eval._scores.curves import tally as amounts
from polars_eval._scores.thresholds import read_at, threshold_table
from polars_eval.spark._columns import F, IntoColumn, IntoColumns, IntoNumber, Ladder
from polars_eval.spark._inputs import scores
from polars_eval.spark._query import SparkQuery, Tally
from polars_eval.spark._ranks import Crossing, as_steps, blocks

if TYPE_CHECKING:
    from pyspark import sql


def auc(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    max_fpr: float | None = None,
    min_tpr: float | None = None,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Compute the area under the ROC curve, one row per group and model.

    The arguments and the result are those of `polars_eval.auc`. Without `resolution` it is exact,
    and only a few rows for each group reach the driver.

    Examples
    --------
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
    >>> pe.spark.auc(df).row(0)  # doctest: +SKIP
    (3, 0, 0.5)
    """
    query = SparkQuery(frame, by)
    specs = {"y_true": y_true, "y_score": y_score, "weight": weight}
    part = {"max_fpr": max_fpr, "min_tpr": min_tpr}
    query.rehearse(pe.auc, specs, resolution=resolution, pos_label=pos_label, **part)
    groups, formulas = query.groups, auc_formulas(max_fpr, min_tpr, bounded=resolution is not None)
    crossing: Crossing | None = None
    if max_fpr is not None:
        crossing = ("neg", float(max_fpr))
    elif min_tpr is not None:
        crossing = ("pos", float(min_tpr))

    def evaluate(columns: Columns) -> pl.LazyFrame:
        if resolution is not None:
            tally = _tally(query, columns, pos_label, resolution)
            return tally.with_sizes(groups.agg(amounts(tally, resolution).steps(), formulas))
        inputs = scores(columns, pos_label, None)
        merged = blocks(query.normalised(inputs), groups.keys, crossing)
        table = query.collect(merged, inputs, "use fewer groups")
        sizes = groups.agg(table, [pl.col("n", "n_dropped").sum()])
        return groups.join(sizes, groups.agg(as_steps(table, groups), formulas))

    return query.run(evaluate, **specs)


def roc(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Trace the ROC curve, from flagging nothing down to the lowest score.

    The arguments and the result are those of `polars_eval.roc`. A tally of more than a million
    rows is refused, so pass `resolution` unless the scores take few values.

    Examples
    --------
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
    >>> pe.spark.roc(df, resolution=2).select("threshold", "tpr").rows()  # doctest: +SKIP
    [(inf, 0.0), (0.6, 0.5), (0.4, 1.0)]
    """
    specs = {"y_true": y_true, "y_score": y_score, "weight": weight}
    return _curve(SparkQuery(frame, by), pe.roc, ROC, specs, resolution, pos_label)


def pr(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Trace the precision-recall curve. Precision is null where nothing is flagged.

    The arguments and the result are those of `polars_eval.pr`. A tally of more than a million
    rows is refused, so pass `resolution` unless the scores take few values.

    Examples
    --------
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
    >>> pe.spark.pr(df, resolution=1000)["recall"].to_list()  # doctest: +SKIP
    [0.0, 0.5, 0.5, 1.0]
    """
    specs = {"y_true": y_true, "y_score": y_score, "weight": weight}
    return _curve(SparkQuery(frame, by), pe.pr, PR, specs, resolution, pos_label)


def thresholds(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    at: float | Sequence[float] | None = None,
    resolution: int | None = None,
    beta: float = 1,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Compute every metric and the cost at each threshold, from the highest down.

    The arguments and the result are those of `polars_eval.thresholds`. A tally of more than a
    million rows is refused, so pass `at` or `resolution` unless the scores take few values.

    Examples
    --------
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
    >>> pe.spark.thresholds(df, at=[0.3, 0.75])["recall"].to_list()  # doctest: +SKIP
    [0.5, 1.0]
    """
    query = SparkQuery(frame, by)
    specs: dict[str, Any] = {"y_true": y_true, "y_score": y_score, "weight": weight}
    specs |= zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True)
    limits = read_at(at, resolution)
    options = {"at": limits, "resolution": resolution, "beta": beta, "pos_label": pos_label}
    query.rehearse(pe.thresholds, specs, **options)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = _tally(query, columns, pos_label, resolution, limits)
        curve = amounts(tally, resolution).curve() if limits is None else steps_at(tally, limits)
        return threshold_table(curve, columns, float(beta))

    return query.run(evaluate, **specs)


def best_threshold(
    frame: sql.DataFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    metric: str,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    resolution: int | None = None,
    beta: float = 1,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> pl.DataFrame:
    """Find the best row of `thresholds` for each group and model.

    The arguments and the result are those of `polars_eval.best_threshold`. A tally of more than
    a million rows is refused, so pass `resolution` unless the scores take few values.

    Examples
    --------
    >>> rows = [(1, 0.9), (0, 0.6), (1, 0.4)]  # doctest: +SKIP
    >>> df = spark.createDataFrame(rows, ["y_true", "y_score"])  # doctest: +SKIP
    >>> pe.spark.best_threshold(df, metric="f1")["threshold"].item()  # doctest: +SKIP
    0.4
    """
    query = SparkQuery(frame, by)
    specs: dict[str, Any] = {"y_true": y_true, "y_score": y_score, "weight": weight}
    specs |= zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True)
    goal = read_goal(metric, at_least, at_most)
    options = {"metric": metric, "resolution": resolution, "beta": beta, "pos_label": pos_label}
    query.rehearse(pe.best_threshold, specs, **options)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = _tally(query, columns, pos_label, resolution)
        best = goal.best(amounts(tally, resolution).curve(), tally.groups, columns, float(beta))
        return tally.with_sizes(best).select(pl.exclude("n", "n_dropped"), "n", "n_dropped")

    return query.run(evaluate, **specs)


def _curve(
    query: SparkQuery,
    verb: Callable[..., Any],
    rates: Mapping[str, str],
    specs: Mapping[str, Any],
    resolution: int | None,
    pos_label: Label | None,
) -> pl.DataFrame:
    query.rehearse(verb, specs, resolution=resolution, pos_label=pos_label)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        tally = _tally(query, columns, pos_label, resolution)
        return with_rates(amounts(tally, resolution).curve(), rates)

    return query.run(evaluate, **specs)


def _tally(
    query: SparkQuery,
    columns: Columns,
    pos_label: Label | None,
    resolution: int | None,
    limits: Sequence[float] | None = None,
) -> Tally:
    """Tally each distinct score, each bucket of `resolution`, or what lies between `limits`."""
    inputs = scores(columns, pos_label, resolution)
    if not all(columns[option].constant for option in COST_OPTIONS if option in columns):
        inputs = inputs.with_charges()
    if limits is not None:
        rounded = pl.select(in_width(pl.lit(pl.Series(sorted(limits))), inputs.dtype))
        ladder = Ladder(rounded.to_series().to_list())
        return query.tally(
            inputs,
            pooling=lambda rows: ladder.climb(rows, "output", "pool"),
            advice="use fewer thresholds or groups",
        )
    if resolution is None:
        return query.tally(inputs, advice="pool the scores with resolution=, such as 10_000")
    score = F.col("output").cast("double")
    # A score out of range is an error, which must not first become a huge tally.
    bucket = F.when(score.between(0, 1), F.floor(score * int(resolution)))
    return query.tally(
        inputs,
        pooling=lambda rows: rows.withColumn("pool", bucket),
        advice="lower resolution or use fewer groups",
    )
