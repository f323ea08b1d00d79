"""Share out groups so that every part gets its due of each stratum.

Groups go, heaviest first, to the part that they unbalance least. All but the heaviest and the
lightest travel in bundles, so the number of steps grows with the logarithm of their number.
docs/hash.md gives the rule in full.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polars_eval._errors import refusal
from polars_eval._splits.hashing import Words
from polars_eval._splits.options import MAX_GROUPED_STRATA
from polars_eval._splits.units import Integers


@dataclass(frozen=True)
class Cells:
    """The rows of each stratum in each owner (a group or a bundle), ordered by owner."""

    owner: Integers
    stratum: Integers
    count: Integers
    totals: Integers
    """The rows of each stratum."""

    @classmethod
    def of(cls, owner: Integers, stratum: Integers | None, count: Integers | None = None) -> Cells:
        """Tally rows, or smaller cells that hold `count` rows each."""
        stratum = np.zeros(len(owner), np.int64) if stratum is None else stratum.astype(np.int64)
        totals = np.bincount(stratum, count).astype(np.int64)
        if len(totals) > MAX_GROUPED_STRATA:
            raise refusal(
                f"{{stratify}} has {len(totals)} strata, over the limit of {MAX_GROUPED_STRATA} "
                "with {groups}; merge rare labels or bin the values"
            )
        pairs = owner.astype(np.int64) * len(totals) + stratum
        if len(totals) == 1:  # Every owner has rows, so there is nothing to sort.
            count = np.bincount(pairs, count).astype(np.int64)
            pairs = np.arange(len(count))
        elif count is None:
            pairs, count = np.unique(pairs, return_counts=True)
        else:
            pairs, cell = np.unique(pairs, return_inverse=True)
            count = np.bincount(cell, count).astype(np.int64)
        return cls(pairs // len(totals), pairs % len(totals), count, totals)

    @property
    def share(self) -> Integers:
        """Each cell as a part of its stratum, in units of 2**-30."""
        return (self.count << 30) // self.totals[self.stratum]

    @property
    def starts(self) -> Integers:
        """Where the cells of each owner begin."""
        return np.flatnonzero(np.diff(self.owner, prepend=-1))

    def kinds(self, hashes: Words) -> Integers:
        """Give each group a code for the stratum of which it holds the largest share."""
        if len(self.totals) == 1:
            return np.zeros(len(hashes), np.int64)
        # Labels sort differently by type and engine, so a stratum is known by its groups' hashes.
        signatures = np.zeros(len(self.totals), np.int64)
        np.add.at(signatures, self.stratum, self.count * hashes[self.owner].astype(np.int64))
        rank = np.unique(signatures, return_inverse=True)[1]
        best = np.maximum.reduceat(self.share * len(rank) + rank[self.stratum], self.starts)
        return np.unique(best % len(rank), return_inverse=True)[1]


def share_out(
    cells: Cells,
    hashes: Words,
    order: Integers,
    kind: Integers,
    targets: Sequence[int],
    *,
    steadiness: int,
    width: int,
) -> Integers:
    """Choose a part for each group, with the parts' rows in proportion to `targets`.

    The less `steadiness`, the more a group's hash disturbs its weight. `width` is how many
    bundles there are of each size.
    """
    place = order.argsort()
    weight = np.add.reduceat(cells.share, cells.starts) * (steadiness + (hashes >> 16))
    bundle = _bundle(np.lexsort((place, -weight, kind)), kind, width)
    heft = np.zeros(bundle.max() + 1, np.int64)
    np.add.at(heft, bundle, weight)
    first = np.full(len(heft), len(order))
    np.minimum.at(first, bundle, place)
    turn = np.lexsort((first, -heft)).argsort()[bundle]
    return _greedy(Cells.of(turn[cells.owner], cells.stratum, cells.count), targets)[turn]


def _bundle(ranked: Integers, kind: Integers, width: int) -> Integers:
    """Deal the ranked groups of each kind into bundles that double in size from either end."""
    sizes = np.bincount(kind)
    from_top = ranked.argsort() - (sizes.cumsum() - sizes)[kind]
    from_bottom = sizes[kind] - 1 - from_top
    depth = np.minimum(from_top, from_bottom)
    level = np.frexp(depth // width)[1]  # The number of binary digits.
    name = ((kind * 2 + (from_bottom < from_top)) * 32 + level) * width + depth % width
    return np.unique(name, return_inverse=True)[1]


def _greedy(bundles: Cells, targets: Sequence[int]) -> Integers:
    if len(bundles.totals) == 1 and len(set(targets)) == 1:
        return _to_the_smallest(bundles.count, len(targets))
    totals, target = bundles.totals, np.array(targets, np.float64)
    price = (bundles.share << 30) // totals[bundles.stratum] // len(totals)
    load = np.zeros((len(totals), len(targets)), np.int64)
    size = np.zeros(len(targets), np.int64)
    bounds = [*bundles.starts.tolist(), len(price)]
    parts = np.empty(len(bounds) - 1, np.int64)
    for turn in range(len(parts)):
        cells = slice(bounds[turn], bounds[turn + 1])
        strata, count = bundles.stratum[cells], bundles.count[cells, None]
        strain = price[cells] @ (2 * load[strata] + count) / target
        if len(parts) - turn <= len(size) - np.count_nonzero(size):
            strain[size > 0] = np.inf  # What is left must fill the empty parts.
        least = np.flatnonzero(strain == strain.min())
        part = parts[turn] = least[size[least].argmin()]
        load[strata, part] += count[:, 0]
        size[part] += count.sum()
    return parts


def _to_the_smallest(counts: Integers, parts: int) -> Integers:
    """With one stratum and equal targets the least strain is the fewest rows, which is faster."""
    heap, chosen = [(0, part) for part in range(parts)], []
    for count in counts.tolist():
        size, part = heap[0]
        heapq.heapreplace(heap, (size + count, part))
        chosen.append(part)
    return np.array(chosen)
