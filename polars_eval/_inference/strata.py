"""A metric and its limits from *strata*: the ways that a proxy and the predictions can fall.

All the rows say how large a stratum is, and those with a true label how much of it is positive.
Each of these numbers is moved in turn to its own limits, and the moves of the metric add up as
squares. That needs no derivative, and keeps the skew of a rate that rests on few labels.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from polars_eval._inference.methods import Analysis
from polars_eval._inference.resampling import Array
from polars_eval._metrics.formulas import of_cells
from polars_eval._metrics.registry import CELLS

_MOST_UNLABELLED = 0.2
"""The share of the rows that may lie in strata with no label, whose rates are guessed as half."""
_LARGEST_Z = 20
_HALVINGS = 30


class Strata:
    """The counts have a row for each group, and a column for each way that the flags can fall.

    The first flag is the proxy, and the others are the predictions of one model or two.
    """

    def __init__(
        self,
        rows: Array,
        labelled: Array,
        positive: Array,
        ways: Sequence[Sequence[bool]],
        analysis: Analysis,
    ) -> None:
        proxy, *self._predictions = np.array(ways).T
        self._formula = of_cells(analysis.metric.name, analysis.beta)
        self._rows, self._positive, self._negative = rows, positive, labelled - positive
        guess = np.where(rows > 0, 0.5, proxy)
        self._rates = np.where(labelled > 0, positive / labelled.clip(1), guess)
        self._is_unlabelled = labelled == 0
        self.value = self._value(rows, self._rates)
        """The metric, or the first model's minus the second's. NaN where it is undefined."""

    def estimates(self) -> list[Array]:
        """Give each model's metric."""
        return self._estimates(self._rows, self._rates)

    def reach(self, z: float | Array) -> tuple[Array, Array]:
        """Give how far the limits lie below and above the value, at z standard errors."""
        tail = special.ndtr(-np.reshape(z, (-1, 1)))
        # Jeffreys' limits: of each rate as a proportion, and of each size as a Poisson count.
        shape = self._positive + 0.5, self._negative + 0.5
        moves = np.hstack(
            [
                self._by_rate(np.minimum(special.betaincinv(*shape, tail), self._rates)),
                self._by_rate(np.maximum(special.betainccinv(*shape, tail), self._rates)),
                self._by_size(special.gammaincinv(self._rows + 0.5, tail).clip(0, self._rows)),
                self._by_size(special.gammainccinv(self._rows + 0.5, tail).clip(self._rows)),
            ]
        )
        return np.linalg.norm(moves.clip(max=0), axis=1), np.linalg.norm(moves.clip(0), axis=1)

    def touching_z(self) -> Array:
        """Find the z at which each group's limits just reach zero, with the sign of its value."""
        low, high = np.zeros_like(self.value), np.full_like(self.value, _LARGEST_Z)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            down, up = self.reach(middle)
            falls_short = np.where(self.value > 0, down, up) < abs(self.value)
            low, high = np.where(falls_short, middle, low), np.where(falls_short, high, middle)
        z: Array = low * np.sign(self.value)
        return z

    def is_guess(self) -> Array:
        """Tell whether a group has no label, or too many rows that matter have none like them."""
        matters = abs(self._by_rate(np.full_like(self._rates, 0.3))) > 1e-12
        guessed = (self._rows * (self._is_unlabelled & matters)).sum(axis=1)
        is_much = guessed > _MOST_UNLABELLED * self._rows.sum(axis=1)
        is_guess: Array = is_much | self._is_unlabelled.all(axis=1)
        return is_guess

    def _by_rate(self, rates: Array) -> Array:
        """Give the move of the value if one stratum alone had the other rate, for each stratum."""
        moved = self._value(self._rows[:, None], _each_replaced(self._rates, rates))
        return moved - self.value[:, None]

    def _by_size(self, rows: Array) -> Array:
        moved = self._value(_each_replaced(self._rows, rows), self._rates[:, None])
        return moved - self.value[:, None]

    def _value(self, rows: Array, rates: Array) -> Array:
        first, *second = self._estimates(rows, rates)
        return first - second[0] if second else first

    def _estimates(self, rows: Array, rates: Array) -> list[Array]:
        classes, estimates = (rows * rates, rows * (1 - rates)), []
        for flagged in self._predictions:
            sums = [(each * side).sum(axis=-1) for side in (flagged, ~flagged) for each in classes]
            cells = pl.DataFrame(dict(zip(CELLS, map(np.ravel, sums), strict=True)))
            values = cells.select(self._formula).to_series().to_numpy()
            estimates.append(values.reshape(sums[0].shape))
        return estimates


def _each_replaced(values: Array, others: Array) -> Array:
    """Copy each group's values once for each stratum, which there has the other value."""
    return np.where(np.eye(values.shape[1], dtype=bool), others[:, None], values[:, None])
