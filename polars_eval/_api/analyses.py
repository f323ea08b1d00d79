"""What the public functions for intervals and tests ask of an engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._api.requests import ask, output_column
from polars_eval._inference.methods import Analysis
from polars_eval._inputs.columns import Columns, Frame, Label
from polars_eval._inputs.cost_table import CostTable
from polars_eval._inputs.models import Model, read_labels
from polars_eval._inputs.outcomes import read_outcomes


def ask_for_outcomes(
    frame: IntoFrame[Frame],
    analysis: Analysis,
    y_true: Any,
    y_pred: Any,
    by: Any,
    pos_label: Label | None,
    costs: CostTable | None,
    labels: Sequence[Label] | None,
    **specs: Any,
) -> Call[Frame]:
    """Ask what each row contributes to one metric, for each model."""

    def read(columns: Columns) -> Model:
        models = {"y_pred": columns}
        return read_outcomes(analysis.metric, models, pos_label, costs, analysis.average, labels)

    engine = engine_for(frame)
    y_pred = output_column(engine, y_pred, specs.get("threshold"), analysis.metric.name)
    return ask(engine, analysis.kind, read, by, y_true=y_true, y_pred=y_pred, **specs)


def allowing_placements(call: Call[Frame], analysis: Analysis) -> Call[Frame]:
    """Let an engine reduce the rows to DeLong's sums, if that is the method."""
    return call.changed(takes_placements=analysis.method == "delong")


def run_analysis(
    call: Call[Frame],
    verb: Callable[..., pl.LazyFrame],
    analysis: Analysis,
    cluster: Any,
    labels: Sequence[Label] | None = None,
    **options: Any,
) -> Frame:
    """Run a verb that takes an `analysis`, which gets the labels in each model's type of class."""
    labels = None if analysis.average == "binary" else labels
    own = (analysis._replace(labels=read_labels(labels, model)) for model in call.request.models)
    verbs = (partial(verb, analysis=each) for each in own)
    return call.sampled(cluster, analysis.weight_kind).run(*verbs, **options)
