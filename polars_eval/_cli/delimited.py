"""Find a CSV file's separator and header, and scan its cells as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Any

import polars as pl

from polars_eval._cli.headers import fold
from polars_eval._cli.source import ROW, Source, column, numbered
from polars_eval._cli.terminal import note
from polars_eval._cli.text import Text
from polars_eval._cli.uses import Reading
from polars_eval._errors import EvalError

_HEAD_CHARACTERS, _HEAD_ROWS = 1 << 22, 200
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)
_TOTAL = "((grand |sub)?totals?|sum|summe|gesamt|average|mean):?"
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    """Where the table is in a file, if `separator` parts its cells."""

    separator: str
    names: list[str]
    lines_above: int
    has_title: bool
    has_row_names: bool
    """Whether each row begins with a cell that the header lacks, as R writes them."""
    line_end: str
    merit: tuple[int, int]
    """How many wanted names the header has, and how many rows have the table's width."""


def scan(text: Text, wanted: Collection[str], reading: Reading) -> Source:
    """Scan every cell of the rows that are cases, as text."""
    with text.lines() as lines:
        head = lines.read(_HEAD_CHARACTERS)
    layout = _find_layout(text.name, head, {fold(name) for name in wanted}, reading.separator)
    names: list[str] = []
    for i, name in enumerate([""] * layout.has_row_names + layout.names):
        names.append(name or f"column_{i + 1}")
        while names[-1] in names[:-1]:
            names[-1] += "_"
    layout, quoted = replace(layout, names=names), True
    if layout.has_row_names:
        note(f"{text.name}: the header lacks a cell, so took the first of each row as its name")
    try:
        quoted = not _quotes_are_text(text, layout)
        cells = numbered(_cells(text, layout, head, quoted), text.name, layout.lines_above + 2)
        rows = _cases(cells, text.name, names, reading.as_text)
    except pl.exceptions.PolarsError:
        _raise_for_bad_row(text, layout, quoted)
        raise
    return Source(rows, (text.name,), frozenset(names), frozenset(layout.separator))


def _find_layout(file: str, head: str, wanted: set[str], separator: str | None) -> Layout:
    """Choose the separator and the header row that best explain the start of a file."""
    if "\0" in head[:100].partition("\n")[0]:
        raise EvalError(
            f"{file} is not a table in a known format; give CSV, or name its --encoding"
        )
    layouts = [_layout(head, each, wanted) for each in separator or "\t;|, "]
    # Where nothing tells them apart, the file has one column and a comma is the usual separator.
    best = max(
        filter(None, layouts),
        key=lambda x: (x.merit, x.separator == "," and not x.merit[1]),
        default=None,
    )
    if best is None:
        raise EvalError(f"{file} has no header; give a file with a row of column names")
    if not best.merit[0] and all(_NUMBER.fullmatch(name) for name in best.names if name):
        raise EvalError(f"{file} starts with numbers, not a header; add a row of column names")
    for name, times in Counter(best.names).items():
        if name and times > 1 and fold(name) in wanted:
            raise EvalError(f"{file} has {times} columns named {name!r}; rename all but one")
    if best.has_title:
        note(f"{file}: took line {best.lines_above + 1} as the header and skipped what is above")
    return best


def _layout(head: str, separator: str, wanted: set[str]) -> Layout | None:
    sample = io.StringIO(re.sub(r'\\"(?=")', "", head), newline="")  # R writes a quote as \"
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=True)
    rows, above = {}, 0
    for row in islice(reader, _HEAD_ROWS):
        if any(cell.strip() for cell in row):
            rows[above] = [cell.strip() for cell in row]
        above = reader.line_num
    if not rows:
        return None
    widths = Counter(map(len, rows.values()))
    width = max(widths, key=lambda each: (widths[each], each))
    filled = max(sum(map(bool, row)) for row in rows.values() if len(row) == width)

    # A spreadsheet pads its title with separators, so count the cells that hold something.
    enough = max(filled - 1, min(filled, 2))
    full = [n for n, row in rows.items() if len(row) >= width - 1 and sum(map(bool, row)) >= enough]
    times = Counter((i, cell) for row in rows.values() for i, cell in enumerate(row))

    def named(line: int) -> int:
        """Count the wanted names, unless this is a row of data whose values happen to be them."""
        row = rows[line]
        data = any(_NUMBER.fullmatch(c) or (c and times[i, c] > 2) for i, c in enumerate(row))
        return 0 if data and line > full[0] else len(wanted & {fold(cell) for cell in row})

    header = max(rows, key=lambda line: (named(line), line == full[0]))
    # Spaces part cells only on the evidence of the wanted names, or of R's quotes around them.
    written = next(islice(io.StringIO(head, newline=""), header, None))
    regular = widths[width] if width > 1 and (separator != " " or '" "' in written) else 0
    body = [row for line, row in rows.items() if line > header]
    row_names = _has_row_names(written, len(rows[header]), body, separator)
    line_end = "\n" if "\n" in head or "\r" not in head else "\r"
    merit = (named(header), regular)
    return Layout(separator, rows[header], header, header > min(rows), row_names, line_end, merit)


