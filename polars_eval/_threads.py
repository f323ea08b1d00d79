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


def one_ahead(items: Iterator[Item], count: int) -> Iterator[Item]:
    """Make each of so many items while the one before it is in use, under the same rule."""
    if count == 1 or thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        item = next(items)
        for _ in range(count - 1):
            following = pool.submit(items.__next__)
            yield item
            item = following.result()
        yield item
