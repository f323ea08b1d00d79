"""Work per group with the same code whether or not there is a `by`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from polars_eval._versions import one_row


@dataclass(frozen=True)
class Groups:
    """The names of the key columns. With none, the whole table is one group."""

    keys: tuple[str, ...] = ()

    def agg(self, frame: pl.LazyFrame, exprs: Iterable[pl.Expr], *also: str) -> pl.LazyFrame:
        """Aggregate per group, and per value of the columns in `also`."""
        keys = [*self.keys, *also]
        return frame.group_by(keys).agg(exprs) if keys else one_row(frame, exprs)

    def over(self, expr: pl.Expr, *also: str) -> pl.Expr:
        """Evaluate a window within each group."""
        keys = [*self.keys, *also]
        return expr.over(keys) if keys else expr

    def with_totals(self, frame: pl.LazyFrame, **aggregates: pl.Expr) -> pl.LazyFrame:
        """Add to each row some aggregates of its group."""
        return frame.with_columns(self.over(each).alias(name) for name, each in aggregates.items())

    def join(self, left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
        """Attach to each row of `left` its group's single row of `right`, or nulls."""
        if not self.keys:
            padded = right.select(pl.all().first())
            return left.join(padded, how="cross", maintain_order="left")
        return left.join(right, self.keys, "left", nulls_equal=True, maintain_order="left")

    def cross(self, left: pl.LazyFrame, right: pl.LazyFrame) -> pl.LazyFrame:
        """Pair each row of `left` with each row of `right` in its group, in their orders."""
        if not self.keys:
            return left.join(right, how="cross", maintain_order="left_right")
        return left.join(right, self.keys, nulls_equal=True, maintain_order="left_right")

    def each(self, frame: pl.LazyFrame, values: pl.Series) -> pl.LazyFrame:
        """Give each group that has rows all of the values, in order."""
        present = self.agg(frame, [pl.len()]).filter(pl.col("len") > 0)
        paired = present.join(values.to_frame().lazy(), how="cross", maintain_order="left_right")
        return paired.drop("len")

    def sort(self, frame: pl.LazyFrame, by: str) -> pl.LazyFrame:
        """Order each group's rows from the highest value down."""
        if not self.keys:
            return frame.sort(by, descending=True)
        # Many small sorts are three times faster than one sort by several columns.
        rest = pl.exclude(self.keys)
        lists = frame.group_by(self.keys).agg(rest.sort_by(by, descending=True))
        return lists.explode(~pl.selectors.by_name(self.keys), empty_as_null=False)


class RankingGroups(Groups, ABC):
    """Groups whose engine ranks rows in memory faster than a `sort` and running sums do.

    Every row counts as one.
    """

    @abstractmethod
    def placements(self, rows: pl.DataFrame, score: str) -> pl.Series:
        """Count the rows of the other class (`actual`) above each row twice, and its ties once."""

    @staticmethod
    @abstractmethod
    def counted_up(rows: pl.DataFrame) -> pl.DataFrame:
        """Sort one or more rows of numbers by a falling `group`, and then by a rising `output`.

        That and the flag `actual` give way to how many flagged rows of the group lie `below` the
        output, and `up_to` it. The counts are unsigned, with room for their sum.
        """
