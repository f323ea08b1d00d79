"""Tally a Polars frame: at the call if it is eager, and as one plan with one scan if it is lazy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._engines.interface import LABELS_LISTED, Assemble, Engine, Result, Verb
from polars_eval._engines.polars import counting, small, sorting
from polars_eval._engines.polars.dialect import ON_SOURCE, resolve
from polars_eval._engines.polars.rows import LONG, OPAQUE, SHORT, Rows
from polars_eval._engines.polars.shared_counts import SharedCounts
from polars_eval._engines.polars.sorting import KernelGroups
from polars_eval._engines.polars.tallying import (
    checked,
    found_in,
    kind_of,
    rows_of,
    with_sources,
)
from polars_eval._inputs.checks import Check, finding_names
from polars_eval._inputs.columns import Column, is_list
from polars_eval._inputs.kinds import ForArea, Kind
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term
from polars_eval._tally.cells import Cells
from polars_eval._tally.steps import RankedPairs
from polars_eval._tally.tally import Findings, Tally
from polars_eval._versions import for_any_sink

_AMOUNTS = ("weight", "count")


class _PolarsEngine(Engine[Result]):
    reads_lists = True

    def __init__(self, frame: Result) -> None:
        self.frame: Result = frame
        self._schema = frame.collect_schema()

    @property
    def names(self) -> Sequence[str]:
        return self._schema.names()

    def column(self, role: str, spec: Any, place: int = 0) -> Column:
        return resolve(self.frame, self._schema, role, spec, place)

    def example(self, quotes: Mapping[str, Term], where: Term) -> dict[str, Any]:
        terms = {**quotes, "where": where}
        rows = self.frame.lazy().select(**{k: t.translate(ON_SOURCE) for k, t in terms.items()})
        found = rows.filter("where").top_k(1, by=list(quotes)).select(pl.col(list(quotes)).first())
        return found.collect().row(0, named=True)

    def labels(self, column: Column) -> list[Any]:
        first = _labels_in(column).drop_nulls().unique().sort().head(LABELS_LISTED)
        return self.frame.lazy().select(first).collect().to_series().to_list()

    def total(self, column: Column) -> float:
        return float(
            self.frame.lazy().select(column.source.cast(pl.Float64).sum()).collect().item()
        )


class EagerEngine(_PolarsEngine[pl.DataFrame]):
    """For a DataFrame."""

    is_in_memory = True

    def run(self, request: Request, verbs: Sequence[Verb], assemble: Assemble) -> pl.DataFrame:
        """Finish several models one by one: planning them together is quadratic."""
        if len(request.models) == 1:
            return super().run(request, verbs, assemble)
        tallies = self.judged_tallies(request)
        plans = [verb(tally) for verb, tally in zip(verbs, tallies, strict=True)]
        assemble(plans)  # which raises for a bad result before it is computed
        self.raise_for(each for tally in tallies for each in tally.findings)
        tables = [self._finished(*each).lazy() for each in zip(plans, tallies, strict=True)]
        return self._finished(assemble(tables), tallies[0])

    def tally(self, request: Request) -> list[Tally]:
        groups = (small.SmallGroups if self._is_small else KernelGroups)(tuple(request.keys))
        sources = (self._source(request._replace(models=(model,))) for model in request.models)
        return [
            self._tally(request, rows_of(source, request, model, groups, SHORT))
            for source, model in zip(sources, request.models, strict=True)
        ]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.DataFrame:
        self.raise_for(each for tally in tallies for each in tally.findings)
        return self._finished(result, tallies[0])

    def _finished(self, result: pl.LazyFrame, tally: Tally) -> pl.DataFrame:
        return small.collect_unplanned(result) if _needs_no_plan(tally) else self._collect(result)

    @property
    def _is_small(self) -> bool:
        return self.frame.height <= small.MOST_ROWS

    def _source(self, request: Request) -> pl.LazyFrame:
        return with_sources(self.frame.lazy(), request)

    def _stored(self, column: Column) -> pl.Series | None:
        """Give a column's values, if they need no computing."""
        return self.frame.get_column(column.name) if column.source.meta.is_column() else None

    def _collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        return small.collect_unplanned(query) if self._is_small else query.collect()

    def _tally(self, request: Request, rows: Rows) -> Tally:
        kind = kind_of(request)
        is_one_area = isinstance(kind, ForArea) and not request.by
        if is_one_area and sorting.is_heavily_tied(self._stored(rows.model.columns["y_score"])):
            tally = self._checked(counting.ByDistinctScore(), rows)
            return replace(tally, groups=small.SmallGroups())
        return self._checked(kind, rows)

    def _checked(self, kind: Kind | counting.ByDistinctScore, rows: Rows) -> Tally:
        checks: Sequence[Check] = rows.model.checks
        if self._is_small and not (checks := small.still_needed(checks, self._stored)):
            return checked(kind, rows, [])
        rows = replace(rows, run_once=lambda query: self._collect(query).lazy())
        # One bitwise OR clears 0/1 labels. Only other integers get their checks, in a second pass.
        screened = [check for check in checks if _can_screen(check, rows)]
        if not screened:
            return checked(kind, rows, checks)
        names = {column.alias for check in screened for column in check.columns}
        bits = (~pl.col(name).bitwise_or().is_between(0, 1) for name in names)
        rest = [check for check in checks if check not in screened]
        tally = checked(kind, rows, rest, pl.any_horizontal(bits).alias("other_bits"))
        if not small.collect_unplanned(tally.findings[0].table)["other_bits"].any():
            return tally
        return replace(tally, findings=(Findings(checks, found_in(rows, checks)),))


