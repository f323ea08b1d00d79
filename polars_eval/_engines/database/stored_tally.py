"""A stored tally as one `SELECT`, which fails by itself on the rows that `tally` would refuse."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_eval._engines.database.dialect import Sql, verbatim
from polars_eval._engines.database.group_by import grouped
from polars_eval._engines.database.names import unquoted
from polars_eval._engines.database.query import Query
from polars_eval._engines.remote.grouping import Aggregate, Grouping
from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check, condition_name
from polars_eval._inputs.columns import Column
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS
from polars_eval._inputs.storage import KEPT_ROLES
from polars_eval._inputs.terms import when


def tally_select(
    table: Query, grouping: Grouping, means: Sequence[Column], digits: int | None
) -> str:
    """Write in SQL what `tally` does with the fetched rows."""
    model, system = grouping.model, table.writer.system
    keys, aggregates = dict(grouping.keys), dict(grouping.aggregates)
    coarsest = str(digits or 0)
    if (earlier := keys.pop("digits", None)) is not None:
        # Rounding again restores no digit.
        is_coarser = earlier > 0 if digits is None else (earlier > 0) & (earlier < digits)
        aggregates["digits"] = Aggregate("min", when(is_coarser, earlier).cast(pl.Float64))
        coarsest = f"COALESCE(MIN(digits) OVER (), {coarsest})"
    for place, check in enumerate(model.checks):
        if check.least_total is not None:
            large = when(check.broken, check.column.term.cast(pl.Float64))
            aggregates[condition_name(place, "total")] = Aggregate("sum", large)
    rows = grouped(table, replace(grouping, keys=keys, aggregates=aggregates), None)
    rows = _checked(rows, model.checks)

    own: dict[str, Sql | str] = {role: rows[role] for role in KEPT_ROLES if role in keys}
    own[EVAL_COUNT] = "CAST(count AS BIGINT)"
    columns: list[tuple[str, Sql | str]] = [
        *((str(column.stored), rows[key]) for key, column in grouping.request.keys.items()),
        *((unquoted(system, name), value) for name, value in own.items()),
    ]
    for place, column in enumerate(means):
        mean = f"CASE WHEN nulls_{place} = 0 THEN sum_{place} / count END"
        columns.append((str(column.stored), mean))
    if "y_score" in keys:
        columns.append((unquoted(system, EVAL_DIGITS), f"CAST({coarsest} AS SMALLINT)"))
    name, times = Counter(name.lower() for name, _ in columns).most_common(1)[0]
    if times > 1:
        raise refusal("the tally would have two columns named {value!r}; rename one", value=name)
    return rows.select(dict(columns)).sql()


def _checked(rows: Query, checks: Sequence[Check]) -> Query:
    """Raise in a `WHERE`, which no database can leave out, whichever columns are kept."""
    if not checks:
        return rows
    writer = rows.writer
    failures = {f"fails_{i}": _failure(i, check) for i, check in enumerate(checks)}
    rows = rows.with_columns(**{k: f"CASE WHEN {v} THEN 1 ELSE 0 END" for k, v in failures.items()})
    guards = (
        writer.system.fail_if.format(f"{writer.sql(rows[name])} = 1", writer.text(_message(check)))
        for name, check in zip(failures, checks, strict=True)
    )
    return rows.select(rows.columns, where=Sql(verbatim(" AND ".join(guards)), pl.Boolean()))


def _failure(place: int, check: Check) -> str:
    """Write the condition under which a check fails, from the findings of a tally's row."""
    assert not any((check.apart, check.unless_any, check.fewest_labels))

    def found(part: str) -> str:
        return condition_name(place, part)

    if check.same is not None:
        fails = f"MIN({found('min')}) OVER () < MAX({found('max')}) OVER ()"
    elif check.least_total is not None:
        # What a row of the tally can hold is stored. The verbs that read it judge the whole.
        fails = f"{found('total')} >= {check.least_total}"
    else:
        fails = f"{found('broken')} = 1"
    if check.only_if_any is not None:
        fails += f" AND MAX({found('only_if_any')}) OVER () = 1"
    return fails


def _message(check: Check) -> str:
    if check.quotes or check.same is not None:
        return f"{check.column} holds a value that is refused; call tally to see it, and the fix"
    return str(check.error()).replace("fill_nan(None)", "a CASE that gives NULL")
