"""Read the options `at_least` and `at_most`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from polars_eval._errors import refusal
from polars_eval._options import number_in

TOLERANCE = 1e-12
"""How far, relatively, rounding can move a sum of weights or costs."""


class Bound(NamedTuple):
    """An inclusive limit on a column."""

    option: str
    name: str
    limit: float

    def is_met(self, value: pl.Expr, *, exactly: bool = False) -> pl.Expr:
        """Test a value, which unless `exactly` may have rounded to just beyond the limit."""
        slack = 0 if exactly or math.isinf(self.limit) else TOLERANCE * abs(self.limit)
        return (
            value >= self.limit - slack
            if self.option == "at_least"
            else value <= self.limit + slack
        )


def read_bounds(**options: Any) -> list[Bound]:
    """Read each option's mapping from names to limits."""
    bounds = []
    for option, limits in options.items():
        if limits is None:
            continue
        if not (isinstance(limits, Mapping) and all(isinstance(name, str) for name in limits)):
            text = "{argument} got {value!r}; pass a mapping such as {{'recall': 0.8}}"
            raise refusal(text, argument=option, value=limits)
        for name, given in limits.items():
            number = float(given) if isinstance(given, bool) else given
            limit = number_in(f"{option}[{name!r}]", number, ends="[]")
            bounds.append(Bound(option, name, limit))
    return bounds
