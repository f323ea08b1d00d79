"""How unlikely each candidate's share of bad rows is, were it no worse than the rest."""

import numpy as np
import polars as pl
from scipy.special import xlogy

from polars_eval._inference.observations import CLUSTER, WEIGHT
from polars_eval._verbs.weak_slices.candidates import Candidates
from polars_eval._verbs.weak_slices.conditions import Array

_BLOCK = 2**16
"""So many candidates are judged at a time, which keeps the memory small."""


class Surprise:
    """The sums of the rows that are still in the search, and the statistic that they give.

    Weights and clusters make a side count as fewer rows. A cluster does so only as far as its rows
    are alike both in being bad and in the candidate's features.
    """

    def __init__(self, rows: pl.DataFrame, candidates: Candidates, is_bad: Array, plain: bool):
        self._candidates, self._is_bad, self._counts = candidates, is_bad, rows["actual"].to_numpy()
        copies = rows["copies"].to_numpy() * self._counts
        amounts, self._alike = [copies], None
        if not plain:
            weight = rows.select(WEIGHT / WEIGHT.max().over("search")).to_series().to_numpy()
            amounts += [copies * weight, copies * weight**2]
        if CLUSTER in rows:
            unit = rows.select(pl.struct("search", CLUSTER).rank("dense")).to_series().to_numpy()
            clusters = _Clusters(candidates.search, unit, copies * weight, weight)
            of_features = np.stack([clusters.alike(bins) for bins in candidates.bins], 1)
            self._alike = clusters.alike(is_bad)[:, None] * candidates.greatest(of_features)
            amounts.append(clusters.pairs)
        self._amounts = np.stack(amounts)
        self._sums, self._overall = candidates.totals(self._counts, is_bad, self._amounts)

    def rows(self) -> tuple[Array, Array]:
        """Count the rows of each candidate, and of its search."""
        return self._sums[0].sum(0), self._overall[0].sum(0)

    def remove(self, rows: Array) -> None:
        sums, overall = self._candidates.totals(rows & self._counts, self._is_bad, self._amounts)
        self._sums -= sums
        self._overall -= overall

    def of(self, wanted: Array) -> Array:
        """Give the likelihood ratio statistic of the wanted candidates that are worse, else 0."""
        surprise, places = np.zeros(wanted.shape), np.flatnonzero(wanted)
        for first in range(0, len(places), _BLOCK):
            block = np.divmod(places[first : first + _BLOCK], wanted.shape[1])
            with np.errstate(all="ignore"):  # a side may have no rows left
                surprise[block] = np.nan_to_num(self._statistic(*block))
        return surprise

    def _statistic(self, searches: Array, numbers: Array) -> Array:
        own = np.ascontiguousarray(self._sums[:, :, searches, numbers])
        # By amount, then the slice and the rest, then good and bad rows.
        sides = np.stack([own, self._overall[..., 0].take(searches, -1) - own], 1)
        copies, weights, squares = sides[:3] if len(sides) > 1 else [sides[0]] * 3
        if self._alike is not None:
            squares = squares + self._alike[searches, numbers] * sides[3]
        total = weights.sum(1)
        size, rate = total**2 / squares.sum(1), (weights[:, 1] / total).clip(0, 1)
        pooled = (size * rate).sum(0) / size.sum(0)
        gain = xlogy(rate, rate / pooled) + xlogy(1 - rate, (1 - rate) / (1 - pooled))
        is_worse = (rate[0] > rate[1]) & (copies.sum(1) > 0).all(0)
        return np.where(is_worse, 2 * (size * gain).sum(0), 0)


class _Clusters:
    """Each row's search and cluster, with its `weight`, and its `amount` for all its copies."""

    def __init__(self, search: Array, unit: Array, amount: Array, weight: Array) -> None:
        self._search, self._unit, self._amount, self._weight = search, unit, amount, weight
        self.pairs = amount * self._of_mates(np.ones(len(unit)))

    def _of_mates(self, value: Array) -> Array:
        """Add up a weighted value over the other rows of each row's cluster."""
        sums = np.bincount(self._unit, self._amount * value)[self._unit]
        return np.asarray(sums - self._weight * value)

    def alike(self, value: Array) -> Array:
        """Give each search the correlation of a value between two rows of a cluster."""

        def mean(values: Array, weights: Array) -> Array:
            sums, totals = (np.bincount(self._search, each) for each in (values, weights))
            return np.divide(sums, totals, out=np.zeros_like(sums), where=totals > 0)

        gap = value - mean(self._amount * value, self._amount)[self._search]
        variance = mean(self._amount * gap**2, self._amount)[self._search]
        return mean(self._amount * gap * self._of_mates(gap), self.pairs * variance).clip(0, 1)
