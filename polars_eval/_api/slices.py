"""The public functions that set some rows against others: by their results, or by their scores."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._api.metric_lists import Question, answer, each_metric
from polars_eval._api.requests import ask, ask_for_outcomes
from polars_eval._docstrings import described
from polars_eval._engines.interface import Engine, Verb
from polars_eval._errors import ColumnName
from polars_eval._inference.methods import (
    Analysis,
    Sampling,
    read_adjust,
    read_analysis,
    read_level,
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
)
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._inputs.kinds import ByOutcome, ByRow
from polars_eval._inputs.models import Model
from polars_eval._inputs.outcomes import holds_classes, read_unlabelled_classes
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.request import read_by
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._inputs.scores import Y_PRED, read_unlabelled_scores
from polars_eval._inputs.slice_columns import read_combinations, read_slices
from polars_eval._options import bad_option, number_in, whole_number
from polars_eval._tally.sliced import Slices, Slicing
from polars_eval._tally.tally import Tally
from polars_eval._verbs import compare_slices as slice_verbs
from polars_eval._verbs import drift as drift_verbs
from polars_eval._verbs.class_drift import classes_compared
from polars_eval._verbs.compare import readjusted


@described()
def compare_slices(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    slice: IntoColumns,
    reference: Any = None,
    metric: str | Sequence[str] = "error_rate",
    adjust: Literal["holm"] | None = "holm",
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
    """Test whether a model does worse on some rows than on others, one row per slice and metric.

    Parameters
    ----------
    y_pred
        ... They are scores for a metric of scores.
    metric
        ... All but `"ks"` and `"total_cost"` will do, and so will a list.
    by
        Slices are compared within each of these groups.
    cluster
        ... A cluster may have rows in several slices.

    Returns
    -------
    After the slice, `metric, n, n_dropped, n_reference, estimate, estimate_reference, difference,
    ratio, ci_low, ci_high, p_value, p_adjusted, verdict, method`, and with `cluster`,
    `n_clusters`. The limits are the difference's. `verdict` is `"worse"` or `"better"` (`"lower"`
    or `"higher"` for a metric with no direction), and null when neither is shown.

    Examples
    --------
    >>> df = pl.DataFrame({"week": [1] * 50 + [2] * 50, "y_true": 1, "y_pred": [1] * 85 + [0] * 15})
    >>> result = df.eval.compare_slices(slice="week", reference=1)
    >>> result.select("week", "difference", "verdict").rows()
    [(2, 0.3, 'worse')]
    """
    sampling, engine = Sampling(weight, weight_kind, cluster), engine_for(frame)
    corrected = partial(readjusted, verdict="verdict", adjust=read_adjust(adjust), level=level)
    slicing = _read_slicing(engine, slice, reference, by)

    def question(name: str, labels: Any, costs: Any, **columns: Any) -> Question[Frame]:
        if smooth_metric(name).name == "total_cost":
            text = "grows with the rows of a slice; pass {metric='mean_cost'}"
            raise bad_option("metric", name, text)
        analysis = read_analysis(name, "analytic", level, sampling, average, beta, labels=labels)
        classes = ClassOptions(pos_label, labels, costs)
        call = ask_for_outcomes(engine, analysis, y_true, y_pred, classes, by, **columns)
        return Question(analysis, _sliced(call, slicing).sampled(cluster, weight_kind), labels)

    def verb(tally: Tally, analysis: Analysis) -> pl.LazyFrame:
        tests = slicing.apply(partial(slice_verbs.compare_slices, analysis=analysis), tally)
        return slice_verbs.with_verdicts(tests, analysis, None)

    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost)
    specs |= {"threshold": threshold, "weight": weight, "count": count}
    metrics = each_metric(metric, labels=labels, costs=costs, **specs)
    return answer([question(name, **own) for name, own in metrics.items()], verb, corrected)


@described()
def drift(
    frame: IntoFrame[Frame],
    y_score: IntoColumns = "y_score",
    *,
    slice: IntoColumns,
    reference: Any = None,
    bins: int = 10,
    adjust: Literal["holm"] | None = "holm",
    level: float = 0.95,
    by: IntoColumns | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    count: IntoColumn | None = None,
    tolerance: float = 0.02,
) -> Frame:
    """Test whether scores have moved, with no labels, one row per group, slice and model.

    Parameters
    ----------
    y_score
        One model's scores, or a list of several models'. Any numeric column will do. Text,
        Categorical and Boolean columns, such as predicted classes, get a bin for each value.
    bins
        How many quantiles of the reference the PSI uses, from 2 to 1,000. A score that holds
        more than `1 / bins` of the reference gets a bin to itself, and so do missing scores.
        A bin that is empty on one side counts there as half an effective row. With `cluster`,
        so many of a column's commonest classes are tested, and the others as one.
    by
        Slices are compared only within these groups.
    cluster
        ... The scores are then tested by their ranks. With fewer than two clusters on either side,
        the p-value is null.
    tolerance
        A significant change is drift only if `ks`, or the change in the share of missing scores,
        exceeds this. A tail beyond the 1st or 99th percentile must instead double or halve,
        and so may a class of up to 5% of the rows.

    Returns
    -------
    `n, n_dropped, n_reference, psi, ks, p_value, p_adjusted, drifted`, and with `cluster` the
    slice's `n_clusters`. `psi` is the population stability index, and `ks` the two-sample
    Kolmogorov-Smirnov statistic. The scores, each tail and the missing share are tested, and
    `p_value` is the least of those p-values times their number. For classes, `ks` is the total
    variation distance and the test is Pearson's chi-squared.

    Examples
    --------
    >>> df = pl.DataFrame({"week": [1] * 50 + [2] * 50, "y_score": [*range(50), *range(25, 75)]})
    >>> df.eval.drift(slice="week", reference=1).select("week", "ks", "drifted").row(0)
    (2, 0.5, True)
    """
    bins = whole_number("bins", bins, 2, 1000)
    tolerance = number_in("tolerance", tolerance, 0, 1, "[]")
    verdicts = partial(drift_verbs.judged, adjust=read_adjust(adjust), level=read_level(level))
    require_weight_kind(weight, read_weight_kind(weight_kind))
    specs = {"y_score": y_score, "weight": weight, "count": count}
    call: Call[Frame] = ask(frame, ByRow(), _read_unlabelled, by, **specs)
    if all(holds_classes(model.columns["y_score"]) for model in call.request.models):
        call = call.changed(kind=ByOutcome())  # which need not hold the rows
    slicing = _read_slicing(call.engine, slice, reference, by)

    def verb_for(model: Model) -> Verb:
        output = model.columns["y_score"]
        compare = partial(classes_compared, column=output) if holds_classes(output) else None

        def verb(tally: Tally, reference: pl.Series | None, column: ColumnName) -> pl.LazyFrame:
            slices = Slices(tally, reference, column)
            return drift_verbs.drift(slices, bins, tolerance, weight_kind, compare)

        return partial(slicing.apply, verb)

    return _sliced(call, slicing).sampled(cluster, weight_kind).run_each(verb_for, verdicts)


def _read_unlabelled(columns: Columns) -> Model:
    read = read_unlabelled_classes if holds_classes(columns["y_score"]) else read_unlabelled_scores
    return read(columns)


def _read_slicing(engine: Engine[Any], slice: Any, reference: Any, by: Any) -> Slicing:
    columns = read_slices(engine, slice, read_by(engine, by))
    return Slicing(columns, read_combinations(reference, columns))


def _sliced(call: Call[Frame], slicing: Slicing) -> Call[Frame]:
    return call.changed(by=(*call.request.by, *slicing.columns))
