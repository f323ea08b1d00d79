"""Weighted kappa, for classes that have an order."""

import polars as pl

from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.ordered_classes import KAPPA, placed_classes, with_distances
from polars_eval._verbs.row_limit import Verb


def with_weighted_kappa(kind: str, verb: Verb[Cells], order: pl.Series | None) -> Verb[Cells]:
    """Make a verb with one row a group give this `kappa` for its own."""

    def weighted(cells: Cells) -> pl.LazyFrame:
        table = verb(cells)
        both = cells.groups.join(table.drop("kappa"), weighted_kappa(cells, kind, order))
        return both.select(table.collect_schema().names())

    return weighted


def weighted_kappa(cells: Cells, kind: str, order: pl.Series | None = None) -> pl.LazyFrame:
    """Give each group's `kappa`, where an error weighs by how far apart its classes lie.

    They lie at their places in `order`, or else at their ranks among the classes that occur.
    """
    pairs, groups = cells.pairs(), cells.groups
    return kappa_of_places(pairs, placed_classes(pairs, groups, order), groups, kind)


def kappa_of_places(
    pairs: pl.LazyFrame, classes: pl.LazyFrame, groups: Groups, kind: str
) -> pl.LazyFrame:
    """Give each group's `kappa` from its classes' cells and their `place` on the scale."""
    return groups.agg(with_distances(pairs, classes, groups, kind), [KAPPA])
