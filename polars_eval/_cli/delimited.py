"""Find a CSV file's separator and header, and scan its cells as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import polars as pl

from polars_eval._cli.headers import fold
from polars_eval._cli.terminal import note
from polars_eval._errors import EvalError
from polars_eval._inputs.columns import as_expr

# Two private columns that let a message say where a cell is.
FILE, ROW = "__eval_file", "__eval_row"

_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)
_TOTAL = "((grand |sub)?totals?|sum|summe|gesamt|average|mean):?"


@dataclass(frozen=True)
class Layout:
    """Where the table is in a file, if `separator` parts its cells."""

    separator: str
    names: list[str]
    lines_above: int
    has_title: bool
    line_end: str
    merit: tuple[int, int]
    """How many wanted names the header has, and how many rows have the table's width."""


def find_layout(file: Path, head: str, wanted: Collection[str], separator: str | None) -> Layout:
    """Choose the separator and the header row that best explain the start of a file."""
    folded = {fold(name) for name in wanted}
    try:
        layouts = [_layout(head, each, folded) for each in separator or "\t;|,"]
    except csv.Error as error:
        raise EvalError(f"cannot read {file} as CSV: {error}; look for an open quote") from error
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
        if name and times > 1 and fold(name) in folded:
            raise EvalError(f"{file} has {times} columns named {name!r}; rename all but one")
    if best.has_title:
        note(f"{file}: took line {best.lines_above + 1} as the header and skipped what is above")
    return best


def _layout(head: str, separator: str, wanted: set[str]) -> Layout | None:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows, above = {}, 0
    for row in islice(reader, _SAMPLE_ROWS):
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
    regular = widths[width] if width > 1 else 0
    line_end = "\n" if "\n" in head or "\r" not in head else "\r"
    merit = (named(header), regular)
    return Layout(separator, rows[header], header, header > min(rows), line_end, merit)


def scan(file: Path, source: Path | bytes, layout: Layout) -> pl.LazyFrame:
    """Scan every cell as text, beside its `FILE` and `ROW`."""
    names: list[str] = []
    for i, name in enumerate(layout.names):
        names.append(name or f"column_{i + 1}")
        while names[-1] in names[:-1]:
            names[-1] += "_"
    cells = pl.scan_csv(
        source,
        separator=layout.separator,
        eol_char=layout.line_end,
        skip_lines=layout.lines_above,
        new_columns=names,
        infer_schema=False,
        glob=False,
    )
    numbered = cells.with_row_index(ROW, layout.lines_above + 2)
    return numbered.with_columns(pl.lit(str(file), pl.Categorical).alias(FILE))


def cases(cells: pl.LazyFrame, names: list[str], as_text: Collection[str]) -> pl.LazyFrame:
    """Drop the blank rows, and raise for a repeated header or a total that ends a file."""
    columns, row = [as_expr("column", name) for name in names], pl.col(ROW)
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
    rows = suspects.select(FILE, **{name: pl.when(kind).then(row) for name, kind in kinds.items()})
    found = rows.group_by(FILE).agg(pl.all().min()).sort(FILE).collect()
    kept = cells.filter(filled) if found["blank"].count() else cells
    for file, _, header, total in found.rows():
        if header is not None:
            raise EvalError(f"row {header} of {file} repeats the header; remove the row")
        # A class called "average" would occur before the last row too.
        if total and total == kept.filter(pl.col(FILE) == file).select(row.max()).collect().item():
            raise EvalError(
                f"row {total} of {file} looks like a total; remove the row, "
                f"or pass --as-text {names[0]!r} if it is a case"
            )
    return kept


def _whole_cell(pattern: str) -> str:
    return rf"(?i)^\s*({pattern})\s*$"
