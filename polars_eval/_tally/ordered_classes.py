"""How far apart ordered classes lie, which is what weighted kappa charges for an error."""

import polars as pl

from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.cells import class_position, one_against_rest
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import refusing
from polars_eval._versions import cached

_PLACE, _SHARE = pl.col("place"), pl.col("count") / pl.col("count").sum()

OBSERVED = (_SHARE * pl.col("distance")).sum()
BY_CHANCE = (_SHARE * pl.col("from_actual")).sum()
KAPPA = (1 - ratio(OBSERVED, BY_CHANCE)).alias("kappa")
"""Aggregates over pairs `with_distances`: the mean distance, that of unrelated sides, and kappa."""


def placed_classes(pairs: pl.LazyFrame, groups: Groups, order: pl.Series | None) -> pl.LazyFrame:
    """Give each class its cells and its `place`: in `order`, or else among those that occur."""
    classes = one_against_rest(pairs, groups, None)
    if order is None:
        return classes.with_columns(place=groups.over(pl.col("label").rank("dense")))
    return classes.with_columns(place=class_position(order))


def with_distances(
    pairs: pl.LazyFrame, classes: pl.LazyFrame, groups: Groups, kind: str
) -> pl.LazyFrame:
    """Add to each pair the `distance` between its classes: their gap, or its square.

    `from_actual` is the mean distance from its actual class to all the predictions, and
    `from_predicted` that from its predicted class to all the labels.
    """
    classes = refusing(
        classes,
        _PLACE.is_null(),
        "the class {value!r} occurs but has no place in the order that {kappa_weights} needs; "
        "list every class in order with {argument=}",
        argument="labels",
        value=pl.col("label"),
    )
    keys, total = groups.keys, pl.col("total")
    actual, predicted = pl.col("tp") + pl.col("fn"), pl.col("tp") + pl.col("fp")
    margins = classes.with_columns(total=groups.over(actual.sum())).select(
        *keys,
        "label",
        of_labels=actual / total,
        of_predictions=predicted / total,
        place=(_PLACE - groups.over(_PLACE.min())).cast(pl.Float64),
    )
    means = margins.sort("place").with_columns(
        from_actual=groups.over(_mean_distance(pl.col("of_predictions"), kind)),
        from_predicted=groups.over(_mean_distance(pl.col("of_labels"), kind)),
    )
    means = cached(means)
    for side in ("actual", "predicted"):
        own = pl.col("label").alias(side), _PLACE.alias(f"{side}_place"), f"from_{side}"
        pairs = pairs.join(means.select(*keys, *own), [*keys, side], nulls_equal=True)
    gap = (pl.col("actual_place") - pl.col("predicted_place")).abs()
    return pairs.with_columns(distance=gap ** (1 if kind == "linear" else 2))


def _mean_distance(share: pl.Expr, kind: str) -> pl.Expr:
    """Give each class's mean distance to the rows of one side, with no square of the classes."""
    if kind == "quadratic":
        square = (_PLACE - (share * _PLACE).sum()) ** 2
        return square + (share * square).sum()
    # The gap between two neighbours counts for every row that lies beyond it.
    down = (_PLACE - _PLACE.shift(1)) * share.cum_sum().shift(1)
    up = (_PLACE.shift(-1) - _PLACE) * share.cum_sum(reverse=True).shift(-1)
    return down.fill_null(0).cum_sum() + up.fill_null(0).cum_sum(reverse=True)
