"""Read the four cost options as what each row costs if flagged and if passed."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Column, Columns
from polars_eval._core.errors import EvalError
from polars_eval._core.inputs import Inputs
from polars_eval._core.numbers import read_number

COST_OPTIONS = ("tp_cost", "fp_cost", "fn_cost", "tn_cost")


@dataclass(frozen=True)
class RowCosts:
    """What a row costs, before its weight, under each of the two predictions."""

    flagged: pl.Expr
    passed: pl.Expr
    checks: list[Check]

    def incurred(self, predicted: pl.Expr) -> pl.Expr:
        return pl.when(predicted).then(self.flagged).otherwise(self.passed)


def has_costs(columns: Columns) -> bool:
    """Tell whether costs were given, refusing a set that lacks either kind of error."""
    given = [option for option in COST_OPTIONS if option in columns]
    if given and not {"fp_cost", "fn_cost"} <= set(given):
        raise EvalError(
            f"fp_cost and fn_cost come together, but only {' and '.join(given)} came; pass both"
        )
    return bool(given)


def cell_costs(columns: Columns) -> dict[str, pl.Expr]:
    """Give the cost of each cell. With no cost option, every error costs 1."""
    default = 0.0 if has_costs(columns) else 1.0
    costs = {"tp": pl.lit(0.0), "fp": pl.lit(default), "fn": pl.lit(default), "tn": pl.lit(0.0)}
    for cell in costs:
        if column := columns.get(f"{cell}_cost"):
            costs[cell] = read_number(column)[0].cast(pl.Float64)
    return costs


def read_costs(columns: Columns, inputs: Inputs) -> RowCosts:
    """Read the costs of rows whose classes are Boolean."""
    cost = cell_costs(columns)
    checks = [
        check
        for option in COST_OPTIONS
        if option in columns and not columns[option].constant
        for check in _chargeable(columns[option], inputs)
    ]
    return RowCosts(
        pl.when(inputs.actual).then(cost["tp"]).otherwise(cost["fp"]),
        pl.when(inputs.actual).then(cost["fn"]).otherwise(cost["tn"]),
        checks,
    )


def _chargeable(column: Column, inputs: Inputs) -> list[Check]:
    value, _, checks = read_number(column)
    cost = value.cast(pl.Float64)
    positive = column.role in ("tp_cost", "fn_cost")
    bad = inputs.counted & (inputs.actual == positive) & ~cost.is_finite().fill_null(False)

    def message(found: float | None) -> str:
        return (
            f"{column} holds {'null' if found is None else found} in a "
            f"{'positive' if positive else 'negative'} row, which could be charged it; "
            "fill in a finite cost"
        )

    return [*checks, Check(bad.any(), message, pl.when(bad).then(cost).max())]
