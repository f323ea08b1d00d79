"""What needs the scores in order, reduced by window functions to a few sums for each group."""

import sys
from collections.abc import Sequence

import polars as pl

from polars_eval._engines.database.dialect import Sql
from polars_eval._engines.database.merging import merged_once
from polars_eval._engines.database.query import Query
from polars_eval._engines.remote.blocks import EQUAL_WITHIN
from polars_eval._engines.remote.merge import Merge
from polars_eval._inputs.kinds import ForArea

_SIDES = ("pos", "neg")
_KEPT = "actual IS NOT NULL AND output IS NOT NULL"


def blocks(table: Query, merge: Merge, kind: ForArea, most: int) -> Query:
    """Select the blocks that `_engines.remote.blocks` describes."""
    rows, flags = _with_amounts(table, merge)
    keys = within = list(merge.request.keys)
    part = rows.formula("0", pl.Int64())
    if kind.partial_limit is not None:
        rows, within = _with_parts(rows, keys, *kind.partial_limit), [*keys, "part"]
        part = rows["part"]
    windows = {f"{side}_up_to": _up_to(side, within, "output") for side in _SIDES}
    if kind.ties:
        windows["neg_tied"] = _tied("neg", within, "output")
    unit, per_unit = table.writer.system.number(1.0), ""
    if merge.model.weight is not None:
        tiny = table.writer.system.number(sys.float_info.min)
        windows["negatives"] = _total("neg", within)
        size = f"CASE WHEN negatives > {tiny} THEN negatives ELSE {tiny} END"
        unit, per_unit = "MAX(unit)", " / unit"
    rows = rows.with_columns(**windows)
    if per_unit:
        rows = rows.with_columns(unit=f"POWER(2, FLOOR(LN({size}) / LN(2)))")
    # A tied pair is in both products, and cancels.
    lead = f"SUM(neg_up_to{per_unit} * pos - neg{per_unit} * pos_up_to)"
    sums = {"pos": "SUM(pos)", "neg": "SUM(neg)", "lead": lead, "unit": unit}
    if kind.ties:
        sums["tied"] = f"SUM(neg_tied{per_unit} * pos)"
    columns = {**{key: rows[key] for key in keys}, "part": part, **_sizes(rows), **flags}
    return rows.select({**columns, **sums}, group_by=within, limit=most)


def placements(table: Query, merge: Merge, most: int) -> Query:
    """Select the table of `Placements`, for a model's `output` and any `rival`."""
    rows, flags = _with_amounts(table, merge)
    keys, wins = list(merge.request.keys), {}
    for score, name in (("output", "wins"), ("rival", "rival_wins")):
        if score in merge.keys:
            sides = (f"2 * {_up_to(k, keys, score)} - {_tied(k, keys, score)}" for k in _SIDES)
            place = "CASE WHEN NOT actual THEN {} ELSE {} END".format(*sides)
            rows = rows.with_columns(**{f"{score}_place": place})
            wins[name] = f"SUM(pos * {score}_place)"
    gap = "(output_place - rival_place)" if "rival" in merge.keys else "output_place"
    # About the mean, so that equal placements leave exactly no spread.
    means = {k: f"{_total(f'{k} * {gap}', keys)} / NULLIF({_total(k, keys)}, 0)" for k in _SIDES}
    rows = rows.with_columns(**{f"{k}_off": f"{gap} - {mean}" for k, mean in means.items()})
    sums = {f"{k}_squares": f"SUM({k} * {k}_off * {k}_off)" for k in _SIDES}
    if "rival" in merge.keys:
        sums |= {f"{k}_cubes": f"SUM({k} * {k}_off * {k}_off * {k}_off)" for k in _SIDES}
    sums |= {"positives": "SUM(pos)", "negatives": "SUM(neg)", **wins}
    columns = {**{key: rows[key] for key in keys}, **_sizes(rows), **flags}
    return rows.select({**columns, **sums}, group_by=keys, limit=most)


def _with_amounts(table: Query, merge: Merge) -> tuple[Query, dict[str, Sql]]:
    """Give merged rows their `pos` and `neg` weight, which is 0 for those that do not count."""
    scores = [term for name, term in merge.keys.items() if name in ("output", "rival")]
    once = merged_once(table, merge, [term for term in scores if term.operation == "column"])
    rows = once.query.with_columns(**once.keys)
    amount = rows["count" if merge.model.weight is None else "weight"]
    rows = rows.with_columns(amount=table.writer.cast(amount, pl.Float64))
    zero = table.writer.system.number(0.0)
    rows = rows.with_columns(amount=f"CASE WHEN {_KEPT} AND amount > 0 THEN amount ELSE {zero} END")
    if EQUAL_WITHIN in merge.keys:
        total = _total("amount", [*merge.request.keys, EQUAL_WITHIN])
        rows = rows.with_columns(amount=f"COALESCE(amount / NULLIF({total}, 0), {zero})")
    sides = {"pos": "actual", "neg": "NOT actual"}
    amounts = {k: f"CASE WHEN {side} THEN amount ELSE {zero} END" for k, side in sides.items()}
    return rows.with_columns(**amounts), once.flags


def _with_parts(rows: Query, keys: Sequence[str], side: str, share: float) -> Query:
    """Part the rows at their group's `edge`: the highest score at which a share is reached."""
    goal = f"{rows.writer.system.number(float(share))} * {_total(side, keys)}"
    reached = f"{_up_to(side, keys, 'output DESC')} >= {goal}"
    rows = rows.with_columns(edge=f"CASE WHEN {reached} THEN output END")
    rows = rows.with_columns(edge=f"MAX(edge) OVER ({_partition(keys)})")
    part = "CASE WHEN output > edge THEN 1 WHEN output < edge THEN -1 ELSE 0 END"
    return rows.with_columns(part=rows.formula(part, pl.Int64()))


def _sizes(rows: Query) -> dict[str, Sql]:
    sizes = {"n": "count ELSE 0", "n_dropped": "0 ELSE count"}
    return {
        name: rows.formula(f"SUM(CASE WHEN {_KEPT} THEN {counts} END)", pl.Int64())
        for name, counts in sizes.items()
    }


def _partition(keys: Sequence[str]) -> str:
    return f"PARTITION BY {', '.join(keys)}" if keys else ""


def _total(amount: str, keys: Sequence[str]) -> str:
    return f"SUM({amount}) OVER ({_partition(keys)})"


def _up_to(amount: str, keys: Sequence[str], order: str, start: str = "UNBOUNDED PRECEDING") -> str:
    """Add up the rows that come before each row or tie with it."""
    frame = f"RANGE BETWEEN {start} AND CURRENT ROW"
    return f"SUM({amount}) OVER ({_partition(keys)} ORDER BY {order} {frame})"


def _tied(amount: str, keys: Sequence[str], order: str) -> str:
    return _up_to(amount, keys, order, "CURRENT ROW")
