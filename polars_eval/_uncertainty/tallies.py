"""Reduce the rows of each group to the few numbers that an analytic method needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_eval._core.cells import binary_cells
from polars_eval._core.groups import Groups
from polars_eval._core.rows import Rows
from polars_eval._formulas.glossary import Table, proportions, ratio
from polars_eval._formulas.ranking import gini
from polars_eval._uncertainty.outcomes import OUTPUTS


def _share(rows: Rows, metric: str) -> tuple[pl.Expr, pl.Expr]:
    return proportions(Table.of(*binary_cells(rows).values()))[metric]


def proportion_tally(rows: Rows, metric: str) -> pl.LazyFrame:
    """Give `count` and `total`, the numerator and denominator of a proportion."""
    count, total = _share(rows, metric)
    return rows.summary(count.alias("count"), total.alias("total"))


def paired_proportion_tally(rows: Rows, metric: str) -> pl.LazyFrame:
    """Give `count_a, count_b, total`, and `discordant`: rows of the total in just one count."""
    rival = pl.col(OUTPUTS[1])
    count_a, total = _share(rows, metric)
    count_b, _ = _share(replace(rows, output=rival), metric)
    among = ~rows.actual if metric in ("specificity", "fpr") else rows.actual
    return rows.summary(
        count_a.alias("count_a"),
        count_b.alias("count_b"),
        total.alias("total"),
        rows.total(among & (rows.output != rival)).alias("discordant"),
    )


def paired_mean_tally(rows: Rows, *, summed: bool = False) -> pl.LazyFrame:
    """Give `estimate_a, estimate_b, difference, std_error` of two means, or of two sums."""
    a, b = (pl.when(rows.kept).then(name) for name in OUTPUTS)
    size = rows.kept.sum().cast(pl.Float64)
    estimates = {
        "estimate_a": a.mean(),
        "estimate_b": b.mean(),
        "difference": (a - b).mean(),
        "std_error": ratio((a - b).var(), size).sqrt(),
    }
    return rows.summary(*((v * size if summed else v).alias(k) for k, v in estimates.items()))


def delong_tally(rows: Rows, metric: str, outputs: Sequence[str]) -> pl.LazyFrame:
    """Give one model's `estimate`, or two models' and their `difference`, with the `std_error`."""
    placed = rows.frame.filter(rows.kept)
    for output in outputs:
        placed = _placements(placed, rows.groups, output)
    actual, first, last = rows.actual, pl.col(outputs[0]), pl.col(outputs[-1])
    positives, negatives = (each.sum().cast(pl.Float64) for each in (actual, ~actual))

    def area(place: pl.Expr) -> pl.Expr:
        return ratio(place.filter(actual).sum(), 2 * positives * negatives)

    if len(outputs) == 1:
        subject, areas, spreads = first, {"estimate": area(first)}, {}
    else:
        subject = first - last
        areas = {"estimate_a": area(first), "estimate_b": area(last)}
        spreads = {"difference": area(subject)}
    variance = subject.filter(actual).var() * negatives.pow(-1)
    variance = variance + subject.filter(~actual).var() * positives.pow(-1)
    spreads["std_error"] = ratio(variance, 4 * positives * negatives).sqrt()
    if metric == "gini":
        areas = {name: gini(value) for name, value in areas.items()}
        spreads = {name: 2 * value for name, value in spreads.items()}
    named = [value.alias(name) for name, value in (areas | spreads).items()]
    return rows.with_sizes(rows.groups.agg(placed, named))


def _placements(frame: pl.LazyFrame, groups: Groups, score: str) -> pl.LazyFrame:
    """Replace a score by twice the rows of the other class below it, plus those that tie."""
    value, actual = pl.col(score), pl.col("actual")
    starts, ends = value.ne_missing(value.shift(1)), value.ne_missing(value.shift(-1))

    def around_tie(member: pl.Expr) -> pl.Expr:
        through = member.cum_sum()
        before = pl.when(starts).then(through - member).forward_fill()
        return before.cast(pl.Int64) + pl.when(ends).then(through).backward_fill()

    place = pl.when(actual).then(around_tie(~actual)).otherwise(around_tie(actual))
    ordered = groups.sort(frame, score, descending=False)
    return ordered.with_columns(groups.over(place).alias(score))
