"""The public functions that look for the rows, and the people, that a model serves worse."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from polars_eval._api.call import Call, IntoFrame, engine_for
from polars_eval._api.requests import ask, ask_for_cells, output_column
from polars_eval._docstrings import described
from polars_eval._engines.interface import Verb
from polars_eval._errors import EvalError, amended, is_limitation, refusal
from polars_eval._inference.methods import read_adjust, read_level
from polars_eval._inputs.columns import Columns, Frame, IntoColumn, IntoColumns, Label, Thresholds
from polars_eval._inputs.features import read_features, read_groups, with_features
from polars_eval._inputs.kinds import ByOutcome, ByRow
from polars_eval._inputs.models import Model
from polars_eval._inputs.outcomes import read_outcomes
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._inputs.scores import Y_PRED
from polars_eval._metrics.registry import METRICS, canonical
from polars_eval._options import one_of, whole_number
from polars_eval._verbs import fairness as fairness_verbs
from polars_eval._verbs.searchable import requiring_rows

MOST_FEATURE_SETS = 5000
"""Each takes a pass over the rows."""
_PROPORTIONS = [name for name, metric in METRICS.items() if metric.is_proportion]


@described()
def weak_slices(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    features: str | Sequence[str],
    metric: str = "error_rate",
    depth: int = 2,
    min_rows: int = 30,
    adjust: Literal["bonferroni"] | None = "bonferroni",
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    labels: Sequence[Label] | None = None,
    by: IntoColumns | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Search for the slices of rows on which a model does worse, one row per slice found.

    Parameters
    ----------
    features
        The names of the columns that a slice may have conditions on. Numbers and dates are cut at
        their deciles. On Spark and in a database the features must have few values.
    metric
        Any proportion, such as `"recall"` or `"fpr"`. One with no better direction, such as
        `"prevalence"`, is sought where it is high.
    depth
        The most conditions in a slice. A band, which is a lower and an upper cut, is two, and so
        is a cut halfway between two deciles.
    min_rows
        The fewest rows in the metric's denominator that a slice may have: positives, for recall.
    adjust, level
        The chance of any false slice in the result is at most `1 - level`. With `adjust=None`,
        that is the chance in each group and model. The search is always corrected for.
    by
        Each of these groups is searched on its own.

    Returns
    -------
    `rank, slice, metric, n, estimate, estimate_rest, ratio, p_adjusted`, the most certain first.
    `slice` is a condition for `pl.sql_expr` or DuckDB, and the rest is every other row. No rows
    means that no slice was shown to be worse. `n` counts the slice's rows that have a label and a
    prediction.

    Examples
    --------
    >>> df = pl.DataFrame({"shop": ["a", "b"] * 50, "y_true": 1, "y_pred": [1, 0, 1, 1] * 25})
    >>> df.eval.weak_slices(features="shop").select("slice", "n", "estimate").rows()
    [('"shop" = \\'b\\'', 50, 0.5)]
    """
    from polars_eval._verbs.weak_slices import search as search_verbs  # loads NumPy

    entry = METRICS[canonical("metric", metric, _PROPORTIONS)]
    depth, min_rows = whole_number("depth", depth, 1), whole_number("min_rows", min_rows, 1)
    level, adjust = read_level(level), one_of("adjust", adjust, ("bonferroni", None))
    require_weight_kind(weight, read_weight_kind(weight_kind))

    def read(columns: Columns) -> Model:
        return read_outcomes(entry, [columns], ClassOptions(pos_label, labels))

    engine = engine_for(frame)
    specs = {"threshold": threshold, "weight": weight, "count": count}
    y_pred = output_column(engine, y_pred, threshold)
    call: Call[Frame] = ask(engine, ByRow(), read, by, y_true=y_true, y_pred=y_pred, **specs)
    columns = read_features(engine, features, call.request.by)
    depth = min(depth, 2 * len(columns))
    if (sets := sum(math.comb(len(columns), d + 1) for d in range(depth))) > MOST_FEATURE_SETS:
        raise refusal(
            "{argument=value} has too many candidates, in {sets:,} sets of features where the "
            f"limit is {MOST_FEATURE_SETS:,}; lower it, or pass fewer {{features}}",
            argument="depth",
            value=depth,
            sets=sets,
        )
    models = len(call.request.models) if adjust else None
    search = search_verbs.Search(columns, entry, depth, min_rows, level, weight_kind, models)
    call = call.with_models(partial(with_features, columns=columns))
    call = call.with_models(_weight_as_detail).sampled(cluster, weight_kind)
    try:
        return call.run_each(
            partial(_on_some_rows, partial(search_verbs.weak_slices, search=search))
        )
    except EvalError as error:
        if not is_limitation(error):
            raise
        fix = "here {features} must have few values, so round them, pass fewer, or fetch a sample"
        raise amended(error, fix, argument="features") from None


@described()
def fairness(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    groups: IntoColumns,
    reference: Mapping[str, Any] | None = None,
    adjust: Literal["holm"] | None = "holm",
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    labels: Sequence[Label] | None = None,
    by: IntoColumns | None = None,
    weight: IntoColumn | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
    cluster: IntoColumn | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Compare four rates between groups of people, one row per group and rate.

    The rates are `predicted_positive_rate`, `recall`, `fpr` and `precision`.

    Parameters
    ----------
    groups
        The columns, such as sex or an age band, whose values are compared. Each is taken alone.
    reference
        For any of those columns, the value or values to compare with, which get no row. By
        default, the largest group that is not null.
    adjust, level
        `"holm"` keeps the chance of any false `differs` in the whole result at `1 - level`. The
        limits of each ratio have the confidence `level` on their own.
    by
        People are compared within each of these groups.

    Returns
    -------
    `attribute, group, metric, n, estimate, estimate_reference, difference, ratio, ratio_low,
    ratio_high, p_adjusted, differs`. `attribute` names the column, and `group` is its value as
    text. `n` counts all of the group's rows that have a label and a prediction.

    Examples
    --------
    >>> df = pl.DataFrame({"sex": ["f", "m"] * 50, "y_true": 1, "y_pred": [0, 1, 1, 1] * 25})
    >>> result = df.eval.fairness(groups="sex", reference={"sex": "m"})
    >>> result.select("group", "metric", "ratio", pl.col("ratio_high").round(2), "differs").row(0)
    ('f', 'predicted_positive_rate', 0.5, 0.64, True)
    """
    level = read_level(level)
    verdicts = partial(fairness_verbs.with_verdicts, adjust=read_adjust(adjust), level=level)
    require_weight_kind(weight, read_weight_kind(weight_kind))
    classes = ClassOptions(pos_label, labels, binary=True)
    specs = {"threshold": threshold, "weight": weight, "count": count}
    call: Call[Frame] = ask_for_cells(frame, y_true, y_pred, classes, by, ByOutcome(), **specs)
    references = read_groups(call.engine, groups, reference, call.request.by)
    call = call.with_models(partial(with_features, columns=list(references)))
    verb = partial(
        fairness_verbs.fairness, references=references, level=level, weight_kind=weight_kind
    )
    call = call.with_models(_weight_as_detail).sampled(cluster, weight_kind)
    return call.run_each(partial(_on_some_rows, verb), verdicts)


def _on_some_rows(verb: Verb, model: Model) -> Verb:
    return lambda tally: verb(requiring_rows(tally, model.columns["y_true"]))


def _weight_as_detail(model: Model) -> Model:
    """Keep the rows of no weight in the tally, since they count in `n`."""
    if model.weight is None:
        return model
    return replace(model, weight=None, details={**model.details, "weight": model.weight})
