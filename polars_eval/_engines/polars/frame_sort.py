"""Put a Polars frame in order with the sort kernel.

A long table is sorted in *bands*, or ranges of scores, so that only one is copied at a time.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np
import polars as pl

from polars_eval._engines.polars.sort_kernel import Array, sorted_columns
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Pick, Steps
from polars_eval._versions import OPAQUE

MOST_ROWS_AT_ONCE = 2**24
_BANDS = 16
"""Each takes a pass over the scores."""
_SAMPLE_ROWS = 2**14
_WIDEST_KEY = 2**20
_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_NUMPY_NUMBERS = {*_INTEGERS, pl.Float32, pl.Float64}


def in_order(rows: pl.DataFrame, keys: Sequence[str], score: str) -> pl.DataFrame:
    """Put each group's rows together, from the highest score down."""
    bands = [rows] if keys else in_bands(rows, score)
    return pl.concat((_sorted(band, keys, score) for band in bands), rechunk=False)


def in_bands(rows: pl.DataFrame, score: str, bands: int | None = None) -> Iterator[pl.DataFrame]:
    """Part the rows by their scores, the highest first. Rows that tie stay together."""
    if not (floors := _band_floors(rows[score], bands or _BANDS)):
        yield rows
        return
    value = pl.col(score)
    between = (value.is_between(low, high, "left") for high, low in itertools.pairwise(floors))
    for is_inside in (value >= floors[0], *between, value < floors[-1]):
        yield rows.lazy().filter(is_inside).collect(engine="streaming")


def picked_in_bands(rows: pl.LazyFrame, as_steps: Sequence[pl.Expr], pick: Pick) -> pl.LazyFrame:
    """Trace the curve of one group's rows a band at a time, and stack what `pick` keeps of each."""

    def steps(ordered: pl.LazyFrame) -> Steps:
        return Steps(ordered, ordered, Groups(), presorted=ordered)

    def picked(held: pl.DataFrame) -> pl.DataFrame:
        totals, bands = _band_totals(held, as_steps), in_bands(held, "output")

        def of_band(place: int) -> pl.DataFrame:
            """Its running cells are those of its own rows, between the other bands' totals."""
            own = in_order(next(bands), (), "output").lazy().select(as_steps)
            above, below = totals[:place], totals[place + 1 :]
            whole = steps(pl.concat([above.lazy(), own, below.lazy()]))
            curve = whole.running().slice(place) if place else whole.curve()
            is_own = pl.col("threshold").shift(-below.height).is_not_null()
            return pick(curve.filter(is_own)).collect()

        return pl.concat(of_band(place) for place in range(max(1, totals.height)))

    schema = pick(steps(rows.select(as_steps)).curve()).collect_schema()
    return rows.map_batches(picked, schema=schema, **OPAQUE)


def number_groups(keys: pl.DataFrame) -> tuple[pl.Series, Callable[[pl.Series], pl.DataFrame]]:
    """Give a number for each row's group, and the way back from numbers to keys."""
    first = keys.to_series()
    if keys.width == 1 and first.dtype in _INTEGERS and len(first) and not first.has_nulls():
        low, high = cast(tuple[int, int], (first.min(), first.max()))
        # Integers that lie close together can be their own numbers.
        if high - low < max(_WIDEST_KEY, len(first)) and high < 2**63:
            return first, lambda numbers: numbers.cast(first.dtype).to_frame(first.name)
    distinct = keys.lazy().unique().collect()
    numbered = distinct.lazy().with_row_index("number")
    found = Groups(tuple(keys.columns)).join(keys.lazy(), numbered)
    return found.select("number").collect()["number"], lambda numbers: distinct[numbers]


def as_array(column: pl.Series) -> Array:
    """Give a column as it is or, if NumPy lacks its type, as ranks."""
    is_plain = column.dtype in _NUMPY_NUMBERS or column.dtype == pl.Boolean
    values = column if is_plain else column.rank("dense")
    chunks = [chunk.to_numpy() for chunk in values.get_chunks()]
    # NumPy joins long chunks faster than Polars does, and gives the memory back sooner.
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def _sorted(rows: pl.DataFrame, keys: Sequence[str], score: str) -> pl.DataFrame:
    """The kernel moves the columns that it can. Polars moves the rest, by the rows' numbers."""
    types = {column.name: column.dtype for column in rows if not column.has_nulls()}
    flag = [name for name, dtype in types.items() if dtype == pl.Boolean][:1]
    plain = [name for name, dtype in types.items() if dtype in _NUMPY_NUMBERS and name != score]
    # A score that was sorted as ranks is one of the rest.
    moved_names = [score if types.get(score) in _NUMPY_NUMBERS else None, *flag, *plain]
    rest = [name for name in rows.columns if name not in moved_names]
    moved = sorted_columns(
        as_array(rows[score]),
        as_array(number_groups(rows.select(keys))[0]) if keys else None,
        as_array(rows[flag[0]]) if flag else None,
        *(as_array(rows[name]) for name in plain),
        *([np.arange(rows.height, dtype=np.uint32)] if rest else []),
    )
    columns = {k: pl.Series(values) for k, values in zip(moved_names, moved, strict=False) if k}
    if rest:
        columns |= rows.select(rest)[pl.Series(moved[-1])].to_dict()
    return pl.DataFrame({name: columns[name] for name in rows.columns})


def _band_floors(scores: pl.Series, bands: int) -> list[pl.Expr]:
    """Give the lowest score of each band but the last, from the highest band down."""
    if len(scores) <= MOST_ROWS_AT_ONCE:
        return []
    sample = scores.gather_every(1 + len(scores) // _SAMPLE_ROWS).drop_nulls().sort()
    floors = sample.gather_every(1 + len(sample) // bands).unique().sort(descending=True)
    return [pl.lit(floor, scores.dtype) for floor in floors[:-1]]


def _band_totals(rows: pl.DataFrame, as_steps: Sequence[pl.Expr]) -> pl.DataFrame:
    """Add up each band as one step, if there are several."""
    if not (floors := _band_floors(rows["output"], _BANDS)):
        return rows.clear().select(as_steps)
    score = pl.col("score")
    band = pl.sum_horizontal((floor > score).cast(pl.UInt8) for floor in floors)
    bands = rows.lazy().select(as_steps).group_by(band=band)
    return bands.agg(score.first(), pl.exclude("score").sum()).sort("band").collect().drop("band")
