"""The package's error, and the checks of options that raise it at the call."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeVar

T = TypeVar("T")


class EvalError(ValueError):
    """An argument or a value in the data that cannot be evaluated."""

    __module__ = "polars_eval"


def listing(values: Iterable[Any], last: str = "and", most: int = 10) -> str:
    """Write values as `'a', 'b' and 'c'`, cut short after `most` of them."""
    shown = [repr(value) for value in values]
    if len(shown) > most:
        shown = [*shown[:most], "more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def one_of(option: str, value: T, choices: Collection[T]) -> T:
    """Return `value` if it is one of `choices`."""
    if value not in list(choices):
        valid = listing(choices, "or", most=len(choices))
        raise EvalError(f"{option}={value!r} is not known; use {valid}")
    return value


def is_number(value: object) -> bool:
    """Tell whether `value` is a Python or NumPy number, which a Boolean is not."""
    return isinstance(value, Real) and not isinstance(value, bool)


def number_in(
    option: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "()"
) -> float:
    """Return `value` as a float if it lies in the interval, whose `ends` are like "(]"."""
    inside = (
        is_number(value)
        and (low < value or (ends[0] == "[" and value == low))
        and (value < high or (ends[1] == "]" and value == high))
    )
    if not inside:
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise EvalError(f"{option}={value!r} is out of range; pass a number in {interval}")
    return float(value)


def whole_number(option: str, value: Any, low: int, high: int = 2**31 - 1) -> int:
    """Return `value` as an int if it is a whole number from `low` to `high`."""
    if not (is_number(value) and isinstance(value, Integral) and low <= int(value) <= high):
        raise EvalError(
            f"{option}={value!r} is out of range; pass a whole number from {low} to {high}"
        )
    return int(value)
