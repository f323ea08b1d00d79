"""The metrics of two classes that need no threshold."""

import functools
import itertools

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.probabilities import ECE_BINS
from polars_eval._metrics.ranking import mcclish
from polars_eval._metrics.registry import METRICS, shown_in
from polars_eval._tally.steps import RankedPairs, Steps
from polars_eval._tally.tally import SIZES

_P, _POS, _NEG = map(pl.col, ("p", "pos", "neg"))
_ECE_EDGES = [place / ECE_BINS for place in range(ECE_BINS)]
# Far above the rounding of weighted sums, so that the bounds hold however they were added up.
_ROUNDING = 1e-13


def auc(
    tally: Steps | RankedPairs,
    max_fpr: float | None = None,
    min_tpr: float | None = None,
    bounds: bool = False,
) -> pl.LazyFrame:
    """Give the area, with one part of it or with `bounds` for its ties if asked."""
    if isinstance(tally, RankedPairs):
        return tally.table.select(*tally.groups.keys, *SIZES, auc=tally.FORMULAS["auc"])
    ranking = tally.RANKING
    formulas = {"auc": ranking.auc()}
    if max_fpr is not None:
        formulas |= _partial(ranking.area_to_fpr(max_fpr), max_fpr)
    elif min_tpr is not None:
        formulas |= _partial(ranking.area_to_fnr(1 - min_tpr), 1 - min_tpr)
    if bounds:
        margin = _ROUNDING * tally.is_weighted
        formulas["auc_min"] = (ranking.auc(tie=0) - margin).clip(0, 1)
        formulas["auc_max"] = (ranking.auc(tie=1) + margin).clip(0, 1)
    named = [formula.alias(name) for name, formula in formulas.items()]
    return tally.with_sizes(tally.groups.agg(tally.running(), named))


def _partial(area: pl.Expr, width: float) -> dict[str, pl.Expr]:
    return {"partial_auc": area, "partial_auc_standardized": mcclish(area, width)}


def score_metrics(
    steps: Steps | RankedPairs,
    names: tuple[str, ...] = shown_in("score_metrics", "ranking", "loss"),
    ece: bool = True,
) -> pl.LazyFrame:
    """Give the prevalence, the named metrics and, with `ece`, the calibration error."""
    groups = steps.groups
    if isinstance(steps, RankedPairs):
        prevalence = ratio(pl.col("positives"), pl.col("n"))
        of_pairs = {name: steps.FORMULAS[name] for name in names}
        return steps.table.select(*groups.keys, *SIZES, prevalence=prevalence, **of_pairs)
    rankings = [name for name in names if METRICS[name].family == "ranking"]
    losses = tuple(name for name in names if name not in rankings)
    sums, means = _of_probabilities(losses, steps.edges(_ECE_EDGES) if ece else ())
    amounts = steps.table.with_columns(
        pl.col("pos", "neg").cast(pl.Float64), p=pl.col("score").cast(pl.Float64)
    ).with_columns(excess=(_POS + _NEG) * _P - _POS)
    result = steps.with_sizes(groups.agg(amounts, sums))
    if rankings:
        formulas = [METRICS[name].compute(steps.RANKING).alias(name) for name in rankings]
        result = groups.join(result, groups.agg(steps.running(), formulas))
    prevalence = ratio(_POS, _POS + _NEG).alias("prevalence")
    return result.select(*groups.keys, *SIZES, prevalence, *rankings, *means)


@functools.cache
def _of_probabilities(
    losses: tuple[str, ...], edges: tuple[float, ...]
) -> tuple[list[pl.Expr], list[pl.Expr]]:
    """Give the sums that need no sort, and from them the losses and the calibration error."""
    terms = {"pos": _POS, "neg": _NEG, "outside": ~_P.is_between(0, 1)}
    totals = {name: pl.col(name) for name in losses}
    for name in losses:
        loss = METRICS[name].compute
        terms[name] = _POS * loss(pl.lit(True), _P) + _NEG * loss(pl.lit(False), _P)
    if edges:
        # By how much the scores from each edge up exceed the positives. A bin lies between two.
        excess = {f"from_{i}": pl.when(edge <= _P).then("excess") for i, edge in enumerate(edges)}
        bins = itertools.pairwise([*map(pl.col, excess), pl.lit(0)])
        totals["ece"] = pl.sum_horizontal((low - high).abs() for low, high in bins)
        terms |= excess
    inside = pl.when(pl.col("outside") == 0)
    sums = [term.sum().alias(name) for name, term in terms.items()]
    means = [inside.then(ratio(total, _POS + _NEG)).alias(name) for name, total in totals.items()]
    return sums, means
