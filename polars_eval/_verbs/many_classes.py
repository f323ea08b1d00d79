"""The metrics of a score for each class, and of a set of labels for each row."""

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.averages import defined
from polars_eval._metrics.formulas import of_cells, with_metrics
from polars_eval._metrics.registry import CELLS, METRICS, shown_in
from polars_eval._tally.cells import class_position
from polars_eval._tally.classes import ClassAreas, ClassCurves, LabelSets, TopBins
from polars_eval._tally.steps import ClassSteps
from polars_eval._tally.tally import SIZES
from polars_eval._verbs.metrics import averaged
from polars_eval._versions import cached

AVERAGES = ("micro", "macro", "weighted", "samples")
_NAMES = shown_in("multilabel_metrics", "cells")
_OF_A_CLASS = ("auc", "average_precision")
_TP, _FP, _FN, _COUNT, _ROWS = map(pl.col, ("tp", "fp", "fn", "count", "rows"))


def multiclass_auc(tally: ClassSteps | ClassAreas, by_support: bool = False) -> pl.LazyFrame:
    """Average each class's area against the rest, over the classes where it is defined."""
    each = tally.table
    if isinstance(tally, ClassSteps):
        each = pl.concat(map(ClassAreas.of_class, tally.of_class))
    area, support = pl.col("auc"), pl.col("support")
    mean = ratio((area * support).sum(), support.sum()) if by_support else area.mean()
    return tally.with_sizes(tally.groups.agg(each.drop_nulls("auc"), [mean.alias("auc")]))


def class_rankings(curves: ClassCurves, labels: pl.Series | None) -> pl.LazyFrame:
    """Give `label, n, n_dropped, auc, average_precision` for each class in each group."""
    steps, place = curves.steps(), pl.col("place")
    formulas = [METRICS[name].compute(steps.RANKING).alias(name) for name in _OF_A_CLASS]
    figures = cached(steps.groups.agg(steps.running(), formulas))
    if labels is None:
        classes = figures.select(place.unique().sort()).with_columns(label=place.cast(pl.Int64))
    else:
        classes = pl.LazyFrame({"label": labels}).with_columns(place=pl.row_index().cast(pl.Int32))
    every = curves.sizes().join(classes, how="cross", maintain_order="left_right")
    rows = steps.groups.join(every, figures)
    return rows.select(*curves.groups.keys, "label", *SIZES, *_OF_A_CLASS)


def multiclass_metrics(tally: TopBins) -> pl.LazyFrame:
    """Give the share of hits, and the losses and calibration error of probabilities."""

    def mean(amount: pl.Expr) -> pl.Expr:
        return ratio(amount.sum(), pl.col("count").sum())

    proper = pl.when(pl.col("improper").sum() == 0)
    formulas = {
        "accuracy": mean(pl.col("pos")),
        "top_k_accuracy": mean(pl.col("in_top_k")),
        "log_loss": proper.then(mean(pl.col("log_loss"))),
        "brier": proper.then(mean(pl.col("brier"))),
        "ece": proper.then(mean((pl.col("score_sum") - pl.col("pos")).abs())),
    }
    named = [formula.alias(name) for name, formula in formulas.items()]
    return tally.with_sizes(tally.groups.agg(tally.table, named))


def multilabel_metrics(
    sets: LabelSets,
    average: str = "micro",
    labels: pl.Series | None = None,
    zero_division: float | None = 0,
) -> pl.LazyFrame:
    """Give one row for each group, averaged over the labels or, for "samples", over the rows."""
    groups, classes = sets.groups, cached(_each_label(sets, labels))
    if average == "samples":
        means = groups.agg(sets.overlaps(), [_of_rows(name, zero_division) for name in _NAMES])
    else:
        listed = classes.with_columns(listed=True)
        means = averaged(listed, groups, _NAMES, average, 1.0, zero_division)
    exact = ratio((_COUNT * (_FP + _FN == 0)).sum(), _COUNT.sum()).alias("exact_match")
    wrong = of_cells("error_rate").mean().alias("hamming_loss")
    result = sets.with_sizes(groups.agg(sets.overlaps(), [exact]))
    return groups.join(groups.join(result, groups.agg(classes, [wrong])), means)


def label_metrics(sets: LabelSets, labels: pl.Series | None = None) -> pl.LazyFrame:
    """Give the cells and metrics of each label."""
    ordered = _each_label(sets, labels).sort(class_position(labels), multithreaded=False)
    support = (_TP + _FN).alias("support")
    return with_metrics(ordered.select(*sets.groups.keys, "label", support, *CELLS), _NAMES, 1.0)


def _each_label(sets: LabelSets, labels: pl.Series | None) -> pl.LazyFrame:
    """Give `label, tp, fp, fn, tn` for each label that is listed, or else occurs in the group."""
    groups, table = sets.groups, sets.labels()
    if labels is not None:
        table = pl.concat(
            [table, groups.each(sets.overlaps(), labels.alias("label"))], how="diagonal"
        )
    table = groups.agg(table, [pl.col("tp", "fp", "fn", "rows").sum()], "label")
    totals = groups.agg(sets.overlaps(), [_COUNT.sum(), _ROWS.sum().alias("all_rows")])
    # Subtracting weights leaves rounding dust where the answer is 0; counting rows does not.
    rest = (_COUNT - _TP - _FP - _FN).clip(lower_bound=0)
    tn = pl.when(pl.col("all_rows") > _ROWS).then(rest).otherwise(0)
    return groups.join(table, totals).select(*groups.keys, "label", _TP, _FP, _FN, tn=tn)


def _of_rows(name: str, zero_division: float | None) -> pl.Expr:
    value = defined(of_cells(name), zero_division)
    return ratio((value * _COUNT).sum(), (value.is_not_null() * _COUNT).sum()).alias(name)
