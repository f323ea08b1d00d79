"""Work through a long table in bands of scores, so that little of it is copied at a time."""

import itertools
from collections.abc import Iterator

import polars as pl

MOST_ROWS_AT_ONCE = 2**24
_BANDS = 16
"""Each takes a pass over the scores."""
_SAMPLE = 2**14


def band_floors(scores: pl.Series) -> list[pl.Expr]:
    """Give the lowest score of each band but the last, from the highest band down."""
    if len(scores) <= MOST_ROWS_AT_ONCE:
        return []
    sample = scores.gather_every(1 + len(scores) // _SAMPLE).drop_nulls().sort()
    floors = sample.gather_every(1 + len(sample) // _BANDS).unique().sort(descending=True)
    return [pl.lit(floor, scores.dtype) for floor in floors[:-1]]


def in_bands(rows: pl.DataFrame, score: str) -> Iterator[pl.DataFrame]:
    """Part the rows by their scores, the highest first. Rows that tie stay together."""
    if not (floors := band_floors(rows[score])):
        yield rows
        return
    value = pl.col(score)
    between = (value.is_between(low, high, "left") for high, low in itertools.pairwise(floors))
    for is_inside in (value >= floors[0], *between, value < floors[-1]):
        yield rows.lazy().filter(is_inside).collect(engine="streaming").rechunk()
