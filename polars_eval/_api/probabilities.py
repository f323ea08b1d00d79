"""The public functions that take scores for probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask, ask_for_scores, with_thresholds_on_grid
from polars_eval._docstrings import described
from polars_eval._engines.interface import Verb
from polars_eval._errors import refusal
from polars_eval._inputs.bounds import read_at, read_edges
from polars_eval._inputs.columns import Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._inputs.kinds import ByBin, ByScore, Kind
from polars_eval._inputs.models import Model
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._inputs.scores import read_scores
from polars_eval._inputs.terms import Term, when
from polars_eval._options import flag, number_in, one_of, whole_number
from polars_eval._tally.steps import SQUARES
from polars_eval._verbs import calibration_fit as fit_verbs
from polars_eval._verbs import curves, score_bins
from polars_eval._verbs.row_limit import limited


@described()
def calibration(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    edges: Sequence[float] | None = None,
    level: float | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
) -> Frame:
    """Compare predicted probabilities with how often the positives occur, from low to high.

    Parameters
    ----------
    y_score
        ... They must lie in [0, 1].
    bins
        The number of bins. Empty ones are left out.
    strategy
        Bins of equal width, or of equal weight with ties kept together. A quantile bin's edges
        are its lowest and highest score.
    edges
        Instead, where the bins meet, from low to high. The ends 0 and 1 are implied.
    level
        Add Wilson's limits of each rate, at this confidence.

    Returns
    -------
    `bin, bin_low, bin_high, count, mean_score, positive_rate`; with `level`, `ci_low, ci_high`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 0], "y_score": [0.1, 0.3, 0.6, 0.9]})
    >>> df.eval.calibration(bins=2).rows()
    [(0, 0.0, 0.5, 2, 0.2, 0.0), (1, 0.5, 1.0, 2, 0.75, 0.5)]
    >>> df.eval.calibration(edges=[0.2]).select("bin_low", "bin_high", "count").rows()
    [(0.0, 0.2, 1), (0.2, 1.0, 3)]
    """
    kind, verb = _binning(bins, strategy, edges)
    read_weight_kind(weight_kind)
    if level is not None:
        level = number_in("level", level, 0, 1)
        require_weight_kind(weight, weight_kind)

    def read(columns: Columns) -> Model:
        model = read_scores(columns, pos_label, probabilities_for="calibration")
        sums = _squares(model, weight_kind) if level is not None else {}
        if edges is not None:
            sums["score_sum"] = model.amount(model.output.cast(pl.Float64))
        return replace(model, charges=sums)

    call = ask(frame, kind, read, by, y_true=y_true, y_score=y_score, weight=weight, count=count)
    if level is None:
        return call.run(verb)
    call = call.sampled(None, weight_kind)
    return call.run(lambda tally: fit_verbs.with_bin_limits(verb(tally), level))


def _squares(model: Model, weight_kind: str | None) -> dict[str, Term]:
    """Give the charges that add up each class's squared weights, which limits need of some."""
    if model.weight is None or weight_kind != "importance":
        return {}
    sides = zip(SQUARES, (model.actual, ~model.actual), strict=True)
    return {name: model.amount(when(side, model.weight, 0.0)) for name, side in sides}


def _binning(bins: int, strategy: str, edges: Any) -> tuple[Kind, Verb]:
    uniform = one_of("strategy", strategy, ("uniform", "quantile")) == "uniform"
    bins = whole_number("bins", bins, 1)
    if edges is not None:
        if bins != 10 or not uniform:
            text = "{argument} replaces {bins} and {strategy}; pass one kind"
            raise refusal(text, argument="edges")
        edges = read_edges(edges)
        return ByScore(at=edges[:-1]), partial(score_bins.chosen_calibration, edges=edges)
    if uniform:
        return ByBin(bins), partial(score_bins.calibration, bins=bins)
    return ByScore(), partial(score_bins.quantile_calibration, bins=bins)


@described()
def calibration_fit(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    details: bool = False,
    level: float = 0.95,
    weight_kind: Literal["counts", "importance"] | None = None,
) -> Frame:
    """Measure how far probabilities are off in level and in spread, with no bins.

    Parameters
    ----------
    y_score
        ... They must lie in [0, 1].
    details
        Add limits of the three figures, and split the Brier score into its parts.
    level
        The confidence of those limits.

    Returns
    -------
    `n, n_dropped, observed_to_expected, intercept, slope`, which are 1, 0 and 1 for calibrated
    scores. The last two are logistic fits on the score's logit, the intercept with the slope held
    at 1. Each is null where no best fit exists, as the slope is if the classes do not overlap.

    With `details`, a `_low` and a `_high` for each, then `miscalibration, discrimination,
    uncertainty`. The Brier score is the first of those, less the second, plus the third.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 0, 0, 1, 1, 1, 0], "y_score": [0.1] * 4 + [0.9] * 4})
    >>> df.eval.calibration_fit().select(pl.col("observed_to_expected", "slope").round(6)).row(0)
    (1.0, 0.5)
    """
    options: dict[str, Any] = {"weight": weight, "count": count}
    options["probabilities_for"] = "calibration_fit"
    call = ask_for_scores(frame, ByScore(), y_true, y_score, pos_label, by, **options)
    level = number_in("level", level, 0, 1)
    read_weight_kind(weight_kind)
    if not flag("details", details):
        return call.run(fit_verbs.calibration_fit)
    require_weight_kind(weight, weight_kind)
    call = call.with_models(lambda model: replace(model, charges=_squares(model, weight_kind)))
    return call.sampled(None, weight_kind).run(partial(fit_verbs.calibration_fit, level=level))


@described()
def net_benefit(
    frame: IntoFrame[Frame],
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    at: float | Sequence[float] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Frame:
    """Weigh the positives found against the false alarms, by the odds of each threshold.

    Parameters
    ----------
    y_score
        ... They must lie in [0, 1].
    at
        The risks from which someone might act. By default 0.01, 0.02, ... 0.99.

    Returns
    -------
    `threshold, tp, fp, fn, tn, net_benefit, treat_all`, from the highest threshold down. A model
    helps where it beats both `treat_all`, which flags every row, and 0, which flags none.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.net_benefit(at=0.2).select("net_benefit", "treat_all").row(0)
    (0.4375, 0.375)
    """
    limits = curves.PERCENTS if at is None else read_at(at, 0, 1)
    options: dict[str, Any] = {"probabilities_for": "net_benefit", "weight": weight, "count": count}
    call = ask_for_scores(frame, ByScore(at=limits), y_true, y_score, pos_label, by, **options)
    verb = partial(curves.net_benefit, at=limits)
    return with_thresholds_on_grid(call, limits).run(
        limited(verb, "at", limits, len(call.request.models))
    )
