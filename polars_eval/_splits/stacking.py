"""Put a split's new columns onto an eager or a lazy frame, and onto stacked copies of it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from polars_eval._inputs.columns import Column, Frame
from polars_eval._splits.split_columns import SplitBy, Values, as_ids, values_of
from polars_eval._splits.split_options import STABLE_KEYS_CHECKED
from polars_eval._versions import cached_source

TRAIN, VALIDATION, TEST, UNUSED = range(4)
"""The numbers of `split`."""
_PART_NAMES = pl.Series("split", ["train", "validation", "test", None])
_NARROW_TYPES = {"repeat": pl.UInt16, "fold": pl.UInt32, "split": pl.UInt8, "draws": pl.UInt32}
_ROW, _NEW = "__eval_row", "__eval_new"


def with_new_columns(
    frame: Frame,
    columns: Sequence[Column],
    assign: Callable[[Values, int], Mapping[str, Any]],
    new_types: Mapping[str, Any],
    *,
    copies: int = 1,
    streams: bool = False,
) -> Frame:
    """Stack `copies` of the frame, and append the columns that `assign` makes for them all.

    `assign` gets the values of `columns` and the number of rows, once, and gives an array for each
    of `new_types`. If it `streams`, it may get them a batch at a time.
    """
    if isinstance(frame, pl.DataFrame):
        arrays = assign({column: values_of(frame, column) for column in columns}, frame.height)
        new = [_column(name, array, new_types[name]) for name, array in arrays.items()]
        replaced = new_types.keys() & set(frame.columns)
        kept = frame.drop(replaced) if replaced else frame
        if not kept.width:
            return pl.DataFrame(new)
        return (pl.concat([kept] * copies) if copies > 1 else kept).hstack(new)

    # Text and stacked copies would take most of the memory, so they widen as the rows stream out.
    bulky = new_types if copies > 1 else () if streams else ("split",)
    narrow = {name: _NARROW_TYPES[name] for name in new_types.keys() & bulky & _NARROW_TYPES.keys()}
    held = {**new_types, **narrow}

    def assign_packed(packed: pl.Series) -> pl.DataFrame:
        values = dict(zip(columns, packed.struct.unnest(), strict=False))
        arrays = assign(values, len(packed))
        return pl.DataFrame([_column(name, arrays[name], held[name]) for name in held])

    fields = [column.source.alias(str(i)) for i, column in enumerate(columns)]
    if not any(field.meta.root_names() for field in fields):
        # Something must carry the length, and a flag takes the least memory.
        fields.append(pl.int_range(pl.len()).is_null().alias(_ROW))
    if copies == 1:
        packed = pl.struct(fields).map_batches(
            lambda batch: assign_packed(batch).to_struct(),
            pl.Struct(held),
            is_elementwise=streams,
        )
        # The filter keeps every row. It stops the optimiser from dropping the checks in `assign`.
        checked = frame.with_columns(packed.alias(_NEW)).filter(pl.col(_NEW).is_not_null())
        return _widened(checked.drop(new_types, strict=False).unnest(_NEW), narrow)

    source = cached_source(frame)
    assigned = source.select(pl.struct(fields)).map_batches(
        lambda table: assign_packed(table.to_series()), schema=held
    )
    # Unlike a union of the copies, a cross join's plan does not grow with their number.
    stacked = pl.LazyFrame({_ROW: range(copies)}).join(
        source.drop(new_types, strict=False), how="cross", maintain_order="left_right"
    )
    return _widened(pl.concat([stacked, assigned], how="horizontal_extend").drop(_ROW), narrow)


def _column(name: str, array: Any, dtype: Any) -> pl.Series:
    if dtype == pl.String:
        names: pl.Series = _PART_NAMES[array.astype("uint32")]
        return names
    if dtype == pl.Int64:  # NumPy widens faster.
        return pl.Series(name, array.astype("int64", copy=False))
    return pl.Series(name, array, dtype)


def _widened(frame: pl.LazyFrame, names: Collection[str]) -> pl.LazyFrame:
    wide = [
        pl.lit(_PART_NAMES).gather(pl.col(name)) if name == "split" else pl.col(name).cast(pl.Int64)
        for name in names
    ]
    return frame.with_columns(wide) if wide else frame


def with_leading_keys_checked(frame: Frame, by: SplitBy) -> Frame:
    """Refuse duplicates among the first keys; for a lazy frame, as its rows stream past."""
    import numpy as np

    def check(keys: Iterable[pl.Series]) -> None:
        leading = (key.head(STABLE_KEYS_CHECKED) for key in keys)
        by.refuse_duplicates(list(map(as_ids, by.key, leading)))

    if isinstance(frame, pl.DataFrame):
        check(values_of(frame, column) for column in by.key)
        return frame

    # A second branch of the plan would scan twice, or buffer without bound. Instead each batch
    # notes fingerprints by row number. They may be left from an earlier run, or collide, so a
    # match is only a reason to read the keys themselves.
    fingerprints = np.zeros(STABLE_KEYS_CHECKED, np.uint64)
    keys = [column.source.alias(str(i)) for i, column in enumerate(by.key)]

    def watch(batch: pl.Series) -> pl.Series:
        rows = batch.struct.field(_ROW)
        if len(rows) and rows[0] < STABLE_KEYS_CHECKED:
            leading = batch.filter(rows < STABLE_KEYS_CHECKED).struct.unnest()
            fingerprints[leading[_ROW].to_numpy()] = leading.drop(_ROW).hash_rows().to_numpy() | 1
            noted = np.sort(fingerprints[fingerprints > 0])
            if (noted[1:] == noted[:-1]).any():
                check(frame.select(keys).head(STABLE_KEYS_CHECKED).collect())
        return rows.is_not_null()

    watched = pl.struct(_ROW, *keys).map_batches(watch, pl.Boolean, is_elementwise=True)
    return frame.with_row_index(_ROW).filter(watched).drop(_ROW)
