"""Tally a Polars frame: at the call if it is eager, and as one plan with one scan if it is lazy."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._engines.interface import LABELS_LISTED, Engine, Result
from polars_eval._engines.polars import counting, small, sorting
from polars_eval._engines.polars.dialect import ON_ALIASES, ON_SOURCE, resolve
from polars_eval._engines.polars.rows import BY_COUNT, LONG, SHORT, Counter, Rows, RowValues
from polars_eval._engines.polars.sorting import KernelGroups
from polars_eval._inputs.checks import Check, conditions, reduction
from polars_eval._inputs.columns import Column, is_list
from polars_eval._inputs.kinds import ByClass, ByScore, ForArea, Kind
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import OUTPUT_ROLES, Request
from polars_eval._inputs.terms import Term
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import RankedPairs
from polars_eval._tally.tally import Findings, Tally
from polars_eval._versions import for_any_sink

_ACTUAL, _OUTPUT, _WEIGHT = map(pl.col, ("actual", "output", "weight"))
_MODEL = "__eval_model"
_AMOUNTS = ("weight", "count")


class _PolarsEngine(Engine[Result]):
    reads_lists = True

    def __init__(self, frame: Result) -> None:
        self.frame: Result = frame
        self._schema = frame.collect_schema()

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

    def share_a_label(self, first: Column, second: Column) -> bool:
        a, b = (
            self.frame.lazy().select(label=_labels_in(column).cast(pl.String)).unique()
            for column in (first, second)
        )
        return not a.join(b, "label", "semi").head(1).collect().is_empty()

    def total(self, column: Column) -> float:
        return float(
            self.frame.lazy().select(column.source.cast(pl.Float64).sum()).collect().item()
        )


class EagerEngine(_PolarsEngine[pl.DataFrame]):
    """For a DataFrame."""

    is_in_memory = True

    def tally(self, request: Request) -> list[Tally]:
        source = _sources(self.frame.lazy(), request)
        groups = (small.SmallGroups if self._is_small else KernelGroups)(tuple(request.keys))
        rows = (_rows(source, request, each, groups, SHORT) for each in request.models)
        return [self._tally(request, each) for each in rows]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.DataFrame:
        self.raise_for(each for tally in tallies for each in tally.findings)
        # Cells are counted already, and planning would take most of the time that is left.
        is_tiny = isinstance(tallies[0], Cells | RankedPairs)
        is_tiny &= "cluster" not in tallies[0].groups.keys
        return small.collect_unplanned(result) if is_tiny else self._collect(result)

    @property
    def _is_small(self) -> bool:
        return self.frame.height <= small.MOST_ROWS

    def _collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        return small.collect_unplanned(query) if self._is_small else query.collect()

    def _tally(self, request: Request, rows: Rows) -> Tally:
        kind = _kind(request)
        if isinstance(kind, ForArea) and not request.by:
            tied = sorting.is_heavily_tied(rows.model.columns["y_score"], self.frame)
            kind = counting.ByDistinctScore() if tied else kind
        checks: Sequence[Check] = rows.model.checks
        if self._is_small and not (checks := small.still_needed(checks, self.frame)):
            return _checked(kind, rows, [])
        rows = replace(rows, run_once=lambda query: self._collect(query).lazy())
        # One bitwise OR clears 0/1 labels. Only other integers get their checks, in a second pass.
        whole = (c for c in checks if c.column.dtype.is_integer() and c.column.role not in _AMOUNTS)
        screened = {check: check.column.alias for check in whole if check.is_safe(0, 1)}
        if not screened:
            return _checked(kind, rows, checks)
        bits = (~pl.col(name).bitwise_or().is_between(0, 1) for name in set(screened.values()))
        rest = [check for check in checks if check not in screened]
        tally = _checked(kind, rows, rest, pl.any_horizontal(bits).alias("other_bits"))
        if not small.collect_unplanned(tally.findings[0].table)["other_bits"].any():
            return tally
        found = rows.run_once(rows.source.select(_findings(checks)))
        return replace(tally, findings=(Findings(checks, found),))


class LazyEngine(_PolarsEngine[pl.LazyFrame]):
    """For a LazyFrame."""

    def tally(self, request: Request) -> list[Tally]:
        # The cache lets the checks, the tallies and every model share one scan.
        source = _sources(self.frame.cache(), request)
        kind, groups = _kind(request), KernelGroups(tuple(request.keys))
        if _can_share_a_grouping(request):
            return _in_one_grouping(source, request)
        counter = LONG if counting.can_stream(kind) else SHORT
        rows = (_rows(source, request, each, groups, counter) for each in request.models)
        return [_checked(kind, each, each.model.checks) for each in rows]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.LazyFrame:
        """Judge the checks in branches that add no rows.

        The optimiser cannot see into them, so they run whatever columns or rows the caller keeps.
        """
        schema = result.collect_schema()

        def branch(findings: Findings) -> pl.LazyFrame:
            def judge(found: pl.DataFrame) -> pl.DataFrame:
                self.raise_for([Findings(findings.checks, found.lazy())])
                return schema.to_frame()

            found = findings.table.select(*conditions(findings.checks))
            return found.map_batches(judge, schema=schema)

        branches = (branch(each) for tally in tallies for each in tally.findings)
        return for_any_sink(pl.concat([*branches, result]))


def _sources(frame: pl.LazyFrame, request: Request) -> pl.LazyFrame:
    source, present = frame.with_columns(**request.sources), request.present
    return source if present is None else source.filter(present.translate(ON_ALIASES))


def _kind(request: Request) -> Kind | counting.ByDistinctScore:
    """Counted rows have few distinct scores, which are faster to group than to sort."""
    needs_sort = isinstance(request.kind, ForArea | ByScore) and not counting.can_stream(
        request.kind
    )
    is_counted = request.models[0].count is not None
    return counting.ByDistinctScore() if needs_sort and is_counted else request.kind


def _labels_in(column: Column) -> pl.Expr:
    source: pl.Expr = column.source
    return (
        source.explode(empty_as_null=False, keep_nulls=False) if is_list(column.dtype) else source
    )


@functools.cache
def _sizes(ignoring: bool, counter: Counter) -> tuple[pl.Expr, pl.Expr]:
    kept, rest = RowValues(_ACTUAL, _OUTPUT, None).kept, counter.every
    if ignoring:
        kept, rest = kept & ~pl.col("ignored"), rest - counter.where(pl.col("ignored"))
    n = counter.where(kept)
    return n.alias("n"), (rest - n).alias("n_dropped")


def _rows(
    source: pl.LazyFrame, request: Request, model: Model, groups: Groups, counter: Counter
) -> Rows:
    terms = {key: column.term for key, column in request.keys.items()} | model.terms
    columns = {name: term.translate(ON_ALIASES) for name, term in terms.items()}
    counter = counter if model.count is None else BY_COUNT
    sizes = _sizes(model.ignored is not None, counter)
    weight = None if model.weight is None else _WEIGHT
    known = {term: pl.col(name) for name, term in terms.items() if name not in model.charges}
    late = {name: term.translate(ON_ALIASES, known) for name, term in model.charges.items()}
    values = _ACTUAL, _OUTPUT, weight
    return Rows(*values, source, columns, model, groups, sizes, counter=counter, late_charges=late)


def _findings(checks: Sequence[Check]) -> list[pl.Expr]:
    terms = {name: term.translate(ON_ALIASES) for name, term in conditions(checks).items()}
    return [getattr(term, reduction(name))().alias(name) for name, term in terms.items()]


def _checked(kind: Any, rows: Rows, checks: Sequence[Check], *more: pl.Expr) -> Tally:
    """Make a tally with its findings, which a counted one gathers in its own pass."""
    findings = [*_findings(checks), *more]
    if counting.can_stream(kind):
        tally = counting.tally(kind, replace(rows, findings=findings) if findings else rows)
        found = tally.row_counts
    else:
        tally = sorting.tally(kind, rows)
        found = rows.run_once(rows.source.select(findings)) if findings else tally.row_counts
    return replace(tally, findings=(Findings(checks, found),)) if findings else tally


def _outputs(request: Request) -> list[Column]:
    role = next(role for role in OUTPUT_ROLES if role in request.models[0].columns)
    return [model.columns[role] for model in request.models]


def _can_share_a_grouping(request: Request) -> bool:
    """Tell whether several models differ only in their column, and need a grouping."""
    if len(request.models) == 1 or not counting.can_stream(request.kind):
        return False
    only_sums = isinstance(request.kind, ByClass) and request.models[0].dtype == pl.Boolean
    thresholds = {model.columns.get("threshold") for model in request.models}
    alike = len(thresholds) == len({column.dtype for column in _outputs(request)}) == 1
    return alike and bool(request.by or not only_sums)


def _in_one_grouping(source: pl.LazyFrame, request: Request) -> list[Tally]:
    """Tally the models as one, with the model as one more key, and then part them.

    Polars runs one grouping at a time and buffers a shared scan for the others. Memory stays flat
    only if the models pass through the same grouping, as rows.
    """
    aliases, keys = [column.alias for column in _outputs(request)], tuple(request.keys)
    # The key is the column's name, and a short text is much the faster to group by.
    short = {alias: str(place) for place, alias in enumerate(aliases)}
    rest = [alias for alias in request.sources if alias not in short]
    wide = source.select(*rest, **{name: alias for alias, name in short.items()})
    long = wide.unpivot(index=rest, variable_name=_MODEL).rename({"value": aliases[0]})
    first = request.models[0]
    tally = _checked(
        request.kind, _rows(long, request, first, Groups((*keys, _MODEL)), LONG), first.checks
    )

    def part(model: Model, name: str) -> Tally:
        # A filter that the optimiser could see would be pushed down, and split the tally again.
        table, counts = (
            frame.map_batches(lambda rows: rows.filter(pl.col(_MODEL) == name)).drop(_MODEL)
            for frame in (tally.table, tally.row_counts)
        )
        findings = (Findings(model.checks, counts),) if model.checks else ()
        return type(tally)(table, counts, Groups(keys), findings)

    return list(map(part, request.models, short.values()))
