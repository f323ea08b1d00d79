"""A `Merge` as SQL."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import polars as pl
from sqlglot import exp

from polars_eval._engines.database.dialect import Sql, field
from polars_eval._engines.database.query import Query
from polars_eval._engines.remote.merge import Merge
from polars_eval._inputs.columns import Column
from polars_eval._inputs.terms import Dialect, Term, when

_COUNT = pl.Int64()


class Merged(NamedTuple):
    """Rows merged once, by some raw columns in place of the terms that follow from those alone.

    Such terms, among them every check of the labels, then cost nothing for each of the user's rows.
    """

    query: Query
    keys: dict[str, Sql]
    """Each key of the merge, as an expression of the query's columns."""
    flags: dict[str, Sql]
    """Each flag, as an aggregate of them."""


def merged(table: Query, merge: Merge, most: int | None = None) -> Query:
    """Select the keys, `count`, the aggregates and the flags."""
    once = merged_once(table, merge)
    query = once.query.with_columns(**once.keys)
    totals = {name: _aggregate(exp.Sum, query[name]) for name in ("count", *merge.sums)}
    totals |= {name: _aggregate(exp.Min, query[name]) for name in merge.least}
    keys = {name: query[name] for name in merge.keys}
    return query.select({**keys, **totals, **once.flags}, group_by=keys, limit=most)


def merged_once(table: Query, merge: Merge, ranked: Iterable[Term] = ()) -> Merged:
    """Group by the labels as they are, and by the columns of any scores that will be `ranked`."""
    labels = (column for check in merge.model.checks for column in check.label_columns)
    scores = (column for term in ranked for column in _columns_in(term))
    # In the order in which a window will want them sorted.
    raw = dict.fromkeys(c.alias for c in (*merge.request.keys.values(), *scores, *labels))
    dialect = _dialect(table, merge)

    def is_early(term: Term) -> bool:
        return any(column.alias not in raw for column in _columns_in(term, merge))

    def sql(term: Term) -> Sql:
        found: Sql = term.translate(dialect)
        return found

    rows = table.select({alias: column.source for alias, column in merge.sources.items()})
    keys = {name: sql(term) for name, term in merge.keys.items() if is_early(term)}
    keys = {alias: rows[alias] for alias in raw} | keys
    flags = {name: when(term, 1) for name, term in merge.flags.items()}
    early_flags = {name: term for name, term in flags.items() if is_early(term)}
    count = {} if merge.model.count is None else {"count": merge.model.count}
    values = {k: sql(t) for k, t in {**count, **merge.sums, **merge.least, **early_flags}.items()}
    present = merge.request.present
    rows = rows.select({**keys, **values}, where=None if present is None else sql(present))

    totals = {"count": Sql(exp.Count(this=exp.Star()), _COUNT)}
    for kind, names in (
        (exp.Sum, [*count, *merge.sums]),
        (exp.Min, merge.least),
        (exp.Count, early_flags),
    ):
        totals |= {name: _aggregate(kind, rows[name]) for name in names}
    query = rows.select({**{name: rows[name] for name in keys}, **totals}, group_by=keys)
    return Merged(
        query,
        {name: query[name] if name in keys else sql(term) for name, term in merge.keys.items()},
        {
            name: _aggregate(exp.Sum, query[name])
            if name in early_flags
            else _aggregate(exp.Count, sql(term))
            for name, term in flags.items()
        },
    )


def _dialect(table: Query, merge: Merge) -> Dialect:
    dialect = table.writer.on(lambda column: Sql(field(column.alias), column.dtype))
    if merge.search is None:
        return dialect
    score, edges = merge.search
    return {**dialect, "found": partial(table.writer.found, score.translate(dialect), edges)}


def _aggregate(kind: Callable[..., object], value: Sql) -> Sql:
    return Sql(kind(this=value.node), value.dtype)


def _columns_in(term: Term, merge: Merge | None = None) -> Iterator[Column]:
    operands = term.operands
    if term.operation == "found" and merge and merge.search:
        operands = merge.search[:1]
    for operand in operands:
        if isinstance(operand, Term):
            yield from _columns_in(operand, merge)
        elif isinstance(operand, Column):
            yield operand
