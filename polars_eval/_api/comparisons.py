"""The public functions that set models against each other, on the rows that all of them scored."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._api.metric_lists import Question, answer, each_metric
from polars_eval._api.requests import read_for, showing_values, with_analysis
from polars_eval._docstrings import described
from polars_eval._engines.interface import Engine
from polars_eval._errors import refusal
from polars_eval._inference.methods import (
    Analysis,
    Sampling,
    read_adjust,
    read_analysis,
    read_resampling,
    smooth_metric,
)
from polars_eval._inputs.columns import (
    Columns,
    Frame,
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    Thresholds,
    read_column,
    read_columns,
)
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._inputs.counts import tally_columns
from polars_eval._inputs.kinds import ByClass, ByOutcome
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.request import read_models
from polars_eval._options import as_list, bad_option
from polars_eval._verbs import compare as compare_verbs
from polars_eval._verbs import leaderboard as leaderboard_verbs


@described()
def compare(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    a: IntoColumn = "a",
    b: IntoColumn = "b",
    *,
    metric: str | Sequence[str] = "error_rate",
    method: Literal["mcnemar", "delong", "paired", "bootstrap", "analytic"] | None = None,
    level: float = 0.95,
    adjust: Literal["holm"] | None = "holm",
    threshold: IntoNumber | None = None,
    threshold_a: IntoNumber | None = None,
    threshold_b: IntoNumber | None = None,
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
    count: IntoColumn | None = None,
    kappa_weights: Literal["linear", "quadratic"] | None = None,
    proxy: IntoColumn | None = None,
) -> Frame:
    """Test whether two models differ, on the rows that both scored, one row per group and metric.

    Parameters
    ----------
    a, b
        The columns of the two models' predictions, or of their scores for a metric of scores.
    metric
        ... A list gives a row for each.
    method
        The default is the exact `"mcnemar"` for error rate, accuracy, recall, specificity, `fpr`
        and `fnr`, `"delong"` for the AUC and Gini, `"bootstrap"` for `ks`, and otherwise
        `"analytic"`. That also stands in for the first two with `cluster` or `weight`, and for
        AUCs that rest on few events. Costs and losses may be given the `"paired"` t-test, and any
        metric `"bootstrap"`.
    adjust
        ... The limits do not change.
    threshold, threshold_a, threshold_b
        Read both outputs as scores, or give a model a threshold of its own.
    kappa_weights
        ... It needs an `average`.

    Returns
    -------
    `metric, n, n_dropped, estimate_a, estimate_b, difference, std_error, ci_low, ci_high,
    statistic, p_value, p_adjusted, better, method`. The difference is a minus b. `better` is
    `"a"` or `"b"` when `p_adjusted < 1 - level`, and otherwise null. With `cluster`, `n_clusters`,
    and with `proxy`, `n_gold`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1] * 8, "old": [0] * 6 + [1] * 2, "new": [1] * 8})
    >>> df.eval.compare("y_true", "old", "new").select("difference", "p_value", "better").row(0)
    (0.75, 0.03125, 'b')
    """
    resampling = read_resampling(resamples, seed, progress)
    sampling, correction = Sampling(weight, weight_kind, cluster, proxy), read_adjust(adjust)
    engine = engine_for(frame)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    specs |= {"threshold": threshold, "threshold_a": threshold_a, "threshold_b": threshold_b}
    specs |= tally_columns(engine.names, weight, count)

    def question(
        name: str, labels: Any, costs: Any, kappa_weights: Any, **columns: Any
    ) -> Question[Frame]:
        options = name, method, level, sampling, average, beta
        analysis = read_analysis(*options, labels=labels, paired=True, kappa_weights=kappa_weights)
        analysis = analysis._replace(resampling=resampling)
        models = _read_pair(engine, a, b, y_true=y_true, proxy=proxy, **columns)
        call = _ask_for_rivals(engine, analysis, models, ClassOptions(pos_label, labels, costs), by)
        return Question(analysis, call.sampled(cluster, weight_kind), labels)

    metrics = each_metric(metric, labels=labels, costs=costs, kappa_weights=kappa_weights, **specs)
    questions = [question(name, **own) for name, own in metrics.items()]
    analyses = [each.analysis for each in questions]
    corrected = partial(compare_verbs.corrected, analyses=analyses, adjust=correction)
    return answer(questions, compare_verbs.compare, corrected)


@described()
def leaderboard(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = (),
    *,
    metric: str = "error_rate",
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
    labels: Sequence[Label] | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Rank models on the rows that all of them scored, and say which are shown to trail the best.

    Parameters
    ----------
    y_pred
        A list of two or more models' columns: predictions, or scores for a metric of scores.
    metric
        ... It must have a better direction, and cannot be `"ks"`.

    Returns
    -------
    `model, rank, metric, n, n_dropped, estimate, ci_low, ci_high, difference, p_adjusted,
    worse_than_best, method`, best first, and with `cluster`, `n_clusters`. The limits are the
    estimate's. `difference` is the model's minus the best's, and `method` names its paired test,
    or for the best, its interval.
    `p_adjusted` allows for every pair of models, since the best was picked by looking.

    Examples
    --------
    >>> df = pl.DataFrame({"y": 1, "a": [0] * 12 + [1] * 8, "b": [0] + [1] * 19, "c": 1})
    >>> df.eval.leaderboard("y", ["a", "b", "c"]).select("model", "rank", "worse_than_best").rows()
    [('c', 1, False), ('b', 2, False), ('a', 3, True)]
    """
    if not smooth_metric(metric).better:
        raise bad_option("metric", metric, "has no better direction; use interval instead")
    if len(as_list(y_pred)) < 2:
        text = "{argument} must list two or more models; for one, use interval"
        raise refusal(text, argument="y_pred")
    sampling = Sampling(weight, weight_kind, cluster)
    options = metric, None, level, sampling, average, beta
    alone = read_analysis(*options, labels=labels)
    paired = read_analysis(*options, labels=labels, paired=True)
    engine = engine_for(frame)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    specs |= {"threshold": threshold, "weight": weight, "count": count}
    names, models = read_models(engine, y_true=y_true, y_pred=y_pred, **specs)
    call = _ask_for_rivals(engine, paired, models, ClassOptions(pos_label, labels, costs), by)
    if isinstance(paired.kind, ByClass):
        # A masked sum for each way that the models can fall would double with every model.
        call = call.changed(kind=ByOutcome())
    verb = partial(leaderboard_verbs.leaderboard, alone=alone, names=names)
    return call.sampled(cluster, weight_kind).run_each(with_analysis(verb, paired, labels))


def _read_pair(
    engine: Engine[Frame], a: Any, b: Any, threshold_a: Any, threshold_b: Any, **specs: Any
) -> list[Columns]:
    """Resolve the columns of both models: their own, and the `specs` that they share."""
    shared, models = read_columns(engine, **specs), list[Columns]()
    for role, output, own_threshold in (("a", a, threshold_a), ("b", b, threshold_b)):
        own = {"y_pred": read_column(engine, role, output)}
        if own_threshold is not None:
            own["threshold"] = read_column(engine, f"threshold_{role}", own_threshold)
        models.append(shared | own)
    return models


def _ask_for_rivals(
    engine: Engine[Frame],
    analysis: Analysis,
    models: Sequence[Columns],
    classes: ClassOptions,
    by: IntoColumns | None,
) -> Call[Frame]:
    """Ask for one tally of what each row contributes to a metric under every model."""
    with showing_values(engine, models):
        rivals = read_for(analysis, models, classes)
    return Call.of(engine, analysis.kind, by, rivals)
