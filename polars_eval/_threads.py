"""Run NumPy on as many threads as Polars has."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

Item = TypeVar("Item")
Value = TypeVar("Value")


@functools.cache
def thread_count() -> int:
    """Ask on a new thread, since Polars answers 1 from inside a streaming query."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(pl.thread_pool_size).result()


def on_threads(work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """Map over some items. The `work` must not call Polars, which may be waiting."""

    def run(share: Sequence[Item]) -> list[Value]:
        with np.errstate(all="ignore"):  # bad values are for the input checks to report
            return list(map(work, share))

    if len(items) <= 1 or (threads := thread_count()) == 1:
        return run(items)
    size = math.ceil(len(items) / (4 * threads))
    with ThreadPoolExecutor(threads) as pool:
        shares = pool.map(run, (items[i : i + size] for i in range(0, len(items), size)))
        return list(itertools.chain.from_iterable(shares))


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Make each item while the one before it is in use, under the same rule. None is no item."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        item = next(items, None)
        while item is not None:
            following = pool.submit(next, items, None)
            yield item
            item = following.result()
