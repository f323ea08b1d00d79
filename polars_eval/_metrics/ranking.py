"""The metrics of a ranking, as aggregates over one group's steps in order."""

from typing import NamedTuple, TypeAlias

import polars as pl

from polars_eval._metrics.arithmetic import ratio, unit_of


class Ranking:
    """Formulas over the steps. A step is a distinct score, with the weights `pos` and `neg`.

    `tp` and `fp` are the running totals down to and including it, and `positives` and `negatives`
    those of the group. A metric is any function of sums, maxima and minima over the steps.
    """

    def __init__(self, tp: pl.Expr, fp: pl.Expr) -> None:
        self.tp, self.fp = tp.cast(pl.Float64), fp.cast(pl.Float64)
        self.pos = self.tp - self.tp.shift(fill_value=0)
        self.neg = self.fp - self.fp.shift(fill_value=0)
        self.positives, self.negatives = self.tp.last(), self.fp.last()
        # Every product of the two classes' weights takes the negatives' in this unit.
        self._unit = unit_of(self.negatives)

    @property
    def _pairs(self) -> pl.Expr:
        return self.positives * (self.negatives / self._unit)

    def auc(self, tie: float = 0.5) -> pl.Expr:
        """The share of pairs ranked correctly, where a pair within one step counts as `tie`."""
        wins = (self.neg / self._unit * (self.tp - (1 - tie) * self.pos)).sum()
        return ratio(wins, self._pairs).clip(0, 1)

    def gini(self) -> pl.Expr:
        return gini(self.auc())

    def average_precision(self) -> pl.Expr:
        precision = self.tp / (self.tp + self.fp)
        return ratio((self.pos * precision).sum(), self.positives).clip(0, 1)

    def ks(self) -> pl.Expr:
        gap = self.tp * (self.negatives / self._unit) - self.fp / self._unit * self.positives
        return ratio(gap.abs().max(), self._pairs).clip(0, 1)

    def area_to_fpr(self, width: float) -> pl.Expr:
        """The area under the curve where the false positive rate is at most `width`."""
        x, y = self.fp - self.neg, self.tp - self.pos
        return self._area(x, y, self.neg, self.pos, width * self.negatives)

    def area_to_fnr(self, width: float) -> pl.Expr:
        """The same seen from the other corner: specificity over the miss rate up to `width`."""
        x, y = self.positives - self.tp, self.negatives - self.fp
        return self._area(x, y, self.pos, self.neg, width * self.positives)

    def _area(self, x: pl.Expr, y: pl.Expr, dx: pl.Expr, dy: pl.Expr, end: pl.Expr) -> pl.Expr:
        inside = pl.min_horizontal(dx, end - x).clip(lower_bound=0)
        mean_height = y + dy * ratio(inside, dx) / 2
        return ratio((inside / self._unit * mean_height).sum(), self._pairs).clip(0, 1)


STEPS = Ranking(pl.col("tp"), pl.col("fp"))
"""The formulas over a table of running cells."""


def gini(auc: pl.Expr) -> pl.Expr:
    """Put an AUC on the scale where chance is 0."""
    return 2 * auc - 1


def mcclish(area: pl.Expr, width: float) -> pl.Expr:
    """Rescale a partial area so that chance is 0.5 and perfect is 1."""
    chance = width * width / 2
    return (1 + (area - chance) / (width - chance)) / 2


Stages: TypeAlias = list[dict[str, pl.Expr]]
"""Columns to add in turn, each a window over a group."""


def around_tie(score: pl.Expr, amount: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Add up an amount over the sorted rows before each row's tie, and through it."""
    starts, ends = (score.ne_missing(score.shift(side)) for side in (1, -1))
    through = amount.cum_sum()
    before = pl.when(starts).then(through.shift(fill_value=0)).forward_fill()
    return before, pl.when(ends).then(through).backward_fill()


def from_tie_down(score: pl.Expr, amount: pl.Expr) -> pl.Expr:
    """Add up an amount over the sorted rows from each row's tie to the end."""
    return around_tie(score.reverse(), amount.reverse())[1].reverse()


class Placement(NamedTuple):
    """Influence on a ranking, over one group's rows from the highest score down.

    Each formula ends in the columns that `_inference/influence.py` describes.
    """

    score: pl.Expr
    actual: pl.Expr
    amount: pl.Expr
    """All the weight of a row."""
    weight: pl.Expr
    """That of one of its copies."""

    @property
    def above(self) -> pl.Expr:
        """The weight of the other class that ranks above a row, with half of that which ties."""
        pos_before, pos_through = around_tie(self.score, self.amount * self.actual)
        neg_before, neg_through = around_tie(self.score, self.amount * ~self.actual)
        of_a_positive = pl.when(self.actual).then(neg_before + neg_through)
        return of_a_positive.otherwise(pos_before + pos_through) / 2

    def auc(self) -> Stages:
        """A row's `place` is the share of the other class that it is ranked rightly against."""
        pos, neg = self.amount * self.actual, self.amount * ~self.actual
        positives, negatives, place = map(pl.col, ("positives", "negatives", "place"))
        right = pl.when(self.actual).then(1 - ratio(place, negatives))
        return [
            {"positives": pos.sum(), "negatives": neg.sum(), "place": self.above},
            {
                "place": right.otherwise(ratio(place, positives)),
                "share_1": ratio(self.weight * self.actual, positives),
                "share_2": ratio(self.weight * ~self.actual, negatives),
            },
            {"estimate": ratio((pos * place).sum(), positives).clip(0, 1)},
            {"estimate": pl.when(negatives > 0).then("estimate")},
            {"z": (pl.col("share_1") + pl.col("share_2")) * (place - pl.col("estimate"))},
        ]

    def gini(self) -> Stages:
        return [*self.auc(), {"estimate": gini(pl.col("estimate")), "z": 2 * pl.col("z")}]

    def average_precision(self) -> Stages:
        """A row moves its own precision if it is positive, and that of each positive not above."""
        pos, positives = self.amount * self.actual, pl.col("positives")
        flagged, precision, pull = map(pl.col, ("flagged", "precision", "pull"))
        own = self.actual * (precision - pl.col("estimate") + pull) - pl.col("drag")
        share = ratio(self.weight * self.actual, positives)
        return [
            {"positives": pos.sum(), "flagged": around_tie(self.score, self.amount)[1]},
            {"precision": around_tie(self.score, pos)[1] / flagged},
            {
                "estimate": ratio((pos * precision).sum(), positives).clip(0, 1),
                "pull": from_tie_down(self.score, pos / flagged),
                "drag": from_tie_down(self.score, pos / flagged * precision),
            },
            {"z": ratio(self.weight, positives) * own, "share_1": share, "share_2": share},
        ]
