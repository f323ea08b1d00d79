"""Count and order long arrays a block at a time, where NumPy would copy them whole to 64 bits."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.integer[Any]]
BLOCK = 1 << 16
"""Values worked on at once, so that they stay in the processor's cache."""


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    return [slice(i, min(i + size, count)) for i in range(0, count, size)]


def count_codes(codes: Integers) -> Integers:
    """Count how often each number from 0 up occurs."""
    if len(codes) <= BLOCK:
        return np.bincount(codes)
    counts = np.zeros(int(codes.max()) + 1, np.int64)
    np.add.at(counts, codes, 1)
    return counts


def by_code(order: Integers, codes: Integers, counts: Integers) -> Integers:
    """Sort an order of all the units by the code of each, given the `counts` of the codes."""
    size = max(2 * BLOCK, len(counts))
    if len(order) <= size:
        return order.take(codes.take(order).argsort(kind="stable"))
    result, free = np.empty_like(order), counts.cumsum() - counts
    for block in blocks(len(order), size):
        own = codes.take(order[block])
        own_counts = np.bincount(own, minlength=len(counts))
        free += own_counts
        places = (free - own_counts.cumsum()).repeat(own_counts) + np.arange(len(own))
        result[places] = order[block].take(own.argsort(kind="stable"))
    return result
