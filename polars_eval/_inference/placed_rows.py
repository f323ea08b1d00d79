"""Few observations in place of many, for the closed form of an AUC.

A row's influence on it is linear in the row's placement. So the rows of a class that nothing else
tells apart matter only through the mean and the variance of their placements.
"""

import polars as pl

from polars_eval._inference.observations import CLUSTER, COPIES, count_as_one
from polars_eval._metrics.ranking import Placement
from polars_eval._tally.groups import RankingGroups
from polars_eval._versions import OPAQUE


class Placed(Placement):
    """The formulas over `placed_rows`."""

    @property
    def above(self) -> pl.Expr:
        return self.score


def placed_rows(rows: pl.LazyFrame, groups: RankingGroups, placement: Placement) -> pl.LazyFrame:
    """Replace the score of some observations by what ranks `above` it."""
    score = placement.score.meta.output_name()

    def place(held: pl.DataFrame) -> pl.DataFrame:
        if not count_as_one(held):
            above = groups.over(placement.above).alias(score)
            return groups.sort(held.lazy(), score).with_columns(above).collect()
        placed = held.lazy().with_columns(groups.placements(held, score).alias(score))
        merged = placed if "rival" in held else _merged(placed, score)
        return merged.with_columns(pl.col(score) / 2).select(held.columns).collect()

    schema = {**rows.collect_schema(), score: pl.Float64()}
    return rows.map_batches(place, schema=schema, **OPAQUE)


def _merged(rows: pl.LazyFrame, score: str) -> pl.LazyFrame:
    """Put half of such rows a standard deviation above their mean, and half below.

    In a cluster only their sum matters.
    """
    place, alike = pl.col(score), rows.group_by(pl.exclude(score, "copies", "weight"))
    if CLUSTER in rows.collect_schema():
        return alike.agg(place.mean(), copies=pl.len()).with_columns(COPIES * 1.0, weight=1.0)
    moments = alike.agg(place.mean(), copies=pl.len(), deviation=place.std(ddof=0))
    sides = moments.join(pl.LazyFrame({"side": [-1.0, 1.0]}), how="cross")
    return sides.with_columns(place + pl.col("side") * pl.col("deviation"), COPIES / 2, weight=1.0)
