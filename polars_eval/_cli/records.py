"""Scan JSON Lines, a JSON array of objects, or one object that holds a table."""

import glob
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.headers import with_fields
from polars_eval._cli.source import column
from polars_eval._cli.text import Text
from polars_eval._cli.uses import Use
from polars_eval._errors import EvalError

_SCALAR = r"^(true|false|-?[\d.]+([eE][-+]?\d+)?)$"
_TYPES = {
    bool: "Boolean",
    int: "number",
    float: "number",
    str: "text",
    list: "list",
    dict: "object",
}


def scan(text: Text, uses: Mapping[str, Use], as_text: Collection[str]) -> pl.LazyFrame:
    """Scan the records. Polars would make text of a field that mixes `1`, `"1"` and `true`."""
    typed = [n for n, use in uses.items() if use.kind in ("label", "number") and n not in as_text]
    strict = set(map(fold, typed))
    if (whole := _only_object(text)) is not None:
        return _checked(text.name, _rows_of(text.name, whole, uses), strict)
    try:
        if _is_array(text):
            frame = pl.read_json(text.utf8, infer_schema_length=None).lazy()
        else:
            literal = glob.escape(str(text.utf8)) if isinstance(text.utf8, Path) else text.utf8
            frame = pl.scan_ndjson(literal, infer_schema_length=None)
        if not frame.collect_schema():
            raise EvalError(f"{text.name} has no fields; give a file with rows")
        flat = with_fields(frame, typed)
        suspects = [
            column(name).str.contains(_SCALAR).any()
            if dtype == pl.String
            else column(name).count() < 0
            for name, dtype in flat.collect_schema().items()
            if fold(name) in strict
        ]
        if suspects and any(flat.select(suspects).collect().row(0)):
            _raise_for_bad_record(text.name, _records(text), strict)
    except pl.exceptions.PolarsError:
        _raise_for_bad_record(text.name, _records(text), strict)
        # If no record is at fault, it was 1e999, which is how this command writes infinity.
        return _checked(text.name, list(_records(text)), None)
    return frame


def blame(text: Text) -> None:
    """Raise if a record is no JSON object, or if any field changes its type."""
    _raise_for_bad_record(text.name, _records(text), None)


def _checked(file: str, rows: list[Any], strict: Collection[str] | None) -> pl.LazyFrame:
    _raise_for_bad_record(file, rows, strict)
    if not any(rows):
        raise EvalError(f"{file} has no fields; give a file with rows")
    return pl.from_dicts(rows, strict=False, infer_schema_length=None).lazy()


def _is_array(text: Text) -> bool:
    with text.lines() as lines:
        return lines.read(1 << 16).lstrip().startswith("[")


def _only_object(text: Text) -> dict[str, Any] | None:
    """Parse the file if it is one object, on however many lines."""

    def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(members)) < len(members):
            ((key, _),) = Counter(key for key, _ in members).most_common(1)
            raise EvalError(f"{text.name} has the key {key!r} twice; keep one")
        return found

    if _is_array(text):
        return None
    with text.lines() as lines:
        start = list(islice(filter(str.strip, lines), 2))
        with suppress(json.JSONDecodeError):
            if len(start) == 2 and json.loads(start[0]) is not None:
                return None
        written = "".join(start) + lines.read()
    try:
        whole = json.loads(written, parse_constant=_Constant, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        if start and start[0].strip() == "{":
            raise _not_json(text, error.lineno, error) from error
        return None
    return whole if isinstance(whole, dict) else None


def _rows_of(file: str, whole: dict[str, Any], uses: Mapping[str, Use]) -> list[Any]:
    """An object's keys are column names if the options name one, and otherwise the rows' ids."""
    keys = set(map(fold, whole))
    named = [use for name, use in uses.items() if fold(name) in keys]
    kinds = {type(value) for value in whole.values()}
    if not uses:
        raise EvalError(
            f"the keys of {file} could name its rows or its columns; name a column, as with --key"
        )
    if named and kinds == {dict}:
        ids = dict.fromkeys(key for cells in whole.values() for key in cells)
        rows = [{name: cells.get(key) for name, cells in whole.items()} for key in ids]
        return rows if "id" in keys else [{"id": k, **r} for k, r in zip(ids, rows, strict=True)]
    if named and kinds == {list}:
        if len({*map(len, whole.values())}) > 1:
            raise EvalError(f"the lists in {file} differ in length; give each a value for each row")
        if not any(use.kind == "labels" for use in named) or _holds_lists(whole):
            return [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
    if named or any(fold(name.partition(".")[0]) in keys for name in uses):
        return [whole]
    if dict in kinds and kinds <= {dict, type(None)}:
        return [{"id": key, **(row or {})} for key, row in whole.items()]
    return [{"id": key, "value": value} for key, value in whole.items()]


def _holds_lists(columns: dict[str, list[Any]]) -> bool:
    return any(isinstance(cell, list) for cells in columns.values() for cell in cells)


def _raise_for_bad_record(file: str, rows: Iterable[Any], fields: Collection[str] | None) -> None:
    """Raise if a record is no JSON object, or if one of the fields, or any, changes its type."""
    first: dict[str, tuple[int, Any]] = {}
    for row, record in enumerate(rows, 1):
        place = f"row {row} of {file}"
        if not isinstance(record, dict):
            raise EvalError(f'{place} is not an object; write each row as {{"name": value, ...}}')
        for name, value in _fields(record):
            if isinstance(value, _Constant):
                raise EvalError(f"{place}: {name!r} is {value}, which JSON lacks; write null")
            # A word among numbers is a class of its own, and cannot be mistaken.
            word = isinstance(value, str) and not re.match(_SCALAR, value)
            if value is None or (fields is not None and (word or fold(name) not in fields)):
                continue
            earlier, other = first.setdefault(name, (row, value))
            if _TYPES[type(value)] != _TYPES[type(other)]:
                raise EvalError(
                    f"{place}: {name!r} is {_shown(value)}, but in row {earlier} {_shown(other)}; "
                    "write the field with one type"
                )


class _Constant(str):
    """NaN or Infinity, which Python writes."""


def _records(text: Text) -> Iterator[Any]:
    parse, is_array = json.JSONDecoder(parse_constant=_Constant).decode, _is_array(text)
    with text.lines() as lines:
        for above, part in enumerate([lines.read()] if is_array else lines):
            try:
                if part.strip():
                    yield from parse(part) if is_array else [parse(part.rstrip())]
            except json.JSONDecodeError as error:
                raise _not_json(text, above + error.lineno, error) from error


def _not_json(text: Text, line: int, error: json.JSONDecodeError) -> EvalError:
    return EvalError(
        f"line {line} of {text.name} is not JSON ({error.msg}); "
        "write one whole object on each line, or one array or object of them"
    )


def _fields(record: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield above + name, value
        if isinstance(value, dict):
            yield from _fields(value, f"{above}{name}.")


def _shown(value: Any) -> str:
    return f"the {_TYPES[type(value)]} {json.dumps(value, ensure_ascii=False)[:40]}"
