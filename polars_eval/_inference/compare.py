"""Whether two models differ: on the same rows, or over the same folds."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inference import switch
from polars_eval._inference.analytic import analytic_test
from polars_eval._inference.bootstrap import bootstrap
from polars_eval._inference.delong import two_areas
from polars_eval._inference.methods import Analysis
from polars_eval._inference.moments import Moments
from polars_eval._inference.multiplicity import adjusted, shown_lead
from polars_eval._inference.observations import cluster_count, observations
from polars_eval._inference.proportions import mcnemar
from polars_eval._inference.wald import standardised, wald_test
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.placements import Placements

_N = pl.col("n")
_FIGURES = ("std_error", "ci_low", "ci_high", "statistic", "p_value")


def compare(tally: Any, analysis: Analysis, adjust: str | None = None) -> pl.LazyFrame:
    """Test the prediction against its `rival`, from the tally of `analysis.kind`."""
    return verdicts(
        paired_tests(tally, analysis), tally.groups, analysis, adjust, cluster_count(tally)
    )


def paired_tests(tally: Any, analysis: Analysis) -> pl.LazyFrame:
    """Give each group's sizes, estimates, `difference`, its limits and test, and `method`."""
    name, level, groups = analysis.metric.name, analysis.level, tally.groups
    rows = observations(
        tally.rows if isinstance(tally, Placements) else tally, analysis.weight_kind
    )
    if analysis.method == "analytic":
        tests = tally.with_sizes(analytic_test(rows, groups, analysis))
    elif analysis.method == "mcnemar":
        tests = mcnemar(tally, name, level)
    elif analysis.method == "delong":
        tests, short = by_delong(tally, analysis)
        rows = switch.only_groups(rows, short, groups)
    elif analysis.method == "paired":
        tests = _paired_t(_means(tally), level, scale=_N if name == "total_cost" else pl.lit(1))
    else:
        tests = bootstrap(tally, ["predicted", "rival"], analysis)
        tests = tests.with_columns(difference=pl.col("estimate_a") - pl.col("estimate_b"))
        tests = tests.with_columns(statistic=standardised())
    tests = tests.with_columns(method=pl.lit(analysis.method))
    if analysis.may_switch:
        closed_form = analytic_test(rows, groups, analysis)
        return switch.switched(tests, closed_form, groups, analysis, _FIGURES)
    is_unsound = analysis.is_default and analysis.method == "bootstrap"
    return switch.made_sound(tests, "difference") if is_unsound else tests


def by_delong(tally: Any, analysis: Analysis) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """Give DeLong's tests, and those of them whose groups may need the closed form."""
    tests = wald_test(two_areas(tally, analysis.metric.name), analysis.level, None).cache()
    return tests, tests.filter(switch.may_be_short(analysis, paired=True))


def compare_folds(
    folds: Outcomes, analysis: Analysis, overlap: float, adjust: str | None = None
) -> pl.LazyFrame:
    """Test paired results, whose variance grows by the `overlap` of their training sets."""
    means = _means(folds).map_batches(_enough_folds)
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


def _enough_folds(means: pl.DataFrame) -> pl.DataFrame:
    if (short := means["n"].filter(means["n"] < 2)).len():
        raise refusal(
            "found {value} fold(s) with both results, and the test needs at least two folds in "
            "each group; for one test set, use compare on its rows",
            value=short.min(),
        )
    return means
