"""Normalise one model's Spark columns as `_core.inputs` does Polars ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Column, Columns, Label
from polars_eval._core.costs import COST_OPTIONS, read_costs
from polars_eval._core.inputs import Inputs, read_predictions
from polars_eval._core.labels import as_label
from polars_eval._scores.curves import read_ranked
from polars_eval.spark._checks import Watch, any_of, fractional
from polars_eval.spark._columns import F, value_of

if TYPE_CHECKING:
    from pyspark import sql


@dataclass(frozen=True)
class SparkInputs:
    """Labels and a model's output as Spark columns."""

    actual: sql.Column
    output: sql.Column
    """The predicted class or the score."""
    actual_dtype: pl.DataType
    dtype: pl.DataType
    """The Polars type that `output` is to have in the tally."""
    watch: Watch
    charges: dict[str, sql.Column] = field(default_factory=dict)
    """What a row costs if `flagged` and if `passed`, before its weight."""
    rival_watch: Watch | None = None
    """For the columns of a second model in the same tally."""

    @property
    def watches(self) -> list[Watch]:
        return [self.watch, *([self.rival_watch] if self.rival_watch else [])]

    @property
    def weight(self) -> sql.Column:
        column = self.watch.columns.get("weight")
        return F.lit(1) if column is None else value_of(column).cast("double")

    @property
    def kept(self) -> sql.Column:
        return self.actual.isNotNull() & self.output.isNotNull()

    @property
    def counted(self) -> sql.Column:
        return self.kept & (self.weight > 0)

    def with_charges(self) -> SparkInputs:
        """Carry the four cost options along."""
        price = dict.fromkeys(COST_OPTIONS, F.lit(0.0))
        for option in price.keys() & self.watch.columns.keys():
            column = self.watch.columns[option]
            price[option] = value_of(column).cast("double")
            if not column.constant:
                owed = self.counted & (self.actual == (option in ("tp_cost", "fn_cost")))
                unknown = price[option].isNull() | (F.abs(price[option]) == math.inf)
                self.watch.suspect(column, owed & unknown)
        charges = {
            "flagged": F.when(self.actual, price["tp_cost"]).otherwise(price["fp_cost"]),
            "passed": F.when(self.actual, price["fn_cost"]).otherwise(price["tn_cost"]),
        }
        return replace(self, charges=charges)


def predictions(
    columns: Columns, pos_label: Label | None, *, binary: bool, role: str = "y_pred"
) -> SparkInputs:
    """Read hard predictions, as `read_predictions` does."""

    def rules(columns: Columns) -> list[Check]:
        return _checks(columns, read_predictions(columns, pos_label, binary=binary, role=role))

    dtype = read_predictions(columns, pos_label, binary=binary, role=role).dtype
    watch = Watch(columns, rules)
    truth, prediction = columns["y_true"], columns[role]
    if threshold := columns.get("threshold"):
        (actual,) = positive([truth], pos_label, watch)
        predicted = reaches(prediction, threshold, actual, watch)
    elif binary or pos_label is not None:
        actual, predicted = positive([truth, prediction], pos_label, watch)
    else:
        watch.labels([truth, prediction])
        # Scores passed for classes are an error, which must not first become a huge tally.
        whole = ~any_of([F.coalesce(fractional(c), F.lit(False)) for c in (truth, prediction)])
        actual, predicted = F.when(whole, value_of(truth)), value_of(prediction)
    return SparkInputs(actual, predicted, dtype, dtype, watch)


def scores(columns: Columns, pos_label: Label | None, resolution: int | None) -> SparkInputs:
    """Read scores, as `read_ranked` does."""

    def rules(columns: Columns) -> list[Check]:
        return _checks(columns, read_ranked(columns, pos_label, resolution))

    column, dtype = columns["y_score"], read_ranked(columns, pos_label, resolution).dtype
    watch = Watch(columns, rules)
    (actual,) = positive([columns["y_true"]], pos_label, watch)
    score = value_of(column) if column.dtype.is_numeric() else value_of(column).cast("double")
    inputs = SparkInputs(actual, score, pl.Boolean(), dtype, watch)
    if resolution is not None:
        watch.suspect(column, inputs.counted & ~score.cast("double").between(0, 1))
    return inputs


def _checks(columns: Columns, inputs: Inputs) -> list[Check]:
    costed = any(option in columns for option in COST_OPTIONS)
    return inputs.checks + (read_costs(columns, inputs).checks if costed else [])


def positive(columns: Sequence[Column], pos_label: Label | None, watch: Watch) -> list[sql.Column]:
    """Say for each column whether its label is the positive one."""
    watch.labels(columns, coded=pos_label is None)
    if pos_label is None:
        return [_equals(column, 1) for column in columns]
    flags = [_equals(column, as_label("pos_label", pos_label, columns)) for column in columns]
    for column, flag in zip(columns, flags, strict=True):
        watch.expect(column, flag)
    return flags


def _equals(column: Column, label: int | str) -> sql.Column:
    if column.dtype in (pl.Boolean, pl.Null):
        return value_of(column).cast("boolean") == bool(label)
    wide = isinstance(label, int) and abs(label) >= 2**63
    return value_of(column) == F.lit(Decimal(label) if wide else label)


def reaches(score: Column, threshold: Column, actual: sql.Column, watch: Watch) -> sql.Column:
    """Say whether `score >= threshold`, in the score's own width."""
    value, limit = value_of(score), value_of(threshold)
    if not threshold.constant:
        watch.suspect(threshold, limit.isNull() & actual.isNotNull() & value.isNotNull())
    if score.dtype.is_integer() and threshold.dtype.is_integer():
        return value >= limit
    width = "float" if score.dtype == pl.Float32 else "double"
    return value.cast(width) >= limit.cast(width)
