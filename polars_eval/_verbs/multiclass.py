"""The metrics of a score for each class."""

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.classes import ClassAreas, TopBins
from polars_eval._tally.steps import ClassSteps


def multiclass_auc(tally: ClassSteps | ClassAreas, by_support: bool = False) -> pl.LazyFrame:
    """Average each class's area against the rest, over the classes where it is defined."""
    each = tally.table
    if isinstance(tally, ClassSteps):
        each = pl.concat(map(ClassAreas.of_class, tally.of_class))
    area, support = pl.col("auc"), pl.col("support")
    mean = ratio((area * support).sum(), support.sum()) if by_support else area.mean()
    return tally.with_sizes(tally.groups.agg(each.drop_nulls("auc"), [mean.alias("auc")]))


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
