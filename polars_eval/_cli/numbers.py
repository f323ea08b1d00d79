"""Read CSV cells as numbers, with a decimal point or a decimal comma."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._cli.source import Source
from polars_eval._errors import EvalError

MARKS = (".", ",")
_COLUMNS_AT_ONCE = 500
"""Polars takes about 100 kB to plan the survey of each."""
_GAPS = " '\u00a0\u202f\u2019"


def parse(cell: pl.Expr, mark: str, *, plain: bool = False) -> pl.Expr:
    """Read a number whose decimal mark is `mark`, or give null. `plain` cells need no rewriting."""
    if plain:
        return cell.cast(pl.Float64, strict=False)
    other = "," if mark == "." else "."
    grouped = cell.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+([{mark}]\d*)?$")
    digits = (
        pl.when(grouped)
        .then(cell.str.replace_all(f"[{other}{_GAPS}]", ""))
        .when(~cell.str.contains(other, literal=True))
        .then(cell)
    )
    return digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


@dataclass(frozen=True)
class Survey:
    """What one pass over a column's cells found."""

    empty: bool
    plain: bool
    """Whether every cell is a number as Polars spells them."""
    whole: bool
    boolean: bool
    coded: bool
    """Whether a cell has a leading zero or more digits than a float keeps, as ids do."""
    unreadable: Mapping[str, str | None]
    """For each decimal mark, the first cell that it cannot read, and where it is."""
    no_number: str | None
    """The first cell that neither mark can read."""
    marked: str | None
    """The first cell with a point or a comma."""

    @property
    def marks(self) -> list[str]:
        """The decimal marks that read every cell."""
        return [mark for mark in MARKS if self.unreadable[mark] is None]


def survey(
    source: Source, columns: Mapping[str, pl.Expr], few: Collection[str]
) -> dict[str, Survey]:
    """Survey the columns. Those in `few` have so few values that each is looked at only once.

    Only columns that are not plainly numbers need the slower second pass.
    """
    values = source.frame.select(cell.alias(f"cell_{i}") for i, cell in enumerate(columns.values()))
    each = {name: pl.col(f"cell_{i}") for i, name in enumerate(columns)}
    # Each mention of the distinct values must find them in the same order.
    each |= {name: each[name].unique(maintain_order=True) for name in few}
    asked = {name: _quick(cell) for name, cell in each.items()}
    quick = _findings(values, asked)
    odd = [name for name, found in quick.items() if not (found["settled"] or found["boolean"])]
    close = _findings(
        source.frame, {name: _close(columns[name], source.place(name)) for name in odd}
    )
    surveys = {}
    for name, found in quick.items():
        places = {what: _place(cell) for what, cell in close.get(name, {}).items()}
        if found["settled"] and not found["whole"]:
            places[","] = f"a decimal point in {source.origin(name)}"
        surveys[name] = Survey(
            found["empty"],
            found["plain"],
            found["whole"],
            found["boolean"],
            found["coded"],
            {mark: places.get(mark) for mark in MARKS},
            places.get("no_number"),
            places.get("marked"),
        )
    return surveys


def _quick(cell: pl.Expr) -> dict[str, pl.Expr]:
    plain = (cell.is_null() | parse(cell, ".", plain=True).is_not_null()).all()
    whole = (cell.is_null() | cell.cast(pl.Int64, strict=False).is_not_null()).all()
    # Only a value like 1.234 could have a point that groups thousands.
    clear = cell.str.contains(r"^-?0\.|\.(\d{1,2}|\d{4,})$").any()
    return {
        "empty": cell.count() == 0,
        "plain": plain,
        "whole": whole,
        "settled": whole | (plain & clear),
        "boolean": cell.str.contains(r"(?i)^(true|false)$").all(),
        "coded": cell.str.contains(r"^(\+|-?0\d)|^-?\d{16,}$").any(),
    }


def _close(cell: pl.Expr, place: pl.Expr) -> dict[str, pl.Expr]:
    def first(where: pl.Expr) -> pl.Expr:
        return pl.struct(cell=cell, place=place).filter(where).first()

    fails = {mark: cell.is_not_null() & parse(cell, mark).is_null() for mark in MARKS}
    kinds = fails | {"no_number": fails["."] & fails[","], "marked": cell.str.contains("[.,]")}
    return {name: first(where) for name, where in kinds.items()}


def _findings(
    cells: pl.LazyFrame, asked: Mapping[str, Mapping[str, pl.Expr]]
) -> dict[str, dict[str, Any]]:
    found, names = dict[str, dict[str, Any]](), list(asked)
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        batch = names[start : start + _COLUMNS_AT_ONCE]
        structs = (
            pl.struct(expr.alias(what) for what, expr in asked[name].items()).alias(f"found_{i}")
            for i, name in enumerate(batch)
        )
        found |= dict(zip(batch, cells.select(structs).collect().row(0), strict=True))
    return found


def _place(found: Mapping[str, Any] | None) -> str | None:
    if found is None or found["cell"] is None:
        return None
    return "{cell!r} in row {place[row]} of {place[file]}".format_map(found)


def choose_mark(
    name: str, surveys: Mapping[str, Survey], separators: Collection[str], given: str | None
) -> str:
    """Say which decimal mark a column of numbers uses, or raise if that is not clear."""
    own = surveys[name]
    if given and own.whole:
        return given
    if given and given not in own.marks:
        raise EvalError(
            f"column {name!r} holds {own.unreadable[given]}, which is not a number "
            f"with --decimal {given!r}; correct the cell or the option"
        )
    if not own.marks:
        held = f"{own.no_number}, which is not a number"
        if own.no_number is None:
            both = " and ".join(filter(None, own.unreadable.values()))
            held = f"{both}, so neither a decimal point nor a decimal comma reads it all"
        raise EvalError(
            f"column {name!r} holds {held}; correct the cell, or pass --null if it means missing"
        )
    if given or len(own.marks) == 1 or own.marked is None:
        return given or own.marks[0]
    proven = {each.marks[0] for each in surveys.values() if len(each.marks) == 1}
    if own.plain and "," not in proven and (proven or ";" not in separators):
        return "."
    if not own.plain and proven == {","}:
        return ","
    raise EvalError(
        f"column {name!r} holds {own.marked}, whose mark could part decimals or thousands; "
        "name the decimal mark with --decimal"
    )
