"""Checks of the data, which raise when the query runs and not before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from polars_eval._core.errors import EvalError

FINDINGS = pl.selectors.starts_with("check_")
"""The columns that `findings` makes."""


@dataclass(frozen=True)
class Check:
    """A rule about the rows, written as aggregations so that it streams."""

    failed: pl.Expr
    """True if some row breaks the rule."""
    message: Callable[[Any], str | None]
    """Words the error from the evidence. It may look closer and clear the data with None."""
    evidence: pl.Expr | None = None
    """The offending value."""
    beside: pl.Expr | None = None
    """Also needed for a failure, but possibly found in another part of the table."""
    unless: pl.Expr | None = None
    """Clears the failure if found in any part of the table."""


def findings(checks: Sequence[Check]) -> list[pl.Expr]:
    """Aggregate what the checks need to know about a table, or about each part of one."""
    return [
        expr.alias(f"check_{i}_{part}")
        for i, check in enumerate(checks)
        for part in ("failed", "evidence", "beside", "unless")
        if (expr := getattr(check, part)) is not None
    ]


@dataclass(frozen=True)
class Inspection:
    """Checks, and the query that gives their findings."""

    checks: Sequence[Check]
    found: pl.LazyFrame

    def guard(self, result: pl.LazyFrame) -> pl.LazyFrame:
        """Make `result` raise if a check fails.

        The checks are a branch of their own that adds no rows. The optimiser cannot see into
        it, so it runs whatever columns or rows the caller keeps.
        """
        if not self.checks:
            return result
        schema = result.collect_schema()

        def verdict(found: pl.DataFrame) -> pl.DataFrame:
            judge(self.checks, found)
            return schema.to_frame()

        return pl.concat([self.found.map_batches(verdict, schema=schema), result])


def judge(checks: Sequence[Check], found: pl.DataFrame) -> None:
    """Raise for the first check that the findings fail."""

    def anywhere(name: str, default: bool) -> bool:
        return found[name].any() if name in found else default

    for i, check in enumerate(checks):
        failed = found[f"check_{i}_failed"]
        if (
            failed.any()
            and anywhere(f"check_{i}_beside", True)
            and not anywhere(f"check_{i}_unless", False)
        ):
            row = found.filter(failed).row(0, named=True)
            if message := check.message(row.get(f"check_{i}_evidence")):
                raise EvalError(message)


def guard(result: pl.LazyFrame, source: pl.LazyFrame, checks: Sequence[Check]) -> pl.LazyFrame:
    """Make `result` raise if `source` fails a check. Cache `source` if `result` reads it too."""
    return Inspection(checks, source.select(findings(checks))).guard(result)


def guard_aggregate(value: pl.Expr, checks: Sequence[Check]) -> pl.Expr:
    """Make a Float64 aggregate raise if its group fails a check, in one call for all groups."""
    if not checks:
        return value
    # Each group is a table of its own here, so nothing found in one may count for another.
    own = [
        c if c.beside is None else replace(c, failed=c.failed & c.beside, beside=None)
        for c in checks
    ]

    def zeros(groups: pl.Series) -> pl.Series:
        judge(own, groups.struct.unnest())
        return pl.zeros(len(groups), pl.Float64, eager=True)

    # Packing the value into the same struct is much slower when groups are many.
    return value + pl.struct(findings(own)).map_batches(zeros, pl.Float64, is_elementwise=True)
