"""The public functions for choosing a threshold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask_for_scores, by_score, prices_of, with_thresholds_on_grid
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inference.guarantee import COMPLEMENTS
from polars_eval._inference.methods import read_level
from polars_eval._inputs.bounds import read_at, read_bounds
from polars_eval._inputs.columns import Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._inputs.kinds import ByRow, ByScore
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._metrics.registry import METRICS, canonical
from polars_eval._options import bad_option, number_in, whole_number
from polars_eval._verbs import thresholds as threshold_verbs
from polars_eval._verbs.cross_fitting import Folds, with_cross_fit
from polars_eval._verbs.row_limit import limited
from polars_eval._verbs.selection import read_select


@described()
def thresholds(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    at: float | Sequence[float] | None = None,
    resolution: int | None = None,
    beta: float = 1,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    select: str | Sequence[str] | None = None,
    costs: CostTable | None = None,
) -> Frame:
    """Compute every metric and the cost at each threshold, from the highest down.

    With no cost option, every error costs 1. A table of `costs` must have two classes.

    Parameters
    ----------
    at
        Report just these thresholds, not every distinct score.
    select
        ... The column `threshold` always stays.

    Returns
    -------
    `threshold, tp, fp, fn, tn, predicted_positives`, each metric, `total_cost, mean_cost`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.thresholds(at=[0.3, 0.75], select=["recall", "total_cost"]).rows()
    [(0.75, 0.5, 1.0), (0.3, 1.0, 1.0)]
    """
    if at is not None and resolution is not None:
        text = "{argument} and {resolution} both choose the thresholds; pass one"
        raise refusal(text, argument="at")
    limits = None if at is None else read_at(at)
    kind = by_score(resolution) if at is None else ByScore(at=limits)
    chosen, beta = read_select("thresholds", select), number_in("beta", beta, 0)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"weight": weight, "count": count}
    call = with_thresholds_on_grid(
        ask_for_scores(frame, kind, y_true, y_score, pos_label, by, **specs), limits
    )
    verb = partial(threshold_verbs.thresholds, beta=beta, at=limits, names=chosen.metrics)
    verb = partial(verb, prices=prices_of(call, costs, pos_label))
    return call.run(limited(chosen.of(verb), "at", limits, len(call.request.models)))


@described(like=thresholds)
def best_threshold(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    metric: str,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    resolution: int | None = None,
    beta: float = 1,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    cross_fit: int | None = None,
    seed: int = 0,
    weight_kind: Literal["counts", "importance"] | None = None,
    count: IntoColumn | None = None,
    select: str | Sequence[str] | None = None,
    costs: CostTable | None = None,
    level: float | None = None,
) -> Frame:
    """Find the best row of `thresholds` for each group and model.

    With no cost option, every error costs 1. A table of `costs` must have two classes.

    Parameters
    ----------
    metric
        What to optimise, in its own direction: a metric of predictions such as `"f1"`,
        `"total_cost"` or `"mean_cost"`. Among equally good thresholds the highest wins.
    at_least, at_most
        Inclusive bounds on any columns of `thresholds`, such as `{"precision": 0.9}`.
    cross_fit, seed
        A number of folds, and what chooses them. The best row flatters the threshold, which was
        fitted to these rows, so each fold is also judged at the threshold chosen on the others.
    weight_kind
        ... With `cross_fit`, the rows that a weight counts may fall in different folds. `level`
        takes only `"counts"`.
    level
        The confidence with which the bound must hold on unseen rows, and not only on these. It
        takes one bound: `at_least` on `recall`, `specificity` or `precision`, or `at_most` on
        `fnr`, `fpr` or `fdr`. The rows must be independent.

    Returns
    -------
    The columns of `thresholds`, null where nothing qualifies, then `n, n_dropped`. With
    `cross_fit`, `cross_fitted`: the metric of all the held-out folds together.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> best = df.eval.best_threshold(metric="total_cost", fp_cost=1, fn_cost=10)
    >>> best.select("threshold", "total_cost").row(0)
    (0.4, 1.0)
    """
    rule = read_rule(metric, at_least, at_most, beta)
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    read_weight_kind(weight_kind)
    chosen = read_select("best_threshold", select, () if cross_fit is None else ["cross_fitted"])
    steps = by_score(resolution)
    specs = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"weight": weight, "count": count}
    if level is not None:
        level = read_level(level)
        _check_guarantee(rule, weight, weight_kind, cross_fit)
        call = ask_for_scores(frame, steps, y_true, y_score, pos_label, by, **specs)
        rule = rule._replace(prices=prices_of(call, costs, pos_label))
        verb = partial(threshold_verbs.certified, rule=rule, level=level, names=chosen.metrics)
        return call.with_models(chosen.guarded).sampled(None, weight_kind).run(chosen.of(verb))
    if cross_fit is None:
        call = ask_for_scores(frame, steps, y_true, y_score, pos_label, by, **specs)
        rule = rule._replace(prices=prices_of(call, costs, pos_label))
        verb = partial(threshold_verbs.best_threshold, **rule._asdict(), names=chosen.metrics)
        return call.with_models(chosen.guarded).run(chosen.of(verb))
    require_weight_kind(weight, weight_kind)
    folds = Folds(whole_number("cross_fit", cross_fit, 2), seed, weight_kind)
    specs["probabilities_for"] = "resolution" if steps.resolution else None
    call = ask_for_scores(frame, ByRow(), y_true, y_score, pos_label, by, **specs)
    rule = rule._replace(prices=prices_of(call, costs, pos_label))
    verb = partial(
        with_cross_fit, rule=rule, folds=folds, resolution=steps.resolution, names=chosen.metrics
    )
    return call.with_models(chosen.guarded).sampled(None, weight_kind).run(chosen.of(verb))


def read_rule(metric: str, at_least: Any, at_most: Any, beta: float) -> threshold_verbs.Rule:
    """Check the options that choose a threshold. The rule has no prices yet."""
    if isinstance(metric, str) and metric in METRICS and not METRICS[metric].better:
        text = "has no better direction; bound it with {at_most} instead"
        raise bad_option("metric", metric, text)
    goal, beta = canonical("metric", metric, threshold_verbs.GOALS), number_in("beta", beta, 0)
    bounds = [
        bound._replace(name=canonical(bound.option, bound.name, threshold_verbs.BOUNDED))
        for bound in read_bounds(at_least=at_least, at_most=at_most)
    ]
    return threshold_verbs.Rule(None, goal, bounds, beta)


def _check_guarantee(
    rule: threshold_verbs.Rule, weight: object, weight_kind: str | None, cross_fit: int | None
) -> None:
    """Refuse what `level` cannot promise."""
    certifiable = [[("at_least", name)] for name in COMPLEMENTS.values()]
    certifiable += [[("at_most", name)] for name in COMPLEMENTS]
    if [(bound.option, bound.name) for bound in rule.bounds] not in certifiable:
        raise refusal(
            "{argument} guarantees exactly one bound; pass {at_least} for recall, specificity or "
            "precision, or {at_most} for fnr, fpr or fdr",
            argument="level",
        )
    (bound,) = rule.bounds
    number_in(f"{bound.option}[{bound.name!r}]", bound.limit, 0, 1)
    if cross_fit is not None:
        text = "{argument} and {cross_fit} both speak of unseen rows; pass one"
        raise refusal(text, argument="level")
    if weight is not None and weight_kind != "counts":
        raise refusal(
            "{argument} holds only for independent rows that count alike; leave out {weight}, or "
            "pass {weight_kind='counts'} if a row stands for that many",
            argument="level",
        )
