"""Fit the curve that turns scores into probabilities, as the table that users store."""

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference.isotonic import rising_blocks
from polars_eval._inference.logistic import free_lines, logit
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps

LOGIT_RANGE = (1e-290, 1 - 2**-53)
"""The probabilities that are told from 0 and from 1. No slope between two of them overflows."""
_FARTHEST = 1e100
_SCORE, _POS, _NEG = map(pl.col, ("score", "pos", "neg"))


def isotonic(steps: Steps) -> pl.DataFrame:
    """Give the corners of the curve: the lowest and the highest score of each block."""
    score = pl.when(_SCORE.abs() >= LOGIT_RANGE[0]).then(_SCORE).otherwise(0.0)
    blocks = rising_blocks(_shares(steps).lazy().with_columns(score=score), Groups())
    corners = blocks.select(
        method=pl.lit("isotonic"),
        score=pl.concat_list("lowest", "highest"),
        probability=_POS / (_POS + _NEG),
    )
    corners = corners.explode("score", empty_as_null=False).unique(maintain_order=True)
    # Rounding may leave two blocks of equal shares a hair out of order.
    return corners.with_columns(pl.col("probability").cum_max())


def sigmoid(steps: Steps) -> pl.DataFrame:
    """Give the logistic line, its `scale`, and the range that scores are clipped to."""
    shares = _shares(steps)
    scale, low, high, x = "score", -_FARTHEST, _FARTHEST, _SCORE
    if shares["score"].is_between(0, 1).all():
        low, high = _short_of_certainty(shares["score"])
        scale, x = "logit", logit(_SCORE.clip(low, high).clip(*LOGIT_RANGE))
    centre = shares.select(x.median()).item()  # Far from 0, rounding keeps a fit from settling.
    line = free_lines(shares.with_columns(x=x - centre).lazy(), Groups()).collect()
    if line.is_empty():
        raise refusal(
            "the scores of the two classes do not overlap, so no sigmoid fits best; "
            "use more rows, on which the model was not fitted, or {argument='isotonic'}",
            argument="method",
        )
    named = {"method": pl.lit("sigmoid"), "scale": pl.lit(scale)}
    intercept = pl.col("intercept") - pl.col("slope") * centre
    return line.select(**named, intercept=intercept, slope="slope", low=low, high=high)


def _short_of_certainty(scores: pl.Series) -> tuple[float, float]:
    """0 and 1 have no logit, so where they occur they move halfway to the nearest other score."""
    others = scores.filter(scores.is_between(0, 1, "none")).extend_constant(0.5, 1).sort()
    low = others[0] / 2 if scores.min() == 0 else 0.0
    high = (others[-1] + 1) / 2 if scores.max() == 1 else 1.0
    return low, high


def _shares(steps: Steps) -> pl.DataFrame:
    """Give `score, pos, neg`, with weights that add up to 1."""
    amounts = steps.table.select(pl.col("score", "pos", "neg").cast(pl.Float64))
    counted = amounts.filter(_POS + _NEG > 0).collect()
    for side, name in (("pos", "positive"), ("neg", "negative")):
        if not counted[side].sum():
            text = (
                "no {name} row has a score, so there is nothing to fit; pass rows of both classes"
            )
            raise refusal(text, argument="y_true", name=name)
    if not (counted["score"].abs() <= _FARTHEST).all():
        text = "{argument} holds a score beyond ±1e100, which no curve can pass through; clip it"
        raise refusal(text, argument="y_score")
    return counted.with_columns(pl.col("pos", "neg") / (_POS + _NEG).sum())
