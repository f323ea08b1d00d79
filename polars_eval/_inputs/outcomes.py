"""Read one model or several as what each row contributes to one metric."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column, Columns
from polars_eval._inputs.costs import (
    COST_OPTIONS,
    UNPRICED,
    extreme_prices,
    has_costs,
    read_cost_table,
    single_row_costs,
)
from polars_eval._inputs.labels import (
    ASK_AVERAGE,
    ASK_POS_LABEL,
    common_type,
    is_text,
    read_classes,
)
from polars_eval._inputs.models import Model
from polars_eval._inputs.predictions import ClassOptions, read_predictions
from polars_eval._inputs.rounding import with_few_ties
from polars_eval._inputs.scores import read_scores
from polars_eval._inputs.terms import Term, as_term, when
from polars_eval._metrics.averages import is_macro
from polars_eval._metrics.registry import Metric
from polars_eval._options import one_of


def read_outcomes(
    metric: Metric, models: Sequence[Columns], classes: ClassOptions, average: str | None = None
) -> Model:
    """Read the rows that every model scored, from each one's columns.

    The output is a predicted class, a score, a cost or a loss, and a second model's is the detail
    `rival`. A cost has the details `worst` and `best` too: the most and the least that the row
    could be charged. For a metric that needs no positive class, every row is positive and a hit
    is a prediction of it. `average` is None for a call that has no such option.
    """
    read = _read_each(metric, models, classes, average)
    first = read[0] if len(read) == 1 else _on_shared_rows(read)
    # Only the first model's terms ask whether all scored a row, or they would grow as a square.
    alone = [replace(each, columns=first.columns) for each in read]
    prices = [read_cost_table(classes.costs, each, classes.pos_label) for each in alone]
    outcome = _outcome(metric, first, prices[0])
    details, checks = dict(outcome.details), list[Check]()
    for name, rival, own in zip(output_names(len(read))[1:], alone[1:], prices[1:], strict=False):
        details[name] = _outcome(metric, rival, own).output
        checks += rival.checks
    return outcome.with_checks(*checks, *_all_priced(first, alone, prices), details=details)


def holds_classes(column: Column) -> bool:
    """Tell whether a column's values can only be classes. Whole numbers may be scores."""
    return is_text(column.dtype) or column.dtype == pl.Boolean


def read_unlabelled_classes(columns: Columns) -> Model:
    """Keep every row, with whether it has a class as `actual`. Those with none are `n_dropped`."""
    (value,), dtype, checks = read_classes([columns["y_score"]])
    has_class, blank = value.is_not_null(), False if dtype == pl.Boolean else ""
    model = Model.of(columns, has_class, value.fill_null(blank), dtype, *checks)
    return replace(model, ignored=when(has_class, False))


def read_kappa_weights(kappa_weights: str | None) -> str | None:
    return one_of("kappa_weights", kappa_weights, ("linear", "quadratic", None))


def _read_each(
    metric: Metric, models: Sequence[Columns], classes: ClassOptions, average: str | None
) -> list[Model]:
    """Read each model's scores or its predictions, whichever the metric takes."""
    roles = {role for columns in models for role in columns}
    if metric.family != "cost" and (classes.costs is not None or roles & {*COST_OPTIONS}):
        text = "costs do not apply to {argument=value}; pass {metric='mean_cost'}"
        raise refusal(text, argument="metric", value=metric.name)
    if metric.family == "ranking":
        return [with_few_ties(read_scores(columns, classes.pos_label)) for columns in models]
    if metric.family == "loss":
        return [read_scores(columns, classes.pos_label, metric.name) for columns in models]
    if metric.family == "cost":
        is_binary = has_costs(roles, classes.costs)
    else:
        is_binary = metric.needs_positive_class and average in ("binary", None)
    classes = classes._replace(
        # One model's threshold makes it a question of two classes for all.
        binary=is_binary or "threshold" in roles,
        is_macro=is_macro(average, [metric.name]),
        fix=ASK_AVERAGE if average and metric.family == "cells" else ASK_POS_LABEL,
    )
    read = [read_predictions(columns, classes) for columns in models]
    dtype = common_type([model.dtype for model in read])
    return [model if model.dtype == dtype else _in_type(model, dtype) for model in read]


def _in_type(model: Model, dtype: pl.DataType) -> Model:
    actual, output = model.actual.cast(dtype), model.output.cast(dtype)
    return replace(model, actual=actual, output=output, dtype=dtype)


def output_names(models: int) -> list[str]:
    """Name the columns of a tally that hold the outputs of two or more models."""
    return ["predicted", "rival", *(f"rival_{i}" for i in range(2, models))]


def _on_shared_rows(models: Sequence[Model]) -> Model:
    """Leave the first model's rows unlabelled where another has no output."""
    scored = _in_pairs("all", [each.output.is_not_null() for each in models])
    # The first model's columns keep their roles, and every other is still evaluated.
    merged = {f"{i}_{role}": c for i, each in enumerate(models) for role, c in each.columns.items()}
    merged |= {role: column for each in reversed(models) for role, column in each.columns.items()}
    return replace(models[0], actual=when(scored, models[0].actual), columns=merged)


def _in_pairs(operation: str, terms: Sequence[Term]) -> Term:
    """Combine any number of terms in a shallow tree, since engines recurse through it."""
    if (half := len(terms) // 2) == 0:
        return terms[0]
    return Term(operation, _in_pairs(operation, terms[:half]), _in_pairs(operation, terms[half:]))


def _price(model: Model, prices: pl.DataFrame) -> Term:
    """A right answer that has no price is free."""
    actual, output = model.actual, model.output
    return Term("price", actual, output, prices).fill_null(when(actual.eq(output), 0.0))


def _all_priced(
    shared: Model, models: Sequence[Model], prices: Sequence[pl.DataFrame | None]
) -> list[Check]:
    """Require a price for what each model predicts, on the rows that count for all."""
    lacking = [
        when(_price(model, own).is_null(), model.output)
        for model, own in zip(models, prices, strict=True)
        if own is not None
    ]
    if not lacking:
        return []
    quotes = {"actual": shared.actual, "predicted": _in_pairs("fill_null", lacking)}
    broken = shared.counted & quotes["predicted"].is_not_null()
    return [Check(shared.classes, broken, UNPRICED, quotes=quotes)]


def _outcome(metric: Metric, model: Model, table: pl.DataFrame | None) -> Model:
    actual, output = model.actual, model.output
    is_kept = when(model.kept, True)
    if not metric.needs_positive_class:
        return model.as_hits()
    if metric.family in ("cells", "ranking"):
        return model
    checks: list[Check] = []
    extremes = {}
    if metric.family == "loss":
        value = Term("loss", metric.name, actual, output)
    elif has_costs(model.columns):
        flagged, passed, checks = single_row_costs(model)
        # Costs are checked on the rows that count, so one of weight zero may be null and yet kept.
        value = when(output, flagged, passed).fill_null(0.0)
        dearer = flagged > passed
        extremes = {"worst": when(dearer, flagged, passed), "best": when(dearer, passed, flagged)}
    elif table is not None:
        value = _price(model, table)
        for end in ("worst", "best"):
            diagonal = extreme_prices(table).select("actual", predicted="actual", cost=end)
            extremes[end] = Term("price", actual, actual, diagonal).fill_null(0.0)
    else:
        value = actual.ne(output).cast(pl.Float64)
        extremes = {"worst": as_term(1.0), "best": as_term(0.0)}
    return model.with_checks(
        *checks, actual=is_kept, output=value, dtype=pl.Float64(), details=extremes
    )
