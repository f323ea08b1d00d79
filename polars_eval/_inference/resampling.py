"""Draw resamples of one group's tally and evaluate a metric on them, a batch at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._inference.methods import Analysis
from polars_eval._inference.significance import ROUNDING_NOISE
from polars_eval._metrics.averages import average, near_one
from polars_eval._metrics.formulas import of_cells
from polars_eval._metrics.ranking import STEPS
from polars_eval._metrics.registry import AREAS, CELLS
from polars_eval._tally.groups import Groups
from polars_eval._threads import one_ahead

Array: TypeAlias = NDArray[Any]
Statistic: TypeAlias = Callable[[Array], Array]
"""From the weight of each unit in each resample, to the metric of each resample or NaN."""

RESAMPLES = Groups(("resample",))
_BATCH = 2**18
"""About how many numbers a batch holds, whatever the number of resamples."""
_ROWS_PER_BINOMIAL = 8
"""How many rows can be drawn one by one in the time of one binomial draw."""


def draws(counts: Array, resamples: int, seed: int, clusters: Array | None) -> Iterator[Array]:
    """Yield how often each unit is drawn, as batches with a row per resample.

    `clusters` numbers the units' clusters, in order from 0.
    """
    if clusters is None:
        yield from _draws(counts, resamples, seed)
        return
    step = max(1, _BATCH // len(counts))
    for drawn in _draws(np.ones(clusters[-1] + 1, np.int64), resamples, seed):
        yield from (drawn[i : i + step, clusters] * counts for i in range(0, len(drawn), step))


def _draws(counts: Array, resamples: int, seed: int) -> Iterator[Array]:
    rng, total, units = np.random.default_rng(seed), int(counts.sum()), len(counts)
    by_row = total < _ROWS_PER_BINOMIAL * units
    unit_of_row = np.repeat(np.arange(units), counts) if by_row else counts[:0]
    step = max(1, _BATCH // max(units, len(unit_of_row)))
    sizes = [min(step, resamples - start) for start in range(0, resamples, step)]
    if not by_row:
        batches = (rng.multinomial(total, counts / total, size) for size in sizes)
        return one_ahead(batches, len(sizes))
    drawn = one_ahead((rng.integers(total, size=(size, total)) for size in sizes), len(sizes))
    batches = (sums_by(rows if total == units else unit_of_row.take(rows), units) for rows in drawn)
    return one_ahead(batches, len(sizes))


def sums_by(index: Array, width: int, amounts: Array | None = None) -> Array:
    """Add up each resample's amounts, or count its entries, by `index`."""
    size = len(index if amounts is None else amounts)
    cells = index + width * np.arange(size)[:, None] if size > 1 else index
    weights = None if amounts is None else amounts.ravel()
    return np.bincount(cells.ravel(), weights, size * width).reshape(size, width)


