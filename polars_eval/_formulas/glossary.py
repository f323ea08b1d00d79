"""The metrics of the four cells."""

from __future__ import annotations

import functools

import polars as pl

from polars_eval._formulas.catalogue import GLOSSARY


def ratio(numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Divide, giving null where the answer is undefined."""
    return pl.when(denominator != 0).then(numerator / denominator)


def proportions(
    tp: pl.Expr, fp: pl.Expr, fn: pl.Expr, tn: pl.Expr
) -> dict[str, tuple[pl.Expr, pl.Expr]]:
    """Give the numerator and denominator of each metric that is a share of some rows."""
    total = tp + fp + fn + tn
    return {
        "accuracy": (tp + tn, total),
        "error_rate": (fp + fn, total),
        "prevalence": (tp + fn, total),
        "precision": (tp, tp + fp),
        "recall": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "npv": (tn, tn + fn),
        "fpr": (fp, fp + tn),
        "fnr": (fn, fn + tp),
        "fdr": (fp, fp + tp),
        "false_omission_rate": (fn, fn + tn),
        "jaccard": (tp, tp + fp + fn),
        "predicted_positive_rate": (tp + fp, total),
    }


def glossary(
    tp: pl.Expr, fp: pl.Expr, fn: pl.Expr, tn: pl.Expr, beta: float = 1.0
) -> dict[str, pl.Expr]:
    """Give every metric of the cells, by name."""
    share = {name: ratio(*parts) for name, parts in proportions(tp, fp, fn, tn).items()}
    # Products of counts outgrow every integer type.
    tp, fp, fn, tn = (cell.cast(pl.Float64) for cell in (tp, fp, fn, tn))
    agreement = tp * tn - fp * fn
    actual_spread, predicted_spread = (tp + fn) * (tn + fp), (tp + fp) * (tn + fn)

    def f_score(b: float) -> pl.Expr:
        return ratio((1 + b * b) * tp, (1 + b * b) * tp + b * b * fn + fp)

    formulas = share | {
        "balanced_accuracy": (share["recall"] + share["specificity"]) / 2,
        "f1": f_score(1.0),
        "fbeta": f_score(beta),
        "mcc": ratio(agreement, (actual_spread * predicted_spread).sqrt()),
        "kappa": ratio(2 * agreement, (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "informedness": ratio(agreement, actual_spread),
        "markedness": ratio(agreement, predicted_spread),
        "lr_positive": ratio(share["recall"], share["fpr"]),
        "lr_negative": ratio(share["fnr"], share["specificity"]),
        "diagnostic_odds_ratio": ratio(tp * tn, fp * fn),
    }
    return {name: formulas[name].alias(name) for name in GLOSSARY}


@functools.lru_cache(maxsize=8)
def glossary_columns(beta: float = 1.0) -> dict[str, pl.Expr]:
    """Give the glossary of a table with the columns `tp`, `fp`, `fn` and `tn`."""
    return glossary(pl.col("tp"), pl.col("fp"), pl.col("fn"), pl.col("tn"), beta)
