"""The percentile bootstrap, drawn from a tally of the rows rather than from the rows.

Rows that a metric cannot tell apart are one unit with a count. Resampling the rows is then a
multinomial draw on the units: four numbers for a metric of the cells, however many the rows.
With clusters, whole clusters are drawn.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import CLUSTER
from polars_eval._metrics.ranking import around_tie
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Outcomes

if TYPE_CHECKING:
    from polars_eval._inference.resampling import Statistic

_SECONDS_BEFORE_PROGRESS = 2


def bootstrap(tally: Cells | Outcomes, outputs: Sequence[str], analysis: Analysis) -> pl.LazyFrame:
    """Give each group's estimates, `std_error`, limits and `p_value`, for one model or a - b."""

    def statistics(units: pl.DataFrame) -> list[Statistic]:
        from polars_eval._inference import resampling

        return resampling.statistics(units, outputs, analysis)

    if analysis.metric.family == "ranking":
        for output in outputs:
            tally = replace(tally, table=_with_steps(tally.table, tally.groups, output))
    names = ["estimate"] if len(outputs) == 1 else ["estimate_a", "estimate_b"]
    return resampled(tally, outputs, statistics, names, analysis)


def resampled(
    tally: Cells | Outcomes,
    outputs: Sequence[str],
    statistics: Callable[[pl.DataFrame], Sequence[Statistic]],
    names: Sequence[str],
    analysis: Analysis,
) -> pl.LazyFrame:
    """Do the same for one or two `statistics` of a group's units, whose estimates get `names`.

    The units are told apart by `actual` and the `outputs`.
    """
    figures = dict.fromkeys(
        [*names, "std_error", "ci_low", "ci_high", "p_value", "mean", "units"], pl.Float64()
    )
    table = tally.pairs() if isinstance(tally, Cells) else tally.table
    keys, options, schema = list(tally.groups.keys), analysis.resampling, table.collect_schema()
    are_merged = isinstance(tally, Cells) and analysis.metric.family == "cells"

    def each_group(rows: pl.DataFrame) -> pl.DataFrame:
        from tqdm import tqdm

        if "weight" in rows and not rows["weight"].is_finite().all():
            rows = rows.clear()  # the checks of the inputs are about to raise
        counts = "weight" in rows and CLUSTER not in rows and analysis.weight_kind == "counts"
        parts = rows.partition_by(keys, maintain_order=True) if keys else [rows] * bool(rows.height)
        with tqdm(
            desc="bootstrap",
            total=options.resamples * len(parts),
            unit=" resamples",
            delay=_SECONDS_BEFORE_PROGRESS,
            leave=False,
            disable=not options.progress,
        ) as bar:
            units = (_units(part, outputs, analysis, counts, are_merged) for part in parts)
            found = [_resample(u, statistics(u), names, analysis, bar.update) for u in units]
        finite = [{k: v for k, v in row.items() if math.isfinite(v)} for row in found]
        result = pl.DataFrame(
            {name: [row.get(name) for row in finite] for name in figures}, figures
        )
        return rows.select(keys).unique(maintain_order=True).hstack(result) if keys else result

    found = table.map_batches(each_group, schema={**{key: schema[key] for key in keys}, **figures})
    return tally.with_sizes(found)


def around_its_estimate(limits: pl.LazyFrame, estimate: str) -> pl.LazyFrame:
    """Widen percentile limits to hold their estimate, and give none that have no width."""
    low, high, value = map(pl.col, ("ci_low", "ci_high", estimate))
    wide = pl.when(low < high)
    return limits.with_columns(
        ci_low=wide.then(low.clip(upper_bound=value)),
        ci_high=wide.then(high.clip(lower_bound=value)),
    )


def _units(
    rows: pl.DataFrame, outputs: Sequence[str], analysis: Analysis, counts: bool, are_merged: bool
) -> pl.DataFrame:
    """Merge and order a group's units, so that the draws do not depend on the order of rows."""
    fields, count = [*([CLUSTER] if CLUSTER in rows else []), "actual", *outputs], pl.col("count")
    if are_merged and "weight" not in rows:
        return rows.sort(fields, multithreaded=False)
    units = rows if "count" in rows else rows.with_columns(count=pl.lit(1, pl.Int64))
    if counts:
        units = units.with_columns(count * pl.col("weight"))
        if units["count"].sum() > 2**53:
            text = "the weights are too large to count rows; pass {weight_kind='importance'}"
            raise refusal(text, argument="weight")
    elif "weight" in units:
        fields.append("weight")
    merged = units.lazy().group_by(fields).agg(count.sum().cast(pl.Int64))
    return merged.sort(fields).collect(engine="in-memory")


def _with_steps(rows: pl.LazyFrame, groups: Groups, score: str) -> pl.LazyFrame:
    """Number the steps from the top, pooling the negatives that lie between two positives."""
    above, through = around_tie(pl.col(score), pl.col("actual").cast(pl.Int64))
    step = groups.over((above + through).rle_id().cast(pl.Int64))
    return groups.sort(rows, score).with_columns(step.alias(score))


def _resample(
    units: pl.DataFrame,
    statistics: Sequence[Statistic],
    names: Sequence[str],
    analysis: Analysis,
    advance: Callable[[int], object],
) -> dict[str, float]:
    import numpy as np

    from polars_eval._inference import resampling

    counts, options = units["count"].to_numpy(), analysis.resampling
    weights = units["weight"].to_numpy() if "weight" in units else 1  # whole numbers add up faster
    clusters = units[CLUSTER].rle_id().to_numpy() if CLUSTER in units else None
    independent = counts.sum() if clusters is None else clusters[-1] + 1
    batches: list[list[resampling.Array]] = []
    for drawn in resampling.draws(counts, options.resamples, options.seed, clusters):
        # The sample itself leads the first batch, and gives the estimates.
        amounts = (drawn if batches else np.vstack([counts, drawn])) * weights
        with np.errstate(invalid="ignore"):
            batches.append([each(amounts) for each in statistics])
        estimates = [float(values[0]) for values in batches[0]]
        result = dict(zip(names, estimates, strict=True), units=float(independent))
        if independent < 2 or not all(map(math.isfinite, estimates)):
            return result
        advance(len(drawn))
    resamples = np.hstack(batches)[:, 1:]
    if analysis.is_default and clusters is not None and len(statistics) == 2:
        sizes = np.bincount(clusters, counts * weights)
        resamples = resampling.for_few_clusters(estimates, resamples, sizes, analysis.level)
    return result | resampling.percentiles(estimates, resamples, analysis)
