"""The glossary for any number of classes, from each class's cells against the rest."""

from __future__ import annotations

import functools

import polars as pl

from polars_eval._core.cells import CELLS
from polars_eval._core.groups import Groups
from polars_eval._formulas.catalogue import GLOSSARY
from polars_eval._formulas.glossary import OF_COLUMNS, glossary_columns, ratio, with_glossary

AVERAGES = ("binary", "macro", "micro", "weighted")
_BINARY_ONLY = ("lr_positive", "lr_negative", "diagnostic_odds_ratio")
_LISTED, _WEIGHT = pl.col("listed"), pl.col("weight")


def averaged(
    classes: pl.LazyFrame, groups: Groups, average: str, beta: float, zero_division: float | None
) -> pl.LazyFrame:
    """Give each group's glossary from `tp, fp, fn, tn` per class, averaging those `listed`."""
    whole = _of_whole_matrix()
    if average == "micro":
        sums = [pl.col(CELLS).filter(_LISTED).sum(), _LISTED.any()]
        renamed = (value.alias(f"whole_{name}") for name, value in whole.items())
        pooled = with_glossary(groups.agg(classes, [*sums, *renamed]), beta)
        values = (
            pl.col(f"whole_{name}").alias(name)
            if name in whole
            else pl.when(_LISTED).then(_defined(name, zero_division))
            for name in GLOSSARY
        )
        return pooled.select(*groups.keys, *values)
    weight = _LISTED * (pl.col("tp") + pl.col("fn") if average == "weighted" else 1)
    each = with_glossary(classes.with_columns(weight=weight.cast(pl.Float64)), beta)
    return groups.agg(each, _means(zero_division))


def _defined(name: str, zero_division: float | None) -> pl.Expr:
    return pl.col(name) if zero_division is None else pl.col(name).fill_null(zero_division)


@functools.lru_cache(maxsize=8)
def _means(zero_division: float | None) -> list[pl.Expr]:
    def mean(name: str) -> pl.Expr:
        value = _defined(name, zero_division)
        counted = _WEIGHT.filter(value.is_not_null()) if zero_division is None else _WEIGHT
        return ratio((value * _WEIGHT).sum(), counted.sum())

    whole = _of_whole_matrix()
    return [(whole[name] if name in whole else mean(name)).alias(name) for name in GLOSSARY]


@functools.cache
def _of_whole_matrix() -> dict[str, pl.Expr]:
    """Aggregate the metrics that are no average over the listed classes."""
    t = OF_COLUMNS
    # Summing per-class products avoids subtracting squares.
    spread = (t.positives * t.negatives).sum() * (t.flagged * t.passed).sum()
    return dict.fromkeys(_BINARY_ONLY, pl.lit(None, pl.Float64)) | {
        "accuracy": ratio(t.tp.sum(), t.positives.sum()),
        "error_rate": ratio(t.fn.sum(), t.positives.sum()),
        "balanced_accuracy": glossary_columns()["recall"].mean(),
        "mcc": ratio(t.agreement.sum(), spread.sqrt()),
        "kappa": ratio(t.agreement.sum(), (t.flagged * t.negatives).sum()),
    }
