"""Normalise one model's columns, the same way for verbs and for aggregates."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Columns, Label
from polars_eval._core.errors import EvalError
from polars_eval._core.labels import read_classes, read_positive
from polars_eval._core.numbers import probability_check, reaches, read_number, read_weight


@dataclass(frozen=True)
class Inputs:
    """Labels, a model's output and weights as expressions, with the checks they must pass."""

    actual: pl.Expr
    output: pl.Expr
    """The predicted class or the score."""
    dtype: pl.DataType
    """The type of `output`."""
    weight: pl.Expr | None
    checks: list[Check]

    @property
    def kept(self) -> pl.Expr:
        """Whether a row is in `n` rather than in `n_dropped`."""
        return self.actual.is_not_null() & self.output.is_not_null()

    @property
    def counted(self) -> pl.Expr:
        """Whether a row affects the result."""
        return self.kept if self.weight is None else self.kept & (self.weight > 0)

    def amount(self, where: pl.Expr) -> pl.Expr:
        """Give each row its weight, or 1, where the condition holds and 0 elsewhere."""
        return where.cast(pl.Int64) if self.weight is None else self.weight * where.cast(pl.Float64)

    def total(self, where: pl.Expr) -> pl.Expr:
        """Count the rows where the condition holds: Int64, or Float64 with weights."""
        return where.sum().cast(pl.Int64) if self.weight is None else self.amount(where).sum()

    def sum(self, value: pl.Expr) -> pl.Expr:
        """Add up a weighted value over the rows that count."""
        weighted = value if self.weight is None else value * self.weight
        return pl.when(self.counted).then(weighted).sum()

    def sizes(self) -> list[pl.Expr]:
        """Aggregate `n` and `n_dropped`."""
        n = self.kept.sum().cast(pl.Int64)
        return [n.alias("n"), (pl.len().cast(pl.Int64) - n).alias("n_dropped")]


def read_predictions(
    columns: Columns, pos_label: Label | None, *, binary: bool, role: str = "y_pred"
) -> Inputs:
    """Read hard predictions from `y_true`, `role`, and `threshold` and `weight` if present.

    The classes are Boolean if `binary` is set or a threshold or `pos_label` is given.
    """
    truth, prediction = columns["y_true"], columns[role]
    weight, weight_checks = read_weight(columns.get("weight"))
    dtype: pl.DataType = pl.Boolean()
    if threshold := columns.get("threshold"):
        (actual,), checks = read_positive([truth], pos_label)
        score, score_dtype, score_checks = read_number(prediction)
        limit, limit_dtype, limit_checks = read_number(threshold)
        predicted = reaches(score, score_dtype, limit, limit_dtype)
        checks += score_checks + limit_checks
        unset = limit.is_null() & actual.is_not_null() & score.is_not_null()
        if not threshold.constant:
            message = f"{threshold} holds null; give every scored row a threshold with fill_null"
            checks.append(Check(unset.any(), lambda _: message))
    elif binary or pos_label is not None:
        (actual, predicted), checks = read_positive([truth, prediction], pos_label)
    else:
        (actual, predicted), dtype, checks = read_classes([truth, prediction])
    return Inputs(actual, predicted, dtype, weight, checks + weight_checks)


def read_scores(
    columns: Columns,
    pos_label: Label | None,
    *,
    probabilities_for: str | None = None,
    role: str = "y_score",
) -> Inputs:
    """Read scores from `y_true`, `role`, and `weight` if present.

    `probabilities_for` names the feature that needs them to lie in [0, 1], if one does.
    """
    if "threshold" in columns:
        raise EvalError("threshold does not apply to a metric of scores; leave it out")
    score, dtype, score_checks = read_number(columns[role])
    (actual,), checks = read_positive([columns["y_true"]], pos_label)
    weight, weight_checks = read_weight(columns.get("weight"))
    inputs = Inputs(actual, score, dtype, weight, checks + score_checks + weight_checks)
    if probabilities_for and not columns[role].seen_within(0, 1):
        inputs.checks.append(probability_check(columns[role], inputs.counted, probabilities_for))
    return inputs
