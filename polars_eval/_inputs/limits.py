"""Read an option that lists thresholds or the edges of bins."""

import math
from operator import length_hint
from typing import Any

from polars_eval._errors import refusal
from polars_eval._options import bad_option, check_count, is_number, number_in


def read_at(at: Any, low: float = -math.inf, high: float = math.inf) -> tuple[float, ...]:
    """Give the distinct thresholds, rising."""
    return tuple(sorted(set(_numbers("at", at, "threshold", low, high))))


def read_edges(edges: Any) -> tuple[float, ...]:
    """Give the edges with the ends 0 and 1, so that no probability is left out."""
    given = _numbers("edges", edges, "edge", 0, 1)
    if given != sorted(set(given)):
        raise bad_option("edges", given, "does not rise; list each edge once, from low to high")
    return tuple(sorted({0.0, *given, 1.0}))


def _numbers(option: str, value: Any, noun: str, low: float, high: float) -> list[float]:
    check_count(option, length_hint(value))
    listed = [value] if is_number(value) or not hasattr(value, "__iter__") else list(value)
    if not listed:
        raise refusal(f"{{argument}} is an empty list; pass at least one {noun}", argument=option)
    return [number_in(option, each, low, high, "[]") for each in listed]
