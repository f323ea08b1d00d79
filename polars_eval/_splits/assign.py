"""The rules that turn hashes into folds and parts. docs/hash.md states them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._errors import EvalError
from polars_eval._options import bad_option
from polars_eval._splits import balance, hashing
from polars_eval._splits.inputs import Inputs
from polars_eval._splits.options import (
    POISSON_CUTS,
    Holdout,
    KFold,
    check_stack,
    holdout_sizes,
    portion,
)
from polars_eval._splits.units import Integers, Units, by_stratum

New: TypeAlias = dict[str, NDArray[Any]]
"""The new columns of one repeat."""
Hasher: TypeAlias = Callable[[int], hashing.Words]
"""From a purpose to the hash of each unit, in one repeat."""

TRAIN, VALIDATION, TEST = 0, 1, 2
SPLIT_NAMES = pl.Series(["train", "validation", "test"])


def assign(
    options: KFold | Holdout, inputs: Inputs, values: Sequence[pl.Series], rows: int
) -> list[pl.Series]:
    """Make the new columns of every repeat, stacked."""
    check_stack(rows, options.repeats)
    repeats = list((_stable if options.stable else _even)(options, inputs, values, rows))
    new: dict[str, Any] = dict(repeats[0])
    if options.repeats > 1:
        new = {"repeat": np.arange(options.repeats).repeat(rows)}
        new |= {name: np.concatenate([one[name] for one in repeats]) for name in repeats[0]}
    if "split" in new:
        new["split"] = SPLIT_NAMES[new["split"].astype(np.uint32)]
    return [pl.Series(name, column) for name, column in new.items()]


def _hashers(options: KFold | Holdout, words: list[hashing.Words]) -> Iterator[Hasher]:
    for repeat in range(options.repeats):
        yield partial(hashing.hashes, words, options.seed, repeat)


def _stable(
    options: KFold | Holdout, inputs: Inputs, values: Sequence[pl.Series], rows: int
) -> Iterator[New]:
    _, groups, keys = inputs.read(values)
    for hash_for in _hashers(options, hashing.id_words(groups or keys)):
        hashes = hash_for(hashing.ASSIGN).astype(np.int64)
        if isinstance(options, KFold):
            new: New = {"fold": (hashes * (options.k or 0)) >> 32}
            if options.validation:
                new["is_validation"] = hash_for(hashing.VALIDATE) < portion(options.validation)
        else:
            test = portion(options.test)
            held_out = hashes < test + portion(options.validation)
            new = {"split": held_out.astype(np.uint32) + (hashes < test)}
            if options.replace:
                draws = np.searchsorted(POISSON_CUTS, hash_for(hashing.DRAW), side="right")
                new["draws"] = draws * ~held_out
        yield new


@dataclass(frozen=True)
class _Deck:
    """The units of one repeat, shuffled."""

    hashes: hashing.Words
    shuffled: Integers
    order: Integers
    """`shuffled`, with each stratum brought together."""
    sizes: Integers
    """The units in each stratum, as they come in `order`."""
    stratum: Integers | None
    cells: balance.Cells | None

    @classmethod
    def of(cls, units: Units, cells: balance.Cells | None, hashes: hashing.Words) -> _Deck:
        shuffled = units.shuffle(hashes)
        stratum = units.stratum if cells is None else cells.kinds(hashes)
        return cls(hashes, shuffled, *by_stratum(shuffled, stratum), stratum, cells)

    def share_out(self, targets: Sequence[int], steadiness: int, width: int) -> Integers:
        assert self.cells is not None and self.stratum is not None  # noqa: PT018
        return balance.share_out(
            *(self.cells, self.hashes, self.shuffled, self.stratum, targets),
            steadiness=steadiness,
            width=width,
        )


def _even(
    options: KFold | Holdout, inputs: Inputs, values: Sequence[pl.Series], rows: int
) -> Iterator[New]:
    units = Units.of(inputs, values, rows)
    if isinstance(options, KFold):
        parts = options.k or 2
    else:
        parts = sum(size > 0 for size in holdout_sizes(options, rows))
    if len(units) < parts:
        what = "rows" if units.group is None else "groups"
        asked = "folds; lower k" if isinstance(options, KFold) else "parts; pass finer groups"
        raise EvalError(f"{len(units)} {what} are too few for {parts} {asked} or add {what}")
    cells = None if units.group is None else balance.Cells.of(units.group, units.stratum)
    for hash_for in _hashers(options, units.words):
        deck = _Deck.of(units, cells, hash_for(hashing.ASSIGN))
        if isinstance(options, KFold):
            new = _folds(options, deck)
        else:
            new = _parts(options, deck, rows, hash_for)
        yield new if units.group is None else {name: new[name][units.group] for name in new}


def _folds(options: KFold, deck: _Deck) -> New:
    n = len(deck.order)
    k = options.k or n
    if deck.cells is None or k == n:
        fold = np.empty(n, np.min_scalar_type(k))  # The narrower, the faster to scatter.
        fold[deck.order] = np.arange(k, dtype=fold.dtype)[None].repeat(n // k + 1, 0).ravel()[:n]
    else:
        fold = deck.share_out([1] * k, steadiness=1 << 18, width=4 * k)
    new: New = {"fold": fold.astype(np.int64)}
    if options.validation:
        order = deck.order[fold[deck.order].argsort(kind="stable")]
        chosen = new["is_validation"] = np.empty(n, bool)
        chosen[order] = _evenly(portion(options.validation, n), n)
        for part, folds in (("validation", fold[chosen]), ("training", fold[~chosen])):
            if not len(folds) or folds.min() == folds.max():
                text = f"leaves the {part} part of a fold empty; change the fraction or add rows"
                raise bad_option("validation", options.validation, text)
    return new


def _parts(options: Holdout, deck: _Deck, rows: int, hash_for: Hasher) -> New:
    train, validation, test = sizes = holdout_sizes(options, rows)
    if deck.cells is None:
        dealt = np.full(rows, TEST, np.uint8)
        dealt[~_evenly(test, rows)] = _evenly(validation, train + validation)
        split: Integers = np.empty(rows, np.uint8)
        split[deck.order] = dealt
    else:
        parts = np.flatnonzero(sizes)
        targets = [size for size in sizes if size]
        width = 4 * min(rows // min(targets), 100)
        split = parts[deck.share_out(targets, steadiness=1 << 12, width=width)]
    new: New = {"split": split}
    if options.replace:
        new["draws"] = _draws(deck, split == TRAIN, hash_for(hashing.DRAW))
    return new


def _evenly(count: int, total: int) -> NDArray[np.bool_]:
    """Choose `count` of `total` places at even steps, so that every run of them gets its due."""
    return np.diff((np.arange(total + 1) * count + total // 2) // total) > 0


def _draws(deck: _Deck, trains: NDArray[np.bool_], hashes: hashing.Words) -> Integers:
    """Let each training unit draw one training unit of its own stratum."""
    kept = trains[deck.order]
    pool = deck.order[kept]
    sizes = np.add.reduceat(kept, deck.sizes.cumsum() - deck.sizes, dtype=np.int64)
    drawn = (sizes.cumsum() - sizes).repeat(sizes) + ((hashes[pool] * sizes.repeat(sizes)) >> 32)
    return np.bincount(pool[drawn], minlength=len(trains))
