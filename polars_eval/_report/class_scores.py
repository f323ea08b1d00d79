"""A `y_score` that has a score for each of many classes, and the predictions that follow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._engines.interface import Engine
from polars_eval._errors import refusal
from polars_eval._inputs.class_scores import default_labels, read_score_lists
from polars_eval._inputs.columns import IntoColumn, Label, as_expr, is_list
from polars_eval._inputs.labels import as_classes
from polars_eval._options import as_list


@dataclass(frozen=True)
class ClassScores:
    """The arguments `scores` and `labels` of `multiclass_auc`."""

    scores: Mapping[Any, IntoColumn] | IntoColumn
    labels: Sequence[Label] | None

    @classmethod
    def of(
        cls, engine: Engine[Any], y_true: IntoColumn, y_score: Any, labels: Any, *, is_binary: bool
    ) -> ClassScores | None:
        """Read a mapping or a column of lists, unless it is the score of a positive class."""
        if not isinstance(y_score, Mapping):
            columns = [engine.column("y_score", spec) for spec in as_list(y_score)]
            widest = 2 if is_binary or len(columns) > 1 else 1
            if all(_width(column.dtype) <= widest for column in columns):
                return None
            if len(columns) > 1:
                raise refusal(
                    "{argument} lists several models, and a report takes the class scores of one; "
                    "pass the models' predicted classes as {y_pred=}",
                    argument="y_score",
                )
            (y_score,) = as_list(y_score)
            if labels is None:
                labels = default_labels(engine.column("y_true", y_true), columns)
        elif labels is not None:
            text = "{argument} is for lists, and {y_score} names its own classes; leave it out"
            raise refusal(text, argument="labels")
        if is_binary:
            text = "{threshold} and {pos_label} are for one score, not one a class; leave them out"
            raise refusal(text)
        return cls(y_score, labels)

    @property
    def classes(self) -> Sequence[Label] | None:
        """The classes that have a score, unless they are only positions."""
        return list(self.scores) if isinstance(self.scores, Mapping) else self.labels

    def likeliest(self, engine: Engine[Any], y_true: IntoColumn) -> pl.Expr:
        """Predict the class with the highest score, the first of equals, where all have one."""
        truth, scores = engine.column("y_true", y_true), self.scores
        if not isinstance(scores, Mapping):
            columns = {"y_true": truth, "scores": engine.column("y_score", scores)}
            lists: pl.Expr = read_score_lists(columns, self.labels).columns["scores"].source
            place = lists.cast(pl.List(pl.Float64)).list.arg_max()
            if self.labels is None:
                return place.cast(pl.Int64)
            classes = as_classes("labels", self.labels, truth)
            return place.replace_strict(range(len(classes)), classes, default=None)
        if len(scores) < 2:
            raise refusal("{y_score} maps fewer than two classes; give each its scores")
        classes = as_classes("y_score", scores, truth)
        each = [as_expr("y_score", spec).cast(pl.Float64) for spec in scores.values()]
        complete = pl.all_horizontal(score.is_not_null() for score in each)
        top = pl.max_horizontal(each)
        return pl.coalesce(
            pl.when(complete, score == top).then(pl.lit(label, classes.dtype))
            for score, label in zip(each, classes, strict=True)
        )


def _width(dtype: pl.DataType) -> float:
    """Count the scores that a row of a type may have."""
    if isinstance(dtype, pl.Array):
        return dtype.size
    return float("inf") if is_list(dtype) else 1
