"""The requests that several public functions, the plots and the report make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from polars_eval._engines.interface import Engine
from polars_eval._errors import EvalError, amended, listing, part_of
from polars_eval._inference.methods import Analysis
from polars_eval._inputs.columns import Columns, Label
from polars_eval._inputs.cost_table import CostTable
from polars_eval._inputs.costs import cell_prices, has_costs, with_charges
from polars_eval._inputs.kinds import ByClass, ByScore, Kind
from polars_eval._inputs.labels import UNREAD
from polars_eval._inputs.models import read_predictions, read_scores
from polars_eval._inputs.outcomes import read_outcomes
from polars_eval._inputs.request import Request, read_arguments
from polars_eval._options import whole_number


def cells_request(
    engine: Engine[Any], by: Any, pos_label: Label | None, *, binary: bool = False, **specs: Any
) -> Request:
    """Ask for the cells of `y_pred`, with what they cost if there are cost options."""
    arguments = read_arguments(engine, by, **specs)
    costed = has_costs(arguments.models[0])
    with listing_labels(engine, arguments.models):
        models = [read_predictions(c, pos_label, binary=binary or costed) for c in arguments.models]
    return arguments.request(ByClass(), map(with_charges, models) if costed else models)


def scores_request(
    engine: Engine[Any],
    kind: Kind,
    by: Any,
    pos_label: Label | None,
    *,
    probabilities_for: str | None = None,
    **specs: Any,
) -> Request:
    """Ask for a tally of `y_score`, which carries costs only if they differ from row to row."""
    if isinstance(kind, ByScore) and kind.resolution is not None:
        probabilities_for = "resolution"
    arguments = read_arguments(engine, by, **specs)
    with listing_labels(engine, arguments.models):
        models = [
            read_scores(c, pos_label, probabilities_for=probabilities_for) for c in arguments.models
        ]
    per_row = cell_prices(arguments.models[0]) is None
    return arguments.request(kind, map(with_charges, models) if per_row else models)


def interval_request(
    engine: Engine[Any],
    analysis: Analysis,
    by: Any,
    pos_label: Label | None,
    costs: CostTable | None = None,
    **specs: Any,
) -> Request:
    """Ask for the tally from which a method estimates a metric of `y_pred`."""
    arguments, metric = read_arguments(engine, by, **specs), analysis.metric
    with listing_labels(engine, arguments.models):
        models = [
            read_outcomes(metric, {"y_pred": columns}, pos_label, costs, analysis.average)
            for columns in arguments.models
        ]
    return arguments.request(analysis.kind(models[0]), models)


def by_score(resolution: int | None) -> ByScore:
    """Check the option `resolution`."""
    return ByScore(None if resolution is None else whole_number("resolution", resolution, 1))


@contextmanager
def listing_labels(engine: Engine[Any], models: Sequence[Columns]) -> Iterator[None]:
    """Let an error about text labels show them, if the table is in memory."""
    try:
        yield
    except EvalError as error:
        if part_of(error, "seen") != UNREAD or not engine.is_in_memory:
            raise
        column = next(c for each in models for c in each.values() if c.name == error.column)
        raise amended(error, seen=listing(engine.labels(column)) or UNREAD) from None
