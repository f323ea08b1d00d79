"""A tally whose last key is a slice, and the reference that each slice is set against."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from polars_eval._errors import ColumnName, listing, refusal
from polars_eval._inputs.columns import Column
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES, Tally


@dataclass(frozen=True)
class Slices:
    """Each slice of a group is compared with its `reference` slices, or else with all the rest."""

    tally: Tally
    reference: pl.Series | None
    column: ColumnName

    @property
    def key(self) -> str:
        return self.tally.groups.keys[-1]

    @property
    def outer(self) -> Groups:
        """The groups within which slices are compared."""
        return replace(self.tally.groups, keys=self.tally.groups.keys[:-1])

    @property
    def is_reference(self) -> pl.Expr:
        if self.reference is None:
            return pl.col(self.key).is_null() & False  # a bare constant can break a filter
        return pl.col(self.key).is_in(self.reference.implode(), nulls_equal=True)

    def of_reference(self, count: pl.Expr, *also: str) -> pl.Expr:
        """Add up a count over each slice's reference, in a table with a row for each slice."""
        if self.reference is None:
            return self.outer.over(count.sum(), *also) - count
        return self.outer.over((count * self.is_reference).sum(), *also)

    def sizes(self) -> pl.LazyFrame:
        """Give `n, n_dropped, n_reference` for each slice that has a row in the result."""
        sizes = self.tally.sizes().map_batches(self._with_every_reference)
        others = self.of_reference(pl.col("n"))
        counted = sizes.select(*self.tally.groups.keys, *SIZES, n_reference=others)
        return counted.filter(~self.is_reference)

    def _with_every_reference(self, sizes: pl.DataFrame) -> pl.DataFrame:
        """A value that the whole table lacks is a typing mistake."""
        if self.reference is None or sizes.is_empty():
            return sizes
        seen = sizes[self.key].unique().sort()
        absent = self.reference.filter(~self.reference.is_in(seen.implode(), nulls_equal=True))
        if absent.is_empty():
            return sizes
        raise refusal(
            "{argument=value} does not occur in {column}; pass one of {choices}",
            argument="reference",
            value=_shown(absent)[0],
            column=self.column,
            choices=listing(
                _shown(seen.cast(pl.String) if seen.dtype.is_temporal() else seen), "or"
            ),
        )


def _shown(values: pl.Series) -> list[object]:
    """Give the first values, and combinations as the tuples that a caller writes."""
    first = values.head(11)
    return list(first.struct.unnest().rows() if values.dtype == pl.Struct else first)


@dataclass(frozen=True)
class Slicing:
    """The columns whose combinations are the slices, and those that are the `reference`."""

    columns: tuple[Column, ...]
    reference: pl.Series | None

    def apply(self, verb: Callable[..., pl.LazyFrame], tally: Tally) -> pl.LazyFrame:
        """Run a verb on a tally whose last keys are the columns. It sees them as one struct."""
        if len(self.columns) == 1:
            return verb(tally, reference=self.reference, column=self.columns[0])
        outer, keys = (
            tally.groups.keys[: -len(self.columns)],
            tally.groups.keys[-len(self.columns) :],
        )
        packed = pl.struct(pl.col(key).alias(str(place)) for place, key in enumerate(keys))
        as_one = replace(
            tally,
            table=tally.table.with_columns(slice=packed).drop(keys),
            row_counts=tally.row_counts.with_columns(slice=packed).drop(keys),
            groups=replace(tally.groups, keys=(*outer, "slice")),
        )
        name = ColumnName("slice", ", ".join(column.name for column in self.columns), None)
        result = verb(as_one, reference=self.reference, column=name)
        return result.with_columns(pl.col("slice").struct.rename_fields(keys)).unnest("slice")
