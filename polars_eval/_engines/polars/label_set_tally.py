"""The tally of a set of labels for each row."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array

from polars_eval._engines.polars.rows import Rows
from polars_eval._inputs.label_sets import WIDTHS
from polars_eval._tally.classes import LabelSets
from polars_eval._versions import OPAQUE

_CELLS = {"tp": 3, "fp": 2, "fn": 1}
"""What a label adds up to in a row, as 1 if it is actual and 2 if it is predicted."""
_FEW = 4_096
"""Whole numbers below this are their own codes, and so many values are a sample of the classes."""


def label_sets(rows: Rows, labels: pl.Series | None) -> LabelSets:
    """Tally each batch in two ways at once, since a stream with two consumers is buffered."""
    keys, tally = rows.groups.keys, partial(_of_batch, rows=rows, labels=labels)
    source = rows.source.select(pl.selectors.starts_with("__eval_"))
    schema = tally(source.collect_schema().to_frame()).schema
    parts = rows.run_once(source.map_batches(tally, schema=schema, streamable=True, **OPAQUE))
    return LabelSets(parts.select(*keys, *LabelSets.COLUMNS), parts, rows.groups)


def _of_batch(batch: pl.DataFrame, rows: Rows, labels: pl.Series | None) -> pl.DataFrame:
    """Give a row for each overlap, with the sizes and findings, and below them each label's."""
    frame = _collect(batch.lazy().with_columns(**rows.columns))
    frame = frame.with_columns(
        _indicators_as_labels(frame[side], frame[width])
        for side, width in zip(("actual", "output"), WIDTHS, strict=True)
    )
    sides = frame["actual"], frame["output"]
    classes, codes = _coded([_values(side) for side in sides], labels)
    actual, predicted = (_as_matrix(*each, len(classes)) for each in zip(sides, codes, strict=True))
    predicted.data *= 2
    either = actual + predicted
    in_either, in_actual, in_predicted = (np.diff(m.indptr) for m in (either, actual, predicted))
    overlap = {
        "n_tp": in_actual + in_predicted - in_either,
        "n_fp": in_either - in_actual,
        "n_fn": in_either - in_predicted,
    }
    measured = batch.with_columns(pl.Series(k, v, pl.Int64) for k, v in overlap.items())
    sums = [rows.total(rows.kept).alias("count"), rows.counted.sum().cast(pl.Int64).alias("rows")]
    in_batch = replace(rows, source=measured.lazy(), run_once=lambda query: query)
    of_rows = in_batch.aggregate(sums, **{name: pl.col(name) for name in overlap})
    of_labels = _of_labels(frame, rows, either, classes).with_columns(
        actual=pl.when(pl.col("tp") + pl.col("fn") > 0).then("label"),
        predicted=pl.when(pl.col("tp") + pl.col("fp") > 0).then("label"),
    )
    parts = [_collect(of_rows), of_labels, *map(_collect, _untallied(frame, rows, labels))]
    return pl.concat(parts, how="diagonal")


def _indicators_as_labels(lists: pl.Series, width: pl.Series) -> pl.Series:
    """Turn the rows that have a `width`, and so are indicators, into the positions that are on."""
    if width.null_count() == len(width):
        return lists
    ends = _offsets(lists).astype(np.int64)
    on = np.flatnonzero((_values(lists) == 1).fill_null(False).to_numpy())
    new_ends = on.searchsorted(ends)
    places = on - ends[:-1].repeat(np.diff(new_ends))
    positions = pl.Series(lists.name, pa.LargeListArray.from_arrays(new_ends, places))
    return positions.cast(lists.dtype).zip_with(width.is_not_null() & lists.is_not_null(), lists)


def _untallied(frame: pl.DataFrame, rows: Rows, labels: pl.Series | None) -> list[pl.LazyFrame]:
    """Give the labels that no cell holds.

    The checks see every `actual` and `predicted` one, and each position of indicators is a `label`.
    """
    keys, counted = rows.groups.keys, frame.lazy().filter(rows.counted)

    def distinct(source: pl.LazyFrame, name: str, lists: pl.Expr) -> pl.LazyFrame:
        return source.select(*keys, lists.alias(name)).explode(name, empty_as_null=False).unique()

    if labels is not None:
        predicted = distinct(counted, "predicted", rows.output)
        return [distinct(frame.lazy(), "actual", rows.actual), predicted]
    widths = counted.select(*keys, width=pl.coalesce(WIDTHS)).drop_nulls("width").unique()
    positions = pl.int_ranges("width").cast(frame.schema["actual"])
    uncounted = frame.lazy().filter(~rows.counted)
    return [distinct(uncounted, "actual", rows.actual), distinct(widths, "label", positions)]


