"""Scan JSON Lines, or a JSON array of objects."""

import glob
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from polars_eval._cli.headers import fold, with_fields
from polars_eval._cli.source import column
from polars_eval._cli.text import Text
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


def scan(text: Text, of_one_type: Collection[str]) -> pl.LazyFrame:
    """Scan the records. Polars would make text of a field that mixes `1`, `"1"` and `true`."""
    strict = set(map(fold, of_one_type))
    try:
        if _is_array(text):
            frame = pl.read_json(text.utf8, infer_schema_length=None).lazy()
        else:
            literal = glob.escape(str(text.utf8)) if isinstance(text.utf8, Path) else text.utf8
            frame = pl.scan_ndjson(literal, infer_schema_length=None)
        if not frame.collect_schema():
            raise EvalError(f"{text.name} has no fields; give a file with rows")
        flat = with_fields(frame, of_one_type)
        suspects = [
            column(name).str.contains(_SCALAR).any()
            if dtype == pl.String
            else column(name).count() < 0
            for name, dtype in flat.collect_schema().items()
            if fold(name) in strict
        ]
        if suspects and any(flat.select(suspects).collect().row(0)):
            raise_for_bad_record(text, strict)
    except pl.exceptions.PolarsError:
        raise_for_bad_record(text, strict)
        raise_for_bad_record(text)
        raise
    return frame


def _is_array(text: Text) -> bool:
    with text.lines() as lines:
        return lines.read(1 << 16).lstrip().startswith("[")


def raise_for_bad_record(text: Text, fields: Collection[str] | None = None) -> None:
    """Raise if a record is no JSON object, or if one of the fields, or any, changes its type."""
    first: dict[str, tuple[int, Any]] = {}
    for row, record in enumerate(_records(text), 1):
        place = f"row {row} of {text.name}"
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
                raise EvalError(
                    f"line {above + error.lineno} of {text.name} is not JSON ({error.msg}); "
                    "write one whole object on each line, or one array of them"
                ) from error


def _fields(record: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        yield above + name, value
        if isinstance(value, dict):
            yield from _fields(value, f"{above}{name}.")


def _shown(value: Any) -> str:
    return f"the {_TYPES[type(value)]} {json.dumps(value, ensure_ascii=False)[:40]}"
