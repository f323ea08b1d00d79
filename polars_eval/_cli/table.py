"""Give the columns that a command uses their types."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias
from unicodedata import normalize

import polars as pl

from polars_eval._cli import delimited, labels, numbers
from polars_eval._cli.delimited import FILE, ROW
from polars_eval._cli.sources import Source
from polars_eval._cli.terminal import note
from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError, listing
from polars_eval._inputs.columns import as_expr
from polars_eval._inputs.labels import is_text

Kind: TypeAlias = Literal["number", "label", "group", "id", "other"]
MISSING = ("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "\\N")


@dataclass(frozen=True)
class Use:
    """The option that names a column, and what it expects there."""

    option: str
    kind: Kind
    optional: bool = False


@dataclass(frozen=True)
class Reading:
    """The options that settle what a file leaves open."""

    decimal: str | None = None
    null: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()


def typed(source: Source, uses: Mapping[str, Use], reading: Reading) -> pl.LazyFrame:
    """Check that the used columns exist and read in only one way, and convert CSV cells."""
    frame = source.frame.drop(FILE, ROW, strict=False)
    schema = frame.collect_schema()
    for name, use in {**dict.fromkeys(reading.as_text, Use("as_text", "other")), **uses}.items():
        resolve(frame, schema, use.option, name)
    kinds = {name: use.kind for name, use in uses.items() if name not in reading.as_text}
    if source.separators:
        cells = delimited.cases(source.frame, source.names(), reading.as_text)
        converted = _from_cells(replace(source, frame=cells), kinds, reading)
        return cells.drop(FILE, ROW).with_columns(converted)
    frame = frame.with_columns(_blanked(name, schema[name], reading.null) for name in uses)
    text = [name for name, kind in kinds.items() if kind == "label" and is_text(schema[name])]
    labels.refuse_lookalikes(text, set().union(*_distinct(frame, text).values()))
    return frame


def _column(name: str) -> pl.Expr:
    return as_expr("column", name)


def _blanked(name: str, dtype: pl.DataType, null: tuple[str, ...]) -> pl.Expr:
    column = _column(name)
    if not null:
        return column
    if dtype.is_numeric():
        codes = pl.Series(null).cast(dtype, strict=False).drop_nulls()
        return pl.when(~column.is_in(codes.implode())).then(column)
    return pl.when(~column.cast(pl.String).is_in(null)).then(column)


def _distinct(frame: pl.LazyFrame, names: list[str]) -> dict[str, set[str]]:
    queries = (frame.select(_column(name).drop_nulls().unique()) for name in names)
    found = pl.collect_all(queries)
    return {name: set(each.to_series()) for name, each in zip(names, found, strict=True)}


def _cell(name: str, missing: tuple[str, ...]) -> pl.Expr:
    cell = _column(name).str.strip_chars()
    return pl.when(~cell.is_in(missing)).then(cell)


def _from_cells(source: Source, kinds: Mapping[str, Kind], reading: Reading) -> list[pl.Expr]:
    cells = {name: _cell(name, MISSING + reading.null) for name in kinds}
    few = [name for name, kind in kinds.items() if kind in ("label", "group")]
    surveys = numbers.survey(source.frame, cells, few)
    converted = {}
    for name, found in surveys.items():
        kind, cell = kinds[name], cells[name]
        if found.empty:
            converted[name] = cell.cast(pl.Null if kind == "label" else pl.Int64)
        elif found.boolean and kind != "id":
            converted[name] = cell.str.to_lowercase() == "true"
        elif found.whole:
            whole = cell.cast(pl.Int64)
            written = cell.str.strip_prefix("+") if kind == "label" else cell
            coded = found.coded and kind != "number"
            # 007 is a code, but a long number is a number, which an integer keeps exactly.
            if not coded or _holds(source, (whole.cast(pl.String) == written).all()):
                converted[name] = whole
        elif kind == "number" or (found.marks and not found.coded and kind != "id"):
            try:
                mark = numbers.choose_mark(name, surveys, source.separators, reading.decimal)
            except EvalError:
                if kind == "number":
                    raise
                continue
            value = numbers.parse(cell, mark, plain=found.plain and mark == ".")
            # Versions 1.1 and 1.10 are two groups.
            if kind in ("number", "label") or _holds(source, value.n_unique() == cell.n_unique()):
                converted[name] = value
    text = _text_columns(source.frame, kinds, set(kinds) - set(converted), reading)
    return [expr.alias(name) for name, expr in (converted | text).items()]


def _holds(source: Source, claim: pl.Expr) -> bool:
    return bool(source.frame.select(claim).collect().item())


def _text_columns(
    frame: pl.LazyFrame, kinds: Mapping[str, Kind], text: set[str], reading: Reading
) -> dict[str, pl.Expr]:
    """Check and trim the columns that are neither numbers nor Booleans."""
    missing = MISSING + reading.null
    # As a group or an id, NA is as likely North America, and null would be a group as well.
    columns = {name: _cell(name, ("", *reading.null)) for name in text}
    own = [name for name, kind in kinds.items() if name in text and kind == "label"]
    every = [name for name, kind in kinds.items() if own and kind == "label"]
    groups = [name for name, kind in kinds.items() if name in text and kind == "group"]
    found = _distinct(frame, every + groups)
    # Systems differ in how they compose an accented letter, but it is one letter.
    written = {name: {normalize("NFC", value) for value in found[name]} for name in found}
    for name in own + groups:
        present = {value for value in written[name] if value.strip() not in missing}
        labels.refuse_late_quotes(name, present)
        labels.refuse_lookalikes([name], present)
    trimmed = {name: {value.strip() for value in written[name]} for name in every}
    classes = {name: values - set(missing) for name, values in trimmed.items()}
    for name in own:
        labels.refuse_unclear(name, classes[name])
        if spelled := sorted(trimmed[name] - classes[name] - {"", *reading.null}):
            note(f"read {listing(spelled)} in column {name!r} as missing; --as-text would keep it")
    labels.refuse_lookalikes(own, set().union(*(classes[name] for name in own)))
    columns |= {name: _cell(name, missing) for name in labels.sharing_text(classes, own)}
    return {
        name: cell.str.normalize("NFC") if written.get(name) != found.get(name) else cell
        for name, cell in columns.items()
    }