def _of_labels(frame: pl.DataFrame, rows: Rows, either: Any, classes: pl.Series) -> pl.DataFrame:
    """Add up each group's cells as a product: (groups by rows) times (rows by labels' cells)."""
    keys = rows.groups.keys
    counted = frame.lazy().select(*keys, row=pl.row_index(), amount=rows.amount(rows.kept))
    counted = counted.filter(pl.col("amount") > 0)
    members = _collect(rows.groups.agg(counted, [pl.col("row", "amount").implode()]))
    row, amount = (_values(members[name]).to_numpy() for name in ("row", "amount"))
    cells = csr_array(
        (np.ones(either.nnz, amount.dtype), either.indices * 4 + either.data, either.indptr),
        (frame.height, either.shape[1] * 4),
    )

    def sums(values: Any) -> Any:
        parts = values, row.astype(either.indices.dtype), _offsets(members["row"])
        return (csr_array(parts, (members.height, frame.height)) @ cells).sorted_indices().tocoo()

    total = sums(amount)
    size = total if (amount == 1).all() else sums(np.ones_like(amount))
    label, code = np.divmod(total.col, 4)
    amounts = {name: np.where(code == own, total.data, 0) for name, own in _CELLS.items()}
    groups = {key: members[key].gather(total.row) for key in keys}
    sizes = size.data.astype(np.int64)
    return pl.DataFrame({**groups, "rows": sizes, "label": classes.gather(label), **amounts})


def _collect(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")


def _values(lists: pl.Series) -> pl.Series:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def _offsets(lists: pl.Series) -> Any:
    """Give the offsets of the lists, in 32 bits if they fit, which SciPy then keeps to."""
    ends = np.append(0, lists.list.len().fill_null(0).to_numpy().cumsum(dtype=np.int64))
    return ends.astype(np.int32) if ends[-1] < 2**28 else ends


def _as_matrix(lists: pl.Series, codes: pl.Series, classes: int) -> Any:
    """Give a sparse matrix with a 1 for each class that a list has, however often."""
    parts = codes.is_not_null().to_numpy(), codes.fill_null(0).to_numpy(), _offsets(lists)
    marks = csr_array(parts, (len(lists), max(classes, 1)), copy=True)
    marks.sum_duplicates()
    if codes.has_nulls():
        marks.eliminate_zeros()
    marks.data = marks.data.view(np.int8)
    return marks


def _coded(sides: list[pl.Series], labels: pl.Series | None) -> tuple[pl.Series, list[pl.Series]]:
    """Give some classes, and each value's place among them. `labels` may leave a value none."""
    if labels is not None:
        return labels, [_places(side, labels) for side in sides]
    both = pl.concat(sides)
    low, high = (both.min(), both.max()) if both.dtype.is_integer() else (None, None)
    if isinstance(low, int) and isinstance(high, int) and -_FEW < low <= high < _FEW:
        classes = pl.Series(list(range(low, high + 1)), dtype=both.dtype)
        return classes, [side.cast(pl.Int32) - low for side in sides]
    # The first values have nearly every class, which spares hashing all of them twice. With
    # the classes in order, a list that is in order needs no sorting.
    classes = both.head(_FEW).drop_nulls().unique().sort()
    places = _places(both, classes)
    if places.has_nulls():
        missed = places.is_null().arg_true()
        rest = both.gather(missed)
        classes = pl.concat([classes, rest.drop_nulls().unique()])
        places = places.scatter(missed, _places(rest, classes))
    return classes, [places[: len(sides[0])], places[len(sides[0]) :]]


def _places(values: pl.Series, classes: pl.Series) -> pl.Series:
    if classes.dtype == pl.String:
        return values.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int32)
    return values.replace_strict(classes, range(len(classes)), default=None, return_dtype=pl.Int32)