def _has_row_names(header: str, width: int, body: list[list[str]], separator: str) -> bool:
    # Among commas, one cell too many in every row is more likely a decimal comma.
    return (
        {len(row) for row in body} == {width + 1}
        and len({row[0] for row in body}) == len(body)
        and any(row[-1] for row in body)
        and (
            separator != "," or (header.startswith('"') and not all(r[-1].isdigit() for r in body))
        )
    )


def _quotes_are_text(text: Text, layout: Layout) -> bool:
    """Tell whether the lines that a quote would run together are whole rows, as of tokens."""
    gap, line = pl.escape_regex(layout.separator), pl.col("line")
    lines = pl.scan_csv(
        text.utf8,
        has_header=False,
        separator="\0",
        quote_char=None,
        eol_char=layout.line_end,
        skip_lines=layout.lines_above,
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
        rows = lines.with_row_index(ROW, layout.lines_above + 1)
        rows = rows.with_columns(record=closed.shift(fill_value=True).cum_sum()).filter(whole)
        if merged := rows.filter(pl.col("record").is_duplicated()).head(1).collect().rows():
            note(
                f"warning: line {merged[0][0]} of {text.name}: a quote joins lines that look like "
                'rows into one cell; if they are rows, quote the cell and write " as ""'
            )
    return bool(all_whole)


def _cells(text: Text, layout: Layout, head: str, quoted: bool) -> pl.LazyFrame:
    cells = pl.scan_csv(
        text.utf8,
        has_header=not layout.has_row_names,
        separator=layout.separator,
        quote_char='"' if quoted else None,
        eol_char=layout.line_end,
        skip_lines=layout.lines_above + layout.has_row_names,
        new_columns=layout.names,
        infer_schema=False,
        glob=False,
    )
    if not quoted and head.split(layout.line_end)[layout.lines_above].startswith('"'):
        return cells.select(pl.all().str.replace('^"(.*)"$', "$1"))  # R's, which escapes with \\
    return cells


def _raise_for_bad_row(text: Text, layout: Layout, quoted: bool) -> None:
    """Find the row that the scan failed on, since Polars does not say."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    row, fault = layout.lines_above + 1, None
    open_quote = 'a quote is left open or stands inside a cell; quote the cell, and write " as ""'
    with text.lines() as lines:
        body, written = tee(islice(lines, layout.lines_above, None))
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


def _cases(
    cells: pl.LazyFrame, file: str, names: list[str], as_text: Collection[str]
) -> pl.LazyFrame:
    """Drop the blank rows, and raise for a repeated header or a total that ends a file."""
    columns, row = [column(name) for name in names], pl.col(ROW)
    filled = pl.any_horizontal(column.str.strip_chars() != "" for column in columns).fill_null(
        False
    )
    same = [
        column.str.strip_chars().str.to_lowercase() == name.lower()
        for name, column in zip(names[-3:], columns[-3:], strict=True)
    ]
    first = pl.coalesce(columns).fill_null("")
    kinds = {
        "blank": ~filled,
        "header": pl.all_horizontal(same) & (len(names) > 1),
        "total": first.str.contains(_whole_cell(_TOTAL)) & (names[0] not in as_text),
    }
    # One cheap test of each row's first cell spares nearly all rows the three above.
    openings = "|".join(["", _TOTAL, *map(pl.escape_regex, names[:2])])
    suspects = cells.filter(first.str.contains(_whole_cell(openings)))
    found = suspects.select(pl.when(kind).then(row).min().alias(k) for k, kind in kinds.items())
    blank, header, total = found.collect().row(0)
    kept = cells.filter(filled) if blank else cells
    if header:
        raise EvalError(f"row {header} of {file} repeats the header; remove the row")
    # A class called "average" would occur before the last row too.
    if total and total == kept.select(row.max()).collect().item():
        raise EvalError(
            f"row {total} of {file} looks like a total; remove the row, "
            f"or pass --as-text {names[0]!r} if it is a case"
        )
    return kept


def _whole_cell(pattern: str) -> str:
    return rf"(?i)^\s*({pattern})\s*$"
