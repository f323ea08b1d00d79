"""Count the rows of every conjunction of conditions, in all searches at once."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from polars_eval._errors import refusal
from polars_eval._verbs.weak_slices.conditions import Array, Feature

MOST_CANDIDATES = 10_000_000


def _depth(parts: Sequence[int]) -> int:
    return sum(1 + part % 2 for part in parts)


def _sets(parts: Sequence[int], depth: int) -> Iterator[tuple[int, ...]]:
    """Give each set of parts of different features that has at most `depth` conditions."""
    for first in parts:
        if (left := depth - _depth([first])) >= 0:
            yield (first,)
        if left > 0:
            later = [part for part in parts if part // 2 > first // 2]
            yield from ((first, *rest) for rest in _sets(later, left))


class Candidates:
    """Each takes one row from each of a set of parts. They are numbered set by set.

    Feature `i` has two parts: `2 * i` is its single conditions, and `2 * i + 1` its bands.
    Where each search has a chosen candidate, -1 stands for none.
    """

    def __init__(self, features: Sequence[Feature], search: Array, depth: int) -> None:
        self.search, self.searches = search, int(search.max()) + 1
        self.bins = [feature.bins for feature in features]
        self.widths = [int(bins.max()) + 1 for bins in self.bins]
        self.parts = [part for each in features for part in (each.conditions, each.bands)]
        self.starts = [self._padded(part, "start") for part in self.parts]
        self.stops = [self._padded(part, "stop") for part in self.parts]
        usable = [i for i, part in enumerate(self.parts) if part.height]
        self.sets = sorted(_sets(usable, depth), key=_depth)
        sizes = [math.prod(self.starts[i].shape[1] for i in each) for each in self.sets]
        if (count := sum(sizes) * self.searches) > MOST_CANDIDATES:
            raise refusal(
                f"the search has {count:,} candidate slices, over the limit of "
                f"{MOST_CANDIDATES:,}; lower {{argument}}, or pass fewer {{features}} or groups",
                argument="depth",
            )
        self.firsts = np.cumsum([0, *sizes])
        self.depths = np.array([_depth(each) for each in self.sets], int).repeat(sizes)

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
        for parts, first, end in zip(self.sets, self.firsts, self.firsts[1:], strict=False):
            features = [part // 2 for part in parts]
            if features[:-1] != shared:
                shared, cell_of_shared = features[:-1], outer
                for i in shared:
                    cell_of_shared = cell_of_shared * self.widths[i] + bins[i]
            cell = cell_of_shared * self.widths[features[-1]]
            cell += bins[features[-1]]
            shape = (2, self.searches, *(self.widths[i] for i in features))
            sums = [np.bincount(cell, each, math.prod(shape)).reshape(shape) for each in amounts]
            totals[..., first:end] = self._of_conditions(np.stack(sums), parts)
        overall = np.stack([np.bincount(outer, each, 2 * self.searches) for each in amounts])
        return totals, overall.reshape(*totals.shape[:3], 1)

    def _of_conditions(self, sums: Array, parts: Sequence[int]) -> Array:
        """From sums by bin to sums by condition, one feature's axis at a time."""
        for i in parts:
            by_bin = np.moveaxis(sums, 3, -1)
            below = np.concatenate([np.zeros_like(by_bin[..., :1]), by_bin.cumsum(-1)], -1)
            shape = (1, 1, self.searches, *[1] * (len(parts) - 1), -1)
            start, stop = (ends[i].reshape(shape) for ends in (self.starts, self.stops))
            sums = np.take_along_axis(below, stop, -1) - np.take_along_axis(below, start, -1)
        return sums.reshape(*sums.shape[:3], -1)

    def greatest(self, of_features: Array) -> Array:
        """From a figure for each search and feature, give each candidate its features' greatest."""
        of_sets = np.array([of_features[:, np.array(each) // 2].max(1) for each in self.sets])
        return of_sets.reshape(-1, self.searches).T.repeat(np.diff(self.firsts), 1)

    def _places(self, chosen: Array) -> Array:
        """Give the row of each part, or -1, that each search's chosen candidate takes."""
        which = np.searchsorted(self.firsts, chosen, "right") - 1
        places = np.full((len(self.parts), self.searches), -1)
        for number in np.unique(which[chosen >= 0]):
            parts, searches = self.sets[number], np.flatnonzero(which == number)
            shape = [self.starts[i].shape[1] for i in parts]
            within = chosen[searches] - self.firsts[number]
            places[np.ix_(parts, searches)] = np.unravel_index(within, shape)
        return places

    def _runs(self, chosen: Array) -> tuple[Array, Array]:
        """Give where each search's bins start and stop in each feature, or -1 if it is free."""
        starts, stops = np.full((2, len(self.bins), self.searches), -1)
        for i, places in enumerate(self._places(chosen)):
            searches = np.flatnonzero(places >= 0)
            starts[i // 2, searches] = self.starts[i][searches, places[searches]]
            stops[i // 2, searches] = self.stops[i][searches, places[searches]]
        return starts, stops

    def spanning(self, one: Array, other: Array) -> Array:
        """Give the candidate that just spans two on the same features, where there is one."""
        starts, stops = np.stack([self._runs(one), self._runs(other)], 1)
        is_used, start, stop = starts[0] >= 0, starts.min(0), stops.max(0)
        are_alike = (is_used == (starts[1] >= 0)).all(0)
        spanning = np.full(self.searches, -1)
        for used in np.unique(is_used[:, are_alike], axis=1).T:
            searches = np.flatnonzero(are_alike & (used == is_used.T).all(1))
            features = np.flatnonzero(used).tolist()
            for parts, first in zip(self.sets, self.firsts, strict=False):
                if [part // 2 for part in parts] != features:
                    continue
                equal = [
                    (self.starts[i][searches] == start[i // 2, searches, None])
                    & (self.stops[i][searches] == stop[i // 2, searches, None])
                    for i in parts
                ]
                shape, places = [e.shape[1] for e in equal], [e.argmax(1) for e in equal]
                exists = np.all([each.any(1) for each in equal], 0)
                spanning[searches[exists]] = first + np.ravel_multi_index(places, shape)[exists]
        return spanning

    def holds(self, chosen: Array) -> Array:
        """Say for each row whether it is in its search's chosen candidate."""
        inside: Array = (chosen >= 0)[self.search]
        for bins, start, stop in zip(self.bins, *self._runs(chosen), strict=True):
            if (start >= 0).any():
                is_within = (bins >= start[self.search]) & (bins < stop[self.search])
                inside &= is_within | (start < 0)[self.search]
        return inside

    def texts(self, chosen: Array) -> pl.DataFrame:
        """Give each `search` its `slice` in SQL."""
        taken = (
            part.filter(part["place"].to_numpy() == own[part["search"].to_numpy()])
            for part, own in zip(self.parts, self._places(chosen), strict=True)
        )
        return pl.concat(taken).group_by("search").agg(slice=pl.col("text").str.join(" AND "))
