"""Hold Spark rows to the checks of the Polars verbs.

The tally carries a few bits that say whether anything looks wrong. Only then does a second job
fetch a handful of telling rows, and the Polars checks give the verdict and the words.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._core.checks import Check, guard
from polars_eval._core.columns import Column, Columns
from polars_eval.spark._columns import F, alias_of, to_polars, value_of

if TYPE_CHECKING:
    from pyspark import sql

_FAULT, _ZERO, _MINUS_ONE, _POSITIVE = 1, 2, 4, 8
_BITS_PER_WATCH = 4
_LABELS_LISTED = 11


def any_of(conditions: Sequence[sql.Column]) -> sql.Column:
    return functools.reduce(operator.or_, conditions, F.lit(False))


def fractional(label: Column) -> sql.Column:
    """Say whether a label is not a whole number, as NaN and the infinities are not."""
    if label.dtype.is_float() or label.dtype.is_decimal():
        return value_of(label).cast("double") % 1 != 0
    return F.lit(False)


@dataclass
class Watch:
    """What to look out for in one model's columns."""

    columns: Columns
    rules: Callable[[Columns], list[Check]]
    """The checks that the Polars verb makes of such columns."""
    _faults: list[tuple[Column, sql.Column]] = field(default_factory=list)
    _labels: list[Column] = field(default_factory=list)
    _codes: list[Column] = field(default_factory=list)
    _positives: list[tuple[Column, sql.Column]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for column in self.columns.values():
            if column.dtype.is_float() and not column.constant:
                self.suspect(column, F.isnan(value_of(column)))
        if weight := self.columns.get("weight"):
            amount = value_of(weight).cast("double")
            self.suspect(weight, amount.isNull())
            self.suspect(weight, (amount < 0) | (amount == math.inf))

    def suspect(self, column: Column, condition: sql.Column) -> None:
        """Ask for a closer look if some row meets the condition."""
        self._faults.append((column, condition))

    def labels(self, columns: Sequence[Column], *, coded: bool = False) -> None:
        """Watch label columns, which must be 0/1 or -1/1 if `coded`."""
        self._labels += columns
        beside_boolean = any(column.dtype == pl.Boolean for column in columns)
        for column in columns:
            if not column.dtype.is_numeric():
                continue
            self.suspect(column, fractional(column))
            if coded or beside_boolean:
                self.suspect(column, ~value_of(column).between(-1 if coded else 0, 1))
            if coded:
                self._codes.append(column)

    def expect(self, column: Column, positive: sql.Column) -> None:
        """Ask for a closer look if no column given here ever holds `pos_label`."""
        self._positives.append((column, positive))

    def bits(self) -> sql.Column:
        """Give the bits of one row, to be gathered with `bit_or`."""
        conditions = {
            _FAULT: [condition for _, condition in self._faults],
            _ZERO: [value_of(column) == 0 for column in self._codes],
            _MINUS_ONE: [value_of(column) == -1 for column in self._codes],
            _POSITIVE: [condition for _, condition in self._positives],
        }
        flags = (F.when(any_of(each), bit).otherwise(0) for bit, each in conditions.items() if each)
        return sum(flags, F.lit(0))

    def judge(self, inputs: sql.DataFrame, seen: int) -> None:
        """Raise what the Polars verb would, given the bits of all the rows."""
        two_codes = seen & _ZERO and seen & _MINUS_ONE
        if seen & _FAULT or two_codes or (self._positives and not seen & _POSITIVE):
            table = self._telling_rows(inputs)
            columns = {role: replace(each, table=table) for role, each in self.columns.items()}
            guard(pl.LazyFrame({"none": []}), table.lazy(), self.rules(columns)).collect()

    def _telling_rows(self, inputs: sql.DataFrame) -> pl.DataFrame:
        """Fetch the extreme rows under each condition, and a row for each of the first labels."""
        row = F.struct(*{alias_of(each) for each in self.columns.values() if not each.constant})
        conditions = [
            *self._faults,
            *self._positives,
            *((column, value_of(column) == 0) for column in self._codes),
            *((column, value_of(column).isNotNull()) for column in self._labels),
        ]
        extremes = [
            end(F.when(condition, F.struct(value_of(column).alias("value"), row.alias("row"))))
            for column, condition in conditions
            for end in (F.min, F.max)
        ]
        found = inputs.agg(F.array(*(each["row"] for each in extremes)).alias("rows"))
        rows = found.select(F.explode("rows").alias("row")).dropna()
        for name in map(alias_of, self._labels):
            each = inputs.dropna(subset=name).groupBy(name).agg(F.first(row).alias("row"))
            rows = rows.union(each.orderBy(name).limit(_LABELS_LISTED).select("row"))
        return to_polars(rows.select("row.*"))


def all_bits(watches: Sequence[Watch]) -> sql.Column:
    """Put the bits of several models side by side."""
    shifted = (F.shiftleft(watch.bits(), _BITS_PER_WATCH * i) for i, watch in enumerate(watches))
    return sum(shifted, F.lit(0))


def judge_all(watches: Sequence[Watch], inputs: sql.DataFrame, bits: pl.Series) -> None:
    """Judge each model by its part of a tally's bits."""
    seen = functools.reduce(operator.or_, bits.unique(), 0)
    for i, watch in enumerate(watches):
        watch.judge(inputs, seen >> _BITS_PER_WATCH * i)
