"""Count the rows of every conjunction of conditions, in all searches at once."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_eval._errors import refusal
from polars_eval._verbs.weak_slices.conditions import Array, Feature

MOST_CANDIDATES = 10_000_000


class Candidates:
    """Each has one condition on each of a set of features. They are numbered set by set."""

    def __init__(self, features: Sequence[Feature], search: Array, depth: int) -> None:
        self.search, self.searches = search, int(search.max()) + 1
        self.bins = [feature.bins for feature in features]
        self.widths = [int(bins.max()) + 1 for bins in self.bins]
        self.starts = [self._padded(each.conditions, "start") for each in features]
        self.stops = [self._padded(each.conditions, "stop") for each in features]
        self.conditions = [each.conditions for each in features]
        usable = [i for i, each in enumerate(self.conditions) if each.height]
        self.sets = [s for d in range(depth) for s in itertools.combinations(usable, d + 1)]
        sizes = [math.prod(self.starts[i].shape[1] for i in each) for each in self.sets]
        if (count := sum(sizes) * self.searches) > MOST_CANDIDATES:
            raise refusal(
                f"the search has {count:,} candidate slices, over the limit of "
                f"{MOST_CANDIDATES:,}; lower {{argument}}, or pass fewer {{features}} or groups",
                argument="depth",
            )
        self.firsts = np.cumsum([0, *sizes])
        self.depths = np.array([len(each) for each in self.sets], int).repeat(sizes)

    def _padded(self, conditions: pl.DataFrame, end: str) -> Array:
        """Give an end of each search's conditions. One with fewer gets some that hold no bin."""
        search, place = (conditions[name].to_numpy() for name in ("search", "place"))
        ends = np.zeros((self.searches, place.max(initial=-1) + 1), np.intp)
        ends[search, place] = conditions[end].to_numpy()
        return ends

    def totals(self, chosen: Array, is_bad: Array, amounts: Array) -> tuple[Array, Array]:
        """Add up some rows by amount, `is_bad`, search and candidate; and with no condition."""
        rows = np.flatnonzero(chosen)
        bins, amounts = [each[rows] for each in self.bins], amounts[:, rows].copy()
        outer = is_bad[rows] * self.searches + self.search[rows].astype(np.intp)
        totals = np.empty((len(amounts), 2, self.searches, self.firsts[-1]))
        # Sets that differ only in their last feature share the rest of each row's cell.
        shared, cell_of_shared = None, outer
        for features, first, end in zip(self.sets, self.firsts, self.firsts[1:], strict=False):
            if features[:-1] != shared:
                shared, cell_of_shared = features[:-1], outer
                for i in shared:
                    cell_of_shared = cell_of_shared * self.widths[i] + bins[i]
            cell = cell_of_shared * self.widths[features[-1]]
            cell += bins[features[-1]]
            shape = (2, self.searches, *(self.widths[i] for i in features))
            sums = [np.bincount(cell, each, math.prod(shape)).reshape(shape) for each in amounts]
            totals[..., first:end] = self._of_conditions(np.stack(sums), features)
        overall = np.stack([np.bincount(outer, each, 2 * self.searches) for each in amounts])
        return totals, overall.reshape(*totals.shape[:3], 1)

    def _of_conditions(self, sums: Array, features: Sequence[int]) -> Array:
        """From sums by bin to sums by condition, one feature's axis at a time."""
        for i in features:
            by_bin = np.moveaxis(sums, 3, -1)
            below = np.concatenate([np.zeros_like(by_bin[..., :1]), by_bin.cumsum(-1)], -1)
            shape = (1, 1, self.searches, *[1] * (len(features) - 1), -1)
            start, stop = (ends[i].reshape(shape) for ends in (self.starts, self.stops))
            sums = np.take_along_axis(below, stop, -1) - np.take_along_axis(below, start, -1)
        return sums.reshape(*sums.shape[:3], -1)

    def greatest(self, of_features: Array) -> Array:
        """From a figure for each search and feature, give each candidate its features' greatest."""
        of_sets = np.array([of_features[:, each].max(1) for each in self.sets])
        return of_sets.reshape(-1, self.searches).T.repeat(np.diff(self.firsts), 1)

    def places(self, chosen: Array) -> Array:
        """Give the condition on each feature, or -1, of each search's chosen candidate."""
        which = np.searchsorted(self.firsts, chosen, "right") - 1
        places = np.full((len(self.bins), self.searches), -1)
        for number in np.unique(which):
            features, searches = self.sets[number], np.flatnonzero(which == number)
            shape = [self.starts[i].shape[1] for i in features]
            within = chosen[searches] - self.firsts[number]
            places[np.ix_(features, searches)] = np.unravel_index(within, shape)
        return places

    def holds(self, places: Array) -> Array:
        """Say for each row whether it meets its search's conditions."""
        inside, every = np.ones(len(self.search), bool), np.arange(self.searches)
        for i in np.flatnonzero((places >= 0).any(1)):
            start = np.where(places[i] < 0, 0, self.starts[i][every, places[i]])
            stop = np.where(places[i] < 0, self.widths[i], self.stops[i][every, places[i]])
            inside &= (self.bins[i] >= start[self.search]) & (self.bins[i] < stop[self.search])
        return inside

    def texts(self, places: Array) -> pl.DataFrame:
        """Give each `search` its `slice` in SQL."""
        parts = (
            each.filter(each["place"].to_numpy() == own[each["search"].to_numpy()])
            for each, own in zip(self.conditions, places, strict=True)
        )
        return pl.concat(parts).group_by("search").agg(slice=pl.col("text").str.join(" AND "))
