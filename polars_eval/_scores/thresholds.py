"""Every metric and cost at every threshold."""

from __future__ import annotations

import math
from collections.abc import Sequence

import polars as pl

from polars_eval._core.cells import CELLS
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.costs import COST_OPTIONS, cell_costs, read_costs
from polars_eval._core.errors import EvalError, is_number, number_in
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._core.steps import steps_at
from polars_eval._formulas.glossary import glossary_columns, ratio
from polars_eval._scores.curves import read_ranked, tally


def thresholds(
    frame: Frame,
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
) -> Frame:
    """Compute every metric and the cost at each threshold, from the highest down.

    Parameters
    ----------
    y_true, y_score, resolution, pos_label, weight, by
        As in `roc`.
    at
        Report just these thresholds, not every distinct score.
    beta
        As in `metrics`.
    tp_cost, fp_cost, fn_cost, tn_cost
        As in `cost`. With none, every error costs 1.

    Returns
    -------
    `threshold, tp, fp, fn, tn, predicted_positives`, the glossary, `total_cost, mean_cost`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.thresholds(at=[0.3, 0.75]).select("threshold", "recall", "total_cost").rows()
    [(0.75, 0.5, 1.0), (0.3, 1.0, 1.0)]
    """
    beta, limits = number_in("beta", beta, 0), read_at(at, resolution)
    query = Query(frame, by)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = costed_rows(query, columns, pos_label, resolution)
        curve = tally(rows, resolution).curve() if limits is None else steps_at(rows, limits)
        return threshold_table(curve, columns, beta)

    costs = dict(zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True))
    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight, **costs)


def read_at(at: float | Sequence[float] | None, resolution: int | None) -> list[float] | None:
    """Check the `at` option."""
    if at is None:
        return None
    if resolution is not None:
        raise EvalError("at and resolution both choose the thresholds; pass one")
    limits = [at] if is_number(at) or not hasattr(at, "__iter__") else list(at)
    if not limits:
        raise EvalError("at is an empty list; pass at least one threshold")
    return [number_in("at", limit, -math.inf, math.inf, "[]") for limit in limits]


def costed_rows(
    query: Query[Frame], columns: Columns, pos_label: Label | None, resolution: int | None
) -> Rows:
    """Read scores, and carry costs along only if they differ from row to row."""
    inputs = read_ranked(columns, pos_label, resolution)
    charges = read_costs(columns, inputs)
    if all(columns[option].constant for option in COST_OPTIONS if option in columns):
        return query.rows(inputs)
    rows = query.rows(inputs, flagged=charges.flagged, passed=charges.passed)
    query.require(*charges.checks)
    return rows


def threshold_table(curve: pl.LazyFrame, columns: Columns, beta: float) -> pl.LazyFrame:
    """Add the glossary and the costs to a curve."""
    if "cost" in curve.collect_schema():
        spent = pl.col("cost")
    else:
        charges = (pl.col(cell) * price for cell, price in cell_costs(columns).items())
        spent = pl.sum_horizontal(charges, ignore_nulls=False)
    return curve.with_columns(
        (pl.col("tp") + pl.col("fp")).alias("predicted_positives"),
        *glossary_columns(beta).values(),
        total_cost=spent,
        mean_cost=ratio(spent, pl.sum_horizontal(CELLS)),
    ).drop("cost", strict=False)