class _ReadEngine(EagerEngine):
    """For what one scan of a LazyFrame gave: its columns by alias, or else its `counts`."""

    def __init__(self, read: pl.DataFrame, origin: "LazyEngine", counts: SharedCounts | None):
        super().__init__(read)
        self._origin, self._counts = origin, counts

    def tally(self, request: Request) -> list[Tally]:
        return self._counts.tallies(self.frame) if self._counts else super().tally(request)

    def raise_for(self, findings: Iterable[Findings]) -> None:
        self._origin.raise_for(findings)

    @property
    def _is_small(self) -> bool:
        return self.frame.height <= small.MOST_ROWS * (self._counts.models if self._counts else 1)

    def _source(self, request: Request) -> pl.LazyFrame:
        return self.frame[list(request.sources)].lazy()

    def _stored(self, column: Column) -> pl.Series:
        return self.frame.get_column(column.alias)


class LazyEngine(_PolarsEngine[pl.LazyFrame]):
    """For a LazyFrame."""

    def run(self, request: Request, verbs: Sequence[Verb], assemble: Assemble) -> pl.LazyFrame:
        """Hand several models to the eager engine, once one scan has read what they need."""
        if len(request.models) == 1:
            return super().run(request, verbs, assemble)
        source, counts = with_sources(self.frame, request), None
        if counting.can_stream(kind_of(request)):
            counts = SharedCounts(source.cache(), request)

        def finish(read: pl.DataFrame) -> pl.DataFrame:
            return _ReadEngine(read, self, counts).run(request, verbs, assemble)

        schema = assemble(self._empty_tables(request, verbs)).collect_schema()
        scan = counts.query if counts else source
        return for_any_sink(scan.map_batches(finish, schema=schema, **OPAQUE))

    def _empty_tables(self, request: Request, verbs: Sequence[Verb]) -> list[pl.LazyFrame]:
        """Give each model's result with no rows, which models of the same types share."""
        tables, known = [], dict[Any, pl.LazyFrame]()
        for verb, model in zip(verbs, request.models, strict=True):
            key = tuple((role, column.dtype) for role, column in model.columns.items())
            if key not in known:
                (tally,) = self.tally(request._replace(models=(model,)))
                known[key] = verb(tally).collect_schema().to_frame().lazy()
            tables.append(known[key])
        return tables

    def tally(self, request: Request) -> list[Tally]:
        # The cache lets the checks and the tallies share one scan.
        source = with_sources(self.frame.cache(), request)
        kind, groups = kind_of(request), KernelGroups(tuple(request.keys))
        counter = LONG if counting.can_stream(kind) else SHORT
        rows = (rows_of(source, request, each, groups, counter) for each in request.models)
        return [checked(kind, each, each.model.checks) for each in rows]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.LazyFrame:
        """Judge the checks in branches that add no rows.

        The optimiser cannot see into them, so they run whatever columns or rows the caller keeps.
        """
        schema = result.collect_schema()

        def branch(findings: Findings) -> pl.LazyFrame:
            def judge(found: pl.DataFrame) -> pl.DataFrame:
                self.raise_for([Findings(findings.checks, found.lazy())])
                return schema.to_frame()

            found = findings.table.select(finding_names(findings.checks))
            return found.map_batches(judge, schema=schema)

        branches = (branch(each) for tally in tallies for each in tally.findings)
        return for_any_sink(pl.concat([*branches, result]))


def _can_screen(check: Check, rows: Rows) -> bool:
    """A tally of many classes shows the pairs of labels at no cost, so they need no screen."""
    are_labels = all(c.dtype.is_integer() and c.role not in _AMOUNTS for c in check.columns)
    is_free = bool(check.apart) and rows.model.dtype != pl.Boolean
    return are_labels and check.is_safe(0, 1) and not is_free


def _needs_no_plan(tally: Tally) -> bool:
    """Tell whether planning would take most of the time that Polars has left to spend on it."""
    is_reduced = isinstance(tally, Cells | RankedPairs) and "cluster" not in tally.groups.keys
    return is_reduced or isinstance(tally.groups, small.SmallGroups)


def _labels_in(column: Column) -> pl.Expr:
    source: pl.Expr = column.source
    return (
        source.explode(empty_as_null=False, keep_nulls=False) if is_list(column.dtype) else source
    )
