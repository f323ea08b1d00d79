"""The metrics of a ranking, as aggregates over one group's steps in order."""

import polars as pl

from polars_eval._metrics.arithmetic import ratio, unit_of


class Ranking:
    """Formulas over `tp` and `fp`, the running totals at each distinct score."""

    def __init__(self, tp: pl.Expr, fp: pl.Expr) -> None:
        self.tp, self.fp = tp.cast(pl.Float64), fp.cast(pl.Float64)
        self.pos = self.tp - self.tp.shift(fill_value=0)
        self.neg = self.fp - self.fp.shift(fill_value=0)
        self.positives, self.negatives = self.tp.last(), self.fp.last()
        # Every product of the two classes' weights takes the negatives' in this unit.
        self._unit = unit_of(self.negatives)
        self._pairs = self.positives * (self.negatives / self._unit)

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
        return ratio(gap.abs().max(), self._pairs)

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
        return ratio((inside / self._unit * (y + dy * ratio(inside, dx) / 2)).sum(), self._pairs)


STEPS = Ranking(pl.col("tp"), pl.col("fp"))
"""The formulas over a table of running cells."""


def gini(auc: pl.Expr) -> pl.Expr:
    return 2 * auc - 1


def mcclish(area: pl.Expr, width: float) -> pl.Expr:
    """Rescale a partial area so that chance is 0.5 and perfect is 1."""
    chance = width * width / 2
    return (1 + (area - chance) / (width - chance)) / 2


def auc_of_ranks(ranks: pl.Expr, positives: pl.Expr, n: pl.Expr) -> pl.Expr:
    """The unweighted AUC from the sum of the positives' mid-ranks: an aggregate's fast path."""
    positives = positives.cast(pl.Float64)
    return ratio(ranks - positives * (positives + 1) / 2, positives * (n - positives))