def _per_resample(table: pl.DataFrame, formula: pl.Expr, size: int, where: pl.Expr) -> Array:
    """Aggregate a table that holds an equal run of rows for each resample."""
    if size == 1:
        return table.filter(where).select(formula).to_series().to_numpy()
    numbered = table.with_columns(resample=np.arange(size).repeat(table.height // size))
    values = numbered.filter(where).group_by("resample", maintain_order=True).agg(formula)
    return values.to_series(1).to_numpy()


def statistics(units: pl.DataFrame, outputs: Sequence[str], analysis: Analysis) -> list[Statistic]:
    """Prepare the metric of each model over the units `actual` and `outputs`."""
    family = "classes" if analysis.average != "binary" else analysis.metric.family
    ranking = _area if analysis.metric.name in AREAS else _ranking
    build = {"cells": _cells, "classes": _classes, "ranking": ranking}.get(family, _mean)
    return [build(units["actual"], units[output], analysis) for output in outputs]


def _cells(actual: pl.Series, output: pl.Series, analysis: Analysis) -> Statistic:
    cell = 2 * ~output.to_numpy() + ~actual.to_numpy()
    formula = of_cells(analysis.metric.name, analysis.beta)

    def statistic(amounts: Array) -> Array:
        cells = pl.DataFrame(dict(zip(CELLS, sums_by(cell, 4, amounts).T, strict=True)))
        return cells.select(formula).to_series().to_numpy()

    return statistic


def _classes(classes: pl.Series, output: pl.Series, analysis: Analysis) -> Statistic:
    codes = pl.DataFrame([classes, output]).unpivot()["value"].rank("dense").to_numpy()
    actual, predicted = codes.astype(np.int64).reshape(2, -1) - 1
    width, hit = int(codes.max()), actual == predicted
    value = average(analysis.metric.name, analysis.average, analysis.beta).alias("value")

    def statistic(amounts: Array) -> Array:
        tp, fn = (sums_by(actual, width, amounts * mask) for mask in (hit, ~hit))
        fp = sums_by(predicted, width, amounts * ~hit)
        total = amounts.sum(axis=1, keepdims=True)
        tn = total - tp - fp - fn
        tn[tn < ROUNDING_NOISE * total] = 0  # the rounding of fractional weights
        cells = {name: each.ravel() for name, each in zip(CELLS, (tp, fp, fn, tn), strict=True)}
        table = pl.LazyFrame(cells).with_columns(resample=pl.row_index() // width, listed=True)
        present = table.filter(pl.sum_horizontal(CELLS[:3]) > 0)
        values = RESAMPLES.agg(present.with_columns(near_one(RESAMPLES.over)), [value])
        return values.sort("resample").collect()["value"].to_numpy()

    return statistic


def _ranking(actual: pl.Series, output: pl.Series, analysis: Analysis) -> Statistic:
    """The outputs are steps, numbered from the highest score down."""
    step = output.to_numpy().astype(np.int64)
    width = int(step.max()) + 1
    index, formula = step + width * ~actual.to_numpy(), analysis.metric.compute(STEPS)

    def statistic(amounts: Array) -> Array:
        running = sums_by(index, 2 * width, amounts).reshape(-1, 2, width).cumsum(axis=2)
        steps = pl.DataFrame({"tp": running[:, 0].ravel(), "fp": running[:, 1].ravel()})
        return _per_resample(steps, formula, len(amounts), pl.col("tp") + pl.col("fp") > 0)

    return statistic


def _area(actual: pl.Series, output: pl.Series, analysis: Analysis) -> Statistic:
    """Of the running totals, an area needs only the positives', and only at the negatives."""
    step, is_positive, metric = output.to_numpy(), actual.to_numpy(), analysis.metric
    positives, negatives = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
    positives = positives[step[positives].argsort()]
    before = step[positives].searchsorted(step[negatives], "left")
    through = step[positives].searchsorted(step[negatives], "right")

    def statistic(amounts: Array) -> Array:
        running = np.zeros((len(amounts), len(positives) + 1), amounts.dtype)
        amounts.take(positives, axis=1).cumsum(axis=1, out=running[:, 1:])
        above = (running.take(before, axis=1) + running.take(through, axis=1)) / running[:, -1:]
        neg = amounts.take(negatives, axis=1)
        share = ((neg * above).sum(axis=1) / neg.sum(axis=1) / 2).clip(0, 1)
        area: Array = metric.low + share * (metric.high - metric.low)
        return area

    return statistic


def _mean(_: pl.Series, output: pl.Series, analysis: Analysis) -> Statistic:
    values = output.to_numpy()

    def statistic(amounts: Array) -> Array:
        total: Array = np.einsum("ru,u->r", amounts, values)
        return total if analysis.metric.name == "total_cost" else total / amounts.sum(axis=1)

    return statistic


def for_few_clusters(
    estimates: Sequence[float], values: Array, sizes: Array, level: float
) -> Array:
    """Stretch each model's resampled `values` from the normal's quantile to Student's.

    Few or uneven clusters understate their own spread.
    """
    from scipy import special

    shares, tail = sizes / sizes.sum(), (1 - level) / 2
    degrees = max(1 / (shares @ shares) - 1, 1)
    centres = np.array(estimates)[:, None]
    stretch = special.stdtrit(degrees, tail) / special.ndtri(tail)
    stretched: Array = centres + stretch * (values - centres)
    return stretched


def percentiles(estimates: Sequence[float], values: Array, analysis: Analysis) -> dict[str, float]:
    """Summarise the resampled `values`, a row per model: of one model, or of a minus b."""
    if analysis.metric.family == "cells" and analysis.metric.high == math.inf:
        # Such a ratio is undefined where its denominator is 0. Leaving those resamples out would
        # cut off the upper tail.
        values = np.where(np.isnan(values), math.inf, values)
    with np.errstate(invalid="ignore"):
        subject = values[0] if len(values) == 1 else values[0] - values[1]
        defined = subject[~np.isnan(subject)]
        finite = defined[np.isfinite(defined)]
        # A class of one row is absent from at least a quarter of the resamples.
        if len(defined) < 0.8 * len(subject) or len(finite) < 2:
            return {}
        low, high = np.quantile(defined, [(1 - analysis.level) / 2, (1 + analysis.level) / 2])
    dust = ROUNDING_NOISE * sum(map(abs, estimates))
    beyond = min((defined <= dust).sum(), (defined >= -dust).sum())
    return {
        "mean": finite.mean(),
        "std_error": finite.std(ddof=1),
        "ci_low": low,
        "ci_high": high,
        "p_value": min(1.0, 2 * (beyond + 1) / (len(defined) + 1)),
    }
