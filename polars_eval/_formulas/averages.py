"""The glossary for any number of classes, from each class's cells against the rest."""

from __future__ import annotations

import polars as pl

from polars_eval._formulas.glossary import glossary, glossary_columns, ratio

AVERAGES = ("binary", "macro", "micro", "weighted")
_BINARY_ONLY = ("lr_positive", "lr_negative", "diagnostic_odds_ratio")


def averaged(average: str, beta: float, zero_division: float | None) -> list[pl.Expr]:
    """Aggregate rows of `tp, fp, fn, tn`, one per class, averaging the ones that are `listed`."""
    tp, fp, fn, tn = (pl.col(cell).cast(pl.Float64) for cell in ("tp", "fp", "fn", "tn"))
    listed, support, per_class = pl.col("listed"), tp + fn, glossary_columns(beta)

    def defined(value: pl.Expr) -> pl.Expr:
        return value if zero_division is None else value.fill_null(zero_division)

    def mean(value: pl.Expr) -> pl.Expr:
        weight = (listed & value.is_not_null()) * (support if average == "weighted" else 1.0)
        return ratio((value * weight).sum(), weight.sum())

    values: dict[str, pl.Expr]
    if average == "micro":
        tps, fps, fns, tns = ((cell * listed).sum() for cell in (tp, fp, fn, tn))
        pooled = glossary(tps, fps, fns, tns, beta)
        values = {k: pl.when(listed.any()).then(defined(v)) for k, v in pooled.items()}
    else:
        values = {name: mean(defined(value)) for name, value in per_class.items()}

    # These describe the whole matrix. Summing per-class products avoids subtracting squares.
    agreement = (tp * tn - fp * fn).sum()
    spread = (support * (tn + fp)).sum() * ((tp + fp) * (tn + fn)).sum()
    values |= {
        "accuracy": ratio(tp.sum(), support.sum()),
        "error_rate": ratio(fn.sum(), support.sum()),
        "balanced_accuracy": per_class["recall"].mean(),
        "mcc": ratio(agreement, spread.sqrt()),
        "kappa": ratio(agreement, ((tp + fp) * (fp + tn)).sum()),
    }
    values |= dict.fromkeys(_BINARY_ONLY, pl.lit(None, pl.Float64))
    return [value.alias(name) for name, value in values.items()]
