"""Put a frame in order with the sort kernel."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_eval._engines.polars.arrays import PLAIN_NUMBERS, as_array, number_groups
from polars_eval._engines.polars.bands import in_bands
from polars_eval._engines.polars.sort_kernel import sorted_columns


def in_order(rows: pl.DataFrame, keys: Sequence[str], score: str) -> pl.DataFrame:
    """Put each group's rows together, from the highest score down."""
    bands = [rows] if keys else in_bands(rows, score)
    return pl.concat((_sorted(band, keys, score) for band in bands), rechunk=False)


def _sorted(rows: pl.DataFrame, keys: Sequence[str], score: str) -> pl.DataFrame:
    """The kernel moves the columns that it can. Polars moves the rest, by the rows' numbers."""
    whole = {column.name: column.dtype for column in rows if not column.has_nulls()}
    flag = [name for name, dtype in whole.items() if dtype == pl.Boolean][:1]
    plain = [name for name, dtype in whole.items() if dtype in PLAIN_NUMBERS and name != score]
    taken = [score if whole.get(score) in PLAIN_NUMBERS else None, *flag, *plain]
    rest = [name for name in rows.columns if name not in taken]
    moved = sorted_columns(
        as_array(rows[score]),
        as_array(number_groups(rows.select(keys)).numbers) if keys else None,
        as_array(rows[flag[0]]) if flag else None,
        *(as_array(rows[name]) for name in plain),
        *([np.arange(rows.height, dtype=np.uint32)] if rest else []),
    )
    columns = {name: pl.Series(values) for name, values in zip(taken, moved, strict=False) if name}
    if rest:
        columns |= rows.select(rest)[pl.Series(moved[-1])].to_dict()
    return pl.DataFrame({name: columns[name] for name in rows.columns})
