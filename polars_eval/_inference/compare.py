"""Whether two models differ: on the same rows, or over the same folds."""

from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference.bootstrap import bootstrap
from polars_eval._inference.delong import two_areas
from polars_eval._inference.methods import Analysis
from polars_eval._inference.proportions import mcnemar
from polars_eval._inference.wald import standardised, wald_test
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups
from polars_eval._tally.outcomes import PairedMeans

_N = pl.col("n")


def compare(tally: Any, analysis: Analysis, adjust: str | None = None) -> pl.LazyFrame:
    """Test the prediction against its `rival`, from the tally of `analysis.kind`."""
    name, level = analysis.metric.name, analysis.level
    if analysis.method == "mcnemar":
        tests = mcnemar(tally, name, level)
    elif analysis.method == "delong":
        tests = wald_test(two_areas(tally, name), level, None)
    elif analysis.method == "paired":
        tests = _paired_t(tally.table, level, scale=_N if name == "total_cost" else pl.lit(1))
    else:
        tests = bootstrap(tally, ["predicted", "rival"], analysis)
        tests = tests.with_columns(difference=pl.col("estimate_a") - pl.col("estimate_b"))
        tests = tests.with_columns(statistic=standardised())
    return verdicts(tests, tally.groups, analysis, adjust)


def compare_folds(
    folds: PairedMeans, analysis: Analysis, overlap: float, adjust: str | None = None
) -> pl.LazyFrame:
    """Test paired results, whose variance grows by the `overlap` of their training sets."""
    means = folds.table.map_batches(_enough_folds)
    means = means.with_columns(pl.col("variance") * (1 + _N * overlap))
    return verdicts(_paired_t(means, analysis.level, pl.lit(1)), folds.groups, analysis, adjust)


def verdicts(
    tests: pl.LazyFrame, groups: Groups, analysis: Analysis, adjust: str | None
) -> pl.LazyFrame:
    """Give the result of every comparison: adjust the p-values and name the better model."""
    metric, span = analysis.metric, analysis.metric.high - analysis.metric.low
    sign = {"higher": 1, "lower": -1, None: 0}[metric.better]
    lead = pl.when(pl.col("p_adjusted") < 1 - analysis.level).then(sign * pl.col("difference"))
    adjusted = _holm(tests) if adjust else tests.with_columns(p_adjusted="p_value")
    return adjusted.select(
        *groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate_a", "estimate_b", "difference", "std_error"),
        pl.col("ci_low", "ci_high").clip(-span, span),
        *("statistic", "p_value", "p_adjusted"),
        better=pl.when(lead > 0).then(pl.lit("a")).when(lead < 0).then(pl.lit("b")),
        method=pl.lit(analysis.method),
    )


def _paired_t(means: pl.LazyFrame, level: float, scale: pl.Expr) -> pl.LazyFrame:
    estimates = means.with_columns(
        estimate_a=pl.col("mean_a") * scale,
        estimate_b=pl.col("mean_b") * scale,
        difference=pl.col("mean_difference") * scale,
        std_error=ratio(pl.col("variance"), _N).sqrt() * scale,
    )
    return wald_test(estimates, level, _N - 1)


def _holm(tests: pl.LazyFrame) -> pl.LazyFrame:
    p = pl.col("p_value")
    stepped = (p * (p.count().cast(pl.Int64) - pl.int_range(pl.len()))).cum_max()
    return tests.sort(p, nulls_last=True).with_columns(p_adjusted=stepped.clip(upper_bound=1))


def _enough_folds(means: pl.DataFrame) -> pl.DataFrame:
    if (short := means["n"].filter(means["n"] < 2)).len():
        raise refusal(
            "found {value} fold(s) with both results, and the test needs at least two folds in "
            "each group; for one test set, use compare on its rows",
            value=short.min(),
        )
    return means
