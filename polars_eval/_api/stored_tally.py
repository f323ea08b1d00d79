"""The public function that shrinks predictions to a table that can be stored."""

from __future__ import annotations

from functools import partial

import polars as pl

from polars_eval._api.call import Call, engine_for
from polars_eval._docstrings import described
from polars_eval._inputs.columns import (
    Column,
    ColumnSource,
    Frame,
    IntoColumn,
    IntoColumns,
    read_columns,
)
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS, tally_columns
from polars_eval._inputs.kinds import ForStorage
from polars_eval._inputs.request import Request, read_by
from polars_eval._inputs.storage import KEPT_ROLES, read_for_storage, read_means, stored_outputs
from polars_eval._metrics.grid import MOST_DIGITS
from polars_eval._options import whole_number
from polars_eval._tally.tally import CountedRows


@described()
def tally(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumn | None = None,
    y_pred: IntoColumn | None = None,
    *,
    digits: int | None = 3,
    weight: IntoColumn | None = None,
    mean: IntoColumns | None = None,
    count: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Shrink one model's predictions to counted rows, which every verb reads as it would the rows.

    The result can be stored, appended to and tallied again.

    Parameters
    ----------
    y_true
        The labels. They stay as they are, and rows with nulls are kept.
    y_score, y_pred
        The scores, the hard predictions, or both. With neither, the table's own `y_score` and
        `y_pred`.
    digits
        How many significant digits of a score to keep, from 1 to 6, or None for all. Between 0.9
        and 1.1 they are counted on the distance from 1. Scores are rounded down.
    weight
        Row weights. Only rows of the same weight merge, and later calls pass `weight="weight"`.
    mean
        Columns to average over the rows that merge, for use as costs. One null makes a mean null.
    by
        The columns to keep, so that later calls can group and filter by them.

    Returns
    -------
    `y_true`; those of `y_score, y_pred, weight` that were given; `eval_count`; the means; and
    with scores, `eval_digits`: the digits that they have, or 0 for all.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_score": [0.121, 0.128, 0.125, 0.8]})
    >>> small = df.eval.tally(digits=2)
    >>> small.rows()
    [(0, 0.12, 2, 2), (1, 0.12, 1, 2), (1, 0.8, 1, 2)]
    >>> small.eval.auc(bounds=True).row(0)
    (4, 0, 0.75, 0.5, 1.0)
    """
    digits, engine = read_digits(digits), engine_for(frame)
    request, means = ask_for_storage(
        engine, y_true, y_score, y_pred, digits, weight, mean, count, by
    )
    verb = partial(_as_stored, means=[each.alias for each in means], digits=digits)
    return Call(engine, request).run(verb).rename({each.alias: each.name for each in means})


def read_digits(digits: int | None) -> int | None:
    return None if digits is None else whole_number("digits", digits, 1, MOST_DIGITS)


def ask_for_storage(
    engine: ColumnSource,
    y_true: IntoColumn,
    y_score: IntoColumn | None,
    y_pred: IntoColumn | None,
    digits: int | None,
    weight: IntoColumn | None,
    mean: IntoColumns | None,
    count: IntoColumn | None,
    by: IntoColumns | None,
) -> tuple[Request, list[Column]]:
    """Read the arguments of `tally`, as a request and the columns to average."""
    specs = stored_outputs(engine, y_score, y_pred) | tally_columns(engine.names, weight, count)
    columns = read_columns(engine, y_true=y_true, **specs)
    keys = read_by(engine, by)
    means = read_means(engine, mean, keys, columns)
    return Request(ForStorage(), keys, (read_for_storage(columns, means, digits),)), means


def _as_stored(tally: CountedRows, means: list[str], digits: int | None) -> pl.LazyFrame:
    """Give the details in order, `eval_count`, the means under some names, and `eval_digits`."""
    table, groups, count = tally.table, tally.groups, pl.col("count")
    schema = table.collect_schema()
    details = [role for role in KEPT_ROLES if role in schema]
    coarsest = pl.lit(digits, pl.Int8)
    if "digits" in schema:
        # Rounding again restores no digit.
        earlier = pl.when(pl.col("digits") > 0).then("digits").min()
        table = table.with_columns(digits=pl.min_horizontal(earlier.cast(pl.Int8), coarsest))
        sums = pl.exclude(*groups.keys, *details, "digits").sum()
        table, coarsest = groups.agg(table, [sums], *details, "digits"), pl.col("digits")
    averages = (
        pl.when(pl.col(f"nulls_{place}") == 0).then(pl.col(f"sum_{place}") / count).alias(name)
        for place, name in enumerate(means)
    )
    rounding = [coarsest.fill_null(0).alias(EVAL_DIGITS)] if "y_score" in details else []
    return table.sort(details, nulls_last=True).select(
        *groups.keys, *details, count.alias(EVAL_COUNT), *averages, *rounding
    )
