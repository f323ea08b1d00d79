"""The function `scorer`: a metric as scikit-learn's `scoring=`."""

import inspect
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.thresholds import read_rule
from polars_eval._cross_validation import scoring
from polars_eval._cross_validation.model_output import as_columns, as_series
from polars_eval._cross_validation.scoring import SCORABLE, Scoring
from polars_eval._cross_validation.target import UNCHOSEN, Target
from polars_eval._docstrings import described
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column, IntoColumn, find_in_any_case, given
from polars_eval._inputs.costs import COST_OPTIONS, has_costs
from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._inputs.foreign_frames import ForeignFrame
from polars_eval._metrics.registry import canonical
from polars_eval._options import bad_option

_NO_OPTIONS = {"frame", "y_true", "y_pred", "y_score", "scores", "weight", "count", "by", "select"}
_WITH_BOUNDS = {"pos_label", "beta", "costs", *COST_OPTIONS}


@described()
def scorer(
    metric: str,
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    **options: Any,
) -> "Scorer":
    """Make a scikit-learn `scoring=` callable of any metric, with higher being better.

    A metric for which lower is better is negated, and an undefined value is NaN. It weighs rows
    by the `sample_weight` that a search is given.

    Parameters
    ----------
    metric
        The name of a metric.
    at_least, at_most
        Inclusive bounds on other metrics. The score is then the metric at the best threshold within
        them, such as precision at `{"recall": 0.9}`, and NaN if there is none. `{}` sets no bound.
    **options
        Those of the metric's verb, such as `pos_label`, `average`, `beta` and the costs. A
        `threshold` is on the estimator's score, and a cost may be a column of `X`.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[1], [2], [3], [4], [5]], [0, 0, 0, 1, 1]
    >>> scoring = pe.scorer("total_cost", fp_cost=1, fn_cost=5)
    >>> scoring(DummyClassifier().fit(X, y), X, y)
    -10.0
    """
    name = canonical("metric", metric, SCORABLE)
    verbs = {scoring.verb_for(name, has_positive) for has_positive in (True, False)}
    known = {option for verb in verbs for option in inspect.signature(verb).parameters}
    known = (known | {"pos_label"}) - _NO_OPTIONS
    if scoring.reads_scores(name):
        known.discard("labels")  # The estimator names its scores' classes.
    bounds = given({"at_least": at_least, "at_most": at_most})
    if bounds:
        read_rule(name, at_least, at_most, options.get("beta", 1))
        known = _WITH_BOUNDS
    for option in sorted(options.keys() - known):
        text = "{value!r} is not an option of the scorer of {name}; use {choices}"
        raise refusal(
            text,
            value=option,
            name=name + " within bounds" * bool(bounds),
            choices=listing(sorted(known), "or"),
        )
    if name == "auc" and options.get("average") == "micro":
        raise bad_option("average", "micro", "is no average of the AUC; use 'macro' or 'weighted'")
    costed = has_costs(options, options.get("costs")) or "costs" in options
    if SCORABLE[name].family == "cost" and not costed:
        raise refusal(scoring.NEEDS_COSTS, argument="metric", value=name)
    return Scorer(name, bounds | options)


scorer.__module__ = "polars_eval"  # so that a pickle holds the public name


class Scorer:
    """A metric of an estimator's predictions for some rows."""

    def __init__(self, metric: str, options: Mapping[str, Any]) -> None:
        self.metric, self.options = metric, options

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        import numpy as np

        options = dict(self.options)
        labels = as_series("y_true", y_true)
        column = Column("y_true", "y_true", labels.dtype, pl.lit(labels))
        # The rows may lack a class that the estimator knows.
        learnt = np.asarray(getattr(estimator, "classes_", [])).ravel().tolist()
        if not learnt:
            options.setdefault("labels", None)  # These rows alone cannot name the classes.
        known = pl.concat([labels, pl.Series(learnt).cast(labels.dtype, strict=False)])
        pos_label, threshold = options.pop("pos_label", None), options.pop("threshold", None)
        is_bounded = "at_least" in options or "at_most" in options
        target = Target.of(column, known, pos_label, UNCHOSEN if is_bounded else threshold)
        amounts = {role: options.pop(role, None) for role in COST_OPTIONS}
        table = _columns_for(amounts, X, labels)
        if sample_weight is not None:
            amounts["weight"] = pl.lit(as_series("sample_weight", sample_weight))
        asked = Scoring(table, column, target, self.metric, amounts, **options)
        predicted = _predict(estimator, X, labels, target, asked.needs)
        scored = predicted.hstack(asked.truth)
        (found,) = [asked.best(scored, self.metric)] if is_bounded else asked.by_verb(scored)
        value: float | None = found[self.metric].item()
        sign = SCORABLE[self.metric].direction or 1
        return math.nan if value is None else sign * value + 0.0  # which is never -0.0

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the public call that makes it."""
        return partial(scorer, self.metric, **self.options), ()

    def get_metadata_routing(self) -> Any:
        """Ask for `sample_weight`, when scikit-learn's metadata routing is on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """Answer scikit-learn, which asks this of each of several scorers when routing is off."""
        return True

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"scorer({self.metric!r}{options})"


def _predict(
    estimator: Any, X: Any, labels: pl.Series, target: Target, needs: Mapping[str, str]
) -> pl.DataFrame:
    """Predict, with scores if they are needed, under the same checks as in `cross_validate`."""
    from polars_eval._cross_validation.estimator_scores import predict

    if target.threshold is None and not needs:
        return as_columns(estimator.predict(X), len(labels), target, needs)
    try:
        return predict(estimator, {"train": X}, labels, target.classes, target, needs)["train"]
    except EvalError as error:
        raise EvalError(f"the estimator gave no scores that can be used: {error}") from error


def _columns_for(costs: Mapping[str, Any], X: Any, labels: pl.Series) -> pl.DataFrame:
    """Give a table with the columns of `X` that some costs read."""
    specs = {role: spec for role, spec in costs.items() if isinstance(spec, IntoColumn)}
    if not specs:
        return labels.to_frame()
    if isinstance(X, pl.DataFrame):
        return X.drop(find_in_any_case(X.columns, EVAL_COUNT) or [])
    if not hasattr(X, "columns"):
        text = "{argument} names a column, but X is {got}; pass X as a data frame"
        raise refusal(text, argument=next(iter(specs)), got=type(X).__name__)
    return ForeignFrame(X).converted(next(iter(specs)), specs.values())
