"""Read the arguments of a public function, a plot or the report into a `Call`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._engines.interface import Engine, Verb
from polars_eval._errors import EvalError, amended, error_part, listing
from polars_eval._inference.methods import Analysis
from polars_eval._inputs.columns import Column, Columns, Frame, Label, is_list
from polars_eval._inputs.costs import (
    CostTable,
    cell_prices,
    has_costs,
    two_class_prices,
    with_costs,
)
from polars_eval._inputs.kinds import ByClass, ByScore, Kind
from polars_eval._inputs.labels import NOT_LISTED
from polars_eval._inputs.models import Model, read_labels
from polars_eval._inputs.outcomes import read_outcomes
from polars_eval._inputs.predictions import ClassOptions, read_order, read_predictions
from polars_eval._inputs.proxy_labels import read_with_proxy
from polars_eval._inputs.request import Request, read_by, read_models
from polars_eval._inputs.rounding import with_grid_at
from polars_eval._inputs.scores import (
    OUTPUTS,
    default_score,
    is_unnamed,
    no_second_score,
    read_scores,
    unread_prediction,
)
from polars_eval._metrics.registry import of_family
from polars_eval._options import whole_number


def ask(
    frame: IntoFrame[Frame], kind: Kind, read: Callable[[Columns], Model], by: Any, **specs: Any
) -> Call[Frame]:
    """Ask for a tally of each model. `specs` names the columns by role, and `read` reads them."""
    engine = engine_for(frame)
    keys = read_by(engine, by)
    names, columns = read_models(engine, **specs, **unread_prediction(specs))
    with showing_values(engine, columns):
        models = tuple(read(each).with_checks(*no_second_score(each)) for each in columns)
    return Call(engine, Request(kind, keys, models, names))


def ask_for_cells(
    frame: IntoFrame[Frame],
    y_true: Any,
    y_pred: Any,
    classes: ClassOptions,
    by: Any = None,
    kind: Kind | None = None,
    **specs: Any,
) -> Call[Frame]:
    """Ask for the cells of some predictions, or a finer `kind`, with any costs in the `specs`."""
    engine, kind = engine_for(frame), ByClass() if kind is None else kind

    def read(columns: Columns) -> Model:
        if not has_costs(columns):
            return read_predictions(columns, classes)
        return with_costs(read_predictions(columns, classes._replace(binary=True)), kind)

    y_pred = output_column(engine, y_pred, specs.get("threshold"))
    return ask(engine, kind, read, by, y_true=y_true, y_pred=y_pred, **specs)


def ask_for_scores(
    frame: IntoFrame[Frame],
    kind: Kind,
    y_true: Any,
    y_score: Any,
    pos_label: Label | None = None,
    by: Any = None,
    probabilities_for: str | None = None,
    role: str = "y_score",
    **specs: Any,
) -> Call[Frame]:
    """Ask for a tally of some scores, which carries costs only if they differ from row to row."""
    if isinstance(kind, ByScore) and kind.resolution is not None:
        probabilities_for = "resolution"

    def read(columns: Columns) -> Model:
        model = read_scores(columns, pos_label, probabilities_for)
        return with_costs(model, kind) if cell_prices(columns) is None else model

    return ask(frame, kind, read, by, y_true=y_true, **{role: y_score}, **specs)


def ask_for_outcomes(
    frame: IntoFrame[Frame],
    analysis: Analysis,
    y_true: Any,
    y_pred: Any,
    classes: ClassOptions,
    by: Any,
    **specs: Any,
) -> Call[Frame]:
    """Ask what each row contributes to one metric, for each model on its own."""

    def read(columns: Columns) -> Model:
        return read_for(analysis, [columns], classes)

    engine = engine_for(frame)
    y_pred = output_column(engine, y_pred, specs.get("threshold"), analysis.metric.name)
    return ask(engine, analysis.kind, read, by, y_true=y_true, y_pred=y_pred, **specs)


def read_for(analysis: Analysis, models: Sequence[Columns], classes: ClassOptions) -> Model:
    """Read the rows that all of some models scored, as the analysis needs them."""
    if analysis.method == "proxy":
        return read_with_proxy(analysis.metric, models, classes)
    return read_outcomes(analysis.metric, models, classes, analysis.average)


def with_analysis(
    verb: Callable[..., pl.LazyFrame], analysis: Analysis, labels: Sequence[Label] | None
) -> Callable[[Model], Verb]:
    """Give each model a verb whose `analysis` has the labels of an average, in the model's type."""
    averaged = None if analysis.average == "binary" else labels
    read = read_order if analysis.kappa_weights else read_labels
    return lambda m: partial(verb, analysis=analysis._replace(labels=read(averaged, m)))


def with_thresholds_on_grid(call: Call[Frame], thresholds: Sequence[float] | None) -> Call[Frame]:
    """Give the call that reads its scores at the thresholds of the option `at`, if it has any."""
    if thresholds is None:
        return call
    return call.with_models(lambda m: with_grid_at(m, m.columns["y_score"], "at", thresholds))


def prices_of(
    call: Call[Any], costs: CostTable | None, pos_label: Label | None
) -> dict[str, float] | None:
    """Give the cost of each cell in a call about scores, unless one varies by row."""
    columns = call.request.models[0].columns
    has_costs(columns, costs)
    if costs is None:
        return cell_prices(columns)
    return two_class_prices(costs, columns["y_true"], pos_label)


def output_column(frame: Any, y_pred: Any, threshold: Any, metric: str | None = None) -> Any:
    """Give `y_pred`, or the table's score if none was named and a threshold or metric needs one."""
    if not is_unnamed(y_pred) or (threshold is None and metric not in of_family("ranking", "loss")):
        return y_pred
    return default_score(engine_for(frame).types_of(OUTPUTS))


def by_score(resolution: int | None) -> ByScore:
    """Check the option `resolution`."""
    return ByScore(None if resolution is None else whole_number("resolution", resolution, 1))


@contextmanager
def showing_values(engine: Engine[Any], models: Sequence[Columns]) -> Iterator[None]:
    """Let an error about a column's type show its values, if the table is in memory."""
    try:
        yield
    except EvalError as error:
        if not (engine.is_in_memory and lacks_values(error)):
            raise
        column = next(c for each in models for c in each.values() if c.name == error.column)
        raise with_values(error, engine, column) from None


def lacks_values(error: EvalError) -> bool:
    """Tell whether an error at the call could show values, were the rows read."""
    return error_part(error, "seen") == NOT_LISTED or isinstance(error_part(error, "sample"), str)


def with_values(error: EvalError, engine: Engine[Any], column: Column) -> EvalError:
    """Add a column's text labels to an error, or one of its lists."""
    if not is_list(column.dtype):
        return amended(error, seen=listing(engine.labels(column)) or NOT_LISTED)
    found = engine.example({"value": column.term}, column.term.is_not_null())["value"]
    return error if found is None else amended(error, sample=found, value=found)
