"""The percentile bootstrap, drawn from a tally of the rows rather than from the rows.

Rows that a metric cannot tell apart are one unit with a count. Resampling the rows is then a
multinomial draw on the units: four numbers for a metric of the cells, however many the rows.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._core.errors import EvalError, one_of, whole_number
from polars_eval._core.rows import Rows
from polars_eval._uncertainty.options import Question, read_flag

_SECONDS_BEFORE_PROGRESS = 2


@dataclass(frozen=True)
class Resampling:
    """The options of the bootstrap."""

    resamples: int
    seed: int
    weight_kind: str | None
    progress: bool


def read_resampling(
    resamples: int, seed: int, weight_kind: str | None, progress: bool
) -> Resampling:
    return Resampling(
        whole_number("resamples", resamples, 2),
        whole_number("seed", seed, 0, 2**64 - 1),
        one_of("weight_kind", weight_kind, ("counts", "importance", None)),
        read_flag("progress", progress),
    )


def bootstrap(
    rows: Rows, outputs: Sequence[str], question: Question, options: Resampling
) -> pl.LazyFrame:
    """Give each group's estimates, `std_error`, limits and `p_value`, for one model or a - b."""
    names = ["estimate"] if len(outputs) == 1 else ["estimate_a", "estimate_b"]
    schema = dict.fromkeys([*names, "std_error", "ci_low", "ci_high", "p_value"], pl.Float64)

    def each_group(tallies: pl.Series) -> pl.Series:
        from tqdm import tqdm

        counts = rows.weight is not None and _are_counts(tallies, options.weight_kind)
        with tqdm(
            desc="bootstrap",
            total=options.resamples * len(tallies),
            unit=" resamples",
            delay=_SECONDS_BEFORE_PROGRESS,
            leave=False,
            disable=not options.progress,
        ) as bar:
            found = [
                _resample(units, outputs, names, question, options, bar.update)
                for units in (_units(tally, outputs, question, counts) for tally in tallies)
            ]
        finite = [{k: v for k, v in row.items() if math.isfinite(v)} for row in found]
        columns = {name: [row.get(name) for row in finite] for name in schema}
        return pl.DataFrame(columns, schema).to_struct()

    found = pl.col("units").map_batches(each_group, pl.Struct(schema))
    return _tally(rows, outputs, question).with_columns(found).unnest("units")


def _of_cells(question: Question) -> bool:
    return question.metric.family == "cells" and question.average == "binary"


def _tally(rows: Rows, outputs: Sequence[str], question: Question) -> pl.LazyFrame:
    """Give `n, n_dropped` and `units`, a list of `actual`, the outputs, any `weight`, `count`."""
    fields = ["actual", *outputs]
    if _of_cells(question) and rows.weight is None:
        cells: list[dict[str, Any]] = [
            dict(zip(fields, flags, strict=True))
            for flags in itertools.product((False, True), repeat=len(fields))
        ]
        masks = (
            pl.all_horizontal(pl.col(k) if v else ~pl.col(k) for k, v in c.items()) for c in cells
        )
        sums = rows.summary(*(rows.total(mask).alias(f"cell_{i}") for i, mask in enumerate(masks)))
        units = pl.concat_list(pl.struct(**cell, count=f"cell_{i}") for i, cell in enumerate(cells))
        return sums.select(*rows.groups.keys, "n", "n_dropped", units=units)
    fields += [] if rows.weight is None else ["weight"]
    counted = rows.frame.filter(rows.counted)
    if question.metric.family in ("ranking", "loss"):  # scores seldom repeat
        tally = counted.with_columns(count=pl.lit(1, pl.Int64))
    else:
        tally = rows.groups.agg(counted, [pl.len().cast(pl.Int64).alias("count")], *fields)
    listed = pl.struct(*fields, "count").implode().alias("units")
    return rows.with_sizes(rows.groups.agg(tally, [listed]))


def _are_counts(tallies: pl.Series, kind: str | None) -> bool:
    """Tell whether the weights count repeated rows, which only whole numbers can."""
    weights = tallies.explode(empty_as_null=False).struct.field("weight")
    fractions = weights.filter(weights.is_finite() & (weights % 1 != 0))
    if kind == "counts" and len(fractions):
        raise EvalError(
            f"weight holds {fractions[0]!r}, which cannot count rows; pass weight_kind='importance'"
        )
    return kind != "importance" and not len(fractions)


def _units(
    tally: pl.Series | None, outputs: Sequence[str], question: Question, counts: bool
) -> pl.DataFrame:
    """Merge and order a group's units, so that the draws do not depend on the order of rows."""
    if tally is None:
        return pl.DataFrame()
    units, count = tally.struct.unnest(), pl.col("count")
    if _of_cells(question) and "weight" not in units:
        return units  # they come merged and in order
    if "weight" in units and not units["weight"].is_finite().all():
        return pl.DataFrame()  # the checks of the inputs are about to raise
    if counts:
        units = units.with_columns(count * pl.col("weight")).drop("weight")
        if units["count"].sum() > 2**53:
            raise EvalError(
                "the weights are too large to count rows; pass weight_kind='importance'"
            )
    if question.metric.family == "ranking":
        units = units.with_columns(_step(pl.col(output)) for output in outputs)
    fields = [name for name in units.columns if name != "count"]
    merged = units.lazy().group_by(fields).agg(count.sum().cast(pl.Int64))
    return merged.sort(fields).collect(engine="in-memory")


def _step(score: pl.Expr) -> pl.Expr:
    """Number the steps from the top, pooling the negatives that lie between two positives."""
    # Sorted as a list, since Polars may drop a plain sort that feeds `search_sorted`.
    positives = score.filter("actual").unique().implode().list.sort().explode(empty_as_null=False)
    below, up_to = positives.search_sorted(score, "left"), positives.search_sorted(score, "right")
    return (2 * positives.len().cast(pl.Int64) - below - up_to).alias(score.meta.output_name())


def _resample(
    units: pl.DataFrame,
    outputs: Sequence[str],
    names: Sequence[str],
    question: Question,
    options: Resampling,
    advance: Callable[[int], object],
) -> dict[str, float]:
    import numpy as np

    from polars_eval._uncertainty import resampling

    if units.is_empty() or not (counts := units["count"].to_numpy()).any():
        return {}
    weights = units["weight"].to_numpy() if "weight" in units else 1.0
    statistics = resampling.statistics(units, outputs, question)
    batches: list[list[resampling.Array]] = []
    for drawn in resampling.draws(counts, options.resamples, options.seed):
        # The sample itself leads the first batch, and gives the estimates.
        amounts = (drawn if batches else np.vstack([counts, drawn])) * weights
        with np.errstate(invalid="ignore"):
            batches.append([each(amounts) for each in statistics])
        estimates = [float(values[0]) for values in batches[0]]
        result = dict(zip(names, estimates, strict=True))
        if counts.sum() < 2 or not all(map(math.isfinite, estimates)):
            return result
        advance(len(drawn))
    return result | resampling.percentiles(estimates, np.hstack(batches)[:, 1:], question)
