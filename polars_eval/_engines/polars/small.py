"""Shortcuts for an eager frame so short that preparing a fast plan would be slower."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import polars as pl

from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column
from polars_eval._tally.groups import Groups

Stored: TypeAlias = Callable[[Column], pl.Series | None]
MOST_ROWS = 10_000
_UNKNOWN = (math.nan, math.nan)
_ZERO = pl.lit(0).alias("__eval_zero")


class SmallGroups(Groups):
    """Groups and sorts without Polars' streaming engine or its threads."""

    def agg(self, frame: pl.LazyFrame, exprs: Iterable[pl.Expr], *also: str) -> pl.LazyFrame:
        if not (self.keys or also):
            return super().agg(frame, exprs)
        # A constant keeps Polars from starting its streaming engine for this one step.
        return super().agg(frame, [*exprs, _ZERO], *also).drop("__eval_zero")

    def sort(self, frame: pl.LazyFrame, by: str) -> pl.LazyFrame:
        if self.keys:
            return super().sort(frame, by)
        return frame.sort(by, descending=True, multithreaded=False)


def collect_unplanned(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())


def still_needed(checks: Sequence[Check], stored: Stored) -> list[Check]:
    """Leave out the checks that a look at a column's extremes shows cannot fail."""
    ranged = {column for check in checks if check.safe_range for column in check.columns}
    seen = {column: _extremes(stored(column)) for column in ranged if not column.is_constant}
    return [
        check
        for check in checks
        if not all(check.is_safe(*seen.get(column, _UNKNOWN)) for column in check.columns)
    ]


def _extremes(values: pl.Series | None) -> tuple[Any, Any]:
    if values is None or not (values.dtype.is_integer() or values.dtype.is_float()):
        return _UNKNOWN
    # The extremes skip NaN, and the sum does not.
    least, total = values.min(), values.sum()
    return (least, values.max()) if least is not None and total == total else _UNKNOWN
