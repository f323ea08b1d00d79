"""Scan a CSV file's cells as text."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import islice, tee
from typing import Any

import polars as pl

from polars_eval._cli.cases import only_cases
from polars_eval._cli.folding import fold
from polars_eval._cli.layout import Layout, find_layout
from polars_eval._cli.source import ROW, Source, column, numbered
from polars_eval._cli.text import Text
from polars_eval._cli.uses import Reading
from polars_eval._errors import EvalError

_HEAD_CHARACTERS = 1 << 22


def scan(text: Text, wanted: Collection[str], reading: Reading) -> Source:
    """Scan every cell of the rows that are cases, as text."""
    with text.lines() as lines:
        head = lines.read(_HEAD_CHARACTERS)
    layout = find_layout(text.name, head, wanted, reading)
    header, names = layout.names, _distinct(layout.names)
    layout, quoted = replace(layout, names=names), reading.quotes != "text"
    try:
        if reading.quotes is None:
            quoted = not _quotes_are_text(text, layout)
        cells = numbered(_cells(text, layout, head, quoted), text.name, layout.lines_above_rows + 1)
        written = dict(zip(names, header, strict=True))
        rows = only_cases(cells, text.name, written, wanted, reading)
        unclear = _unequal_namesakes(rows, text.name, written, wanted)
    except pl.exceptions.PolarsError:
        _raise_for_bad_row(text, layout, quoted)
        raise
    separators = frozenset(layout.separator)
    return Source(rows, (text.name,), frozenset(names), separators, unclear=unclear)


def _distinct(header: list[str]) -> list[str]:
    """Name the blank and the repeated columns by their place, with no name that another has."""
    written, names = set(header), dict[str, None]()
    for place, name in enumerate(header, 1):
        if not name or name in names:
            name = f"{name or 'column'}_{place}"
            while name in written or name in names:
                name += "_"
        names[name] = None
    return list(names)


def _unequal_namesakes(
    rows: pl.LazyFrame, file: str, written: dict[str, str], wanted: Collection[str]
) -> dict[str, str]:
    """Word the error for each wanted name that heads several columns which are not copies."""
    folded, namesakes, errors = set(map(fold, wanted)), defaultdict(list), {}
    for name, heading in written.items():
        if fold(heading) in folded:
            namesakes[heading].append(column(name))
    for heading, (first, *others) in namesakes.items():
        if not others:
            continue
        differing = rows.filter(pl.any_horizontal(first.ne_missing(each) for each in others))
        if row := differing.select(pl.col(ROW).min()).collect().item():
            errors[fold(heading)] = (
                f"{file} has {len(others) + 1} columns named {heading!r}, "
                f"which differ in row {row}; rename all but one"
            )
    return errors


def _quotes_are_text(text: Text, layout: Layout) -> bool:
    """Tell whether the lines that a quote would run together are whole rows, as of tokens."""
    gap, line = pl.escape_regex(layout.separator), pl.col("line")
    lines = pl.scan_csv(
        text.utf8,
        has_header=False,
        separator="\0",
        quote_char=None,
        eol_char=layout.line_end,
        skip_lines=layout.header or 0,
        schema={"line": pl.String},
        truncate_ragged_lines=True,
        glob=False,
    )
    cell = rf'("([^"]|"")*"|[^"{gap}]*)'
    stray = lines.filter(line.str.contains('"', literal=True)).filter(
        ~line.str.contains(f"^{cell}({gap}{cell})*$")
    )
    whole = line.str.count_matches(layout.separator, literal=True) == len(layout.names) - 1
    # Tab-separated files are often written with no quoting. Others show it by a lone quote.
    likely = line.str.contains('"' if layout.separator == "\t" else rf'\\"|(^|{gap})"({gap}|$)')
    all_whole, suspect = stray.select(a=whole.all(), b=(whole & likely).any()).collect().row(0)
    if not suspect or len(layout.names) == 1:
        return False
    if not all_whole:
        closed = line.str.count_matches('"').fill_null(0).cum_sum() % 2 == 0
        rows = lines.with_row_index(ROW, (layout.header or 0) + 1)
        rows = rows.with_columns(record=closed.shift(fill_value=True).cum_sum())
        doubtful = (whole.first() & (whole.sum() > 1)).over("record")
        if joined := rows.filter(doubtful).head(1).collect().rows():
            raise EvalError(
                f"line {joined[0][0]} of {text.name}: a quote joins lines that look like rows; "
                "pass --quotes text if they are rows, or --quotes csv if they are one cell"
            )
    return bool(all_whole)


def _cells(text: Text, layout: Layout, head: str, quoted: bool) -> pl.LazyFrame:
    has_header = layout.header is not None and not layout.has_row_names
    cells = pl.scan_csv(
        text.utf8,
        has_header=has_header,
        separator=layout.separator,
        quote_char='"' if quoted else None,
        eol_char=layout.line_end,
        skip_lines=layout.lines_above_rows - has_header,
        new_columns=layout.names,
        infer_schema=False,
        glob=False,
    )
    header = "" if layout.header is None else head.split(layout.line_end)[layout.header]
    if not quoted and header.startswith('"'):
        return cells.select(pl.all().str.replace('^"(.*)"$', "$1"))  # R's, which escapes with \\
    return cells


def _raise_for_bad_row(text: Text, layout: Layout, quoted: bool) -> None:
    """Find the row that the scan failed on, since Polars does not say."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    above = layout.header or 0
    row, fault = above + 1, None
    open_quote = 'a quote is left open or stands inside a cell; quote the cell, and write " as ""'
    with text.lines() as lines:
        body, written = tee(islice(lines, above, None))
        reader = csv.reader(body, delimiter=layout.separator, quoting=quoting, strict=True)
        try:
            done = 0
            for cells in reader:
                record, done = "".join(islice(written, reader.line_num - done)), reader.line_num
                if re.search("[\udc80-\udcff]", record):
                    fault = "the text is not UTF-8; pass the right --encoding, such as cp1252"
                elif quoted and record.count('"') % 2:
                    fault = open_quote
                elif len(cells) > len(layout.names):
                    fault = "a row has more cells than the header; quote those with a separator"
                if fault:
                    break
                row += 1
        except csv.Error:
            fault = open_quote
    if fault:
        raise EvalError(f"row {row} of {text.name}: {fault}")
