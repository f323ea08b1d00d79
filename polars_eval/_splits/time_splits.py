"""The verb `time_folds`."""

import math
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl

from polars_eval._docstrings import described
from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column, Frame, IntoColumn
from polars_eval._inputs.foreign_frames import Convertible
from polars_eval._options import bad_option, is_number, number_in, whole_number
from polars_eval._splits.split_columns import Values, as_polars, refuse_missing
from polars_eval._splits.split_options import MAX_COPIES, check_stack
from polars_eval._splits.stacking import TEST, TRAIN, UNUSED, with_new_columns

Gap = float | timedelta | str | None
_ROWS_AT_ONCE = 2**18


@described()
def time_folds(
    frame: Frame | Convertible, time: IntoColumn, k: int = 5, *, gap: Gap = None
) -> Frame:
    """Stack a copy for each `fold`, with a `split` that trains on the past and tests on the next.

    The last `k` of `k + 1` blocks of about equal rows are tested in turn. Equal times stay
    together. `split` is null for the rows that a fold does not use: those in its gap or after it.

    Parameters
    ----------
    time
        A Date, Datetime or numeric column. The rows may be in any order.
    k
        The number of folds.

    Examples
    --------
    >>> folds = pl.DataFrame({"day": [1, 2, 3]}).eval.time_folds("day", 2)
    >>> folds.filter(fold=0)["split"].to_list(), folds.filter(fold=1)["split"].to_list()
    (['train', 'test', None], ['train', 'train', 'test'])
    """
    k = whole_number("k", k, 2, MAX_COPIES)
    table: Frame = as_polars(frame, time)
    column = resolve(table, table.collect_schema(), "time", time)
    if not (column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime)):
        text = "{column} is {column.dtype}; cast it to a date, a datetime or a number"
        raise refusal(text, column=column)
    if gap is not None:
        _check_gap(column, gap)
    new_types = {"fold": pl.Int64, "split": pl.String}
    return with_new_columns(table, [column], partial(_assign, column, k, gap), new_types, copies=k)


def _check_gap(column: Column, gap: Gap) -> None:
    if column.dtype.is_numeric():
        if not is_number(gap):
            text = "does not suit {column}, a number; pass a number"
            raise bad_option("gap", gap, text, column=column)
        number_in("gap", gap, 0, math.inf, "[)")
        return
    unsuited = "does not suit {column}; pass a timedelta or a duration such as '7d'"
    if not isinstance(gap, timedelta | str):
        raise bad_option("gap", gap, unsuited, column=column)
    moment = pl.Series([datetime(2000, 1, 1)])
    try:
        negative = (_before(moment, gap) > moment).item()
    except pl.exceptions.PolarsError as error:
        raise bad_option("gap", gap, unsuited, column=column) from error
    if negative:
        raise bad_option("gap", gap, "is out of range; pass a duration that is not negative")


def _before(starts: pl.Series, gap: Gap) -> pl.Series:
    """Subtract the gap, in a type that can neither wrap nor round it away."""
    if gap is None:
        return starts
    if isinstance(gap, timedelta | str):
        starts = starts.cast(pl.Datetime) if starts.dtype == pl.Date else starts
        if isinstance(gap, timedelta):
            return starts - gap
        return starts.dt.offset_by(gap[1:] if gap.startswith("-") else f"-{gap}")
    if starts.dtype.is_integer():
        return pl.Series([start - min(math.floor(gap), 2**65) for start in starts], dtype=pl.Int128)
    if starts.dtype.is_decimal():
        return pl.Series([start - Decimal(str(gap)) for start in starts])
    return starts - gap


def _starts_and_cuts(
    column: Column, k: int, gap: Gap, times: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """Find the time at which each fold starts to test, and that at which it stops training."""
    import numpy as np

    rows, ordered = len(times), times.sort()
    is_new_time = np.append(rows > 0, (ordered[1:] != ordered[:-1]).to_numpy())
    firsts = np.flatnonzero(is_new_time)
    if len(firsts) <= k:
        text = "{column} has {count} distinct times, too few for {k} folds; lower k or add rows"
        raise refusal(text, column=column, count=len(firsts), k=k)
    fold = np.arange(k)
    wanted = firsts.searchsorted(rows - (k - fold) * (rows // (k + 1)))
    # Long runs of equal times would leave folds empty, so each gets a time of its own.
    ranks = fold + np.maximum.accumulate(wanted - fold).clip(1, len(firsts) - k)
    starts = ordered[firsts[ranks]]
    cuts = _before(starts, gap)
    if gap is not None and not (ordered.head(1).cast(cuts.dtype) < cuts.head(1)).item():
        raise bad_option("gap", gap, "leaves the training part of fold 0 empty; shorten it")
    return starts, cuts


def _assign(column: Column, k: int, gap: Gap, values: Values, rows: int) -> dict[str, Any]:
    import numpy as np

    from polars_eval._splits.blocks import blocks

    check_stack(rows, k)
    refuse_missing(column, values[column])
    starts, cuts = _starts_and_cuts(column, k, gap, values[column])
    cut_rank = fold = np.arange(k, dtype=np.uint16)[:, None]
    if not cuts.is_sorted():  # A month back, March 30 and 31 fall on the same day.
        cuts, cut_rank = cuts.sort(), cuts.rank("ordinal").to_numpy()[:, None] - 1
    part = np.full((k, rows), UNUSED, np.uint8)
    for block in blocks(rows, _ROWS_AT_ONCE):
        times = values[column][block]
        starts_passed = cuts_passed = starts.search_sorted(times, "right").to_numpy()
        if gap is not None:
            cuts_passed = cuts.search_sorted(times.cast(cuts.dtype), "right").to_numpy()
        own = part[:, block]
        own -= np.uint8(UNUSED - TEST) * (fold + 1 == starts_passed)
        own -= np.uint8(UNUSED - TRAIN) * (cut_rank >= cuts_passed)
    return {"fold": fold.repeat(rows), "split": part.ravel()}
