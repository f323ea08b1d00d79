"""The area under the ROC curve: whole, partial or bounded."""

from __future__ import annotations

import polars as pl

from polars_eval._core.columns import Column, Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._core.errors import EvalError, number_in
from polars_eval._core.ordering import ordinal, sort_column
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._core.steps import by_distinct_score
from polars_eval._formulas.glossary import ratio
from polars_eval._formulas.ranking import Ranking, mcclish, twice_the_wins
from polars_eval._scores.curves import read_ranked, tally

STEPS = Ranking(pl.col("tp"), pl.col("fp"))
# Far above the rounding of weighted sums, so that the bounds hold however they were added up.
_ROUNDING = 1e-13


def auc(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    max_fpr: float | None = None,
    min_tpr: float | None = None,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Compute the area under the ROC curve, one row per group and model.

    Parameters
    ----------
    y_true, y_score, pos_label, weight, by
        As in `roc`.
    max_fpr, min_tpr
        Also measure the part of the curve with few false alarms, or with high recall.
    resolution
        Pool scores in [0, 1] into this many buckets, in constant memory.

    Returns
    -------
    `n, n_dropped, auc`; `partial_auc, partial_auc_standardized` with `max_fpr` or `min_tpr`;
    and with `resolution`, `auc_min, auc_max`, between which the exact AUC lies.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.auc().row(0)
    (4, 0, 0.75)
    """
    formulas = auc_formulas(max_fpr, min_tpr, bounded=resolution is not None)
    query = Query(frame, by)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_ranked(columns, pos_label, resolution))
        if resolution is None and not rows.groups.keys and _heavily_tied(columns["y_score"]):
            amounts = by_distinct_score(rows)
        elif len(formulas) == 1 and rows.weight is None:
            return _unweighted(rows)
        else:
            amounts = tally(rows, resolution)
        return rows.with_sizes(rows.groups.agg(amounts.steps(), formulas))

    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight)


def auc_formulas(max_fpr: float | None, min_tpr: float | None, *, bounded: bool) -> list[pl.Expr]:
    """Give the columns of `auc` as aggregates over the steps."""
    formulas = {"auc": STEPS.auc()}
    if max_fpr is not None and min_tpr is not None:
        raise EvalError("max_fpr and min_tpr choose different parts of the curve; pass one")
    if max_fpr is not None or min_tpr is not None:
        if max_fpr is not None:
            width = number_in("max_fpr", max_fpr, 0, 1, "(]")
            area = STEPS.area_to_fpr(width)
        else:
            width = 1 - number_in("min_tpr", min_tpr, 0, 1, "[)")
            area = STEPS.area_to_fnr(width)
        formulas |= {"partial_auc": area, "partial_auc_standardized": mcclish(area, width)}
    if bounded:
        margin = (
            pl.when(pl.dtype_of("tp").matches(pl.selectors.float())).then(_ROUNDING).otherwise(0)
        )
        formulas["auc_min"] = (STEPS.auc(tie=0) - margin).clip(0, 1)
        formulas["auc_max"] = (STEPS.auc(tie=1) + margin).clip(0, 1)
    return [formula.alias(name) for name, formula in formulas.items()]


def _heavily_tied(scores: Column) -> bool:
    """Sample a long column in memory. With few distinct scores, grouping them beats any sort."""
    table = scores.table
    if not (isinstance(table, pl.DataFrame) and scores.own.meta.is_column()):
        return False
    # The share of the sample that is seen once estimates the share of rows with unseen scores.
    step = table.height // 1_000
    return step > 10 and table.get_column(scores.name).gather_every(step).is_unique().sum() < 20


def _unweighted(rows: Rows) -> pl.LazyFrame:
    """The fast path: sort each class's scores alone and count pairs by binary search."""
    groups, score, classes = rows.groups, rows.output, ("positives", "negatives")
    sides = zip(classes, (rows.actual, ~rows.actual), strict=True)
    masks = {name: side & score.is_not_null() for name, side in sides}
    everything = pl.len().cast(pl.Int64).alias("rows")
    # Holding each class as one list keeps the streaming engine from searching it piecemeal.
    if groups.keys:
        sortable = ordinal(score) if rows.dtype.is_float() else score
        frame = rows.frame.select(*groups.keys, output=sortable, **masks)
        lists = groups.agg(frame, [everything, *(score.filter(c).alias(c) for c in classes)])
        lists = lists.with_columns(pl.col(classes).list.sort())
    else:
        ordered = {c: sort_column(score.filter(masks[c]), rows.dtype).implode() for c in classes}
        lists = rows.frame.select(everything, **ordered)
    lists = lists.with_columns(pl.col(classes).list.len().cast(pl.Int64).name.prefix("n_"))
    wins = twice_the_wins(*(pl.col(name).explode(empty_as_null=False) for name in classes))
    counts = groups.agg(lists, [pl.col("rows", "n_positives", "n_negatives").first(), wins])
    positives, negatives = pl.col("n_positives"), pl.col("n_negatives")
    return counts.select(
        *groups.keys,
        n=positives + negatives,
        n_dropped=pl.col("rows") - positives - negatives,
        auc=ratio(pl.col("wins"), 2 * positives.cast(pl.Float64) * negatives),
    )
