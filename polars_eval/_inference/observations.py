"""Any tally as the independent observations that it stands for, and sums over them."""

from typing import NamedTuple, Self

import polars as pl

from polars_eval._metrics.arithmetic import ratio, shared_value
from polars_eval._metrics.probabilities import edges_reached
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Tally

COPIES, WEIGHT = pl.col("copies"), pl.col("weight")
AMOUNT = COPIES * WEIGHT
CLUSTER = "cluster"


def observations(tally: Tally, weight_kind: str | None) -> pl.LazyFrame:
    """Give `actual, predicted`, the details, and how many `copies` of one `weight` each row is."""
    rows = _rows(tally)
    schema = rows.collect_schema()
    count = pl.col("count").cast(pl.Float64) if "count" in schema else pl.lit(1.0)
    if "weight" not in schema:
        return rows.with_columns(copies=count, weight=1.0).drop("count", strict=False)
    if weight_kind == "counts":
        return rows.with_columns(copies=count * WEIGHT, weight=1.0).drop("count", strict=False)
    return rows.with_columns(WEIGHT.cast(pl.Float64), copies=count).drop("count", strict=False)


def is_clustered(rows: pl.LazyFrame) -> bool:
    return CLUSTER in rows.collect_schema()


def are_plain(tally: Tally, weight_kind: str | None) -> bool:
    """Tell whether the rows are independent and count alike, as the exact tests need."""
    schema = tally.table.collect_schema()
    return CLUSTER not in schema and ("weight" not in schema or weight_kind == "counts")


def count_as_one(rows: pl.DataFrame) -> bool:
    """Tell whether there are observations, and each is one row of weight 1."""
    return all(rows[name].min() == 1 == rows[name].max() for name in ("copies", "weight"))


def cluster_count(tally: Tally) -> list[pl.Expr]:
    """Select `n_clusters`, if there are clusters, from a table that has the `units` of a group."""
    count = pl.col("units").fill_null(0).cast(pl.Int64).alias("n_clusters")
    return [count] if is_clustered(tally.table) else []


def _rows(tally: Tally) -> pl.LazyFrame:
    if not isinstance(tally, Steps):
        return tally.pairs() if isinstance(tally, Cells) else tally.table
    rest = pl.exclude("score", "pos", "neg")
    long = tally.table.with_columns(predicted="score").select(
        rest,
        actual=pl.lit([True, False]),
        count=pl.concat_list("pos", "neg"),
    )
    return long.explode("actual", "count", empty_as_null=False).filter(pl.col("count") > 0)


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
        chosen = self._chosen(value)
        own = Moments(None if self.copies is None else self._chosen(self.copies))
        return own.total((chosen - own.mean(chosen)) ** power)

    def variance(self, value: pl.Expr) -> pl.Expr:
        """Give the sample variance, which is null for under two rows."""
        if self.copies is None:
            return self._chosen(value).var()
        n = self._chosen(self.copies).sum()
        # Measured from one of the values, so that equal values leave exactly no spread.
        shifted = value - shared_value(value)
        return pl.when(n > 1).then(self.about_the_mean(shifted, 2) / (n - 1))

    def _chosen(self, value: pl.Expr) -> pl.Expr:
        return value if self.where is None else value.filter(self.where)


_ACTUAL, _SCORE = pl.col("actual"), pl.col("score")


def is_flagged(score: str) -> pl.Expr:
    """Compare a score with a `threshold` that was chosen among the scores."""
    return pl.col(score).cast(pl.Float64) >= pl.col("threshold")


def as_amounts(rows: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """Give what each row adds to a tally of steps."""
    schema = rows.collect_schema()
    amount = pl.col("count") if "count" in schema else pl.lit(1, pl.Int64)
    amount = amount * pl.col("weight") if "weight" in schema else amount
    costs = (pl.col(name) * amount for name in Steps.SUMS if name in schema)
    return rows.select(
        *keys, *costs, score="predicted", pos=amount * _ACTUAL, neg=amount * ~_ACTUAL
    )


def pooled(amounts: pl.LazyFrame, groups: Groups, resolution: int | None) -> pl.LazyFrame:
    """Add up the amounts in each of so many equal buckets, under its lowest score."""
    if resolution is None:
        return amounts
    pool = edges_reached(_SCORE, resolution, amounts.collect_schema()["score"])
    sums = [_SCORE.min(), pl.exclude(*groups.keys, "pool", "score").sum()]
    return groups.agg(amounts.with_columns(pool=pool), sums, "pool").drop("pool")
