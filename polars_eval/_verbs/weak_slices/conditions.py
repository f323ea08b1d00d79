"""Put a feature's values into bins, and write the conditions that pick out runs of them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import detail_of
from polars_eval._inputs.labels import is_text

Array: TypeAlias = NDArray[Any]
QUANTILES = 10
FEW_VALUES = 12
"""With no more, each value of a number gets a bin."""
_MANY_VALUES = 50
_VALUE, _SIZE, _BIN, _LOW, _HIGH = map(pl.col, ("value", "size", "bin", "low", "high"))


class Feature(NamedTuple):
    """One column, as each search sees it. A search is a group, numbered from 0."""

    bins: Array
    """Each row's. A null is in bin 0."""
    conditions: pl.DataFrame
    """`search, place, start, stop, text`. Each holds for the bins from `start` to before `stop`."""


class _Values(NamedTuple):
    """The distinct values of each search, rising from null."""

    order: Array
    """The rows, sorted by search and value."""
    firsts: Array
    """Where each value begins in that order."""
    search: Array
    is_given: Array
    size: Array
    """How many of its rows the metric counts."""


def as_feature(rows: pl.DataFrame, column: Column, min_rows: int) -> Feature:
    """Bin a column by the rows that the metric counts, which are those with `actual`."""
    value = rows[detail_of(column)]
    is_category = is_text(column.dtype) or column.dtype == pl.Boolean
    if is_text(column.dtype) or column.dtype.is_decimal():
        value = value.cast(pl.String if is_category else pl.Float64)
    values = _distinct(rows, value)
    if len(values.firsts) > _MANY_VALUES:
        _refuse_id(rows.select("n", value=value), column, min_rows)
    # A bin begins wherever the search or the class changes, and nulls have the class -1.
    classes = _of_categories(values, min_rows) if is_category else _of_numbers(values)
    lows = _changes(values.search, np.where(values.is_given, classes, -1))
    edges = values.firsts[lows]
    lengths = np.diff(edges, append=rows.height)
    bins = pl.DataFrame(
        {
            "search": values.search[lows],
            "low": value.gather(values.order[edges]),
            "high": value.gather(values.order[edges + lengths - 1]),
            "size": np.add.reduceat(values.size, lows),
        }
    ).with_columns(bin=_LOW.is_not_null().cum_sum().over("search").cast(pl.Int32))
    of_row = np.empty(rows.height, np.min_scalar_type(bins["bin"].to_numpy().max()))
    of_row[values.order] = bins["bin"].to_numpy().astype(of_row.dtype).repeat(lengths)
    return Feature(of_row, _conditions(bins, column, is_category, min_rows))


