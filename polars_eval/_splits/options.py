"""The options of a split, checked and turned into whole numbers. Nothing here needs a frame."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from polars_eval._errors import EvalError
from polars_eval._options import number_in, whole_number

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


@dataclass(frozen=True)
class KFold:
    """A checked request for folds."""

    k: int | None
    """None is leave-one-out."""
    repeats: int
    validation: float
    stable: bool
    seed: int


@dataclass(frozen=True)
class Holdout:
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
        raise EvalError(
            "{argument=value} is not known",
            fix="pass a whole number from 2, or 'loo'",
            argument="k",
            value=k,
        )
    folds = None if isinstance(k, str) else whole_number("k", k, 2)
    options = KFold(folds, *_shared(repeats, validation, stable, seed))
    if options.stable and folds is None:
        raise EvalError("{k='loo'} depends on the number of rows", fix="leave out {stable=True}")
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
        raise EvalError(
            "{argument=value} and {validation=other} leave no training rows",
            fix="make their sum less than 1",
            argument="test",
            value=test,
            other=validation,
        )
    return options


def _shared(repeats: Any, validation: Any, stable: Any, seed: Any) -> tuple[int, float, bool, int]:
    return (
        whole_number("repeats", repeats, 1, MAX_COPIES),
        number_in("validation", validation, 0, 1, "[)"),
        flag("stable", stable),
        whole_number("seed", seed, 0, 2**63 - 1),
    )


def flag(option: str, value: Any) -> bool:
    """Return `value` as a bool if it is one."""
    if value not in (True, False):
        raise EvalError(
            "{argument=value} is not known", fix="use True or False", argument=option, value=value
        )
    return bool(value)


def check_stable(*, stratified: bool, identified: bool) -> None:
    """Refuse what a stable split cannot do. `identified` says that it has a key or groups."""
    if stratified:
        raise EvalError(
            "a stable split cannot stratify", fix="leave out {stratify} or {stable=True}"
        )
    if not identified:
        raise EvalError("a stable split assigns by id", fix="pass {key} or {groups}")


def check_stack(rows: int, copies: int) -> None:
    """Refuse to stack more rows than the limit."""
    if copies > 1 and rows * copies > MAX_STACKED_ROWS:
        raise EvalError(
            "{copies} copies of {rows} rows are over the limit of {most} stacked rows",
            fix="ask for fewer repeats or folds, or split once for each seed",
            copies=copies,
            rows=rows,
            most=MAX_STACKED_ROWS,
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
        raise EvalError(
            "{argument=value} and {validation=other} of {rows} rows leave the {part} part empty",
            fix="change the fractions or add rows",
            argument="test",
            value=options.test,
            other=options.validation,
            rows=rows,
            part=part,
        )
    return train, validation, test
