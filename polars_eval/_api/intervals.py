"""The public functions for the interval of one model, and for planning a test set to give one."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import IntoFrame, engine_for
from polars_eval._api.metric_lists import Question, answer, each_metric
from polars_eval._api.requests import ask_for_outcomes, ask_for_scores, output_column, prices_of
from polars_eval._api.thresholds import read_rule
from polars_eval._docstrings import described
from polars_eval._errors import EvalWarning, refusal
from polars_eval._inference.methods import (
    Sampling,
    read_analysis,
    read_level,
    read_resampling,
)
from polars_eval._inference.proportions import rows_needed
from polars_eval._inputs.columns import (
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    Thresholds,
)
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._inputs.kinds import ByRow
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.scores import Y_PRED
from polars_eval._options import bad_option, check_rows, number_in, one_of, whole_number
from polars_eval._verbs import interval as interval_verbs
from polars_eval._verbs.threshold_interval import interval_at_best

_FEWEST_EXPECTED = 10
"""Of each outcome, for a binomial count to be about normal."""


@described()
def interval(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    metric: str | Sequence[str] = "error_rate",
    method: Literal["wilson", "normal", "exact", "delong", "bootstrap", "analytic"] | None = None,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    average: Literal["binary", "macro", "micro", "weighted"] = "binary",
    beta: float = 1,
    resamples: int = 1000,
    seed: int = 0,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    progress: bool = True,
    cluster: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    count: IntoColumn | None = None,
    kappa_weights: Literal["linear", "quadratic"] | None = None,
    proxy: IntoColumn | None = None,
) -> Frame:
    """Estimate a metric with a confidence interval, one row per group, model and metric.

    Parameters
    ----------
    y_pred
        ... They are scores for a metric of scores. Accuracy and error rate take any number of
        classes.
    metric
        ... In a list of them, metrics of scores ignore `threshold`, and only costs read the cost
        options.
    method
        The default is `"wilson"` for a proportion, `"delong"` for the AUC and Gini, and otherwise
        `"analytic"`: a closed form that holds with clusters, weights and few positives. That is
        also the default with `cluster` or `weight`, and for an AUC that rests on few events.
        A proportion may be given `"normal"` or `"exact"` (Clopper-Pearson), and any metric
        `"bootstrap"`.
    at_least, at_most
        Read the output as a score, and estimate the metric at the threshold that `best_threshold`
        picks under these bounds, or under none for `{}`. Every resample picks its own.
    kappa_weights
        ... It needs an `average`.

    Returns
    -------
    `metric, n, n_dropped, estimate, std_error, ci_low, ci_high, method`; with `at_least` or
    `at_most`, `threshold`; with `cluster`, `n_clusters`; and with `proxy`, `n_gold`, the number of
    rows that have a true label.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1] * 40, "y_pred": [1] * 34 + [0] * 6})
    >>> df.eval.interval().select(pl.col("estimate", "ci_low", "ci_high").round(3)).row(0)
    (0.15, 0.071, 0.291)
    """
    resampling = read_resampling(resamples, seed, progress)
    sampling = Sampling(weight, weight_kind, cluster, proxy)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"weight": weight, "count": count}
    options: dict[str, Any] = {"threshold": threshold, "labels": labels}
    options |= {"kappa_weights": kappa_weights, "proxy": proxy}
    engine = engine_for(frame)

    def question(
        name: str, labels: Any, costs: Any, kappa_weights: Any, **columns: Any
    ) -> Question[Frame]:
        analysis = read_analysis(
            name, method, level, sampling, average, beta, labels=labels, kappa_weights=kappa_weights
        )._replace(resampling=resampling)
        classes = ClassOptions(pos_label, labels, costs)
        call = ask_for_outcomes(engine, analysis, y_true, y_pred, classes, by, **columns)
        return Question(analysis, call.sampled(cluster, weight_kind), labels)

    if at_least is None and at_most is None:
        metrics = each_metric(metric, costs=costs, **options, **specs)
        questions = [question(name, **own) for name, own in metrics.items()]
        return answer(questions, interval_verbs.interval)
    bounded = "at_most" if at_least is None else "at_least"
    if not isinstance(metric, str):
        text = f"{{{bounded}}} chooses a threshold for one {{argument}}; name only that one"
        raise refusal(text, argument="metric")
    rule = read_rule(metric, at_least, at_most, beta)
    _refuse_beside(bounded, method, average, **options)
    analysis = read_analysis(metric, "bootstrap", level, sampling, beta=beta, resampling=resampling)
    analysis = analysis._replace(is_default=method is None)
    # Whichever threshold is chosen, the output is a score.
    scores = output_column(engine, y_pred, threshold=rule)
    call = ask_for_scores(engine, ByRow(), y_true, scores, pos_label, by, role="y_pred", **specs)
    rule = rule._replace(prices=prices_of(call, costs, pos_label))
    verb = partial(interval_at_best, rule=rule, analysis=analysis)
    return call.sampled(cluster, weight_kind).run(verb)


def _refuse_beside(bounded: str, method: str | None, average: str, **options: object) -> None:
    """Refuse the options that do not go with choosing a threshold."""
    reason = f"does not go with {{{bounded}}}, which chooses a threshold between two classes"
    if method not in (None, "bootstrap"):
        raise bad_option("method", method, f"{reason}; pass {{method='bootstrap'}} or leave it out")
    if average != "binary":
        raise bad_option("average", average, f"{reason}; pass {{pos_label=}} instead")
    for option, value in options.items():
        if value is not None:
            raise refusal(f"{{argument}} {reason}; leave it out", argument=option)


@described()
def error_distribution(n: int, error_rate: float) -> pl.DataFrame:
    """Give the chance of each number of errors in `n` independent test rows.

    Parameters
    ----------
    n, error_rate
        The number of test rows, below 100,000,000, and the model's true error rate.

    Returns
    -------
    `errors, probability, cumulative, normal_approximation`, from 0 errors to `n`. The last is
    the density of the normal distribution with the same mean and variance.

    Examples
    --------
    >>> pe.error_distribution(2, 0.5)["probability"].round(2).to_list()
    [0.25, 0.5, 0.25]
    """
    import numpy as np
    from scipy.stats import binom, norm

    n, rate = whole_number("n", n, 1, 2**63 - 1), number_in("error_rate", error_rate, 0, 1, "[]")
    fix = "at that size the errors are normal, so use sample_size or interval"
    check_rows(n + 1, "{argument=value}", fix, argument="n", value=n)
    errors, spread = np.arange(n + 1, dtype=np.int64), math.sqrt(n * rate * (1 - rate))
    exact = {"probability": binom.pmf(errors, n, rate), "cumulative": binom.cdf(errors, n, rate)}
    bell = pl.Series(norm.pdf(errors, n * rate, spread)) if spread else pl.lit(None, pl.Float64)
    return pl.DataFrame({"errors": errors, **exact}).with_columns(normal_approximation=bell)


@described()
def sample_size(
    error_rate: float,
    margin: float,
    *,
    level: float = 0.95,
    method: Literal["normal", "wilson"] = "wilson",
) -> int:
    """Count the test rows that an interval needs to lie within `error_rate` ± `margin`.

    Parameters
    ----------
    error_rate
        The rate you expect. 0.5 needs the most rows, so it is safe when you have no idea.
    margin, level
        How far each limit may lie from the rate, and the interval's confidence.
    method
        `"wilson"` gives the fewest rows for Wilson's interval, the default of `interval`.
        `"normal"` is the classroom formula, which takes no rate of 0 or 1. It warns if that many
        rows would hold fewer than ten errors, or ten right answers, since it fails there.

    Examples
    --------
    >>> pe.sample_size(0.01, 0.05)
    87
    >>> pe.sample_size(0.1, 0.01, method="normal")
    3458
    """
    is_wilson = one_of("method", method, ("normal", "wilson")) == "wilson"
    rate = number_in("error_rate", error_rate, 0, 1, "[]" if is_wilson else "()")
    margin = number_in("margin", margin, 0, 1)
    needed = rows_needed(method, pl.lit(rate), pl.lit(margin), read_level(level))
    rows = int(pl.select(needed).item())
    if not is_wilson and (expected := rows * min(rate, 1 - rate)) < _FEWEST_EXPECTED:
        outcomes = "errors" if rate <= 0.5 else "right answers"
        warnings.warn(
            f"{rows} rows would hold about {expected:.2g} {outcomes}, too few for the normal "
            "approximation; pass method='wilson'",
            EvalWarning,
            stacklevel=2,
        )
    return rows
