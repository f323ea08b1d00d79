"""What a report is about: its rows, its models and the options that every verb is given."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._api import intervals
from polars_eval._api.call import engine_for
from polars_eval._engines.interface import Engine
from polars_eval._errors import refusal
from polars_eval._inference.methods import Analysis, Sampling, read_analysis, read_resampling
from polars_eval._inputs.columns import IntoColumn, Label, as_expr, read_column
from polars_eval._inputs.labels import as_classes, is_text
from polars_eval._inputs.request import read_thresholds
from polars_eval._options import as_list, is_number, number_in
from polars_eval.plot._panels import Panels, model_names

UNNAMED = "the model"
"""The name of predictions that are made from class scores, and so have no column."""


@dataclass(frozen=True)
class Candidate:
    """One model's scores or predictions."""

    name: str
    output: IntoColumn
    threshold: Any = None


@dataclass(frozen=True)
class Study:
    frame: pl.DataFrame
    y_true: IntoColumn
    rankers: list[Candidate]
    """The models that score the positive class."""
    deciders: list[Candidate]
    """The models that predict a class."""
    class_scores: Mapping[Any, IntoColumn] | None
    pos_label: Label | None
    weight: IntoColumn | None
    panels: Panels
    charges: dict[str, Any]
    costs: Any
    level: float
    resamples: int

    @property
    def options(self) -> dict[str, Any]:
        """What every verb takes."""
        return {"pos_label": self.pos_label, "weight": self.weight}

    @property
    def prices(self) -> dict[str, Any]:
        """The cost options that were given."""
        return self.charges | ({} if self.costs is None else {"costs": self.costs})

    def arguments(self, models: list[Candidate]) -> dict[str, Any]:
        """Name the labels, the models and the options, as the verbs of predictions take them."""
        cut = any(model.threshold is not None for model in models)
        return self.options | {
            "y_true": self.y_true,
            "y_pred": [model.output for model in models],
            "threshold": [model.threshold for model in models] if cut else None,
        }

    def analysis(self, metric: str, average: str = "binary") -> Analysis:
        """Choose the method as `interval` does, for a tally that the report holds already."""
        resampling = read_resampling(self.resamples, 0, sys.stderr.isatty())
        method = self._inference["method"]
        return read_analysis(
            metric, method, self.level, Sampling(self.weight), average, resampling=resampling
        )

    def interval(self, models: list[Candidate], metric: str, **options: Any) -> pl.DataFrame:
        """Call `interval`, for a question that needs a tally of its own."""
        options = self.arguments(models) | self._inference | options
        return intervals.interval(self.frame, metric=metric, **options)

    def compare(self, a: Candidate, b: Candidate, metric: str, **options: Any) -> dict[str, Any]:
        """Give the one row of `compare`."""
        options = self.options | self._inference | options
        options |= {"threshold_a": a.threshold, "threshold_b": b.threshold, "metric": metric}
        table = intervals.compare(self.frame, self.y_true, a.output, b.output, **options)
        return table.row(0, named=True)

    @property
    def _inference(self) -> dict[str, Any]:
        method = None if self.weight is None else "bootstrap"
        return {
            "level": self.level,
            "method": method,
            "resamples": self.resamples,
            "progress": sys.stderr.isatty(),
        }


def plan(frame: Any, *, y_score: Any, y_pred: Any, threshold: Any, by: Any, **shared: Any) -> Study:
    """Work out which models score and which predict, and read their columns once."""
    engine = engine_for(frame)
    number_in("level", shared["level"], 0, 1)
    if y_score is None and y_pred is None:
        y_score, y_pred = (
            n if n in frame.collect_schema() else None for n in ("y_score", "y_pred")
        )
        if y_score is None and y_pred is None:
            raise refusal("there is no model to report on; name one with {y_score=} or {y_pred=}")
        y_pred = y_pred if threshold is None or y_score is None else None
    if threshold is not None and y_pred is not None:
        if y_score is not None:
            raise refusal("{y_pred} and {threshold} both give predictions; pass one of them")
        y_score, y_pred = y_pred, None
    class_scores = y_score if isinstance(y_score, Mapping) else None
    if class_scores is not None and (threshold is not None or shared["pos_label"] is not None):
        raise refusal(
            "{threshold} and {pos_label} are for one score, not one a class; leave them out"
        )
    if shared["costs"] is not None and y_pred is None and class_scores is None:
        raise refusal(
            "{costs} is for predicted classes; with scores, pass {fp_cost=} and {fn_cost=}"
        )
    named = {
        "y_true": [shared["y_true"]],
        "y_score": list(class_scores.values()) if class_scores is not None else as_list(y_score),
        "y_pred": as_list(y_pred),
        "threshold": as_list(threshold),
        "weight": as_list(shared["weight"]),
        "by": as_list(by),
        **{role: [price] for role, price in shared["charges"].items()},
    }
    for role, specs in named.items():
        for column in (read_column(engine, role, spec) for spec in specs):
            if role == "y_score" and is_text(column.dtype):
                raise refusal(
                    "{column} holds text; pass predicted classes as {y_pred=}", column=column
                )
    rankers = [] if class_scores is not None else _models("y_score", y_score, None)
    if threshold is not None:
        deciders = _models("y_score", y_score, threshold)
    elif y_pred is None and class_scores is not None:
        deciders = [_likeliest(engine, shared["y_true"], class_scores)]
    else:
        deciders = _models("y_pred", y_pred, None)
    rows = _used(frame.lazy(), [spec for specs in named.values() for spec in specs]).collect()
    return Study(
        rows,
        rankers=rankers,
        deciders=deciders,
        class_scores=class_scores,
        panels=Panels.of(by),
        **shared,
    )


def _models(role: str, outputs: Any, threshold: Any) -> list[Candidate]:
    if outputs is None:
        return []
    names, limits = model_names(role, outputs), read_thresholds(role, as_list(outputs), threshold)
    return [Candidate(*each) for each in zip(names, as_list(outputs), limits, strict=True)]


def _likeliest(
    engine: Engine[Any], y_true: IntoColumn, scores: Mapping[Any, IntoColumn]
) -> Candidate:
    """Predict the class with the highest score, the first of equals, where all have one."""
    if len(scores) < 2:
        raise refusal("{y_score} maps fewer than two classes; give each its scores")
    classes = as_classes("y_score", scores, engine.column("y_true", y_true))
    each = [as_expr("y_score", spec).cast(pl.Float64) for spec in scores.values()]
    complete = pl.all_horizontal(score.is_not_null() for score in each)
    top = pl.max_horizontal(each)
    winners = (
        pl.when(complete, score == top).then(pl.lit(label, classes.dtype))
        for score, label in zip(each, classes, strict=True)
    )
    return Candidate(UNNAMED, pl.coalesce(winners).alias(UNNAMED))


def _used(frame: pl.LazyFrame, specs: list[Any]) -> pl.LazyFrame:
    columns = [spec for spec in specs if not is_number(spec)]
    if all(isinstance(spec, str) for spec in columns):
        return frame.select(pl.selectors.by_name(set(columns)))
    return frame
