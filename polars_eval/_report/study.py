"""What a report is about: its rows, its models and the options that every verb is given."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from polars_eval._api import intervals
from polars_eval._api.call import engine_for
from polars_eval._engines.interface import Engine
from polars_eval._errors import refusal
from polars_eval._inference.bootstrap import are_counts
from polars_eval._inference.methods import read_resampling
from polars_eval._inputs.columns import IntoColumn, Label, as_expr, read_column
from polars_eval._inputs.labels import as_classes, is_text
from polars_eval._inputs.numbers import read_weight
from polars_eval._inputs.request import read_thresholds
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._options import as_list, is_number, number_in
from polars_eval._report.parts import Row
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
    cluster: IntoColumn | None
    weight_kind: str | None
    is_kind_guessed: bool = False

    @property
    def options(self) -> dict[str, Any]:
        """What every verb takes."""
        return {"pos_label": self.pos_label, "weight": self.weight}

    @property
    def sampling(self) -> dict[str, Any]:
        """What every interval and test takes as well."""
        return {"level": self.level, "cluster": self.cluster, "weight_kind": self.weight_kind}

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

    def interval(self, models: list[Candidate], metric: str, **options: Any) -> list[Row]:
        """Give each model's row of `interval`."""
        options |= self.arguments(models) | self.sampling
        options |= {"resamples": self.resamples, "progress": sys.stderr.isatty()}
        return intervals.interval(self.frame, metric=metric, **options).rows(named=True)


def plan(frame: Any, *, y_score: Any, y_pred: Any, threshold: Any, by: Any, **shared: Any) -> Study:
    """Work out which models score and which predict, and read their columns once."""
    engine = engine_for(frame)
    number_in("level", shared["level"], 0, 1)
    read_resampling(shared["resamples"], 0, False)
    read_weight_kind(shared["weight_kind"])
    if shared["cluster"] is not None:
        engine.column("cluster", shared["cluster"])
        require_weight_kind(shared["weight"], shared["weight_kind"])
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
        "cluster": as_list(shared["cluster"]),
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
    study = Study(
        rows,
        rankers=rankers,
        deciders=deciders,
        class_scores=class_scores,
        panels=Panels.of(by),
        **shared,
    )
    if study.weight is None or study.weight_kind is not None:
        return study
    read_weight(engine.column("weight", study.weight))
    return replace(study, weight_kind=_guessed_kind(study), is_kind_guessed=True)


def _guessed_kind(study: Study) -> str:
    """Guess once for all the verbs, as the bootstrap does, from the rows that some model keeps."""
    outputs = (as_expr("y_pred", model.output) for model in study.rankers + study.deciders)
    kept = pl.any_horizontal(output.is_not_null() for output in outputs)
    kept &= as_expr("y_true", study.y_true).is_not_null()
    weight = as_expr("weight", study.weight).cast(pl.Float64)
    rows = study.frame.with_columns(weight=weight, kept=kept).select("weight", "kept")
    is_valid = (rows["weight"] >= 0).all(ignore_nulls=False)  # or else the first verb refuses them
    return "counts" if is_valid and are_counts(rows.filter("kept"), None) else "importance"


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
