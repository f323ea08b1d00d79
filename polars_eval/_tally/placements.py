"""The tally of DeLong's interval and test, from an engine that ranks the rows where they are."""

from dataclasses import dataclass, field

from polars_eval._tally.tally import Tally


@dataclass(frozen=True, eq=False, repr=False)
class Placements(Tally):
    """A row `positives, negatives, wins, pos_squares, neg_squares` for each group.

    `wins` adds up the positives' placements. The squares are those of each class's placements
    about their mean. With two models there is `rival_wins`, and the squares are of differences.
    """

    rows: Tally = field(kw_only=True)
    """The finer tally, of at least the groups that are too small for DeLong's method."""
