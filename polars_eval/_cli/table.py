"""Give the columns that a command uses their types."""

from collections.abc import Mapping
from dataclasses import replace
from unicodedata import normalize

import polars as pl

from polars_eval._cli import labels, lists, numbers
from polars_eval._cli.source import Source, column
from polars_eval._cli.uses import MISSING, Kind, Reading, Use
from polars_eval._errors import EvalError, listing
from polars_eval._inputs.labels import is_text


def typed(source: Source, uses: Mapping[str, Use], reading: Reading) -> Source:
    """Check that the used columns exist and read in only one way, and convert CSV cells."""
    dtypes = {name: source.require(use.option, name) for name, use in uses.items()}
    own = {name: use for name, use in uses.items() if name not in source.cells}
    blanked = (_blanked(name, dtypes[name], reading.null) for name in own)
    source = replace(source, frame=source.frame.with_columns(blanked))
    for name, use in own.items():
        _refuse_wrong_type(source, name, dtypes[name], use)
    kinds = {name: use.kind for name, use in uses.items() if name not in reading.as_text}
    actual = next((name for name, use in uses.items() if use.option == "y_true"), None)
    listed = {n: u.kind for n, u in uses.items() if n in source.cells and u.kind in lists.KINDS}
    single = {name: kinds[name] for name in kinds if name in source.cells and name not in listed}
    converted = _from_cells(source, single, reading)
    converted |= _text_columns(source, single, set(single) - set(converted), actual, reading)
    trimmed = {name: trimmed_cell(name, MISSING + reading.null) for name in listed}
    parsed = lists.parsed(source, trimmed, listed, reading.as_text)
    named = (cells.alias(name) for name, cells in converted.items())
    source = replace(source, frame=source.frame.with_columns(*named, *parsed))
    text = [name for name in kinds if kinds[name] == "label" and is_text(source.schema[name])]
    labels.check_classes(source, _distinct(source.frame, text), actual, reading)
    return source


def _refuse_wrong_type(source: Source, name: str, dtype: pl.DataType, use: Use) -> None:
    if isinstance(dtype, pl.Struct) and use.kind in ("number", "label"):
        fields = listing((f"{name}.{field.name}" for field in dtype.fields), "or")
        raise EvalError(f"{source.origin(name)}: column {name!r} has fields; name one, as {fields}")
    if dtype == pl.String and use.kind == "number":
        word = column(name).is_not_null() & column(name).cast(pl.Float64, strict=False).is_null()
        message = f"column {name!r} holds text; write numbers, and null where one is missing"
        raise source.fault(name, word, message)


def _blanked(name: str, dtype: pl.DataType, null: tuple[str, ...]) -> pl.Expr:
    value = column(name)
    if not null or dtype.is_nested():
        return value
    if dtype.is_numeric():
        codes = pl.Series(null).cast(dtype, strict=False).drop_nulls()
        return pl.when(~value.is_in(codes.implode())).then(value)
    return pl.when(~value.cast(pl.String).is_in(null)).then(value)


def _distinct(frame: pl.LazyFrame, names: list[str]) -> dict[str, set[str]]:
    queries = (frame.select(column(name).drop_nulls().unique()) for name in names)
    found = pl.collect_all(queries)
    return {name: set(each.to_series()) for name, each in zip(names, found, strict=True)}


def trimmed_cell(name: str, missing: tuple[str, ...]) -> pl.Expr:
    cell = column(name).cast(pl.String).str.strip_chars()
    return pl.when(~cell.is_in(missing)).then(cell)


def _from_cells(source: Source, kinds: Mapping[str, Kind], reading: Reading) -> dict[str, pl.Expr]:
    """Convert the columns that are numbers or Booleans."""
    cells = {name: trimmed_cell(name, MISSING + reading.null) for name in kinds}
    few = [name for name, kind in kinds.items() if kind in ("label", "group")]
    surveys = numbers.survey(source, cells, few)
    converted, conditions = {}, {}
    for name, found in surveys.items():
        kind, cell = kinds[name], cells[name]
        if found.empty:
            converted[name] = cell.cast(pl.Null if kind == "label" else pl.Int64)
        elif found.boolean and kind != "id":
            converted[name] = cell.str.to_lowercase() == "true"
        elif found.whole:
            converted[name] = whole = cell.cast(pl.Int64)
            # 007 is a code, but a long number is a number, which an integer keeps exactly.
            if found.coded and kind != "number":
                written = cell.str.strip_prefix("+") if kind == "label" else cell
                conditions[name] = (whole.cast(pl.String) == written).all()
        elif kind == "number" or (found.marks and not found.coded and kind != "id"):
            try:
                mark = numbers.choose_mark(name, surveys, source.separators, reading.decimal)
            except EvalError:
                if kind == "number":
                    raise
                continue
            converted[name] = value = numbers.parse(cell, mark, plain=found.plain and mark == ".")
            if kind not in ("number", "label"):  # versions 1.1 and 1.10 are two groups
                conditions[name] = value.n_unique() == cell.n_unique()
    # The streaming engine's plan for thousands of such counts would take gigabytes.
    met = source.frame.select(each.alias(name) for name, each in conditions.items())
    unmet = {each.name for each in met.collect(engine="in-memory") if not each.item()}
    return {name: value for name, value in converted.items() if name not in unmet}


def _text_columns(
    source: Source, kinds: Mapping[str, Kind], text: set[str], actual: str | None, reading: Reading
) -> dict[str, pl.Expr]:
    """Check and trim the columns that are neither numbers nor Booleans."""
    missing = labels.NO_LABEL + reading.null
    # As a group or an id, NA is as likely North America, and null would be a group as well.
    columns = {name: trimmed_cell(name, ("", *reading.null)) for name in text}
    own = [name for name, kind in kinds.items() if name in text and kind == "label"]
    every = [name for name, kind in kinds.items() if own and kind == "label"]
    groups = [name for name, kind in kinds.items() if name in text and kind == "group"]
    found = _distinct(source.frame, every + groups)
    # Systems differ in how they compose an accented letter, but it is one letter.
    written = {name: {normalize("NFC", value) for value in found[name]} for name in found}
    for name in own + groups:
        present = {value for value in written[name] if value.strip() not in missing}
        labels.refuse_late_quotes(source, name, present)
        if name == actual or name in groups:
            labels.refuse_lookalikes(source, name, present, reading.labels)
    trimmed = {name: {value.strip() for value in written[name]} for name in every}
    classes = {name: values - set(missing) for name, values in trimmed.items()}
    for name in labels.sharing_text(classes, own):
        if name in own and actual is not None:  # a table of costs has nothing but classes
            labels.refuse_unclear(source, name, classes[name])
        columns[name] = trimmed_cell(name, missing if name in own else MISSING + reading.null)
    return {
        name: cell.str.normalize("NFC") if written.get(name) != found.get(name) else cell
        for name, cell in columns.items()
    }
