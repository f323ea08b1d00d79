"""Tell a CSV file's cases from its blank rows, its repeated headers and its total."""

from collections.abc import Collection, Mapping

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.source import FILE, ROW, column
from polars_eval._cli.uses import Reading
from polars_eval._errors import EvalError

_LINE = pl.col("line")
"""A row's cells as one text. Testing each of thousands of columns would be slow to plan."""
_IS_BLANK = ~_LINE.str.contains(r"[^\s\x00]")
_IS_TOTAL = _LINE.str.contains(
    r"(?i)^[\s\x00]*((grand |sub)?totals?|sum|summe|gesamt|average|mean):?\s*(\x00|$)"
)


def only_cases(
    cells: pl.LazyFrame,
    file: str,
    header: Mapping[str, str],
    wanted: Collection[str],
    reading: Reading,
) -> pl.LazyFrame:
    """Drop blank rows and copies of the header, which maps each column to its written name."""
    headings = {name: heading.lower() for name, heading in header.items() if heading}
    line = pl.concat_str(pl.exclude(FILE, ROW), separator="\0", ignore_nulls=True)
    rows = cells.select(ROW, line=line, **_header_tests(headings, wanted))
    odd = rows.filter(_IS_BLANK | _IS_TOTAL | pl.col("only_names")).collect()
    if odd.is_empty():
        return cells
    _refuse_doubtful_headers(odd.filter("only_names"), file, set(headings.values()))
    row = pl.col(ROW)
    is_copy = row.is_in(odd.filter("is_header")[ROW].implode())
    kept = cells.filter(~is_copy, ~row.is_in(odd.filter(_IS_BLANK)[ROW].implode()))
    last = kept.select(row.max()).collect().item() or 0
    first_name = next(iter(header))
    # A class called "average" would occur before the last row too.
    if first_name not in reading.as_text and odd.filter(_IS_TOTAL)[ROW].min() == last:
        raise EvalError(
            f"row {last} of {file} looks like a total; remove the row, "
            f"or pass --as-text {first_name!r} if it is a case"
        )
    # Where rows are matched by their order, a blank one keeps its place.
    return cells.filter(~is_copy, row <= last) if reading.row_order else kept


def _header_tests(headings: Mapping[str, str], wanted: Collection[str]) -> dict[str, pl.Expr]:
    """Test the wanted columns and those at both ends for holding names, and their own ones."""
    if len(headings) < 2:  # one column alone could hold its own name as a value
        return {"only_names": pl.lit(False), "is_header": pl.lit(False)}
    folded, names = set(map(fold, wanted)), list(headings)
    used = [name for name in names if fold(headings[name]) in folded]
    texts = {
        name: column(name).str.strip_chars().str.to_lowercase().fill_null("")
        for name in (*names[:2], *used, *names[-2:])
    }
    every = pl.Series(list(headings.values())).implode()
    return {
        "only_names": pl.all_horizontal(text.is_in(every) for text in texts.values()),
        "is_header": pl.all_horizontal(text == headings[name] for name, text in texts.items()),
    }


def _refuse_doubtful_headers(rows: pl.DataFrame, file: str, headings: set[str]) -> None:
    """A row of names is no plain copy if its order differs, or if the names are classes too."""
    cells = _LINE.str.to_lowercase().str.split("\0").list.eval(pl.element().str.strip_chars())
    shared = cells.list.set_intersection(pl.Series(list(headings), dtype=pl.String).implode())
    has_all = shared.list.len() == len(headings)
    if rows.filter(~has_all).height:
        doubtful = rows.filter("is_header")
        fault = "may be a case or the header again; give the columns names that are not classes"
    else:
        doubtful = rows.filter(~pl.col("is_header"))
        fault = "repeats the header in another order; give each part as a file of its own"
    if doubtful.height:
        raise EvalError(f"row {doubtful[ROW][0]} of {file} {fault}")
