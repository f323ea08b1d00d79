"""Write a result as a table for people, or as CSV, JSON or Parquet."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from polars_eval._errors import EvalError, listing

FORMATS = ("table", "csv", "json", "parquet")
_FORMULA = r"^[=+\-@\t\r]"
_MOST_TURNED = 8


def format_for(path: Path | None, given: str | None, default: str) -> str:
    """Take the format that was asked for, or else the one that the file's suffix names."""
    if given or path is None:
        return given or default
    suffix = path.suffix.lower().removeprefix(".")
    return "table" if suffix == "txt" else suffix if suffix in FORMATS else "csv"


def write(result: pl.LazyFrame, stream: IO[bytes], kind: str, *, escape_formulas: bool) -> None:
    """Run the query and write its rows."""
    if kind == "parquet":
        result.sink_parquet(stream)
    elif kind == "csv":
        if nested := [name for name, dtype in result.collect_schema().items() if dtype.is_nested()]:
            raise EvalError(f"CSV cannot hold the nested {listing(nested)}; pass --format json")
        (_without_formulas(result) if escape_formulas else result).sink_csv(stream)
    else:
        parts = _json(result) if kind == "json" else _table(result.collect())
        stream.writelines(part.encode() for part in parts)


def _without_formulas(result: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before text that a spreadsheet would run."""

    def defused(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains(_FORMULA) & ~text.str.contains(r"^[-+][\d.,]*$")
        return pl.when(runs).then("'" + text).otherwise(text)

    schema = result.collect_schema()
    names = pl.DataFrame({"name": schema.names()}).select(defused(pl.col("name"))).to_series()
    text = (pl.String, pl.Categorical, pl.Enum)
    return result.select(
        (defused(pl.nth(i).cast(pl.String)) if dtype in text else pl.nth(i)).alias(name)
        for i, (name, dtype) in enumerate(zip(names, schema.dtypes(), strict=True))
    )


def _json(result: pl.LazyFrame) -> Iterator[str]:
    members = []
    for i, (name, dtype) in enumerate(result.collect_schema().items()):
        cell = pl.nth(i)
        value = pl.struct(v=cell).struct.json_encode().str.slice(5).str.strip_suffix("}")
        if dtype.is_float():
            # JSON has no infinity, and null would mean undefined. This number parses as one.
            huge = pl.when(cell > 0).then(pl.lit("1e999")).otherwise(pl.lit("-1e999"))
            value = pl.when(cell.is_infinite()).then(huge).otherwise(value)
        members.append(pl.lit(f"{json.dumps(name, ensure_ascii=False)}: ") + value)
    rows = result.select(pl.lit("{") + pl.concat_str(members, separator=", ") + pl.lit("}"))
    before = "\n"
    yield "["
    for batch in rows.collect_batches():
        if batch.height:
            yield before + batch.to_series().str.join(",\n").item()
            before = ",\n"
    yield "\n]\n"


def _shown(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        column = column.to_frame("v").select(pl.struct("v").struct.json_encode()).to_series()
    # A rounded threshold would flag other rows than the ones counted beside it.
    if column.dtype.is_float() and column.name != "threshold":
        column = column.round(6).zip_with(column.abs() >= 0.1, column.round_sig_figs(6))
    return column.cast(pl.String).fill_null("null")


def _table(result: pl.DataFrame) -> Iterator[str]:
    from tabulate import tabulate

    columns = [pl.concat([pl.Series([each.name]), _shown(each)]) for each in result]
    cells = [column.str.replace_all(r"\p{Cc}", "\ufffd").to_list() for column in columns]
    lay_out = partial(tabulate, tablefmt="plain", disable_numparse=True, preserve_whitespace=True)
    sides = ["right" if dtype.is_numeric() else "left" for dtype in result.dtypes]
    table = lay_out(zip(*cells, strict=True), colalign=sides)
    room = max(shutil.get_terminal_size((120, 0)).columns, 80)
    if 0 < result.height <= _MOST_TURNED and max(map(len, table.split("\n"))) + 2 > room:
        table = lay_out(cells, colalign=["left"] + ["right"] * result.height)
    yield table + "\n"