def _distinct(rows: pl.DataFrame, value: pl.Series) -> _Values:
    """One sort in NumPy takes a third of the time of grouping, sorting and joining in Polars."""
    if value.dtype == pl.String:
        value = value.cast(pl.Enum(value.unique().drop_nulls().sort()))
    elif value.dtype in (pl.Int128, pl.UInt128):  # which NumPy lacks
        value = value.rank("dense")
    numbers = value.to_physical().fill_null(strategy="zero").to_numpy()
    outer = 2 * rows["search"].to_numpy() + value.is_not_null().to_numpy()
    outer = outer.astype(np.min_scalar_type(outer.max()))
    order = numbers.argsort(kind="stable" if numbers.itemsize <= 2 else None)  # by radix, if short
    order = order[outer[order].argsort(kind="stable")]
    outer = np.sort(outer, kind="stable")
    firsts = _changes(outer, numbers[order])
    size = np.add.reduceat((rows["copies"] * rows["actual"]).to_numpy()[order], firsts)
    return _Values(order, firsts, outer[firsts] // 2, outer[firsts] % 2 > 0, size)


def _changes(first: Array, second: Array) -> Array:
    """Find where each run of equal pairs begins."""
    return np.flatnonzero(np.append(True, (first[1:] != first[:-1]) | (second[1:] != second[:-1])))


def _refuse_id(rows: pl.DataFrame, column: Column, min_rows: int) -> None:
    """An id is text whose many values are all rare, or whole numbers too close never to repeat."""
    if not (is_text(column.dtype) or column.dtype.is_integer()):
        return
    seen = rows.drop_nulls("value").group_by("value").agg(pl.col("n").sum())
    if is_text(column.dtype):
        is_id, fix = pl.col("n").max() < max(min_rows, 2), "put its values into fewer groups"
    else:
        # So many numbers, drawn at random from this span, would give 20 equal pairs.
        is_dense = _VALUE.max().cast(pl.Float64) - _VALUE.min() < seen.height**2 / 40
        is_id, fix = is_dense & (pl.col("n").max() == 1), "cast it to a float if it is a quantity"
    if seen.height > _MANY_VALUES and seen.select(is_id).item():
        text = "{column} looks like an id, with {values:,} values that hardly repeat; "
        raise refusal(text + f"leave it out, or {fix}", column=column, values=seen.height)


def _of_categories(values: _Values, min_rows: int) -> Array:
    """Neighbours that are too rare to be a slice share a class."""
    return np.where(values.size >= min_rows, np.arange(len(values.size)), -2)


def _of_numbers(values: _Values) -> Array:
    """A value's class is the decile that holds the middle one of its rows."""
    size, search = values.size * values.is_given, values.search
    totals = np.bincount(search, size)
    below = size.cumsum() - size / 2 - (totals.cumsum() - totals)[search]
    deciles = (QUANTILES * below / totals.clip(1)[search]).astype(int)
    are_few = np.bincount(search[values.is_given], minlength=len(totals)) <= FEW_VALUES
    return np.where(are_few[search], np.arange(len(size)), deciles)


def _conditions(bins: pl.DataFrame, column: Column, is_category: bool, fewest: int) -> pl.DataFrame:
    dtype, end = bins["low"].dtype, _BIN.max().over("search") + 1
    name = '"' + (column.stored or column.name).replace('"', '""') + '"'
    kinds = [
        (_BIN == 0, _BIN, _BIN + 1, pl.lit("IS NULL")),
        (_BIN == 0, _BIN + 1, end, pl.lit("IS NOT NULL")),
    ]
    if not dtype.is_float():
        is_one_value = (_LOW == _HIGH) & (fewest <= _SIZE)
        kinds.insert(0, (is_one_value, _BIN, _BIN + 1, "= " + _literal(_LOW, dtype)))
    if not is_category:
        bins = bins.with_columns(cut=_short_cut(dtype) if dtype.is_float() else _HIGH)
        cut = _literal(pl.col("cut"), dtype)
        is_cut = (_BIN > 0) & (end > _BIN + 1) & pl.col("cut").to_physical().is_finite()
        kinds += [(is_cut, pl.lit(1), _BIN + 1, "<= " + cut), (is_cut, _BIN + 1, end, "> " + cut)]
    listed = pl.concat(
        bins.with_columns(start=start, stop=stop, text=pl.lit(name + " ") + text).filter(applies)
        for applies, start, stop, text in kinds
    )
    distinct = listed.unique(["search", "start", "stop"], keep="first", maintain_order=True)
    place = pl.int_range(pl.len()).over("search")
    return distinct.select("search", "start", "stop", "text", place=place)


def _short_cut(dtype: pl.DataType) -> pl.Expr:
    """Give the number with the fewest digits that parts a bin from the next."""
    above = _LOW.shift(-1)
    # Just below the middle, so that 5.9 and 6.0 give 5.9.
    middle = 0.501 * _HIGH.cast(pl.Float64) + 0.499 * above.cast(pl.Float64)
    rounded = (middle.round_sig_figs(digits).cast(dtype) for digits in range(1, 16))
    fitting = (pl.when(cut.is_between(_HIGH, above, "left")).then(cut) for cut in rounded)
    return pl.coalesce(*fitting, _HIGH)


def _literal(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Write a value as both Polars and DuckDB read it."""
    text = value.cast(pl.String)
    if dtype.is_float():  # Polars 1 needs a point before an exponent
        return text.str.replace(r"^(-?\d+)e", "${1}.0e")
    if dtype.is_integer() or dtype == pl.Boolean:
        return text
    kind = {pl.Date: "DATE ", pl.Datetime: "TIMESTAMP ", pl.String: ""}[dtype.base_type()]
    return f"{kind}'" + text.str.replace_all("'", "''") + "'"
