"""Fit a user's estimator or function on one fold, and put its predictions into columns."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column, Label
from polars_eval._inputs.labels import label_checks
from polars_eval._options import bad_option


@dataclass(frozen=True)
class Target:
    """The labels to learn."""

    values: pl.Series
    classes: list[Any]
    """Those of the whole table, which a training fold may not all have."""
    positive: Label | None
    """The class that `y_score` is about. Without one, every class gets a score."""

    @classmethod
    def of(cls, column: Column, values: pl.Series, pos_label: Label | None) -> Target:
        """Find the classes, and the positive one if it is given or plain."""
        label_checks([column])
        classes = values.drop_nulls().unique().sort().to_list()
        if values.dtype.is_float() and (odd := [c for c in classes if not c.is_integer()]):
            text = "{column} holds {value!r}, which is not a class; pass labels"
            raise refusal(text, column=column, value=odd[0])
        if pos_label is not None:
            if pos_label not in classes:
                text, choices = "is not in {column}; use {choices}", listing(classes, "or")
                raise bad_option("pos_label", pos_label, text, column=column, choices=choices)
            return cls(values, classes, classes[classes.index(pos_label)])
        plain = set(classes) in ({0, 1}, {-1, 1})
        return cls(values, classes, classes[1] if plain else None)

    @property
    def score_columns(self) -> dict[Any, str]:
        """The name of the score of each class that has one."""
        if self.positive is not None:
            return {self.positive: "y_score"}
        return {label: f"y_score_{label}" for label in self.classes}

    def as_labels(self, predicted: Any) -> pl.Series:
        """Give predictions the type of the labels, if that loses nothing."""
        values = _as_series("y_pred", predicted)
        labels = values.cast(self.values.dtype, strict=False)
        changed = labels.cast(values.dtype, strict=False).ne_missing(values)
        if values.dtype.is_float():
            changed |= values.is_nan() | (values != values.round())
        if self.positive is not None and len(self.classes) == 2:
            # Metrics would count any third value as a correct negative.
            changed |= ~labels.is_in(self.classes).fill_null(True)
        if changed.any():
            raise EvalError(
                f"it predicted {values.filter(changed)[0]!r}, which is not a label; return "
                "labels, or return scores and pass threshold="
            )
        return labels


def _as_series(name: str, values: Any) -> pl.Series:
    series = pl.Series(name, values)
    if series.dtype == pl.Object:
        return pl.Series(name, list(values))
    if isinstance(series.dtype, pl.Array) and series.dtype.size == 1:
        return series.arr.first()  # A column vector, as neural networks return.
    if series.dtype.is_nested():
        raise EvalError(f"it gave several values of {name} for each row; return one")
    return series


def is_estimator(model: Any) -> bool:
    """Tell a scikit-learn style estimator from a function, and refuse anything else."""
    if isinstance(model, type):
        raise EvalError(f"model is the class {model.__name__}; pass {model.__name__}()")
    if hasattr(model, "fit") and hasattr(model, "predict"):
        return True
    if not callable(model):
        raise EvalError(
            f"model got {type(model).__name__}; pass an estimator with fit and predict, "
            "or a function of (train, validation, test)"
        )
    return False


def fit(model: Any, features: Any, labels: pl.Series) -> Any:
    """Fit a fresh copy of an estimator."""
    try:
        from sklearn.base import clone
    except ImportError:
        fresh = copy.deepcopy(model)
    else:
        fresh = clone(model, safe=False)
    fresh.fit(features, labels.to_numpy(writable=True))
    return fresh


def predict(fitted: Any, features: Any, target: Target, threshold: float | None) -> pl.DataFrame:
    """Predict with a fitted estimator: `y_pred`, and scores if it has them."""
    scores = _scores(fitted, features, target)
    if threshold is None:
        scores["y_pred"] = fitted.predict(features)
    return as_columns(scores, len(features), target, threshold)


def _scores(fitted: Any, features: Any, target: Target) -> dict[str, Any]:
    import numpy as np

    if not hasattr(fitted, "classes_"):
        return {}  # Nothing says which score belongs to which class.
    if hasattr(fitted, "predict_proba"):
        matrix, unseen = np.asarray(fitted.predict_proba(features), float), 0.0
    elif hasattr(fitted, "decision_function"):
        matrix, unseen = np.asarray(fitted.decision_function(features), float), -math.inf
        if matrix.ndim == 1:
            matrix = np.column_stack([-matrix, matrix])
        elif _scores_pairs(fitted):
            return {}
    else:
        return {}
    known = dict(zip(np.asarray(fitted.classes_).tolist(), matrix.T, strict=True))
    absent = np.full(len(matrix), unseen)
    return {name: known.get(label, absent) for label, name in target.score_columns.items()}


def _scores_pairs(fitted: Any) -> bool:
    """Tell whether a support vector machine scores pairs of classes instead of classes."""
    fitted = getattr(fitted, "best_estimator_", fitted)
    if hasattr(fitted, "steps"):
        return _scores_pairs(fitted.steps[-1][1])
    return getattr(fitted, "decision_function_shape", None) == "ovo"


def as_columns(returned: Any, rows: int, target: Target, threshold: float | None) -> pl.DataFrame:
    """Read what a model returned: labels, scores with a `threshold`, or named columns."""
    if returned is None:
        raise EvalError("it returned None; return a prediction for each test row")
    if isinstance(returned, pl.LazyFrame):
        returned = returned.collect()
    if isinstance(returned, Mapping) or hasattr(returned, "columns"):
        names = returned if isinstance(returned, Mapping) else returned.columns
        given = {name: returned[name] for name in names}
    else:
        given = {"y_pred" if threshold is None else "y_score": returned}
    needed = "y_pred" if threshold is None else "y_score"
    if needed not in given:
        fix = "return it, or return y_score and pass threshold="
        raise EvalError(
            f"it gave no {needed}; {fix if threshold is None else 'threshold needs it'}"
        )
    names = [name for name in target.score_columns.values() if name in given]
    if "y_score" in given and target.positive is None:
        raise EvalError("it gave y_score, but not for which class; pass pos_label=")
    for name in [needed, *names]:
        if len(given[name]) != rows:
            raise EvalError(f"it gave {len(given[name])} values of {name} for {rows} rows")
    scores = [_as_series(name, given[name]) for name in names]
    for score in scores:
        if not (score.dtype.is_numeric() or score.dtype == pl.Boolean):
            raise EvalError(
                f"it gave {score.name} as {score.dtype}; return one number for each row"
            )
        if score.dtype.is_float() and score.is_nan().any():
            raise EvalError(f"it gave NaN in {score.name}; return null to leave a row out")
    if threshold is None:
        labels = target.as_labels(given["y_pred"])
    else:
        choices = sorted(target.classes, key=lambda label: label == target.positive)
        labels = target.as_labels(choices).gather((scores[0] >= threshold).cast(pl.UInt32))
    return pl.DataFrame([labels, *(score.cast(pl.Float64) for score in scores)])
