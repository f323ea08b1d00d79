"""Run one row of a table in one setting."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from .samples import Sample, Setting

_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Study:
    name: str
    run: Callable[[Sample], pl.DataFrame]
    """Gives a row per trial. Its `event` says what happened, or is null for want of an answer."""
    power: Callable[[Sample], pl.DataFrame] | None = None
    """The same test, where there is something to find."""
    most_rows: int = 3000
    """Larger test sets take too long for all the trials."""


def simulate(run: Callable[[Sample], pl.DataFrame], setting: Setting, trials: int) -> pl.DataFrame:
    step = max(1, int(_ROWS_AT_ONCE / setting.rows))
    starts = range(0, trials, step)
    return pl.concat(run(Sample(setting, min(step, trials - start), start)) for start in starts)
