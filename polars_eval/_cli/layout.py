"""Find where the table is in a CSV file: its separator and its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from polars_eval._cli.folding import fold
from polars_eval._cli.terminal import note
from polars_eval._cli.uses import Reading
from polars_eval._errors import EvalError

_HEAD_ROWS = 200
_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d(e[-+]?\d+)?\s*", re.IGNORECASE)
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Layout:
    """Where the table is in a file, if `separator` parts its cells."""

    separator: str
    names: list[str]
    line_end: str
    header: int | None = None
    """How many lines are above the header, if there is one."""
    has_row_names: bool = False
    """Whether each row begins with a cell that the header lacks, as R writes them."""

    @property
    def lines_above_rows(self) -> int:
        return 0 if self.header is None else self.header + 1


@dataclass(frozen=True)
class _Candidate:
    """The start of a file as one separator parts it, and the line most like a header."""

    separator: str
    rows: dict[int, list[str]]
    header: int
    written: str
    """The header's line."""
    data: set[int]
    """The lines that are as wide as the table, and hold values rather than names."""
    named: int
    """How many of the wanted names the header has."""
    regular: int
    """How many rows have the table's width."""


def find_layout(file: str, head: str, wanted: Collection[str], reading: Reading) -> Layout:
    """Choose the separator and the header row that best explain the start of a file."""
    if "\0" in head[:100].partition("\n")[0]:
        raise EvalError(
            f"{file} is not a table in a known format; give CSV, or name its --encoding"
        )
    line_end = "\n" if "\n" in head or "\r" not in head else "\r"
    if reading.columns:
        return Layout(_separator_for_columns(file, head, reading), [*reading.columns], line_end)
    folded = set(map(fold, wanted))
    candidates = [_candidate(head, each, folded) for each in reading.separator or _SEPARATORS]
    # Where nothing tells them apart, the file has one column and a comma is the usual separator.
    best = max(
        filter(None, candidates),
        key=lambda x: (x.named, x.regular, x.separator == "," and not x.regular),
        default=None,
    )
    if best is None:
        raise EvalError(f"{file} has no header; give a file with a row of column names")
    names = best.rows[best.header]
    if not best.named and all(_NUMBER.fullmatch(name) for name in names if name):
        raise EvalError(
            f"{file} starts with numbers, not a header; "
            f"name its columns in order with {reading.columns_flag}, as in y_true,y_score"
        )
    _check_lines_above(file, best)
    row_names = _has_row_names(file, head, best, reading.row_names)
    return Layout(best.separator, [""] * row_names + names, line_end, best.header, row_names)


def _rows(head: str, separator: str) -> dict[int, list[str]]:
    """Give the first rows that are not blank, by the number of lines above each."""
    sample = io.StringIO(re.sub(r'\\"(?=")', "", head), newline="")  # R writes a quote as \"
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=True)
    rows, above = {}, 0
    for row in islice(reader, _HEAD_ROWS):
        if any(cell.strip() for cell in row):
            rows[above] = [cell.strip() for cell in row]
        above = reader.line_num
    return rows


def _separator_for_columns(file: str, head: str, reading: Reading) -> str:
    """Take the separator that gives the first row a cell for each of the named columns."""
    count = len(reading.columns)
    for separator in reading.separator or _SEPARATORS:
        if len(next(iter(_rows(head, separator).values()), reading.columns)) == count:
            return separator
    raise EvalError(
        f"the first row of {file} does not have the {count} cells that {reading.columns_flag} "
        "names; name every column, and pass --separator if it is an unusual one"
    )


def _candidate(head: str, separator: str, wanted: set[str]) -> _Candidate | None:
    if not (rows := _rows(head, separator)):
        return None
    widths = Counter(map(len, rows.values()))
    width = max(widths, key=lambda each: (widths[each], each))
    filled = max(sum(map(bool, row)) for row in rows.values() if len(row) == width)

    # A spreadsheet pads its title with separators, so count the cells that hold something.
    enough = max(filled - 1, min(filled, 2))
    full = [n for n, row in rows.items() if len(row) >= width - 1 and sum(map(bool, row)) >= enough]
    times = Counter((i, cell) for row in rows.values() for i, cell in enumerate(row))
    values = {
        line
        for line, row in rows.items()
        if any(_NUMBER.fullmatch(c) or (c and times[i, c] > 2) for i, c in enumerate(row))
    }

    def named(line: int) -> int:
        """Count the wanted names, unless this is a row of data whose values happen to be them."""
        return 0 if line in values and line > full[0] else len(wanted & {*map(fold, rows[line])})

    header = max(rows, key=lambda line: (named(line), line == full[0]))
    # Spaces part cells only on the evidence of the wanted names, or of R's quotes around them.
    written = _line(head, header)
    regular = widths[width] if width > 1 and (separator != " " or '" "' in written) else 0
    data = {line for line in values.intersection(full) if len(rows[line]) == width}
    return _Candidate(separator, rows, header, written, data, named(header), regular)


def _line(head: str, above: int) -> str:
    return next(islice(io.StringIO(head, newline=""), above, None))


def _check_lines_above(file: str, found: _Candidate) -> None:
    """A title is skipped, but no line that could be a row, or else the header itself."""
    above = {line: row for line, row in found.rows.items() if line < found.header}
    width = len(found.rows[found.header])
    for line, row in above.items():
        if line in found.data or (not found.named and len(row) == width and any(row[1:])):
            raise EvalError(
                f"line {line + 1} of {file} may be part of the table, yet line {found.header + 1} "
                "looks like its header; begin the file with a header that names every column"
            )
    if above:
        note(f"{file}: took line {found.header + 1} as the header and skipped what is above")


def _has_row_names(file: str, head: str, found: _Candidate, stated: bool) -> bool:
    """Tell whether the cell that the header lacks is the first. R shows it by quoting both."""
    body = {line: row for line, row in found.rows.items() if line > found.header}
    first = next(iter(body), None)
    if first is None or len(body[first]) != len(found.rows[found.header]) + 1:
        return False
    if stated or (found.written.startswith('"') and _line(head, first).startswith('"')):
        return True
    # Among commas, one cell too many in every row is more likely a decimal comma.
    if found.separator != "," and {*map(len, body.values())} == {len(body[first])}:
        raise EvalError(
            f"the rows of {file} have one more cell than its header; add the missing name, "
            "or pass --row-names if each row begins with its name, as R writes them"
        )
    return False
