"""What `calibration_fit` adds with `details`: limits, and the parts of the Brier score."""

import math
from collections.abc import Sequence

import polars as pl

from polars_eval._inference.distributions import normal_critical
from polars_eval._inference.isotonic import rising_blocks
from polars_eval._inference.logistic import expit
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.probabilities import brier
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import SQUARES

FIGURES = ("observed_to_expected", "intercept", "slope")
LIMITS = tuple(f"{figure}_{side}" for figure in FIGURES for side in ("low", "high"))
PARTS = ("miscalibration", "discrimination", "uncertainty")
_SCORE, _POS, _NEG, _X = map(pl.col, ("score", "pos", "neg", "x"))


def fit_limits(
    points: pl.LazyFrame, fits: pl.LazyFrame, groups: Groups, level: float
) -> pl.LazyFrame:
    """Give Wald's limits of the `FIGURES`, those of the ratio on the scale of its logarithm.

    The points have the logit `x` of each score between 0 and 1, and the `SQUARES`.

    The ratio and the intercept take the slope for 1. Where it is lower, the labels vary more than
    those fits expect, so they get the larger of the expected and the observed variance.
    """
    scale, intercept, slope = map(pl.col, FIGURES)
    shifted, tilted, lever = map(pl.col, ("shifted", "tilted", "lever"))
    placed = groups.join(points, fits).with_columns(
        shifted=expit(intercept + _X).fill_null(_SCORE),
        tilted=expit(pl.col("free_intercept") + slope * _X),
    )
    curve = (_POS + _NEG) * tilted * (1 - tilted)
    placed = placed.with_columns(lever=_X - groups.over((curve * _X).sum() / curve.sum()))

    def observed(
        fit: pl.Expr, by: pl.Expr | int = 1, weights: Sequence[str] = ("pos", "neg")
    ) -> pl.Expr:
        pos, neg = map(pl.col, weights)
        return ((pos * (1 - fit) ** 2 + neg * fit**2) * by**2).sum()

    def design_effect(fit: pl.Expr, by: pl.Expr | int = 1) -> pl.Expr:
        """By how much importance weights multiply a variance."""
        return observed(fit, by, SQUARES) / observed(fit, by)

    expected = ((_POS + _NEG) * shifted * (1 - shifted)).sum()

    def spread(fit: pl.Expr) -> pl.Expr:
        return (pl.max_horizontal(expected, observed(fit)) * design_effect(fit)).sqrt()

    errors = {
        "of_scale": spread(scale * _SCORE) / _POS.sum(),
        "of_intercept": spread(shifted) / expected,
        "of_slope": (design_effect(tilted, lever) / (curve * lever**2).sum()).sqrt(),
    }
    sums = groups.agg(placed, [error.alias(name) for name, error in errors.items()])
    of_scale, of_intercept, of_slope = (
        pl.when(intercept.is_not_null(), pl.col(name).is_between(0, math.inf, "none")).then(
            normal_critical(level) * pl.col(name)
        )
        for name in errors
    )
    limits = (
        *(scale / of_scale.exp(), scale * of_scale.exp()),
        *(intercept - of_intercept, intercept + of_intercept),
        *(slope - of_slope, slope + of_slope),
    )
    return groups.join(fits, sums).select(*groups.keys, **dict(zip(LIMITS, limits, strict=True)))


def brier_parts(amounts: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Set the Brier score beside those of its isotonic regression and of the prevalence."""
    total = (_POS + _NEG).sum()
    prevalence = ratio(_POS.sum(), total)
    losses = _POS * brier(pl.lit(True), _SCORE) + _NEG * brier(pl.lit(False), _SCORE)
    own = [
        (losses.sum() / total).alias("own"),
        (prevalence * (1 - prevalence)).alias("uncertainty"),
    ]
    best = ratio((_POS / (_POS + _NEG) * _NEG).sum(), total).alias("best")
    blocks = rising_blocks(amounts, groups).lazy()
    return groups.join(groups.agg(amounts, own), groups.agg(blocks, [best])).with_columns(
        miscalibration=(pl.col("own") - pl.col("best")).clip(lower_bound=0),
        discrimination=(pl.col("uncertainty") - pl.col("best")).clip(lower_bound=0),
    )
