"""Give the sheet of an Excel workbook as CSV text, so that it is read by the same rules."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import polars as pl

from polars_eval._cli.paths import File
from polars_eval._cli.text import Text
from polars_eval._errors import EvalError, listing

_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def as_csv(file: File, wanted_sheets: tuple[str, ...]) -> Text:
    """Read the only sheet with data, or the one that was named."""
    if find_spec("fastexcel") is None:
        raise EvalError(
            f"{file.name} is a workbook; install 'polars-eval[excel]', or save the table as CSV"
        )
    from fastexcel import FastExcelError

    read: Callable[..., Any] = partial(
        pl.read_excel,
        file.path.read_bytes(),
        has_header=False,
        drop_empty_rows=False,
        drop_empty_cols=False,
        raise_if_empty=False,
    )
    try:
        sheets = read(sheet_id=0, read_options={"skip_rows": 0, "dtypes": "string"})
        name = _choose(file.name, [n for n, cells in sheets.items() if cells.height], wanted_sheets)
        numbers = read(sheet_name=name, read_options={"skip_rows": 0, "dtypes": "float"})
    except FastExcelError as error:
        raise EvalError(
            f"{file.name} is a zip archive or a damaged workbook; save the table as CSV"
        ) from error
    cells = pl.DataFrame(map(_exact, sheets[name], numbers))
    return Text(file.name, cells.write_csv(include_header=False).encode())


def _choose(file: str, filled: list[str], wanted: tuple[str, ...]) -> str:
    if not filled:
        raise EvalError(f"{file} is empty; give a file with a header and rows")
    chosen = [name for name in filled if name in wanted or not wanted]
    if len(chosen) != 1:
        raise EvalError(f"{file} has data in {listing(filled)}; name one of them with --sheet")
    return chosen[0]


def _exact(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, a number comes rounded to nine decimals, and a date comes with a time."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    texts = numbers.cast(pl.String).zip_with(rounded, texts)
    days = texts.str.replace(_MIDNIGHT, "$1")
    return texts if days.str.contains(r"^\d{4}-\d\d-\d\d \d\d:").any() else days
