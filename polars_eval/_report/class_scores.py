"""A `y_score` that has a score for each of many classes, and the predictions that follow."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from polars_eval._engines.interface import Engine
from polars_eval._errors import refusal
from polars_eval._inputs.class_scores import read_score_lists
from polars_eval._inputs.columns import IntoColumn, as_expr, is_list
from polars_eval._inputs.labels import as_classes
from polars_eval._options import as_list


def read_class_scores(engine: Engine[Any], y_score: Any, labels: Any) -> Any:
    """Give `y_score` if it is a mapping or a column of lists, and else None."""
    specs = [] if isinstance(y_score, Mapping) else as_list(y_score)
    if not any(is_list(engine.column("y_score", spec).dtype) for spec in specs):
        if labels is not None:
            text = "{argument} names the positions in a column of lists; leave it out"
            raise refusal(text, argument="labels")
        return y_score if isinstance(y_score, Mapping) else None
    if len(specs) > 1:
        raise refusal(
            "{argument} lists several models, and a report takes the class scores of one; "
            "pass the models' predicted classes as {y_pred=}",
            argument="y_score",
        )
    return specs[0]


def likeliest(engine: Engine[Any], y_true: IntoColumn, scores: Any, labels: Any) -> pl.Expr:
    """Predict the class with the highest score, the first of equals, where all have one."""
    truth = engine.column("y_true", y_true)
    if not isinstance(scores, Mapping):
        read_score_lists({"y_true": truth, "scores": engine.column("y_score", scores)}, labels)
        place = as_expr("y_score", scores).cast(pl.List(pl.Float64)).list.arg_max()
        if labels is None:
            return place.cast(pl.Int64)
        classes = as_classes("labels", labels, truth)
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
