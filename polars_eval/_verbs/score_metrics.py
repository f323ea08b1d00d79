"""Every threshold-free metric from one sort."""

from __future__ import annotations

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.ranking import STEPS
from polars_eval._metrics.registry import METRICS, shown_in
from polars_eval._tally.bins import Bins
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import SIZES
from polars_eval._verbs.bins import calibration

_ECE_BINS = 10
_SCORE, _POS, _NEG, _COUNT = map(pl.col, ("score", "pos", "neg", "count"))


def score_metrics(
    steps: Steps, names: tuple[str, ...] = shown_in("score_metrics", "ranking", "loss")
) -> pl.LazyFrame:
    """Give the prevalence, the named metrics and the calibration error."""
    groups, total = steps.groups, _POS.sum() + _NEG.sum()
    losses = [name for name in names if METRICS[name].family == "loss"]
    ranking = [name for name in names if name not in losses]

    def mean_loss(name: str) -> pl.Expr:
        lost = [METRICS[name].compute(pl.lit(actual), _SCORE) for actual in (True, False)]
        return ratio((_POS * lost[0] + _NEG * lost[1]).sum(), total).alias(name)

    outside = (~_SCORE.is_between(0, 1)).any().alias("outside")
    sums = [ratio(_POS.sum(), total).alias("prevalence"), outside, *map(mean_loss, losses)]
    gap = (pl.col("mean_score") - pl.col("positive_rate")).abs()
    bins = calibration(Bins.of_steps(steps, _ECE_BINS), _ECE_BINS)
    result = steps.with_sizes(groups.agg(steps.table, sums))
    result = groups.join(
        result, groups.agg(bins, [ratio((_COUNT * gap).sum(), _COUNT.sum()).alias("ece")])
    )
    if ranking:
        formulas = [METRICS[name].compute(STEPS).alias(name) for name in ranking]
        result = groups.join(result, groups.agg(steps.running(), formulas))
    probabilistic = (pl.when(~pl.col("outside")).then(name) for name in (*losses, "ece"))
    return result.select(*groups.keys, *SIZES, "prevalence", *ranking, *probabilistic)
