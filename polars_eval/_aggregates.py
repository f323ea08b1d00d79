"""Build the aggregate expression of any metric, checks included."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import polars as pl

from polars_eval._core.cells import CELLS, binary_cells
from polars_eval._core.checks import Check, guard_aggregate
from polars_eval._core.columns import Column, Columns, Label, as_constant, as_expr, name_of
from polars_eval._core.costs import has_costs, read_costs
from polars_eval._core.errors import number_in
from polars_eval._core.inputs import Inputs, read_predictions, read_scores
from polars_eval._formulas.catalogue import METRICS
from polars_eval._formulas.glossary import Table, glossary, ratio
from polars_eval._formulas.probabilities import LOSSES
from polars_eval._formulas.ranking import Ranking, auc_of_ranks, gini

Checked = tuple[pl.Expr, list[Check]]


def aggregate(name: str, pos_label: Label | None, beta: float = 1, **specs: Any) -> pl.Expr:
    """Give the metric of a group. The arithmetic waits until Polars knows the columns' types."""
    beta = number_in("beta", beta, 0)
    given = {role: spec for role, spec in specs.items() if spec is not None or "y_" in role}
    constants = {role: c for role, spec in given.items() if (c := as_constant(role, spec))}
    exprs = {role: as_expr(role, spec) for role, spec in given.items() if role not in constants}
    family = METRICS[name].family
    has_costs(given)

    def build(typed: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        columns = constants | {
            role: Column(role, name_of(given[role]), expr, dtype)
            for role, (expr, dtype) in zip(exprs, typed, strict=True)
        }
        if family == "cells":
            return guard_aggregate(*_of_cells(name, columns, pos_label, beta))
        return guard_aggregate(*_FAMILIES[family](name, columns, pos_label))

    return pl.pipe_with_dtype(list(exprs.values()), build).alias(name)


def _once(formula: pl.Expr, **parts: pl.Expr) -> pl.Expr:
    """Apply a formula over `pl.field`s to aggregates, which `agg` would compute at each mention."""
    packed = pl.struct(part.alias(name) for name, part in parts.items())
    return packed.struct.with_fields(value=formula).struct.field("value")


def _mean(part: pl.Expr, inputs: Inputs) -> pl.Expr:
    formula = ratio(pl.field("part"), pl.field("total"))
    return _once(formula, part=part, total=inputs.total(inputs.kept))


def _of_cells(name: str, columns: Columns, pos_label: Label | None, beta: float) -> Checked:
    if name in ("accuracy", "error_rate"):
        # These need no positive class, so they take any number of classes.
        inputs = read_predictions(columns, pos_label, binary=False)
        hit = inputs.actual == inputs.output
        part = inputs.total(hit if name == "accuracy" else ~hit)
        return _mean(part, inputs), inputs.checks
    inputs = read_predictions(columns, pos_label, binary=True)
    formula = glossary(Table.of(*map(pl.field, CELLS)), beta)[name]
    return _once(formula, **binary_cells(inputs)), inputs.checks


def _of_costs(name: str, columns: Columns, pos_label: Label | None) -> Checked:
    binary = has_costs(columns)
    inputs = read_predictions(columns, pos_label, binary=binary)
    if binary:
        charges = read_costs(columns, inputs)
        cost, checks = charges.incurred(inputs.output), charges.checks
    else:
        cost, checks = (inputs.actual != inputs.output).cast(pl.Float64), []
    spent = inputs.sum(cost)
    value = (
        _mean(spent, inputs) if name == "mean_cost" else pl.when(inputs.counted.any()).then(spent)
    )
    return value, inputs.checks + checks


def _of_losses(name: str, columns: Columns, pos_label: Label | None) -> Checked:
    inputs = read_scores(columns, pos_label, probabilities_for=name)
    lost = inputs.sum(LOSSES[name](inputs.actual, inputs.output))
    return _mean(lost, inputs), inputs.checks


def _of_ranking(name: str, columns: Columns, pos_label: Label | None) -> Checked:
    inputs = read_scores(columns, pos_label)
    if name in ("auc", "gini") and inputs.weight is None:
        area = _once(
            auc_of_ranks(pl.field("ranks"), pl.field("positives"), pl.field("n")),
            ranks=(pl.when(inputs.kept).then(inputs.output).rank() * inputs.actual).sum(),
            positives=inputs.total(inputs.kept & inputs.actual),
            n=inputs.total(inputs.kept),
        )
        return (area if name == "auc" else gini(area)), inputs.checks
    return _over_steps(inputs, getattr(Ranking, name)), inputs.checks


def _over_steps(inputs: Inputs, formula: Callable[[Ranking], pl.Expr]) -> pl.Expr:
    """Tally the group's steps inside one list, so that the formula's parts share one sort."""
    rows = pl.struct(
        score=inputs.output, pos=inputs.amount(inputs.actual), neg=inputs.amount(~inputs.actual)
    ).filter(inputs.counted)
    ordered = rows.sort_by(inputs.output.filter(inputs.counted), descending=True).implode()
    field = pl.element().struct.field
    ends_tie = field("score").ne_missing(field("score").shift(-1))
    running = pl.struct(tp=field("pos").cum_sum(), fp=field("neg").cum_sum())
    steps = ordered.list.eval(running.filter(ends_tie))
    return steps.list.agg(formula(Ranking(field("tp"), field("fp"))))


_FAMILIES = {"cost": _of_costs, "loss": _of_losses, "ranking": _of_ranking}
