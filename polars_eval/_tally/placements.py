"""The tally of DeLong's interval and test, from an engine that ranks the rows where they are."""

from dataclasses import dataclass

from polars_eval._tally.tally import Tally


@dataclass(frozen=True, eq=False, repr=False)
class Placements(Tally):
    """A row `positives, negatives, wins, pos_squares, neg_squares` for each group.

    `wins` adds up the positives' placements. The squares are those of each class's placements
    about their mean. With two models there is `rival_wins`, the squares are of differences, and
    `pos_cubes` and `neg_cubes` are their like.
    """
