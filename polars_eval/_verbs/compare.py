"""Whether two models differ: on the same rows, or over the same folds."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference import few_events
from polars_eval._inference.bootstrap import around_its_estimate, bootstrap
from polars_eval._inference.closed_form import analytic_test
from polars_eval._inference.delong import two_areas
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import Moments, cluster_count, observations
from polars_eval._inference.proportions import mcnemar
from polars_eval._inference.proxy import gold_count, with_proxy
from polars_eval._inference.significance import adjusted, shown_lead, standardised, wald_test
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Outcomes, refusing

_N = pl.col("n")
_TOO_FEW_FOLDS = (
    "found {value} fold(s) with both results, and the test needs at least two folds in each group; "
    "with one test set, compare the models on its rows"
)


def compare(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Test the prediction against its `rival`, from the tally of `analysis.kind`.

    `corrected` finishes the result.
    """
    more = [*cluster_count(tally), *gold_count(analysis)]
    return verdicts(paired_tests(tally, analysis), tally.groups, analysis, None, more)


def corrected(
    tests: pl.LazyFrame, analyses: Sequence[Analysis], adjust: str | None
) -> pl.LazyFrame:
    """Adjust the p-values of all groups and metrics together."""
    for analysis in analyses:
        if analysis.method == "bootstrap":
            tests = tests.map_batches(partial(_enough_resamples, analysis=analysis, adjust=adjust))
    return readjusted(tests, "better", adjust, analyses[0].level)


def paired_tests(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Give each group's sizes, estimates, `difference`, its limits and test, and `method`."""
    name, method, level = analysis.metric.name, analysis.method, analysis.level
    tests: pl.LazyFrame
    if method == "analytic":
        rows = observations(tally, analysis.weight_kind)
        tests = tally.with_sizes(analytic_test(rows, tally.groups, analysis))
    elif method == "mcnemar":
        tests = mcnemar(tally, name, level)
    elif method == "proxy":
        tests = with_proxy(tally, ["predicted", "rival"], analysis)
    elif method == "delong":
        tests = wald_test(two_areas(tally, analysis.metric), level, None)
    elif method == "paired":
        tests = _paired_t(_means(tally), level, scale=_N if name == "total_cost" else pl.lit(1))
    else:
        tests = bootstrap(tally, ["predicted", "rival"], analysis)
        tests = tests.with_columns(difference=pl.col("estimate_a") - pl.col("estimate_b"))
        tests = tests.with_columns(statistic=standardised())
    tests = tests.with_columns(method=pl.lit(method))
    if analysis.is_default and method == "delong":
        return few_events.with_sound_test(tests, analysis)
    if analysis.is_default and method == "bootstrap":
        return around_its_estimate(tests, "difference")
    return tests


def compare_folds(
    folds: Outcomes, analysis: Analysis, overlap: float, adjust: str | None = None
) -> pl.LazyFrame:
    """Test paired results, whose variance grows by the `overlap` of their training sets."""
    means = refusing(_means(folds), _N < 2, _TOO_FEW_FOLDS, value=_N)
    means = means.with_columns(pl.col("variance") * (1 + _N * overlap))
    return verdicts(_paired_t(means, analysis.level, pl.lit(1)), folds.groups, analysis, adjust)


def verdicts(
    tests: pl.LazyFrame,
    groups: Groups,
    analysis: Analysis,
    adjust: str | None,
    more: Sequence[pl.Expr] = (),
) -> pl.LazyFrame:
    """Give the result of every comparison: adjust the p-values and name the better model."""
    metric, span = analysis.metric, analysis.metric.high - analysis.metric.low
    lead = metric.direction * shown_lead(analysis.level)
    method = pl.col("method") if "method" in tests.collect_schema() else pl.lit(analysis.method)
    return adjusted(tests, adjust).select(
        *groups.keys,
        pl.lit(metric.name).alias("metric"),
        *("n", "n_dropped", "estimate_a", "estimate_b", "difference", "std_error"),
        pl.col("ci_low", "ci_high").clip(-span, span),
        *("statistic", "p_value", "p_adjusted"),
        pl.when(lead > 0).then(pl.lit("a")).when(lead < 0).then(pl.lit("b")).alias("better"),
        method.alias("method"),
        *more,
    )


def readjusted(tests: pl.LazyFrame, verdict: str, adjust: str | None, level: float) -> pl.LazyFrame:
    """Adjust tests that were each judged alone, and withdraw the verdicts that no longer stand."""
    stands = shown_lead(level).is_not_null()
    return adjusted(tests, adjust).with_columns(pl.when(stands).then(verdict))


def _means(rows: Outcomes) -> pl.LazyFrame:
    a, b, every = pl.col("predicted"), pl.col("rival"), Moments.of(rows.table)
    means = {"mean_a": every.mean(a), "mean_b": every.mean(b), "mean_difference": every.mean(a - b)}
    means["variance"] = every.variance(a - b)
    return rows.with_sizes(rows.groups.agg(rows.table, [v.alias(k) for k, v in means.items()]))


def _paired_t(means: pl.LazyFrame, level: float, scale: pl.Expr) -> pl.LazyFrame:
    estimates = means.with_columns(
        estimate_a=pl.col("mean_a") * scale,
        estimate_b=pl.col("mean_b") * scale,
        difference=pl.col("mean_difference") * scale,
        std_error=ratio(pl.col("variance"), _N).sqrt() * scale,
    )
    return wald_test(estimates, level, _N - 1)


def _enough_resamples(tests: pl.DataFrame, analysis: Analysis, adjust: str | None) -> pl.DataFrame:
    """The smallest p-value is `2 / (resamples + 1)`, and Holm's method multiplies it."""
    count, resamples = tests["p_value"].count(), analysis.resampling.resamples
    needed = math.floor(round(2 * (count if adjust else min(count, 1)) / (1 - analysis.level), 6))
    if resamples < needed:
        among = f" among {count:,} corrected tests" if adjust and count > 1 else ""
        raise refusal(
            f"{{argument=value}} is too few for any verdict{among}, however large the difference; "
            "pass {resamples=needed} or more",
            argument="resamples",
            value=resamples,
            needed=needed,
        )
    return tests
