"""Every threshold-free metric from one sort."""

from __future__ import annotations

import polars as pl

from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._core.inputs import read_scores
from polars_eval._core.query import Query
from polars_eval._core.steps import exact
from polars_eval._formulas.glossary import ratio
from polars_eval._formulas.probabilities import LOSSES
from polars_eval._scores.auc import STEPS
from polars_eval._scores.bins import calibration_table

_ECE_BINS = 10


def score_metrics(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Compute every metric that needs no threshold, one row per group and model.

    Parameters
    ----------
    y_true, y_score, pos_label, weight, by
        As in `roc`.

    Returns
    -------
    `n, n_dropped, prevalence, auc, gini, average_precision, ks, log_loss, brier, ece`. The last
    three are null for a group whose scores leave [0, 1].

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [1.0, 0.5, 0.5, 0.0]})
    >>> df.eval.score_metrics().select("auc", "ks", "brier").row(0)
    (0.875, 0.5, 0.125)
    """
    query = Query(frame, by)
    groups, count = query.groups, pl.col("count")
    ranking = [
        STEPS.auc().alias("auc"),
        STEPS.gini().alias("gini"),
        STEPS.average_precision().alias("average_precision"),
        STEPS.ks().alias("ks"),
    ]
    gap = (pl.col("mean_score") - pl.col("positive_rate")).abs()
    ece = ratio((count * gap).sum(), count.sum()).alias("ece")

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_scores(columns, pos_label))
        total = rows.total(rows.kept)
        result = rows.summary(
            ratio(rows.total(rows.kept & rows.actual), total).alias("prevalence"),
            (rows.counted & ~rows.output.is_between(0, 1)).any().alias("outside"),
            *(
                ratio(rows.sum(loss(rows.actual, rows.output)), total).alias(name)
                for name, loss in LOSSES.items()
            ),
        )
        result = groups.join(result, groups.agg(exact(rows).steps(), ranking))
        bins = calibration_table(rows, _ECE_BINS, "uniform")
        return groups.join(result, groups.agg(bins, [ece])).select(
            *groups.keys,
            "n",
            "n_dropped",
            "prevalence",
            *(formula.meta.output_name() for formula in ranking),
            *(pl.when(~pl.col("outside")).then(name) for name in (*LOSSES, "ece")),
        )

    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight)
