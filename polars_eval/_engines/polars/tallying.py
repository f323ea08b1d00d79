"""From a request to one model's rows, and from those to its tally with the checks' findings."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._engines.polars import counting, sorting
from polars_eval._engines.polars.dialect import ON_ALIASES
from polars_eval._engines.polars.rows import BY_COUNT, SHORT, Counter, Rows, RowValues
from polars_eval._inputs.checks import Check, conditions, finer_keys, reduction
from polars_eval._inputs.kinds import ByScore, ForArea, Kind
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Findings, Tally

_ACTUAL, _OUTPUT, _WEIGHT = map(pl.col, ("actual", "output", "weight"))


def with_sources(frame: pl.LazyFrame, request: Request) -> pl.LazyFrame:
    """Evaluate the user's columns under their aliases, for the rows that are present."""
    source, present = frame.with_columns(**request.sources), request.present
    source = source.select(list(request.sources))
    return source if present is None else source.filter(present.translate(ON_ALIASES))


def kind_of(request: Request) -> Kind | counting.ByDistinctScore:
    """Counted rows have few distinct scores, which are faster to group than to sort."""
    kind, is_counted = request.kind, request.models[0].count is not None
    needs_sort = isinstance(kind, ForArea | ByScore) and not counting.can_stream(kind)
    return counting.ByDistinctScore() if needs_sort and is_counted else kind


def rows_of(
    source: pl.LazyFrame, request: Request, model: Model, groups: Groups, counter: Counter
) -> Rows:
    terms = {key: column.term for key, column in request.keys.items()} | model.terms
    columns = {name: term.translate(ON_ALIASES) for name, term in terms.items()}
    counter = counter if model.count is None else BY_COUNT
    sizes = _sizes(model.ignored is not None, counter)
    known = {term: pl.col(name) for name, term in terms.items() if name not in model.charges}
    late = {name: term.translate(ON_ALIASES, known) for name, term in model.charges.items()}
    values = _ACTUAL, _OUTPUT, None if model.weight is None else _WEIGHT
    return Rows(*values, source, columns, model, groups, sizes, counter=counter, late_charges=late)


def conditions_of(checks: Sequence[Check]) -> dict[str, pl.Expr]:
    return {name: term.translate(ON_ALIASES) for name, term in conditions(checks).items()}


def as_findings(of_rows: Mapping[str, pl.Expr]) -> list[pl.Expr]:
    """Aggregate some checks' conditions."""
    return [getattr(each, reduction(name))().alias(name) for name, each in of_rows.items()]


def told_apart(rows: Rows, checks: Sequence[Check]) -> Rows:
    """Count in the finer groups that some checks need. Classes are counted apart already."""
    own = _classes(rows)
    keys = {k: t.translate(ON_ALIASES) for k, t in finer_keys(checks).items() if t not in own}
    if not keys:
        return rows
    groups = replace(rows.groups, keys=(*rows.groups.keys, *keys))
    return replace(rows, columns={**rows.columns, **keys}, groups=groups)


def with_findings(finer: Tally, found: pl.LazyFrame, rows: Rows, checks: Sequence[Check]) -> Tally:
    """Bring a tally of rows that were `told_apart` back to their own groups."""
    own = _classes(rows)
    if shared := {name: own[term] for name, term in finer_keys(checks).items() if term in own}:
        found = found.with_columns(**shared)
    tally = replace(finer, findings=(Findings(checks, found),))
    if extra := set(finer.groups.keys) - set(rows.groups.keys):
        return replace(tally, table=tally.table.drop(extra), groups=rows.groups).merged()
    return tally


def found_in(rows: Rows, checks: Sequence[Check], *more: pl.Expr) -> pl.LazyFrame:
    """Give the findings of some checks, from a pass of their own."""
    findings = [*as_findings(conditions_of(checks)), *more]
    keys = {name: term.translate(ON_ALIASES) for name, term in finer_keys(checks).items()}
    found = rows.source.group_by(**keys).agg(findings) if keys else rows.source.select(findings)
    return rows.run_once(found)


def checked(kind: Any, rows: Rows, checks: Sequence[Check], *more: pl.Expr) -> Tally:
    """Make a tally with its findings, which a counted one gathers in its own pass."""
    can_stream = counting.can_stream(kind)
    make = counting.tally if can_stream else sorting.tally
    if not (checks or more):
        return make(kind, rows)
    # Rows in memory are checked faster in a pass of their own than once for each score.
    if not can_stream or (isinstance(kind, counting.ByDistinctScore) and rows.counter is SHORT):
        findings = Findings(checks, found_in(rows, checks, *more))
        return replace(make(kind, rows), findings=(findings,))
    sought = [*as_findings(conditions_of(checks)), *more]
    finer = make(kind, replace(told_apart(_merged_first(rows, checks), checks), findings=sought))
    return with_findings(finer, finer.row_counts, rows, checks)


def _merged_first(rows: Rows, checks: Sequence[Check]) -> Rows:
    """Count equal rows before anything is computed, if they are told apart by all their columns."""
    model, labels = rows.model, {c for check in checks if check.apart for c in check.label_columns}
    varying = {column for column in model.columns.values() if not column.is_constant}
    # Charges would have to be multiplied by the counts.
    if model.dtype != pl.Boolean or model.charges or varying != labels:
        return rows
    every = replace(rows.groups, keys=tuple(rows.source.collect_schema()))
    source = rows.source.with_columns(**rows.counter.columns)
    source = every.agg(source, [rows.counter.every.alias("count")])
    sizes = _sizes(model.ignored is not None, BY_COUNT)
    return replace(rows, source=source, counter=BY_COUNT, sizes=sizes)


def _classes(rows: Rows) -> dict[Term, str]:
    """Name the terms that a tally of many classes has as columns."""
    model = rows.model
    if model.dtype == pl.Boolean:
        return {}
    named = {"actual": model.actual, "predicted": model.output, **model.details}
    return {term: name for name, term in named.items()}


@functools.cache
def _sizes(ignoring: bool, counter: Counter) -> tuple[pl.Expr, pl.Expr]:
    kept, rest = RowValues(_ACTUAL, _OUTPUT, None).kept, counter.every
    if ignoring:
        kept, rest = kept & ~pl.col("ignored"), rest - counter.where(pl.col("ignored"))
    n = counter.where(kept)
    return n.alias("n"), (rest - n).alias("n_dropped")
