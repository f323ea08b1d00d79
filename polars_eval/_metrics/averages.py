"""The metrics of any number of classes, as aggregates over each class's cells against the rest."""

import functools
import math

import polars as pl

from polars_eval._metrics.arithmetic import ratio, unit_of
from polars_eval._metrics.cells import of_cells
from polars_eval._metrics.registry import METRICS, of_family

AVERAGES = ("binary", "macro", "micro", "weighted")


def has_average(name: str) -> bool:
    """Tell whether a metric extends to many classes, which an unbounded ratio does not."""
    return METRICS[name].family == "cells" and METRICS[name].high < math.inf


def defined(name: str, zero_division: float | None) -> pl.Expr:
    """Give a metric's column, with `zero_division` where it is undefined."""
    return pl.col(name) if zero_division is None else pl.col(name).fill_null(zero_division)


@functools.lru_cache(maxsize=8)
def means(names: tuple[str, ...], zero_division: float | None) -> list[pl.Expr]:
    """Average the classes' metrics by the column `weight`."""
    weight, whole = pl.col("weight"), of_whole_matrix()

    def mean(name: str) -> pl.Expr:
        value = defined(name, zero_division)
        counted = weight.filter(value.is_not_null()) if zero_division is None else weight
        return ratio((value * weight).sum(), counted.sum())

    return [(whole[name] if name in whole else mean(name)).alias(name) for name in names]


@functools.cache
def of_whole_matrix() -> dict[str, pl.Expr]:
    """Aggregate the metrics that are no average over the listed classes."""
    unit = unit_of(of_cells("total").max())
    tp, fn, positives, negatives, flagged, passed, agreement = (
        of_cells(name, column=lambda cell: pl.col(cell) / unit)
        for name in ("tp", "fn", "positives", "negatives", "flagged", "passed", "agreement")
    )
    # Summing per-class products avoids subtracting squares.
    spread = (positives * negatives).sum() * (flagged * passed).sum()
    binary_only = (name for name in of_family("cells") if not has_average(name))
    return dict.fromkeys(binary_only, pl.lit(None, pl.Float64)) | {
        "accuracy": ratio(tp.sum(), positives.sum()),
        "error_rate": ratio(fn.sum(), positives.sum()),
        "balanced_accuracy": of_cells("recall").mean(),
        "mcc": ratio(agreement.sum(), spread.sqrt()),
        "kappa": ratio(agreement.sum(), (flagged * negatives).sum()),
    }
