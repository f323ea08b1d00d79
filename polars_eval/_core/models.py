"""Several models in one call: their thresholds, a shared tally, and their stacked results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import polars as pl

from polars_eval._core.columns import as_list
from polars_eval._core.errors import EvalError, listing

Grouping: TypeAlias = Callable[[pl.LazyFrame, list[str]], pl.LazyFrame]
"""Tallies a table of inputs, by some further keys as well."""

_MODEL = "__eval_model"


@dataclass
class Lineup:
    """Models that differ only in their column, and so can share one grouped tally.

    Polars runs one grouping at a time and buffers a shared scan for the others. Memory stays flat
    only if the models pass through the same grouping, as rows.
    """

    aliases: list[str]
    _tally: pl.LazyFrame | None = None

    def tally(self, own: str, inputs: pl.LazyFrame, group: Grouping) -> pl.LazyFrame:
        """Give one model's part of the tally. The first model's `group` serves them all."""
        if self._tally is None:
            rest = [name for name in inputs.collect_schema() if name not in self.aliases]
            long = inputs.unpivot(self.aliases, index=rest, variable_name=_MODEL)
            self._tally = group(long.rename({"value": own}), [_MODEL]).cache()
        # A filter that the optimiser could see would be pushed down, and split the tally again.
        return self._tally.map_batches(lambda rows: rows.filter(pl.col(_MODEL) == own)).drop(_MODEL)


def read_thresholds(role: str, models: Any, threshold: Any) -> list[Any]:
    """Give a threshold, or None, for each model."""
    several, count = isinstance(models, list | tuple), len(as_list(models))
    if isinstance(threshold, list | tuple) and not (several and len(threshold) == count):
        raise EvalError(
            f"threshold lists {len(threshold)} values for {count} model(s); "
            f"pass one threshold, or lists of equal length for {role} and threshold"
        )
    if several and not count:
        raise EvalError(f"{role} is an empty list; pass at least one column")
    return list(threshold) if isinstance(threshold, list | tuple) else [threshold] * count


def stack(results: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    """Put the models' results one below the other, each under its name in `model`."""
    kinds = {
        tuple(dtype.is_numeric() or dtype for dtype in result.collect_schema().dtypes())
        for result in results.values()
    }
    if len(kinds) > 1:
        raise EvalError(
            f"the models {listing(results)} give classes of different types; "
            "cast them to one type, or pass pos_label="
        )
    named = (rows.select(pl.lit(name).alias("model"), pl.all()) for name, rows in results.items())
    return pl.concat(named, how="vertical_relaxed")
