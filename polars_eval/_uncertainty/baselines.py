"""Whether a model beats the majority class, and whether it underfits or overfits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._core.cells import class_pairs
from polars_eval._core.checks import Check
from polars_eval._core.columns import (
    Column,
    Columns,
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
)
from polars_eval._core.errors import EvalError, listing, number_in
from polars_eval._core.inputs import read_predictions
from polars_eval._core.labels import as_label, read_positive
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._formulas.glossary import ratio
from polars_eval._uncertainty.distributions import binomial_at_least, normal_critical
from polars_eval._uncertainty.formulas import newcombe_drop
from polars_eval._uncertainty.options import read_level


def baseline(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    level: float = 0.95,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Test whether a model is more accurate than always predicting the most common class.

    Parameters
    ----------
    y_true, y_pred
        The labels, of any number of classes, and one model's predictions or a list of several.
    level
        `beats_baseline` is `p_value < 1 - level`, by the one-sided exact binomial test.
    threshold, pos_label, by
        As in `metrics`. With `threshold` or `pos_label` the classes are Boolean.

    Returns
    -------
    `n, n_dropped, accuracy, majority_class, baseline_accuracy, chance_accuracy, p_value,
    beats_baseline`. Of equally common classes the lowest is named. Chance is the accuracy of
    the same predictions, shuffled.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0] * 99 + [1], "y_pred": [0] * 100})
    >>> df.eval.baseline().select("accuracy", "baseline_accuracy", "beats_baseline").row(0)
    (0.99, 0.99, False)
    """
    level, query = read_level(level), Query(frame, by)
    total = pl.col("total")

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_predictions(columns, pos_label, binary=False))
        return rows.with_sizes(_against_majority(rows)).select(
            *rows.groups.keys,
            "n",
            "n_dropped",
            accuracy=ratio(pl.col("correct"), total),
            majority_class="majority_class",
            baseline_accuracy=ratio(pl.col("majority"), total),
            chance_accuracy=ratio(pl.col("matches"), total * total),
            p_value="p_value",
            beats_baseline=pl.col("p_value") < 1 - level,
        )

    return query.run(evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold)


def _against_majority(rows: Rows) -> pl.LazyFrame:
    """Give `total, correct, majority, majority_class, matches` and the `p_value`."""
    groups, pairs, count = rows.groups, class_pairs(rows), pl.col("count").cast(pl.Float64)
    hits = count * (pl.col("actual") == pl.col("predicted"))
    sides = [
        pairs.select(*groups.keys, label="actual", support=count, correct=hits),
        pairs.select(*groups.keys, label="predicted", chosen=count),
    ]
    sums = [pl.col("support", "correct", "chosen").sum()]
    classes = groups.agg(pl.concat(sides, how="diagonal"), sums, "label")
    support, correct, total = pl.col("support"), pl.col("correct"), pl.col("total")
    totals = [
        support.sum().alias("total"),
        correct.sum(),
        support.max().alias("majority"),
        pl.col("label").filter(support == support.max()).min().alias("majority_class"),
        (support * pl.col("chosen")).sum().alias("matches"),
    ]
    tail = binomial_at_least(correct, total, ratio(pl.col("majority"), total))
    return groups.agg(classes, totals).with_columns(p_value=pl.when(total > 0).then(tail))


def fit_check(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    split: IntoColumn = "split",
    train: Label = "train",
    test: Label = "test",
    tolerance: float = 0.02,
    level: float = 0.95,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Diagnose underfitting and overfitting from predictions for training and test rows.

    Parameters
    ----------
    split, train, test
        The column that tells the rows apart, and its value in each kind. Rows with any other
        value, such as validation rows, are in neither `n` nor `n_dropped`.
    tolerance
        How much higher the test error may be before it is overfitting.
    y_true, y_pred, level, threshold, pos_label, by
        As in `baseline`.

    Returns
    -------
    `n, n_dropped, train_error, test_error, baseline_error, gap, ci_low, ci_high, verdict`. The
    gap is test minus training error, with Newcombe's interval. The verdict is `"underfit"` if
    the training rows fail the test of `baseline`, else `"overfit"` if `ci_low > tolerance`,
    else `"ok"`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 1] * 40, "y_pred": [0, 1] * 20 + [1] * 40})
    >>> df = df.with_columns(split=pl.Series(["train"] * 40 + ["test"] * 40))
    >>> df.eval.fit_check().select("train_error", "test_error", "verdict").row(0)
    (0.0, 0.5, 'overfit')
    """
    level, tolerance = read_level(level), number_in("tolerance", tolerance, 0, 1, "[]")
    query, z = Query(frame, by), normal_critical(level)
    column = query.column("split", split)
    sides = {"in_train": _side(query, column, "train", train)}
    sides["in_test"] = _side(query, column, "test", test)
    if train == test:
        raise EvalError(f"train and test are both {train!r}; pass two different values")
    in_train, in_test, total = pl.col("in_train"), pl.col("in_test"), pl.col("total")
    trained = ratio(total - pl.col("correct"), total), total
    tested = ratio(pl.col("missed"), pl.col("tested")), pl.col("tested")
    gap = tested[0] - trained[0]
    low = gap - newcombe_drop(*tested, *trained, z)
    verdict = (
        pl.when(pl.col("p_value") >= 1 - level)
        .then(pl.lit("underfit"))
        .when(low > tolerance)
        .then(pl.lit("overfit"))
        .when(low <= tolerance)
        .then(pl.lit("ok"))
    )

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_predictions(columns, pos_label, binary=False), **sides)
        used = in_train | in_test
        sums = [
            rows.total(rows.kept & used).alias("n"),
            rows.total(used.is_null() | (used & ~rows.kept)).alias("n_dropped"),
            rows.total(rows.kept & in_test).alias("tested"),
            rows.total((rows.actual != rows.output) & in_test).alias("missed"),
        ]
        training = _against_majority(replace(rows, frame=rows.frame.filter(in_train)))
        return rows.groups.join(rows.groups.agg(rows.frame, sums), training).select(
            *rows.groups.keys,
            "n",
            "n_dropped",
            train_error=trained[0],
            test_error=tested[0],
            baseline_error=ratio(total - pl.col("majority"), total),
            gap=gap,
            ci_low=low,
            ci_high=gap + newcombe_drop(*trained, *tested, z),
            verdict=verdict,
        )

    return query.run(evaluate, y_true=y_true, y_pred=y_pred, threshold=threshold)


def _side(query: Query[Any], split: Column, option: str, value: Label) -> pl.Expr:
    """Flag the rows of one side. A side that the whole table lacks is a typing mistake."""
    (flag,), _ = read_positive([split], as_label(option, value, [split]))

    def message(_: None) -> str:
        return (
            f"{option}={value!r} does not occur in {split}, which holds "
            f"{listing(split.distinct())}; the check needs predictions for training and test rows"
        )

    query.require(Check(flag.is_not_null().any() & ~flag.any(), message))
    if split.dtype.is_float():
        query.require(
            Check(split.expr.is_nan().any(), lambda _: f"{split} holds NaN; make it null")
        )
    return flag
