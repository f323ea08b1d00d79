"""Tally a Polars frame: at the call if it is eager, and as one plan with one scan if it is lazy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._engines.interface import LABELS_LISTED, Assemble, Engine, Result, Verb
from polars_eval._engines.polars.checked_tallies import checked_tally, could_fail, screened_tally
from polars_eval._engines.polars.dialect import ON_SOURCE, resolve
from polars_eval._engines.polars.rows import IN_MEMORY, IN_STREAM, Rows, with_sources
from polars_eval._engines.polars.shared_counts import SharedCounts
from polars_eval._engines.polars.sorted_tallies import KernelGroups
from polars_eval._engines.polars.summed_tallies import ByDistinctScore, is_summed, kind_of
from polars_eval._inputs.checks import finding_names
from polars_eval._inputs.columns import Column, is_list
from polars_eval._inputs.foreign_frames import ForeignFrame
from polars_eval._inputs.kinds import ForArea
from polars_eval._inputs.list_columns import NamedMatrix
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term
from polars_eval._tally.cells import Cells
from polars_eval._tally.steps import RankedPairs
from polars_eval._tally.tally import Findings, Placements, Tally
from polars_eval._versions import OPAQUE, cached_source, for_any_sink

SMALL_FRAME = 10_000
"""Up to so many rows, preparing a fast plan takes longer than running a plain one."""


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
        greatest = rows.filter("where").top_k(1, by=list(quotes))
        return greatest.select(pl.col(list(quotes)).first()).collect().row(0, named=True)

    def labels(self, column: Column) -> list[Any]:
        labels = column.source
        if is_list(column.dtype):
            labels = labels.explode(empty_as_null=False, keep_nulls=False)
        first = labels.drop_nulls().unique().sort().head(LABELS_LISTED)
        return self.frame.lazy().select(first).collect().to_series().to_list()

    def total(self, column: Column) -> float:
        total = column.source.cast(pl.Float64).sum()
        return float(self.frame.lazy().select(total).collect().item())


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
        tables = [_finished(plan, tally).lazy() for plan, tally in zip(plans, tallies, strict=True)]
        return _finished(assemble(tables), tallies[0])

    def tally(self, request: Request) -> list[Tally]:
        return [self._tally(request, model) for model in request.models]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.DataFrame:
        self.raise_for(each for tally in tallies for each in tally.findings)
        return _finished(result, tallies[0])

    def _tally(self, request: Request, model: Model) -> Tally:
        source = self._source(request._replace(models=(model,)))
        rows, kind = Rows.of(source, request, model, IN_MEMORY), kind_of(request)
        if self.frame.height <= SMALL_FRAME:
            checks = could_fail(model.checks, self._stored)
            if checks:
                rows = replace(rows, run_once=lambda query: _collect_unplanned(query).lazy())
            return checked_tally(kind, rows, checks)
        rows = replace(rows, run_once=lambda query: query.collect().lazy())
        is_one_area = isinstance(request.kind, ForArea) and not request.by
        if is_one_area and _is_heavily_tied(self._stored(model.columns["y_score"])):
            return screened_tally(ByDistinctScore(), rows)
        return screened_tally(kind, replace(rows, groups=KernelGroups(rows.groups.keys)))

    def _source(self, request: Request) -> pl.LazyFrame:
        return with_sources(self.frame.lazy(), request)

    def _stored(self, column: Column) -> pl.Series | None:
        """Give a column's values, if they need no computing."""
        source = column.source.meta
        return self.frame.get_column(source.output_name()) if source.is_column() else None


class ConvertingEngine(EagerEngine):
    """For a pandas frame, an Arrow table or a mapping, converted as its columns are named."""

    def __init__(self, table: ForeignFrame) -> None:
        super().__init__(pl.DataFrame())
        self._table = table

    @property
    def names(self) -> Sequence[str]:
        return self._table.names

    def column(self, role: str, spec: Any, place: int = 0) -> Column:
        self.frame = self._table.converted(role, [spec])
        self._schema = self.frame.schema
        column = super().column(role, spec, place)
        if isinstance(column.dtype, pl.Array) and column.source.meta.is_column():
            return NamedMatrix(**vars(column), names=self._table.names_inside(column.name))
        return column


class _ScannedEngine(EagerEngine):
    """For what one scan of a LazyFrame gave: its columns by alias, or else its `counts`."""

    def __init__(self, scanned: pl.DataFrame, origin: "LazyEngine", counts: SharedCounts | None):
        super().__init__(scanned)
        self._origin, self._counts = origin, counts

    def tally(self, request: Request) -> list[Tally]:
        return self._counts.tallies(self.frame) if self._counts else super().tally(request)

    def raise_for(self, findings: Iterable[Findings]) -> None:
        self._origin.raise_for(findings)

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
        source, kind = with_sources(self.frame, request), kind_of(request)
        counts = SharedCounts(cached_source(source), request) if is_summed(kind) else None

        def finish(scanned: pl.DataFrame) -> pl.DataFrame:
            return _ScannedEngine(scanned, self, counts).run(request, verbs, assemble)

        schema = assemble(self._empty_tables(request, verbs)).collect_schema()
        scan = counts.query if counts else source
        return for_any_sink(scan.map_batches(finish, schema=schema, **OPAQUE))

    def _empty_tables(self, request: Request, verbs: Sequence[Verb]) -> list[pl.LazyFrame]:
        """Give each model's result with no rows, which models of the same types share."""
        tables, known = [], dict[Any, pl.LazyFrame]()
        for verb, model in zip(verbs, request.models, strict=True):
            types = tuple((role, column.dtype) for role, column in model.columns.items())
            if types not in known:
                (tally,) = self.tally(request._replace(models=(model,)))
                known[types] = verb(tally).collect_schema().to_frame().lazy()
            tables.append(known[types])
        return tables

    def tally(self, request: Request) -> list[Tally]:
        # The cache lets the checks and the tallies share one scan.
        source, kind = with_sources(cached_source(self.frame), request), kind_of(request)
        counter = IN_STREAM if is_summed(kind) else IN_MEMORY
        each = (Rows.of(source, request, model, counter, KernelGroups) for model in request.models)
        return [checked_tally(kind, rows, rows.model.checks) for rows in each]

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


def _finished(result: pl.LazyFrame, tally: Tally) -> pl.DataFrame:
    """Skip the optimiser where the tally is so short that planning would take most of the time."""
    is_reduced = (
        isinstance(tally, Cells | RankedPairs | Placements) and "cluster" not in tally.groups.keys
    )
    may_be_long = isinstance(tally.groups, KernelGroups) and not is_reduced
    return result.collect() if may_be_long else _collect_unplanned(result)


def _collect_unplanned(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())


def _is_heavily_tied(scores: pl.Series | None) -> bool:
    """Tell from a sample whether a long column has few distinct scores."""
    if scores is None:
        return False
    sample = scores.gather_every(1 + len(scores) // 1_000)
    # The share of the sample that is seen once estimates the share of rows with unseen scores.
    return sample.is_unique().sum() < 20
