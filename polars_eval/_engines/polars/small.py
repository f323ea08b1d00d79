"""Shortcuts for an eager frame so short that preparing a fast plan would be slower."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import Column
from polars_eval._tally.groups import Groups

MOST_ROWS = 10_000
_ZERO = pl.lit(0).alias("__eval_zero")
_UNPLANNED = pl.QueryOptFlags.none()


class SmallGroups(Groups):
    """Groups and sorts without Polars' streaming engine or its threads."""

    def agg(self, frame: pl.LazyFrame, exprs: Iterable[pl.Expr], *also: str) -> pl.LazyFrame:
        if not (self.keys or also):
            return super().agg(frame, exprs)
        # A constant keeps Polars from starting its streaming engine for this one step.
        return super().agg(frame, [*exprs, _ZERO], *also).drop("__eval_zero")

    def sort(self, frame: pl.LazyFrame, by: str, *, descending: bool) -> pl.LazyFrame:
        if self.keys:
            return super().sort(frame, by, descending=descending)
        return frame.sort(by, descending=descending, multithreaded=False)


def collect_unplanned(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory", optimizations=_UNPLANNED)


def still_needed(checks: Sequence[Check], frame: pl.DataFrame) -> list[Check]:
    """Leave out the checks that a look at a column's extremes shows cannot fail."""

    @functools.cache
    def extremes(column: Column) -> tuple[Any, Any] | None:
        numeric = column.dtype.is_integer() or column.dtype.is_float()
        if not (numeric and column.source.meta.is_column()):
            return None
        # The extremes skip NaN, and the sum does not.
        values = frame.get_column(column.name)
        least, total = values.min(), values.sum()
        return (least, values.max()) if least is not None and total == total else None

    def is_safe(check: Check) -> bool:
        if check.safe_range is None or (seen := extremes(check.column)) is None:
            return False
        return bool(check.safe_range[0] <= seen[0] and seen[1] <= check.safe_range[1])

    return [check for check in checks if not is_safe(check)]
