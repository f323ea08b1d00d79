"""Checks of the data, which raise when the query runs and not before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._core.errors import EvalError


@dataclass(frozen=True)
class Check:
    """A rule about the rows, written as aggregations so that it streams."""

    failed: pl.Expr
    """True if some row breaks the rule."""
    message: Callable[[Any], str | None]
    """Words the error from the evidence. It may look closer and clear the data with None."""
    evidence: pl.Expr | None = None
    """The offending value."""


def _findings(checks: Sequence[Check]) -> list[pl.Expr]:
    failed = [check.failed.alias(f"failed_{i}") for i, check in enumerate(checks)]
    return failed + [
        check.evidence.alias(f"evidence_{i}")
        for i, check in enumerate(checks)
        if check.evidence is not None
    ]


def _raise_first(checks: Sequence[Check], findings: pl.DataFrame) -> None:
    for i, check in enumerate(checks):
        failed = findings[f"failed_{i}"]
        if failed.any():
            row = findings.filter(failed).row(0, named=True)
            if message := check.message(row.get(f"evidence_{i}")):
                raise EvalError(message)


def run_small(result: pl.LazyFrame, source: pl.LazyFrame, checks: Sequence[Check]) -> pl.DataFrame:
    """Check and run a query over a few rows, where planning it well takes longer than running it."""
    plain = pl.QueryOptFlags.none()
    if checks:
        findings = source.select(_findings(checks))
        _raise_first(checks, findings.collect(engine="in-memory", optimizations=plain))
    return result.collect(engine="in-memory", optimizations=plain)


def guard(result: pl.LazyFrame, source: pl.LazyFrame, checks: Sequence[Check]) -> pl.LazyFrame:
    """Make `result` raise if `source` fails a check. Cache `source` if `result` reads it too.

    The checks are a branch of their own that adds no rows. The optimiser cannot see into it,
    so it runs whatever columns or rows the caller keeps.
    """
    if not checks:
        return result
    schema = result.collect_schema()

    def verdict(findings: pl.DataFrame) -> pl.DataFrame:
        _raise_first(checks, findings)
        return schema.to_frame()

    return pl.concat([source.select(_findings(checks)).map_batches(verdict, schema=schema), result])


def guard_aggregate(value: pl.Expr, checks: Sequence[Check]) -> pl.Expr:
    """Make a Float64 aggregate raise if its group fails a check, in one call for all groups."""
    if not checks:
        return value

    def verdict(groups: pl.Series) -> pl.Series:
        findings = groups.struct.unnest()
        _raise_first(checks, findings)
        return findings["value"]

    packed = pl.struct(value.alias("value"), *_findings(checks))
    return packed.map_batches(verdict, pl.Float64, is_elementwise=True)
