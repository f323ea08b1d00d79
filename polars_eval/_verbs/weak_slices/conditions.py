"""Put a feature's values into bins, and write the conditions that pick out runs of them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import detail_of
from polars_eval._inputs.labels import is_text
from polars_eval._verbs.searchable import MANY_VALUES, refuse_id

Array: TypeAlias = NDArray[Any]
QUANTILES = 20
"""A single condition cuts at every second one, which keeps their combinations few."""
FEW_VALUES = 12
"""With no more, each value of a number gets a bin."""
_VALUE, _SIZE, _BIN, _LOW, _HIGH = map(pl.col, ("value", "size", "bin", "low", "high"))


class Feature(NamedTuple):
    """One column, as each search sees it. A search is a group, numbered from 0."""

    bins: Array
    """Each row's. A null is in bin 0."""
    conditions: pl.DataFrame
    """`search, place, start, stop, text`. Each holds for the bins from `start` to before `stop`."""
    bands: pl.DataFrame
    """The same, for what counts as two conditions: two cuts, or one between the deciles."""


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
    if len(values.firsts) > MANY_VALUES:
        sized = rows.select(value=value, size="copies" if is_category else "n")
        refuse_id(sized, column, min_rows, is_cut=not is_category)
    # A bin begins wherever the search or the class changes, and nulls have the class -1.
    classes = _of_categories(values, min_rows) if is_category else _of_numbers(values)
    lows = _changes(values.search, np.where(values.is_given, classes, -1))
    edges = values.firsts[lows]
    lengths = np.diff(edges, append=rows.height)
    bins = pl.DataFrame(
        {
            "search": pl.Series(values.search[lows]).cast(rows["search"].dtype),
            "low": value.gather(values.order[edges]),
            "high": value.gather(values.order[edges + lengths - 1]),
            "size": np.add.reduceat(values.size, lows),
            "decile": classes[lows] // 2,
        }
    ).with_columns(bin=_LOW.is_not_null().cum_sum().over("search").cast(pl.Int32))
    of_row = np.empty(rows.height, np.min_scalar_type(bins["bin"].to_numpy().max()))
    of_row[values.order] = bins["bin"].to_numpy().astype(of_row.dtype).repeat(lengths)
    return Feature(of_row, *_conditions(bins, column, is_category, min_rows))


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


def _of_categories(values: _Values, min_rows: int) -> Array:
    """Neighbours that are too rare to be a slice share a class."""
    return np.where(values.size >= min_rows, np.arange(len(values.size)), -2)


def _of_numbers(values: _Values) -> Array:
    """A value's class is the quantile that holds the middle one of its rows."""
    size, search = values.size * values.is_given, values.search
    totals = np.bincount(search, size)
    below = size.cumsum() - size / 2 - (totals.cumsum() - totals)[search]
    quantiles = (QUANTILES * below / totals.clip(1)[search]).astype(int)
    are_few = np.bincount(search[values.is_given], minlength=len(totals)) <= FEW_VALUES
    return np.where(are_few[search], 2 * np.arange(len(size)), quantiles)


def _conditions(
    bins: pl.DataFrame, column: Column, is_category: bool, fewest: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give the single conditions, and the bands that none of them equals."""
    dtype, end = bins["low"].dtype, _BIN.max().over("search") + 1
    name = '"' + (column.stored or column.name).replace('"', '""') + '"'
    kinds = [
        (_BIN == 0, _BIN, _BIN + 1, pl.lit("IS NULL")),
        (_BIN == 0, _BIN + 1, end, pl.lit("IS NOT NULL")),
    ]
    if not dtype.is_float():
        is_one_value = (_LOW == _HIGH) & (fewest <= _SIZE)
        kinds.insert(0, (is_one_value, _BIN, _BIN + 1, "= " + _literal(_LOW, dtype)))
    cuts = _cuts(bins.clear() if is_category else bins, name)
    runs = ["search", "start", "stop"]
    listed = [
        bins.with_columns(start=start, stop=stop, text=pl.lit(name + " ") + text).filter(applies)
        for applies, start, stop, text in kinds
    ]
    below = cuts.select("search", start=1, stop="edge", text="below", is_decile="is_decile")
    above = cuts.select("search", start="edge", stop="end", text="above", is_decile="is_decile")
    listed += [below.filter("is_decile"), above.filter("is_decile")]
    singles = pl.concat(each.select(*runs, "text") for each in listed)
    singles = singles.unique(runs, keep="first", maintain_order=True)
    pairs = above.drop("stop").join(below.drop("start"), "search", maintain_order="left_right")
    pairs = pairs.filter(pl.col("start") < pl.col("stop"))
    pairs = pairs.with_columns(text=pl.format("{} AND {}", "text", "text_right"))
    bands = pl.concat(each.select(*runs, "text") for each in (below, above, pairs))
    bands = bands.join(singles, runs, "anti", maintain_order="left")
    place = pl.int_range(pl.len()).over("search")
    return singles.with_columns(place=place), bands.with_columns(place=place)


def _cuts(bins: pl.DataFrame, name: str) -> pl.DataFrame:
    """Give the conditions for `below` and `above` each bin's upper `edge`, but for the `end`."""
    dtype = bins["low"].dtype
    cut = _literal(_short_cut(dtype) if dtype.is_float() else _HIGH, dtype)
    cuts = bins.select(
        "search",
        edge=_BIN + 1,
        end=_BIN.max().over("search") + 1,
        is_decile=pl.col("decile").diff(-1) != 0,
        below=pl.lit(name + " <= ") + cut,
        above=pl.lit(name + " > ") + cut,
    )
    return cuts.filter(pl.col("edge").is_between(1, "end", "none"))


def _short_cut(dtype: pl.DataType) -> pl.Expr:
    """Give the number with the fewest digits that parts a bin from the next.

    It must do so in the column's own width and as a double, since engines compare in either.
    """
    high, above = _HIGH.cast(pl.Float64), _LOW.shift(-1).cast(pl.Float64)
    # Just below the middle, so that 5.9 and 6.0 give 5.9.
    middle = 0.501 * high + 0.499 * above

    def parts(cut: pl.Expr) -> pl.Expr:
        return cut.cast(pl.Float64).is_between(high, above, "left")

    rounded = (middle.round_sig_figs(digits) for digits in range(1, 16))
    fitting = (pl.when(parts(cut), parts(cut.cast(dtype))).then(cut) for cut in rounded)
    return pl.coalesce(*fitting, high)


def _literal(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Write a value as both Polars and DuckDB read it."""
    text = value.cast(pl.String)
    if dtype.is_float():
        # With no exponent DuckDB reads a decimal, and 1.4 rounds a long one wrongly to a float.
        is_long = text.str.len_chars() > (16 if dtype == pl.Float64 else 8)
        text = pl.when(is_long, ~text.str.contains("e")).then(text + "e0").otherwise(text)
        text = text.str.replace(r"^(-?\d+)e", "${1}.0e")  # Polars 1 needs a point before it
        return text.replace("-inf", "CAST('-inf' AS DOUBLE)")
    if dtype.is_integer() or dtype == pl.Boolean:
        return text
    if dtype == pl.Datetime("ns"):  # a plain TIMESTAMP has microseconds, and Polars 1 needs the T
        return "CAST('" + text.str.replace(" ", "T") + "' AS TIMESTAMP(9))"
    kind = {pl.Date: "DATE ", pl.Datetime: "TIMESTAMP ", pl.String: ""}[dtype.base_type()]
    return f"{kind}'" + text.str.replace_all("'", "''") + "'"
