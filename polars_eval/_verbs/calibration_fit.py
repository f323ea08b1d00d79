"""How sure a bin's rate is, and the logistic line that would calibrate some probabilities."""

import polars as pl

from polars_eval._inference.distributions import normal_critical
from polars_eval._inference.limits import effective_size
from polars_eval._inference.logistic import fit_lines, free_lines, logit
from polars_eval._inference.proportions import wilson_drop
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import SQUARES, Steps
from polars_eval._verbs.calibration_details import FIGURES, LIMITS, PARTS, brier_parts, fit_limits
from polars_eval._versions import OPAQUE

_SCORE, _POS, _NEG, _X = map(pl.col, ("score", "pos", "neg", "x"))
_NEARLY = 1 - 1e-12
"""Keeps rounding from making two equal weights differ."""


def with_bin_limits(bins: pl.LazyFrame, level: float) -> pl.LazyFrame:
    """Add Wilson's limits to a calibration table, on its effective rows if it has `SQUARES`."""
    rate, size, z = pl.col("positive_rate"), pl.col("size"), normal_critical(level)
    sized = bins.with_columns(size=pl.col("count").cast(pl.Float64))
    if SQUARES[0] in bins.collect_schema():
        # Beyond these, the squares have overflowed or vanished.
        usable = pl.when(pl.sum_horizontal(SQUARES).is_between(1e-300, 1e300))
        pos, neg = map(pl.col, SQUARES)
        variance = pos * (1 - rate) ** 2 + neg * rate**2
        rarer = pl.min_horizontal(rate, 1 - rate)
        sized = sized.with_columns(usable.then(pl.col(SQUARES) / size / size))
        sized = sized.with_columns(size=effective_size(rarer, variance, 1 / (pos + neg), pos + neg))
    return sized.with_columns(
        ci_low=(rate - wilson_drop(rate, size, z)).clip(0, rate),
        ci_high=(rate + wilson_drop(1 - rate, size, z)).clip(rate, 1),
    ).drop("size", *SQUARES, strict=False)


def calibration_fit(steps: Steps, level: float | None = None) -> pl.LazyFrame:
    """Give the sizes and `FIGURES` of each group; with a `level`, their limits and `PARTS`."""
    groups, schema = steps.groups, steps.table.collect_schema()
    # Without squares, a weight counts that many rows of weight 1.
    squares = dict(zip(SQUARES, SQUARES if SQUARES[0] in schema else ("pos", "neg"), strict=True))
    amounts = steps.table.select(*groups.keys, "score", "pos", "neg", **squares if level else {})
    amounts = amounts.with_columns(pl.exclude(groups.keys).cast(pl.Float64))
    names = (*FIGURES, *LIMITS, *PARTS) if level else FIGURES

    def figures(table: pl.DataFrame) -> pl.DataFrame:
        points = table.with_columns(x=pl.when(_SCORE.is_between(0, 1, "none")).then(logit(_SCORE)))
        result = _fitted(points.lazy(), groups).collect().lazy()
        if level:
            result = groups.join(result, fit_limits(points.lazy(), result, groups, level))
            result = groups.join(result, brier_parts(table.lazy(), groups))
        return result.select(*groups.keys, *names).collect()

    fitted = amounts.map_batches(
        figures,
        schema={key: schema[key] for key in groups.keys} | dict.fromkeys(names, pl.Float64()),
        **OPAQUE,
    )
    return steps.with_sizes(fitted)


def _fitted(amounts: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Fit where a best line exists. A score of 0 or 1 counts as the limit of scores that near it.

    Such a row keeps its probability under any intercept, so if it is wrong, the other rows must
    make up for it: that is the `surplus` of positives. No positive slope could explain it.
    """
    shares = pl.col("pos", "neg") / groups.over((_POS + _NEG).sum())
    points = amounts.select(*groups.keys, "score", "x", shares).collect().lazy()
    facts = groups.agg(points, _facts()).collect().lazy()
    points, surplus = points.drop_nulls("x"), pl.col("surplus")
    pos_low, neg_high = pl.col("pos_low"), pl.col("neg_high")

    # Between classes that do not overlap, the likelihood is too flat to climb from afar.
    midway = pl.when(neg_high < pos_low).then(-(neg_high + pos_low) / 2).otherwise(0.0)
    balanced = facts.filter(surplus.is_between(-_NEARLY * _POS, _NEARLY * _NEG, "none"))
    start = balanced.select(*groups.keys, "span", "surplus", level=midway, slope=1.0, centre=0.0)
    shifted = fit_lines(points, start, groups, free_slope=False).select(*groups.keys, "intercept")
    tilted = free_lines(points, groups).rename({"intercept": "free_intercept"})

    is_explained = ~pl.col("is_wrong") & ((pl.col("slope") > 0) | (pl.col("certain") == 0))
    return groups.join(groups.join(facts, shifted), tilted).select(
        *groups.keys, *FIGURES[:2], pl.when(is_explained).then("slope"), "free_intercept"
    )


def _facts() -> list[pl.Expr]:
    inside = _X.is_not_null()
    missed, false_alarms = (_POS * (_SCORE == 0)).sum(), (_NEG * (_SCORE == 1)).sum()
    facts = {
        "observed_to_expected": ratio(_POS.sum(), ((_POS + _NEG) * _SCORE).sum()),
        "surplus": missed - false_alarms,
        "is_wrong": missed + false_alarms > 0,
        "certain": _X.null_count(),
        "span": _X.max() - _X.min(),
        "pos": (_POS * inside).sum(),
        "neg": (_NEG * inside).sum(),
        "pos_low": pl.when(_POS > 0).then(_X).min(),
        "neg_high": pl.when(_NEG > 0).then(_X).max(),
    }
    return [value.alias(name) for name, value in facts.items()]
