"""The options of a split, checked and turned into whole numbers. Nothing here needs a frame."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from polars_eval._errors import refusal
from polars_eval._options import bad_option, flag, number_in, whole_number

MAX_STACKED_ROWS = 250_000_000
MAX_COPIES = 10_000
MAX_GROUPED_STRATA = 1_000
STABLE_KEYS_CHECKED = 100_000
"""A stable split looks for duplicate keys in this many leading rows; more would not stream."""

POISSON_CUTS = (
    *(1580030169, 3160060337, 3950075422, 4213413783, 4279248374, 4292415292),
    *(4294609778, 4294923276, 4294962463, 4294966817, 4294967253, 4294967292),
)
"""The Poisson(1) distribution function times 2**32. A hash draws once for each cut it reaches."""


class KFold(NamedTuple):
    """A checked request for folds."""

    k: int | None
    """None is leave-one-out."""
    repeats: int
    validation: float
    stable: bool
    seed: int


class Holdout(NamedTuple):
    """A checked request for training, validation and test rows."""

    test: float
    replace: bool
    repeats: int
    validation: float
    stable: bool
    seed: int


def kfold_options(k: Any, repeats: Any, validation: Any, stable: Any, seed: Any) -> KFold:
    """Check the options of `kfold`."""
    if isinstance(k, str) and k != "loo":
        raise bad_option("k", k, "is not known; pass a whole number from 2, or 'loo'")
    folds = None if isinstance(k, str) else whole_number("k", k, 2)
    options = KFold(folds, *_shared(repeats, validation, stable, seed))
    if options.stable and folds is None:
        raise refusal("{k='loo'} depends on the number of rows; leave out {stable=True}")
    return options


def holdout_options(
    test: Any, replace: Any, repeats: Any, validation: Any, stable: Any, seed: Any
) -> Holdout:
    """Check the options of `holdout`."""
    options = Holdout(
        number_in("test", test, 0, 1),
        flag("replace", replace),
        *_shared(repeats, validation, stable, seed),
    )
    if options.test + options.validation >= 1:
        text = "and {validation=other} leave no training rows; make their sum less than 1"
        raise bad_option("test", test, text, other=validation)
    return options


def _shared(repeats: Any, validation: Any, stable: Any, seed: Any) -> tuple[int, float, bool, int]:
    return (
        whole_number("repeats", repeats, 1, MAX_COPIES),
        number_in("validation", validation, 0, 1, "[)"),
        flag("stable", stable),
        whole_number("seed", seed, 0, 2**63 - 1),
    )


def check_stable(*, stratified: bool, identified: bool) -> None:
    """Refuse what a stable split cannot do. `identified` says that it has a key or groups."""
    if stratified:
        raise refusal("a stable split cannot stratify; leave out {stratify} or {stable=True}")
    if not identified:
        raise refusal("a stable split assigns by id; pass {key} or {groups}")


def check_stack(rows: int, copies: int) -> None:
    """Refuse to stack more rows than the limit."""
    if copies > 1 and rows * copies > MAX_STACKED_ROWS:
        raise refusal(
            f"{copies} copies of {rows} rows are over the limit of {MAX_STACKED_ROWS} stacked "
            "rows; ask for fewer repeats or folds, or split once for each seed"
        )


def portion(fraction: float, total: int = 2**32) -> int:
    """Round a fraction of `total`, which by default is the number of hashes."""
    return math.floor(fraction * total + 0.5)


def holdout_sizes(options: Holdout, rows: int) -> tuple[int, int, int]:
    """Count the training, validation and test rows, none of which may be asked for and empty."""
    test, validation = portion(options.test, rows), portion(options.validation, rows)
    train = rows - test - validation
    if test < 1 or train < 1 or (options.validation and validation < 1):
        part = "test" if test < 1 else "training" if train < 1 else "validation"
        text = f"of {rows} rows leave the {part} part empty; change the fractions or add rows"
        raise bad_option("test", options.test, "and {validation=v} " + text, v=options.validation)
    return train, validation, test
