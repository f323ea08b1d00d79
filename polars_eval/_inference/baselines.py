"""Whether a model beats the majority class, and whether it underfits or overfits."""

import polars as pl

from polars_eval._inference.distributions import binomial_at_least, normal_critical
from polars_eval._inference.proportions import newcombe_drop
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import SIZES

_COUNT, _HIT = pl.col("count").cast(pl.Float64), pl.col("actual") == pl.col("predicted")
_TOTAL, _CORRECT, _MAJORITY = map(pl.col, ("total", "correct", "majority"))


def baseline(cells: Cells, level: float = 0.95) -> pl.LazyFrame:
    return cells.with_sizes(_against_majority(cells.pairs(), cells.groups, level)).select(
        *cells.groups.keys,
        *SIZES,
        accuracy=ratio(_CORRECT, _TOTAL),
        majority_class="majority_class",
        baseline_accuracy=ratio(_MAJORITY, _TOTAL),
        chance_accuracy=ratio(pl.col("matches"), _TOTAL * _TOTAL),
        p_value="p_value",
        beats_baseline="beats_baseline",
    )


def fit_check(cells: Cells, tolerance: float = 0.02, level: float = 0.95) -> pl.LazyFrame:
    """Judge cells whose detail `in_test` tells the test rows from the training rows."""
    pairs, groups, z = cells.pairs(), cells.groups, normal_critical(level)
    sums = [_COUNT.sum().alias("tested"), _COUNT.filter(~_HIT).sum().alias("missed")]
    training = _against_majority(pairs.filter(~pl.col("in_test")), groups, level)
    sides = groups.join(cells.with_sizes(training), groups.agg(pairs.filter("in_test"), sums))
    trained = ratio(_TOTAL - _CORRECT, _TOTAL), _TOTAL
    tested = ratio(pl.col("missed"), pl.col("tested")), pl.col("tested")
    gap = tested[0] - trained[0]
    low = gap - newcombe_drop(*tested, *trained, z)
    return sides.select(
        *groups.keys,
        *SIZES,
        train_error=trained[0],
        test_error=tested[0],
        baseline_error=ratio(_TOTAL - _MAJORITY, _TOTAL),
        gap=gap,
        ci_low=low,
        ci_high=gap + newcombe_drop(*trained, *tested, z),
        verdict=pl.when(~pl.col("beats_baseline"))
        .then(pl.lit("underfit"))
        .when(low > tolerance)
        .then(pl.lit("overfit"))
        .when(low <= tolerance)
        .then(pl.lit("ok")),
    )


def _against_majority(pairs: pl.LazyFrame, groups: Groups, level: float) -> pl.LazyFrame:
    """Give `total, correct, majority, majority_class, matches`, and the test of them."""
    sides = [
        pairs.select(*groups.keys, label="actual", support=_COUNT, correct=_COUNT * _HIT),
        pairs.select(*groups.keys, label="predicted", chosen=_COUNT),
    ]
    sums = [pl.col("support", "correct", "chosen").sum()]
    classes = groups.agg(pl.concat(sides, how="diagonal"), sums, "label")
    support = pl.col("support")
    totals = [
        support.sum().alias("total"),
        _CORRECT.sum(),
        support.max().alias("majority"),
        pl.col("label").filter(support == support.max()).min().alias("majority_class"),
        (support * pl.col("chosen")).sum().alias("matches"),
    ]
    tail = binomial_at_least(_CORRECT, _TOTAL, ratio(_MAJORITY, _TOTAL))
    tested = groups.agg(classes, totals).with_columns(p_value=pl.when(_TOTAL > 0).then(tail))
    return tested.with_columns(beats_baseline=pl.col("p_value") < 1 - level)
