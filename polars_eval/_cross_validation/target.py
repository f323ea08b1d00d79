"""The classes that a model is to learn."""

import math
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column, Label
from polars_eval._inputs.labels import is_text, label_checks
from polars_eval._options import bad_option, number_in

UNCHOSEN = math.inf
"""Stands for a threshold that will be chosen from the scores, so that a model must give some."""


@dataclass(frozen=True)
class Target:
    """The classes to learn, and how a model's answers are read as them."""

    dtype: pl.DataType
    classes: list[Any]
    """Those of the whole table, which a training fold may not all have."""
    positive: Label | None
    """The class that `y_score` is about. Without one, every class gets a score."""
    threshold: float | None
    """If given, the positive class is predicted from this score up."""

    @classmethod
    def of(
        cls, column: Column, values: pl.Series, pos_label: Label | None, threshold: float | None
    ) -> Self:
        """Find the classes, and the positive one if it is given or plain."""
        label_checks([column])
        classes = values.drop_nulls().unique().sort().to_list()
        if values.dtype.is_float() and (odd := [c for c in classes if not c.is_integer()]):
            text = "{column} holds {value!r}, which is not a class; pass labels"
            raise refusal(text, column=column, value=odd[0])
        if pos_label is None:
            positive = classes[1] if set(classes) in ({0, 1}, {-1, 1}) else None
        elif pos_label in classes:
            positive = classes[classes.index(pos_label)]  # in the labels' own type
        else:
            text, choices = "is not in {column}; use {choices}", listing(classes, "or")
            raise bad_option("pos_label", pos_label, text, column=column, choices=choices)
        if threshold is not None:
            threshold = number_in("threshold", threshold, ends="[]")
            if positive is None or len(classes) != 2:
                text = "{argument} needs two classes in {column}; pass {pos_label=} or drop it"
                raise refusal(text, argument="threshold", column=column)
        return cls(values.dtype, classes, positive, threshold)

    @property
    def score_columns(self) -> dict[Any, str]:
        """The name of the score of each class that has one."""
        if self.positive is not None:
            return {self.positive: "y_score"}
        return {label: f"y_score_{label}" for label in self.classes}

    @property
    def negative(self) -> Label | None:
        """The other class; among several text classes, a label that stands for them all."""
        others: list[Label] = [label for label in self.classes if label != self.positive]
        if len(others) == 1:
            return others[0]
        return f"not {self.positive}" if is_text(self.dtype) else None

    @property
    def answers(self) -> list[Any]:
        """The predictions that can be right: the classes, and any label that pools some."""
        return [*self.classes, self.negative] if self._is_pooled else self.classes

    @property
    def _is_pooled(self) -> bool:
        return self.positive is not None and self.negative not in (None, *self.classes)

    def of_flags(self, flags: pl.Series) -> pl.Series:
        """Read True as the positive class, and False as the other."""
        if self.positive is None or self.negative is None:
            fix = "pass pos_label=" if self.positive is None else "compare y_true with the class"
            raise EvalError(
                f"it predicted Booleans for the labels {listing(self.classes)}; "
                f"return labels, or {fix}"
            )
        dtype = self.dtype if self.negative in self.classes else pl.String()
        choices = pl.Series("y_pred", [self.negative, self.positive], dtype)
        return choices.gather(flags.cast(pl.UInt32))

    def refuse_pooled(self, predicted: pl.Series) -> None:
        """Raise if Booleans were predicted for several classes, and each class is to be judged."""
        if self._is_pooled and predicted.dtype == pl.String and self.negative in predicted:
            text = "{argument} needs a predicted class for each row, not Booleans; return labels"
            raise refusal(text, argument="average")

    def as_labels(self, values: pl.Series) -> pl.Series:
        """Give predictions the type of the labels, if that loses nothing."""
        # As in every verb, False and True are the labels 0 and 1.
        has_zero = self.positive in (None, 1) and 0 in self.classes
        if values.dtype == pl.Boolean and not (has_zero or set(self.classes) <= {0, 1}):
            return self.of_flags(values)
        labels = values.cast(self.dtype, strict=False)
        if is_text(values.dtype) and is_text(labels.dtype):
            # An Enum cannot hold an answer that is no class.
            is_whole = labels.null_count() == values.null_count()
            return labels if is_whole else values.cast(pl.String)
        changed = labels.cast(values.dtype, strict=False).ne_missing(values)
        if values.dtype.is_float():
            changed |= values.is_nan() | (values != values.round())
        if self.positive is not None and len(self.classes) == 2:
            # One other number may stand for no answer. Several are scores.
            is_other = ~labels.is_in(self.classes).fill_null(True)
            changed |= is_other & (labels.filter(is_other).n_unique() > 1)
        if changed.any():
            raise EvalError(
                f"it predicted {values.filter(changed)[0]!r}, which is not a label; return "
                "labels, or return scores and pass threshold="
            )
        return labels
