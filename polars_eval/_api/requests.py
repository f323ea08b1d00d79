"""The requests that several public functions, the plots and the report make."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from polars_eval._api.call import Call, engine_for
from polars_eval._engines.interface import Engine
from polars_eval._errors import EvalError, amended, listing, part_of
from polars_eval._inputs.columns import Columns, Frame, Label
from polars_eval._inputs.costs import cell_prices, has_costs, with_charges
from polars_eval._inputs.kinds import ByClass, ByScore, Kind
from polars_eval._inputs.labels import UNREAD
from polars_eval._inputs.models import read_predictions, read_scores
from polars_eval._inputs.request import read_arguments
from polars_eval._options import whole_number


def ask_for_cells(
    frame: Frame,
    y_true: Any,
    y_pred: Any,
    pos_label: Label | None = None,
    by: Any = None,
    *,
    binary: bool = False,
    **specs: Any,
) -> Call[Frame]:
    """Ask for the cells of some predictions, with what they cost if there are cost options."""
    engine = engine_for(frame)
    arguments = read_arguments(engine, by, y_true=y_true, y_pred=y_pred, **specs)
    costed = has_costs(arguments.models[0])
    with listing_labels(engine, arguments.models):
        models = [read_predictions(c, pos_label, binary=binary or costed) for c in arguments.models]
    return Call(
        engine, arguments.request(ByClass(), map(with_charges, models) if costed else models)
    )


def ask_for_scores(
    frame: Frame,
    kind: Kind,
    y_true: Any,
    y_score: Any,
    pos_label: Label | None = None,
    by: Any = None,
    *,
    probabilities_for: str | None = None,
    **specs: Any,
) -> Call[Frame]:
    """Ask for a tally of some scores, which carries costs only if they differ from row to row."""
    engine, pooled = engine_for(frame), isinstance(kind, ByScore) and kind.resolution is not None
    arguments = read_arguments(engine, by, y_true=y_true, y_score=y_score, **specs)
    need = "resolution" if pooled else probabilities_for
    with listing_labels(engine, arguments.models):
        models = [read_scores(c, pos_label, probabilities_for=need) for c in arguments.models]
    per_row = cell_prices(arguments.models[0]) is None
    return Call(engine, arguments.request(kind, map(with_charges, models) if per_row else models))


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
