"""Read one model or two as what each row contributes to a metric."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Columns, Label
from polars_eval._core.costs import COST_OPTIONS, has_costs, read_costs
from polars_eval._core.errors import EvalError
from polars_eval._core.inputs import Inputs, read_predictions, read_scores
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._formulas.probabilities import LOSSES
from polars_eval._predictions.cost_table import CostTable, read_cost_table
from polars_eval._uncertainty.options import ANY_CLASSES, Question

OUTPUTS = ("output", "rival")
"""The columns of the first model and of the second."""


def read_outcomes(
    query: Query[Any],
    question: Question,
    models: Mapping[str, Columns],
    pos_label: Label | None,
    costs: CostTable | None,
) -> Rows:
    """Give the rows that every model scored, from each model's role and columns.

    An output is a Boolean prediction, a score, a cost, a loss, or under an average a struct
    of two classes. For accuracy and error rate every row is positive and a hit is a prediction
    of it, which serves any number of classes.
    """
    # One model's threshold makes it a question of two classes for both.
    cut = any("threshold" in columns for columns in models.values())
    read = [_read(question, *model, pos_label, costs, cut=cut) for model in models.items()]
    if len(read) > 1:
        both = read[0].output.is_not_null() & read[1].output.is_not_null()
        read = [replace(each, actual=pl.when(both).then(each.actual)) for each in read]
    merged = {role: column for each in models.values() for role, column in each.items()}

    def table(inputs: Inputs) -> pl.DataFrame | None:
        return None if costs is None else read_cost_table(costs, merged, inputs.dtype, pos_label)

    first, *others = (
        _outcome(question, inputs, columns, table(inputs))
        for inputs, columns in zip(read, models.values(), strict=True)
    )
    rows = query.rows(first, **({"rival": others[0].output} if others else {}))
    query.require(*(check for other in others for check in other.checks))
    return rows


def _read(
    question: Question,
    role: str,
    columns: Columns,
    pos_label: Label | None,
    costs: CostTable | None,
    *,
    cut: bool,
) -> Inputs:
    name, family = question.metric.name, question.metric.family
    if family != "cost" and (costs is not None or any(each in columns for each in COST_OPTIONS)):
        raise EvalError(f"costs do not apply to metric={name!r}; pass metric='mean_cost'")
    if family in ("ranking", "loss"):
        needs = name if family == "loss" else None
        return read_scores(columns, pos_label, probabilities_for=needs, role=role)
    if family == "cells":
        binary = name not in ANY_CLASSES and question.average == "binary"
    elif (binary := has_costs(columns)) and costs is not None:
        raise EvalError("costs replaces tp_cost, fp_cost, fn_cost and tn_cost; pass one kind")
    return read_predictions(columns, pos_label, binary=binary or cut, role=role)


def _outcome(
    question: Question, inputs: Inputs, columns: Columns, table: pl.DataFrame | None
) -> Inputs:
    metric, actual, output = question.metric, inputs.actual, inputs.output
    checks: list[Check] = []
    if metric.name in ANY_CLASSES:
        output = actual == output
    elif question.average != "binary":
        output = pl.struct(actual=actual, predicted=output)
    elif metric.family == "loss":
        output = LOSSES[metric.name](actual, output)
    elif metric.family != "cost":
        return inputs
    elif has_costs(columns):
        charges = read_costs(columns, inputs)
        output, checks = charges.incurred(output), charges.checks
    elif table is not None:
        output, checks = _priced(inputs, table)
    else:
        output = (actual != output).cast(pl.Float64)
    positive = pl.when(inputs.kept).then(True)
    # Costs are checked on the rows that count, so one of weight zero may be null and yet kept.
    output = output.fill_null(0) if metric.family == "cost" else output
    return replace(inputs, actual=positive, output=output, checks=inputs.checks + checks)


def _priced(inputs: Inputs, table: pl.DataFrame) -> tuple[pl.Expr, list[Check]]:
    """Look up each row's cell in a table `actual, predicted, cost`."""
    classes = pl.concat([table["actual"], table["predicted"]]).unique()

    def cell(*pair: pl.Expr) -> pl.Expr:
        row, column = (
            each.replace_strict(classes, range(len(classes)), default=None, return_dtype=pl.Int64)
            for each in pair
        )
        return row * len(classes) + column

    def message(found: dict[str, Any]) -> str:
        return (
            f"costs has no cell for actual {found['actual']!r}, predicted {found['predicted']!r}, "
            "which occurs; add its cost"
        )

    actual, predicted = inputs.actual, inputs.output
    listed = table.select(cell(pl.col("actual"), pl.col("predicted"))).to_series()
    price = cell(actual, predicted).replace_strict(listed, table["cost"], default=None)
    price = price.fill_null(pl.when(actual == predicted).then(0.0))
    missing = inputs.counted & price.is_null()
    evidence = pl.struct(actual=actual, predicted=predicted).filter(missing).first()
    return price, [Check(missing.any(), message, evidence)]
