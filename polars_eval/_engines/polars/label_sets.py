"""The tally of a set of labels for each row."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from polars_eval._engines.polars.rows import OPAQUE, Rows
from polars_eval._tally.classes import LabelSets

_CELLS = {"tp": 3, "fp": 2, "fn": 1}
"""What a label adds up to in a row, as 1 if it is actual and 2 if it is predicted."""


def label_sets(rows: Rows, labels: pl.Series | None) -> LabelSets:
    """Tally each batch in two ways at once, since a stream with two consumers is buffered."""
    keys, tally = rows.groups.keys, partial(_of_batch, rows=rows, labels=labels)
    source = rows.source.select(pl.selectors.starts_with("__eval_"))
    schema = tally(source.collect_schema().to_frame()).schema
    parts = rows.run_once(source.map_batches(tally, schema=schema, streamable=True, **OPAQUE))
    return LabelSets(parts.select(*keys, *LabelSets.COLUMNS), parts, rows.groups)


def _of_batch(batch: pl.DataFrame, rows: Rows, labels: pl.Series | None) -> pl.DataFrame:
    """Give a row for each overlap, with the sizes and findings, and below them each label's."""
    import numpy as np

    groups, amount = rows.groups, rows.amount(rows.kept).alias("amount")
    frame = _collect(batch.lazy().with_columns(**rows.columns).with_columns(amount))
    classes, actual, predicted = _indicators(frame["actual"], frame["output"], labels)
    either = actual.astype(np.int8) + predicted.astype(np.int8) * 2
    in_either, in_actual, in_predicted = (np.diff(m.indptr) for m in (either, actual, predicted))
    overlap = {
        "n_tp": in_actual + in_predicted - in_either,
        "n_fp": in_either - in_actual,
        "n_fn": in_either - in_predicted,
    }
    measured = batch.with_columns(pl.Series(k, v, pl.Int64) for k, v in overlap.items())
    sums = [rows.total(rows.kept).alias("count"), rows.counted.sum().cast(pl.Int64).alias("rows")]
    of_rows = replace(rows, source=measured.lazy(), run_once=lambda query: query).count(
        sums, **{name: pl.col(name) for name in overlap}
    )
    entries = frame.select(*groups.keys, "amount")[np.repeat(np.arange(frame.height), in_either)]
    entries = entries.with_columns(code=pl.Series(either.indices), cell=pl.Series(either.data))
    weight, size = pl.col("amount"), pl.len().cast(pl.Int64).alias("rows")
    cells = groups.agg(entries.lazy().filter(weight > 0), [weight.sum(), size], "code", "cell")
    of_labels = cells.select(
        *groups.keys,
        "rows",
        label=pl.lit(classes).gather("code"),
        **{name: weight * (pl.col("cell") == code) for name, code in _CELLS.items()},
    )
    return pl.concat(map(_collect, (of_rows, of_labels)), how="diagonal")


def _collect(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")


def _indicators(
    actual: pl.Series, predicted: pl.Series, labels: pl.Series | None
) -> tuple[pl.Series, Any, Any]:
    """Give the classes, and each side as a sparse Boolean matrix with a column for each."""
    import numpy as np
    from scipy.sparse import csr_array

    sides = actual, predicted
    flat = [side.explode(empty_as_null=False, keep_nulls=False) for side in sides]
    classes = pl.concat(flat).unique().drop_nulls() if labels is None else labels

    def matrix(lists: pl.Series, values: pl.Series) -> Any:
        codes = _places(values, classes)
        ends = np.append(0, lists.list.len().fill_null(0).cum_sum().to_numpy())
        parts = codes.is_not_null().to_numpy(), codes.fill_null(0).to_numpy(), ends
        result = csr_array(parts, (len(lists), max(len(classes), 1)), copy=True)
        result.sum_duplicates()
        result.eliminate_zeros()
        return result

    return classes, matrix(actual, flat[0]), matrix(predicted, flat[1])


def _places(values: pl.Series, classes: pl.Series) -> pl.Series:
    if classes.dtype == pl.String:
        return values.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int32)
    return values.replace_strict(classes, range(len(classes)), default=None, return_dtype=pl.Int32)
