"""The share of each class in a slice and in its reference, and the chi-squared test of them all."""

import polars as pl

from polars_eval._inference import distributions
from polars_eval._inference.drift_means import (
    NUDGE,
    computed,
    two_sides,
    with_mean_statistic,
    with_share_statistic,
)
from polars_eval._inference.observations import AMOUNT, CLUSTER, WEIGHT, is_clustered

FEWEST_EXPECTED = 5 - 1e-9
"""Rows of a class on the smaller side, for Pearson's statistic to have its distribution."""
_AMOUNT, _SQUARES, _SCALE, _PLACE = map(pl.col, ("amount", "squares", "scale", "place"))
_OWN, _REST, _EXPECTED, _EFFECT = map(pl.col, ("own", "rest", "expected", "effect"))


def shares_of_classes(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Give the `two_sides` and their statistics for each slice and class that either side has.

    `expected` is how many rows of the class the smaller side would have, were the sides alike.
    """
    width = (rows.select(_PLACE.max()).collect().item() or 0) + 1
    ids = pl.col("slice_id", "group_id").cast(pl.Int64)
    # Each class is a test of its own, so it gets slices and groups of its own.
    sides = two_sides(_as_indicators(rows).with_columns(ids * width + _PLACE))
    measured = with_share_statistic(with_mean_statistic(sides)).with_columns(
        (ids // width).cast(pl.get_index_type()),
        place=pl.col("slice_id") % width,
        expected=pl.col("share") * pl.min_horizontal(_OWN, _REST),
    )
    return computed(measured.filter(pl.col("own_mean") + pl.col("rest_mean") > 0))


def _as_indicators(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Give each unit two observations for each class of its group: in it (`value`), and not.

    They have the same total weight, and the same total of squared weights, as the rows.
    """
    unit = ["group_id", "slice_id", "is_reference", "scale", *[CLUSTER] * is_clustered(rows)]
    cells = rows.group_by(*unit, "place").agg(
        amount=(AMOUNT / _SCALE).sum(), squares=(AMOUNT / _SCALE * WEIGHT / _SCALE).sum()
    )
    cells = computed(cells)
    totals = cells.group_by(unit).agg(pl.col("amount", "squares").sum().name.prefix("all_"))
    every = totals.join(cells.select("group_id", "place").unique(), "group_id")
    outside = every.join(cells, [*unit, "place"], "left", nulls_equal=True).select(
        *unit,
        "place",
        amount=pl.col("all_amount") - _AMOUNT.fill_null(0),
        squares=pl.col("all_squares") - _SQUARES.fill_null(0),
    )
    both = pl.concat([cells.with_columns(value=True), outside.with_columns(value=False)])
    weight = (_SQUARES / _AMOUNT).clip(_AMOUNT * NUDGE**2, _AMOUNT)
    return both.filter(_AMOUNT > 0).with_columns(copies=_AMOUNT / weight, weight=weight * _SCALE)


def chi_squared(shares: pl.LazyFrame) -> pl.LazyFrame:
    """Give `p_table` by Pearson's test, with Yates' correction where there are two classes.

    The rare classes count as one, and are left out if that is still rare.
    """
    is_common = _EXPECTED >= FEWEST_EXPECTED
    effect = _EFFECT.filter(is_common).max().fill_null(1).over("slice_id")
    effective = {
        side: pl.col(f"{side}_mean") * pl.col(f"{side}_rows") / effect for side in ("own", "rest")
    }
    table = (
        shares.with_columns(**effective, place=pl.when(is_common).then(_PLACE))
        .group_by("slice_id", "place")
        .agg(pl.col("own", "rest", "expected").sum())
        .filter(is_common)
    )
    both, own_share, degrees = _OWN + _REST, pl.col("own_share"), pl.col("degrees")
    gap = ((_OWN - both * own_share).abs() - 0.5 * (degrees == 1)).clip(0)
    margins = table.with_columns(
        own_share=(_OWN.sum() / both.sum()).over("slice_id"), degrees=pl.len().over("slice_id") - 1
    )
    terms = margins.with_columns(statistic=gap**2 / (both * own_share * (1 - own_share)))
    tests = terms.group_by("slice_id", "degrees").agg(pl.col("statistic").sum())
    p = distributions.chi_squared_tail(pl.col("statistic"), degrees)
    return tests.filter(degrees > 0).select("slice_id", p_table=p)
