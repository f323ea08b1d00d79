"""Put a feature's values into bins, and write the conditions that pick out runs of them."""

from typing import NamedTuple

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference.observations import COPIES
from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import detail_of
from polars_eval._inputs.labels import is_text

QUANTILES = 10
FEW_VALUES = 12
"""With no more, each value of a number gets a bin."""
_MANY_VALUES = 50
_VALUE, _SIZE, _BIN, _LOW, _HIGH = map(pl.col, ("value", "size", "bin", "low", "high"))


class Feature(NamedTuple):
    """One column, as each search sees it. A search is a group, numbered from 0."""

    bins: pl.Series
    """Each row's. A null is in bin 0."""
    conditions: pl.DataFrame
    """`search, place, start, stop, text`. Each holds for the bins from `start` to before `stop`."""


def as_feature(rows: pl.DataFrame, column: Column, min_rows: int) -> Feature:
    """Bin a column by the rows that the metric counts, which are those with `actual`."""
    value = pl.col(detail_of(column))
    is_category = is_text(column.dtype) or column.dtype == pl.Boolean
    if is_text(column.dtype) or column.dtype.is_decimal():
        value = value.cast(pl.String if is_category else pl.Float64)
    own = rows.lazy().select("search", "n", value=value, size=COPIES * pl.col("actual"))
    values = own.group_by("search", "value").agg(pl.col("size", "n").sum()).collect()
    _refuse_id(values, column, min_rows)
    ordered = values.sort("search", "value")
    binned = ordered.with_columns(bin=_of_categories(min_rows) if is_category else _of_numbers())
    on = ["search", "value"]
    found = own.join(binned.lazy(), on, "left", nulls_equal=True, maintain_order="left")
    ends = [_VALUE.first().alias("low"), _VALUE.last().alias("high"), _SIZE.sum()]
    bins = binned.group_by("search", "bin", maintain_order=True).agg(ends)
    conditions = _conditions(bins.lazy(), column, is_category, min_rows)
    return Feature(found.select("bin").collect().to_series(), conditions.collect())


def _refuse_id(values: pl.DataFrame, column: Column, min_rows: int) -> None:
    """An id is text whose many values are all rare, or whole numbers too close never to repeat."""
    if not (is_text(column.dtype) or column.dtype.is_integer()):
        return
    seen = values.drop_nulls("value").group_by("value").agg(pl.col("n").sum())
    if seen.height <= _MANY_VALUES:
        return
    if is_text(column.dtype):
        is_id, fix = pl.col("n").max() < max(min_rows, 2), "put its values into fewer groups"
    else:
        # So many numbers, drawn at random from this span, would give 20 equal pairs.
        is_dense = _VALUE.max().cast(pl.Float64) - _VALUE.min() < seen.height**2 / 40
        is_id, fix = is_dense & (pl.col("n").max() == 1), "cast it to a float if it is a quantity"
    if seen.select(is_id).item():
        text = "{column} looks like an id, with {values:,} values that hardly repeat; "
        raise refusal(text + f"leave it out, or {fix}", column=column, values=seen.height)


def _of_categories(min_rows: int) -> pl.Expr:
    """Values too rare to be a slice share bin 1."""
    is_common = _VALUE.is_not_null() & (min_rows <= _SIZE)
    return (is_common.cum_sum().over("search") * is_common + _VALUE.is_not_null()).cast(pl.Int32)


def _of_numbers() -> pl.Expr:
    """A value falls in the decile that holds the middle one of its rows."""
    size = _SIZE * _VALUE.is_not_null()
    middle = (size.cum_sum() - size / 2) * QUANTILES // size.sum().clip(1)
    place = pl.when(_VALUE.count() <= FEW_VALUES).then(pl.int_range(pl.len())).otherwise(middle)
    is_new = _VALUE.is_not_null() & (place.ne_missing(place.shift()) | _VALUE.shift().is_null())
    return is_new.cum_sum().over("search").cast(pl.Int32)


def _conditions(bins: pl.LazyFrame, column: Column, is_category: bool, fewest: int) -> pl.LazyFrame:
    dtype, end = bins.collect_schema()["low"], _BIN.max().over("search") + 1
    name = '"' + (column.stored or column.name).replace('"', '""') + '"'
    kinds = [
        (_BIN == 0, _BIN, _BIN + 1, pl.lit("IS NULL")),
        (_BIN == 0, _BIN + 1, end, pl.lit("IS NOT NULL")),
    ]
    if not dtype.is_float():
        is_one_value = (_BIN > int(is_category)) & (_LOW == _HIGH) & (fewest <= _SIZE)
        kinds.insert(0, (is_one_value, _BIN, _BIN + 1, "= " + _literal(_LOW, dtype)))
    if not is_category:
        bins = bins.with_columns(cut=_short_cut(dtype) if dtype.is_float() else _HIGH)
        cut = _literal(pl.col("cut"), dtype)
        is_cut = (_BIN > 0) & (end > _BIN + 1) & pl.col("cut").to_physical().is_finite()
        kinds += [(is_cut, pl.lit(1), _BIN + 1, "<= " + cut), (is_cut, _BIN + 1, end, "> " + cut)]
    bins = bins.collect().lazy()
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
    middle = _HIGH.cast(pl.Float64) / 2 + above.cast(pl.Float64) / 2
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
