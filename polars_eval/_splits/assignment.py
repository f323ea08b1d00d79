"""The rules that turn hashes into folds and parts. docs/hash.md states them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from polars_eval._errors import EvalError
from polars_eval._options import bad_option
from polars_eval._splits import hashing
from polars_eval._splits.blocks import Integers, blocks, by_code, count_codes
from polars_eval._splits.group_balance import StratumCounts, share_out
from polars_eval._splits.shuffling import Shuffle, Units, stratified
from polars_eval._splits.split_columns import SplitBy, Values, as_ids
from polars_eval._splits.split_options import Holdout, KFold, check_stack, portion
from polars_eval._splits.stacking import TEST, TRAIN

NewColumns: TypeAlias = dict[str, NDArray[Any]]
Hasher: TypeAlias = Callable[[int], hashing.Words]
"""From a purpose to the hash of each unit, in one repeat."""
Share: TypeAlias = Callable[..., Integers]
"""`share_out`, with the groups of one repeat."""


def assign(options: KFold | Holdout, by: SplitBy, values: Values, rows: int) -> NewColumns:
    """Make the new columns of every repeat, stacked."""
    check_stack(rows, options.repeats)
    if options.stable:
        ids = {column: as_ids(column, values[column]) for column in by.groups + by.key}
        words = hashing.id_words([ids[column] for column in by.groups or by.key])
        repeats = [_stable(options, hash_for) for hash_for in _hashers(options, words, rows)]
    else:
        repeats = list(_even(options, Units(by, values, rows), rows))
    if options.repeats == 1:
        return repeats[0]
    stacked = {name: np.concatenate([one[name] for one in repeats]) for name in repeats[0]}
    return {"repeat": np.arange(options.repeats, dtype=np.uint16).repeat(rows), **stacked}


def _hashers(options: KFold | Holdout, words: list[hashing.Words], count: int) -> list[Hasher]:
    return [partial(hashing.hashes, words, count, options.seed, i) for i in range(options.repeats)]


def _stable(options: KFold | Holdout, hash_for: Hasher) -> NewColumns:
    hashes = hash_for(hashing.ASSIGN).astype(np.int64)
    if isinstance(options, KFold):
        new: NewColumns = {"fold": (hashes * (options.k or 0)) >> 32}
        if options.validation:
            new["is_validation"] = hash_for(hashing.VALIDATE) < portion(options.validation)
        return new
    test = portion(options.test)
    held_out = hashes < test + portion(options.validation)
    new = {"split": held_out.astype(np.uint8) + (hashes < test)}
    if options.replace:
        draws = np.searchsorted(hashing.POISSON_CUTS, hash_for(hashing.DRAW), side="right")
        new["draws"] = draws * ~held_out
    return new


def _even(options: KFold | Holdout, units: Units, rows: int) -> Iterator[NewColumns]:
    group = units.group_of_row
    if isinstance(options, KFold):
        parts, asked = options.k or 2, "folds; lower k"
    else:
        parts, asked = sum(map(bool, options.sizes(rows))), "parts; pass finer groups"
    if units.count < parts:
        what = "rows" if group is None else "groups"
        raise EvalError(f"{units.count} {what} are too few for {parts} {asked} or add {what}")
    groups = None if group is None else StratumCounts(group, units.stratum_of_row)
    for hash_for in _hashers(options, units.words, units.count):
        new = _repeat(options, units, groups, hash_for, rows)
        yield new if group is None else {name: new[name][group] for name in new}


def _repeat(
    options: KFold | Holdout,
    units: Units,
    groups: StratumCounts | None,
    hash_for: Hasher,
    rows: int,
) -> NewColumns:
    """Make the new columns of one repeat, with a row for each unit."""
    if groups is None:
        shuffle = stratified(units.by_hash(hash_for(hashing.ASSIGN)), units.stratum_of_row)
        share = None
    else:
        hashes = hash_for(hashing.ASSIGN)
        by_hash, stratum = units.by_hash(hashes.copy()), groups.main_strata(hashes)
        shuffle = stratified(by_hash, stratum)
        share = partial(share_out, groups, hashes, stratum, by_hash)
    if isinstance(options, KFold):
        return _folds(options, shuffle.by_stratum, share)
    new = {"split": _parts(options.sizes(rows), shuffle.by_stratum, share)}
    if options.replace:
        new["draws"] = _draws(shuffle, new["split"] == TRAIN, hash_for(hashing.DRAW))
    return new


def _folds(options: KFold, order: Integers, share: Share | None) -> NewColumns:
    n = len(order)
    k = options.k or n
    if share is None or k == n:
        fold = np.empty(n, np.min_scalar_type(k))  # The narrower, the faster to scatter.
        fold[order] = np.tile(np.arange(k, dtype=fold.dtype), n // k + 1)[:n]
    else:
        fold = share([1] * k, steadiness=1 << 18, width=4 * k).astype(np.min_scalar_type(k))
    new: NewColumns = {"fold": fold}
    if options.validation:
        by_fold = by_code(order, fold, count_codes(fold))
        chosen = new["is_validation"] = np.empty(n, bool)
        chosen[by_fold] = _evenly(portion(options.validation, n), n)
        for part, folds in (("validation", fold[chosen]), ("training", fold[~chosen])):
            if not len(folds) or folds.min() == folds.max():
                text = f"leaves the {part} part of a fold empty; change the fraction or add rows"
                raise bad_option("validation", options.validation, text)
    return new


def _parts(sizes: tuple[int, int, int], order: Integers, share: Share | None) -> Integers:
    train, validation, test = sizes
    rows = sum(sizes)
    if share is not None:
        targets = [size for size in sizes if size]
        width = 4 * min(rows // min(targets), 100)
        chosen = share(targets, steadiness=1 << 12, width=width)
        return np.flatnonzero(sizes).astype(np.uint8)[chosen]
    dealt = np.full(rows, TEST, np.uint8)
    dealt[~_evenly(test, rows)] = _evenly(validation, train + validation)
    part = np.empty(rows, np.uint8)
    part[order] = dealt
    return part


def _evenly(count: int, total: int) -> NDArray[np.bool_]:
    """Choose `count` of `total` places at even steps, so that every run of them gets its due."""
    chosen = np.zeros(total, bool)
    for block in blocks(count):
        nth = np.arange(block.start + 1, block.stop + 1)
        chosen[(nth * total - total // 2 - 1) // count] = True
    return chosen


def _draws(shuffle: Shuffle, trains: NDArray[np.bool_], hashes: hashing.Words) -> Integers:
    """Let each training unit draw one training unit of its own stratum."""
    kept = trains[shuffle.by_stratum]
    pool = shuffle.by_stratum[kept]
    sizes = np.add.reduceat(kept, shuffle.sizes.cumsum() - shuffle.sizes, dtype=np.uint32)
    first_peer, peers = (sizes.cumsum(dtype=np.uint32) - sizes).repeat(sizes), sizes.repeat(sizes)
    draws = np.zeros(len(trains), np.uint32)
    for block in blocks(len(pool)):
        drawn = first_peer[block] + ((hashes[pool[block]].astype(np.int64) * peers[block]) >> 32)
        np.add.at(draws, pool[drawn], np.uint32(1))
    return draws
