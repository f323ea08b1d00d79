"""Group by a date's week or month: `--by 'month(day)'` or `--by day:month`."""

import re
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polars_eval._cli.source import Source, column
from polars_eval._cli.table import trimmed_cell
from polars_eval._cli.uses import MISSING, Reading
from polars_eval._errors import EvalError
from polars_eval._inputs.labels import is_text

_LENGTHS = {"day": "1d", "date": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_UNIT = f"(?P<unit>{'|'.join(_LENGTHS)})"
_SPELLINGS = (rf"{_UNIT}\s*\(\s*(?P<of>.+?)\s*\)", rf"(?P<of>.+):{_UNIT}")


class Period(NamedTuple):
    of: str
    length: str


def read_period(spelled: str) -> Period | None:
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, spelled, re.IGNORECASE):
            return Period(found["of"], _LENGTHS[found["unit"].lower()])
    return None


def with_period(source: Source, option: str, name: str, period: Period, reading: Reading) -> Source:
    """Add the first day of each row's period, which keeps different years apart."""
    dtype, day = source.require(option, period.of), column(period.of)
    if is_text(dtype) or dtype == pl.Null:
        written = trimmed_cell(period.of, MISSING + reading.null)
        digits = written.str.extract(r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)($|[T ])")
        day = digits.str.replace_all("[/.]", "-").str.to_date("%Y-%m-%d", strict=False)
        unread = written.is_not_null() & day.is_null()
        if odd := source.frame.filter(unread).select(written).head(1).collect().rows():
            message = (
                f"--{option} column {period.of!r} holds {odd[0][0]!r}; write dates as 2024-01-31"
            )
            raise source.fault(period.of, unread, message)
    elif dtype not in (pl.Date, pl.Datetime):
        raise EvalError(
            f"{source.origin(period.of)}: --{option} column {period.of!r} has type {dtype}; "
            f"name a column of dates in {name!r}"
        )
    start = day.dt.date().dt.truncate(period.length)
    return replace(source, frame=source.frame.with_columns(start.alias(name)))
