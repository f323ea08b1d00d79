"""Widen the limits of an average over classes that have few rows each.

Each class's figure is then biased and hides its own variance. The bias does not shrink as classes
are added, though the standard error does.
"""

import polars as pl

from polars_eval._inference.influence import classes_of, pairs_of, weighs_classes_alike
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import AMOUNT, COPIES, WEIGHT
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups

_FLATTERED_BY_SUPPORT = ("precision", "fdr", "markedness")
"""A class that has more rows by luck gets both more weight and a better one of these."""

_SUPPORT = pl.col("tp") + pl.col("fn")


def is_affected(analysis: Analysis) -> bool:
    is_flattered = analysis.average == "weighted" and analysis.metric.name in _FLATTERED_BY_SUPPORT
    return is_flattered or weighs_classes_alike(analysis)


def widened(
    limits: pl.LazyFrame, rows: pl.LazyFrame, groups: Groups, analysis: Analysis
) -> pl.LazyFrame:
    """Move both limits out by the bias, and the upper for classes that count as 0 unseen."""
    classes = classes_of(pairs_of(rows.with_columns(weight=1.0), groups), groups, analysis)
    reads_all = analysis.metric.name == "balanced_accuracy"
    classes = classes.filter(_SUPPORT > 0 if reads_all else pl.col("listed"))
    seen = (_SUPPORT > 0).sum()
    if weighs_classes_alike(analysis):
        rarity = ratio(ratio(pl.lit(0.5), _SUPPORT).sum(), pl.len())
        unseen = ratio(pl.len() - seen, seen.clip(1))
    else:
        rarity, unseen = ratio(seen, _SUPPORT.sum()), seen * 0
    figures = groups.agg(classes, [rarity.alias("rarity"), unseen.alias("unseen")])
    design_effect = COPIES.sum() * (COPIES * (WEIGHT / AMOUNT.sum()) ** 2).sum()
    figures = groups.join(figures, groups.agg(rows, [design_effect.alias("design_effect")]))
    value = pl.col("estimate").clip(0, 1)
    bias = value * (1 - value) * pl.col("rarity") * pl.col("design_effect")
    return groups.join(limits, figures).with_columns(
        pl.col("ci_low") - bias, pl.col("ci_high") + bias + value * pl.col("unseen")
    )
