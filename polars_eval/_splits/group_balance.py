"""Share out groups so that every part gets its due of each stratum.

Groups go, heaviest first, to the part that they unbalance least. All but the heaviest and the
lightest travel in bundles, so the number of steps grows with the logarithm of their number.
docs/hash.md gives the rule in full.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from polars_eval._errors import refusal
from polars_eval._splits.blocks import Integers, count_codes
from polars_eval._splits.hashing import Words
from polars_eval._splits.split_options import MAX_GROUPED_STRATA


class StratumCounts:
    """How many rows each owner (a group or a bundle) has of each stratum, ordered by owner."""

    def __init__(
        self, owner: Integers, stratum: Integers | None, count: Integers | None = None
    ) -> None:
        """Add up single rows, or entries that stand for `count` rows each."""
        strata = 1 if stratum is None else int(stratum.max()) + 1
        if strata > MAX_GROUPED_STRATA:
            raise refusal(
                f"{{stratify}} has {strata} strata, over the limit of {MAX_GROUPED_STRATA} "
                "with {groups}; merge rare labels or bin the values"
            )
        pairs: Integers = owner.astype(
            np.uint32 if (int(owner.max()) + 1) * strata < 2**32 else np.int64
        )
        if stratum is not None:
            pairs *= strata
            pairs += stratum.astype(pairs.dtype, copy=False)
        if strata == 1:  # Every owner has rows, so there is nothing to sort.
            count = count_codes(pairs) if count is None else np.bincount(pairs, count)
            pairs = np.arange(len(count))
        elif count is None:
            pairs, count = np.unique(pairs, return_counts=True)
        else:
            pairs, entry = np.unique(pairs, return_inverse=True)
            count = np.bincount(entry, count)
        self.owner, self.stratum = np.divmod(pairs.astype(np.int64), strata)
        self.count = count.astype(np.int64)
        self.totals = np.bincount(self.stratum, count).astype(np.int64)
        self.share = (self.count << 30) // self.totals[self.stratum]
        """Each count as a part of its stratum, in units of 2**-30."""
        self.starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        """Where the counts of each owner begin."""

    def main_strata(self, hashes: Words) -> Integers:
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
    groups: StratumCounts,
    hashes: Words,
    stratum: Integers,
    by_hash: Integers,
    targets: Sequence[int],
    *,
    steadiness: int,
    width: int,
) -> Integers:
    """Choose a part for each group, with the parts' rows in proportion to `targets`.

    The less `steadiness`, the more a group's hash disturbs its heft. `width` is how many bundles
    there are of each size.
    """
    place = by_hash.argsort()
    heft = np.add.reduceat(groups.share, groups.starts) * (steadiness + (hashes >> 16))
    ranked = np.lexsort((place, -heft, stratum))
    bundle = _bundle(ranked, stratum, width)
    bundle_heft = np.zeros(bundle.max() + 1, np.int64)
    np.add.at(bundle_heft, bundle, heft)
    bundle_place = np.full(len(bundle_heft), len(place))
    np.minimum.at(bundle_place, bundle, place)
    turn = np.lexsort((bundle_place, -bundle_heft)).argsort()[bundle]
    bundles = StratumCounts(turn[groups.owner], groups.stratum, groups.count)
    return _greedy(bundles, targets)[turn]


def _bundle(ranked: Integers, stratum: Integers, width: int) -> Integers:
    """Deal the ranked groups of each stratum into bundles that double in size from either end."""
    sizes = np.bincount(stratum)
    from_top = ranked.argsort() - (sizes.cumsum() - sizes)[stratum]
    from_bottom = sizes[stratum] - 1 - from_top
    depth = np.minimum(from_top, from_bottom)
    end = stratum * 2 + (from_bottom < from_top)
    binary_digits = np.frexp(depth // width)[1]
    name = (end * 32 + binary_digits) * width + depth % width
    return np.unique(name, return_inverse=True)[1]


def _greedy(bundles: StratumCounts, targets: Sequence[int]) -> Integers:
    """Give each bundle in turn to the part with the least strain."""
    if len(bundles.totals) == 1 and len(set(targets)) == 1:
        return _to_the_smallest(bundles.count, len(targets))
    totals, target = bundles.totals, np.array(targets, np.float64)
    price = (bundles.share << 30) // totals[bundles.stratum] // len(totals)
    load = np.zeros((len(totals), len(targets)), np.int64)
    size = np.zeros(len(targets), np.int64)
    bounds = [*bundles.starts.tolist(), len(price)]
    parts = np.empty(len(bounds) - 1, np.int64)
    for turn in range(len(parts)):
        own = slice(bounds[turn], bounds[turn + 1])
        strata, count = bundles.stratum[own], bundles.count[own, None]
        strain = price[own] @ (2 * load[strata] + count) / target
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
