"""What a model's predictions cost, beside the cheapest constant prediction."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from polars_eval._core.cells import class_pairs
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.costs import RowCosts, has_costs, read_costs
from polars_eval._core.errors import EvalError
from polars_eval._core.inputs import read_predictions
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._formulas.glossary import ratio
from polars_eval._predictions.cost_table import CostTable, priced_totals, read_cost_table


def cost(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = "y_pred",
    *,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Add up what the predictions cost. With no cost option, every error costs 1.

    Parameters
    ----------
    y_true, y_pred
        The labels, and one model's predictions or a list of several models'.
    tp_cost, fp_cost, fn_cost, tn_cost
        A number or a column each, negative for a gain. `fp_cost` and `fn_cost` come together;
        the other two default to 0.
    costs
        Instead, for any number of classes: a table `actual, predicted, cost`, or
        `{actual: {predicted: cost}}`. A missing diagonal cell is 0.
    threshold, pos_label, weight, by
        As in `metrics`.

    Returns
    -------
    `n, n_dropped, accuracy, total_cost, mean_cost, baseline_cost, savings`. The baseline is the
    group's cheapest constant prediction.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 1, 0], "y_pred": [1, 0, 1], "amount": [90, 20, 35]})
    >>> df.eval.cost(fn_cost="amount", fp_cost=5).select("total_cost", "baseline_cost").row(0)
    (25.0, 5.0)
    """
    query = Query(frame, by, tallied=True)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        binary = has_costs(columns)
        if binary and costs is not None:
            raise EvalError("costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind")
        inputs = read_predictions(columns, pos_label, binary=binary)
        if binary:
            charges = read_costs(columns, inputs)
            rows = query.rows(inputs, flagged=charges.flagged, passed=charges.passed)
            query.require(*charges.checks)
            return cost_columns(charged_totals(rows))
        rows = query.rows(inputs)
        table = None if costs is None else read_cost_table(costs, columns, rows.dtype, pos_label)
        return cost_columns(rows.with_sizes(priced_totals(class_pairs(rows), rows.groups, table)))

    return query.run(
        evaluate,
        y_true=y_true,
        y_pred=y_pred,
        threshold=threshold,
        weight=weight,
        tp_cost=tp_cost,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        tn_cost=tn_cost,
    )


def charged_totals(rows: Rows) -> pl.LazyFrame:
    """Give `total, correct, spent, constant` per group, for rows that carry their costs."""
    charges = RowCosts(pl.col("flagged"), pl.col("passed"), [])
    return rows.summary(
        rows.total(rows.kept).alias("total"),
        rows.total(rows.actual == rows.output).alias("correct"),
        rows.sum(charges.incurred(rows.output)).alias("spent"),
        pl.min_horizontal(rows.sum(charges.flagged), rows.sum(charges.passed)).alias("constant"),
    )


def cost_columns(totals: pl.LazyFrame) -> pl.LazyFrame:
    """Turn each group's `total, correct, spent, constant` into the columns of `cost`."""
    total = pl.col("total")
    spent, constant = (pl.when(total > 0).then(name) for name in ("spent", "constant"))
    return totals.select(
        pl.exclude("total", "correct", "spent", "constant"),
        accuracy=ratio(pl.col("correct"), total),
        total_cost=spent,
        mean_cost=ratio(spent, total),
        baseline_cost=constant,
        savings=constant - spent,
    )
