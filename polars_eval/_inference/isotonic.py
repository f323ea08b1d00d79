"""Isotonic regression: the rising curve that is nearest to the labels, for every group at once."""

import sys

import polars as pl

from polars_eval._tally.groups import Groups

_POS, _NEG, _SCORE = map(pl.col, ("pos", "neg", "score"))


def rising_blocks(amounts: pl.LazyFrame, groups: Groups) -> pl.DataFrame:
    """Pool neighbouring scores until the share of positives rises from each block to the next.

    The amounts are `score, pos, neg`. A block has its `lowest` and `highest` score, `pos` and
    `neg`, and the blocks come in order.
    """
    import numpy as np
    from scipy.optimize import isotonic_regression

    weight = _POS + _NEG
    steps = groups.agg(amounts.filter(weight > 0), [_POS.sum(), _NEG.sum()], "score")
    # Each group's shares are lifted above those of the one before, so no block spans two.
    lift = 2.0 * pl.struct(groups.keys).rle_id() if groups.keys else 0
    table = steps.sort(*groups.keys, "score").collect()
    scaled = (weight / groups.over(weight.sum())).clip(lower_bound=sys.float_info.min)
    share, weights = table.select(_POS / weight + lift, weight=scaled)
    starts = isotonic_regression(share, weights=weights).blocks if len(table) else [0]
    block = pl.Series(np.repeat(np.arange(len(starts) - 1), np.diff(starts)))
    blocks = table.with_columns(block=block).group_by(*groups.keys, "block", maintain_order=True)
    return blocks.agg(_POS.sum(), _NEG.sum(), lowest=_SCORE.min(), highest=_SCORE.max())
