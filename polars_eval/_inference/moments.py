"""Sums, means and variances over outcomes, each of which may have a `count` of equal rows."""

from typing import NamedTuple, Self

import polars as pl

from polars_eval._metrics.arithmetic import ratio


class Moments(NamedTuple):
    """Aggregates over some of a group's rows."""

    copies: pl.Expr | None
    where: pl.Expr | None = None

    @classmethod
    def of(cls, rows: pl.LazyFrame, where: pl.Expr | None = None) -> Self:
        return cls(pl.col("count") if "count" in rows.collect_schema() else None, where)

    def total(self, value: pl.Expr) -> pl.Expr:
        if self.copies is not None:
            value = value * self.copies.cast(pl.Float64)
        return self._chosen(value).sum()

    def mean(self, value: pl.Expr) -> pl.Expr:
        if self.copies is None:
            return self._chosen(value).mean()
        return ratio(self.total(value), self._chosen(self.copies).sum())

    def about_the_mean(self, value: pl.Expr, power: int) -> pl.Expr:
        """Add up a power of the distances from the mean."""
        # Measured from one of the values, so that equal values leave exactly no spread.
        chosen = self._chosen(value)
        shifted = chosen - chosen.first()
        own = Moments(None if self.copies is None else self._chosen(self.copies))
        return own.total((shifted - own.mean(shifted)) ** power)

    def variance(self, value: pl.Expr) -> pl.Expr:
        """Give the sample variance, which is null for under two rows."""
        if self.copies is None:
            return self._chosen(value).var()
        n = self._chosen(self.copies).sum()
        return pl.when(n > 1).then(self.about_the_mean(value, 2) / (n - 1))

    def _chosen(self, value: pl.Expr) -> pl.Expr:
        return value if self.where is None else value.filter(self.where)
