"""Compare results that are already summarised: two rates, or a result per fold."""

from __future__ import annotations

import math
from typing import Any, Literal

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Column, Frame, IntoColumn, IntoColumns
from polars_eval._core.errors import EvalError, number_in, one_of, whole_number
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs
from polars_eval._core.numbers import read_number
from polars_eval._core.query import Query
from polars_eval._formulas.catalogue import Metric
from polars_eval._uncertainty.distributions import normal_critical, normal_p
from polars_eval._uncertainty.formulas import (
    comparison_columns,
    newcombe_drop,
    rate_variance,
    wald_test,
)
from polars_eval._uncertainty.options import Question, read_adjust, read_flag, read_level
from polars_eval._uncertainty.tallies import paired_mean_tally


def compare_rates(
    rate_a: float,
    n_a: int,
    rate_b: float,
    n_b: int,
    *,
    method: Literal["newcombe", "normal"] = "newcombe",
    higher_is_better: bool = False,
    level: float = 0.95,
) -> pl.DataFrame:
    """Test whether two rates, measured on separate test sets, differ.

    Parameters
    ----------
    rate_a, n_a, rate_b, n_b
        Each rate, and the rows it was measured on.
    method
        `"newcombe"` joins two Wilson intervals; its p-value is the level at which that interval
        touches zero. `"normal"` is the classroom method, which small test sets mislead.
    higher_is_better
        True for accuracies, False for error rates.
    level
        The confidence, between 0 and 1.

    Returns
    -------
    One row with the columns of `compare`.

    Examples
    --------
    >>> result = pe.compare_rates(0.15, 30, 0.25, 5000, method="normal")
    >>> result.select(pl.col("ci_low", "ci_high", "p_value").round(3), "better").row(0)
    (-0.228, 0.028, 0.127, None)
    """
    a = number_in("rate_a", rate_a, 0, 1, "[]"), float(whole_number("n_a", n_a, 1, 2**53))
    b = number_in("rate_b", rate_b, 0, 1, "[]"), float(whole_number("n_b", n_b, 1, 2**53))
    metric = Metric("rate", "cells", read_flag("higher_is_better", higher_is_better))
    question = Question(metric, one_of("method", method, ("newcombe", "normal")), read_level(level))
    difference = a[0] - b[0]
    variance = rate_variance(*map(pl.lit, a)) + rate_variance(*map(pl.lit, b))
    estimates = pl.LazyFrame({"n": [int(n_a) + int(n_b)], "n_dropped": [0]}).with_columns(
        estimate_a=a[0], estimate_b=b[0], difference=difference, std_error=variance.sqrt()
    )
    if method == "normal":
        test = wald_test(estimates, question.level, None)
    else:
        z = normal_critical(question.level)
        test = estimates.with_columns(
            ci_low=difference - newcombe_drop(*a, *b, z),
            ci_high=difference + newcombe_drop(*b, *a, z),
            statistic=math.copysign(_touching_z(max(a, b), min(a, b)), difference),
        ).with_columns(p_value=normal_p(pl.col("statistic")))
    return comparison_columns(test, Groups(), question, None).collect()


def _touching_z(higher: tuple[float, float], lower: tuple[float, float]) -> float:
    """Find the z at which Newcombe's interval just reaches zero."""
    from scipy.optimize import brentq

    gap = higher[0] - lower[0]
    return float(brentq(lambda z: newcombe_drop(*higher, *lower, z) - gap, 0, 1e12, maxiter=500))


def compare_folds(
    frame: Frame,
    a: IntoColumn,
    b: IntoColumn,
    *,
    higher_is_better: bool,
    test_fraction: float | None = None,
    method: Literal["corrected", "paired"] = "corrected",
    level: float = 0.95,
    adjust: Literal["holm"] | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Test whether two learners differ, from a table with a row per fold.

    Parameters
    ----------
    a, b
        Each learner's result on the same folds.
    higher_is_better
        The direction of those results.
    test_fraction
        The share of rows that each fold tests on: 1 / k for k-fold, repeated or not.
    method
        `"corrected"` is Nadeau and Bengio's t-test, which allows for the overlap of training
        sets and needs `test_fraction`. `"paired"` is the plain t-test, for disjoint data sets.
    level, adjust, by
        As in `compare`.

    Returns
    -------
    The columns of `compare`, where `n` counts folds.

    Examples
    --------
    >>> folds = pl.DataFrame({"new": [0.91, 0.93, 0.9, 0.94], "old": [0.9, 0.9, 0.9, 0.9]})
    >>> result = folds.eval.compare_folds("new", "old", higher_is_better=True, test_fraction=1 / 4)
    >>> result.select(pl.col("difference", "p_value").round(3), "better").row(0)
    (0.02, 0.247, None)
    """
    direction = read_flag("higher_is_better", higher_is_better)
    metric = Metric("mean", "cost", direction, -math.inf, math.inf)
    question = Question(
        metric, one_of("method", method, ("corrected", "paired")), read_level(level)
    )
    read_adjust(adjust)
    if method == "corrected" and test_fraction is None:
        raise EvalError(
            "method='corrected' needs test_fraction; pass 1 / k for k-fold, or method='paired'"
        )
    fraction = 0 if test_fraction is None else number_in("test_fraction", test_fraction, 0, 1)
    overlap = fraction / (1 - fraction) if method == "corrected" else 0
    query, folds = Query(frame, by), pl.col("n")
    first, second = (_finite(query, query.column(*each)) for each in (("a", a), ("b", b)))
    rows = query.rows(Inputs(second, first, pl.Float64(), None, []), rival=second)
    estimates = paired_mean_tally(rows).map_batches(_enough_folds)
    estimates = estimates.with_columns(pl.col("std_error") * (1 + folds * overlap).sqrt())
    tests = wald_test(estimates, question.level, folds - 1)
    return query.finish(comparison_columns(tests, query.groups, question, adjust))


def _finite(query: Query[Any], column: Column) -> pl.Expr:
    number, _, checks = read_number(column)
    value = number.cast(pl.Float64)
    message = f"{column} holds an infinite value; make it null to leave the fold out"
    query.require(*checks, Check(value.is_infinite().any(), lambda _: message))
    return value


def _enough_folds(tally: pl.DataFrame) -> pl.DataFrame:
    if (short := tally["n"].filter(tally["n"] < 2)).len():
        raise EvalError(
            f"found {short.min()!r} fold(s) with both results, and the test needs at least two "
            "folds in each group; for one test set, use compare on its rows"
        )
    return tally
