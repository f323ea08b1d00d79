"""The metrics of the four cells."""

from __future__ import annotations

import functools
from typing import NamedTuple

import polars as pl

from polars_eval._core.cells import CELLS
from polars_eval._formulas.catalogue import GLOSSARY


def ratio(numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Divide, giving null where the answer is undefined."""
    return pl.when(denominator != 0).then(numerator / denominator)


class Table(NamedTuple):
    """The four cells, and the terms that several metrics share."""

    tp: pl.Expr
    fp: pl.Expr
    fn: pl.Expr
    tn: pl.Expr
    positives: pl.Expr
    negatives: pl.Expr
    flagged: pl.Expr
    passed: pl.Expr
    total: pl.Expr
    agreement: pl.Expr

    @classmethod
    def of(cls, *cells: pl.Expr) -> Table:
        """Take `tp, fp, fn, tn` as Float64, since products of counts outgrow every integer type."""
        tp, fp, fn, tn = (cell.cast(pl.Float64) for cell in cells)
        margins = (tp + fn, fp + tn, tp + fp, fn + tn)
        return cls(tp, fp, fn, tn, *margins, tp + fp + fn + tn, tp * tn - fp * fn)


OF_COLUMNS = Table.of(*map(pl.col, CELLS))


def proportions(t: Table) -> dict[str, tuple[pl.Expr, pl.Expr]]:
    """Give the numerator and denominator of each metric that is a share of some rows."""
    return {
        "accuracy": (t.tp + t.tn, t.total),
        "error_rate": (t.fp + t.fn, t.total),
        "prevalence": (t.positives, t.total),
        "precision": (t.tp, t.flagged),
        "recall": (t.tp, t.positives),
        "specificity": (t.tn, t.negatives),
        "npv": (t.tn, t.passed),
        "fpr": (t.fp, t.negatives),
        "fnr": (t.fn, t.positives),
        "fdr": (t.fp, t.flagged),
        "false_omission_rate": (t.fn, t.passed),
        "jaccard": (t.tp, t.flagged + t.fn),
        "predicted_positive_rate": (t.flagged, t.total),
    }


def glossary(t: Table, beta: float = 1.0) -> dict[str, pl.Expr]:
    """Give every metric of the cells, by name."""
    share = {name: ratio(*parts) for name, parts in proportions(t).items()}
    actual_spread, predicted_spread = t.positives * t.negatives, t.flagged * t.passed

    def f_score(b: float) -> pl.Expr:
        return ratio((1 + b * b) * t.tp, (1 + b * b) * t.tp + b * b * t.fn + t.fp)

    formulas = share | {
        "balanced_accuracy": (share["recall"] + share["specificity"]) / 2,
        "f1": f_score(1.0),
        "fbeta": f_score(beta),
        "mcc": ratio(t.agreement, (actual_spread * predicted_spread).sqrt()),
        "kappa": ratio(2 * t.agreement, t.flagged * t.negatives + t.positives * t.passed),
        "informedness": ratio(t.agreement, actual_spread),
        "markedness": ratio(t.agreement, predicted_spread),
        "lr_positive": ratio(share["recall"], share["fpr"]),
        "lr_negative": ratio(share["fnr"], share["specificity"]),
        "diagnostic_odds_ratio": ratio(t.tp * t.tn, t.fp * t.fn),
    }
    return {name: formulas[name].alias(name) for name in GLOSSARY}


@functools.lru_cache(maxsize=8)
def glossary_columns(beta: float = 1.0) -> dict[str, pl.Expr]:
    """Give the glossary of a table with the columns `tp`, `fp`, `fn` and `tn`."""
    return glossary(OF_COLUMNS, beta)


def with_glossary(cells: pl.LazyFrame, beta: float) -> pl.LazyFrame:
    """Append the whole glossary. Making the shared terms columns first halves the plan."""
    terms, formulas = _in_two_steps(beta)
    return cells.with_columns(**terms).with_columns(formulas).drop(terms)


@functools.lru_cache(maxsize=8)
def _in_two_steps(beta: float) -> tuple[dict[str, pl.Expr], list[pl.Expr]]:
    terms = {f"term_{name}": term for name, term in OF_COLUMNS._asdict().items()}
    return terms, list(glossary(Table(*map(pl.col, terms)), beta).values())
