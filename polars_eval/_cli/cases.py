"""Tell a CSV file's cases from its blank rows, its repeated headers and its total."""

from collections.abc import Collection, Mapping

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.source import FILE, ROW, column
from polars_eval._cli.uses import Reading
from polars_eval._errors import EvalError

_TOTAL = r"(?i)^[\s\x00]*((grand |sub)?totals?|sum|summe|gesamt|average|mean):?\s*(\x00|$)"
_LINE = pl.concat_str(pl.exclude(FILE, ROW), separator="\0", ignore_nulls=True)
"""A row's cells as one text. Testing each of thousands of columns would be slow to plan."""


def only_cases(
    cells: pl.LazyFrame,
    file: str,
    header: Mapping[str, str],
    wanted: Collection[str],
    reading: Reading,
) -> pl.LazyFrame:
    """Drop blank rows and copies of the header, which maps each column to its written name."""
    folded = set(map(fold, wanted))
    used = [name for name, heading in header.items() if fold(heading) in folded]
    # One column alone could hold its own name as a value.
    telling = {name: header[name] for name in (used if len(used) > 1 else list(header)[-3:])}
    headings = [heading.lower() for heading in telling.values()]
    texts = [column(name).str.strip_chars().str.to_lowercase().fill_null("") for name in telling]
    in_place = (text == heading for text, heading in zip(texts, headings, strict=True))
    all_headings = pl.Series([heading.lower() for heading in header.values() if heading], dtype=str)
    out_of_place = pl.all_horizontal(text.is_in(all_headings.implode()) for text in texts)
    row, line = pl.col(ROW), pl.col("line")
    kinds = cells.select(
        row,
        line=_LINE,
        repeated=pl.all_horizontal(in_place) & (len(header) > 1),
        named=out_of_place & (len(header) > 1),
    )
    blank = ~line.str.contains(r"[^\s\x00]")
    odd = kinds.filter(blank | pl.col("named") | pl.col("repeated") | line.str.contains(_TOTAL))
    found = odd.with_columns(blank=blank).collect()
    if found.is_empty():
        return cells
    _refuse_reordered_header(found.filter("named", ~pl.col("repeated")), file, all_headings)
    skipped = found.filter(pl.col("blank") | pl.col("repeated"))[ROW]
    kept = cells.filter(~row.is_in(skipped.implode()))
    last = kept.select(row.max()).collect().item() or 0
    first_name = next(iter(header))
    # A class called "average" would occur before the last row too.
    if (
        first_name not in reading.as_text
        and found.filter(line.str.contains(_TOTAL))[ROW].min() == last
    ):
        raise EvalError(
            f"row {last} of {file} looks like a total; remove the row, "
            f"or pass --as-text {first_name!r} if it is a case"
        )
    if reading.row_order:  # a blank line keeps its place, or every later row would shift
        return cells.filter(row <= last, ~row.is_in(found.filter("repeated")[ROW].implode()))
    return kept


def _refuse_reordered_header(rows: pl.DataFrame, file: str, headings: pl.Series) -> None:
    """Files that were run together may have their columns in different orders."""
    names = pl.col("line").str.to_lowercase().str.split("\0")
    names = names.list.eval(pl.element().str.strip_chars())
    has_all = names.list.set_intersection(headings.implode()).list.len() == headings.n_unique()
    if row := rows.filter(has_all)[ROW].min():
        raise EvalError(
            f"row {row!s} of {file} repeats the header in another order; "
            "give each part as a file of its own"
        )
