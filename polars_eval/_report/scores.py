"""The sections on scores: how well they rank, and which threshold is cheapest."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._api.call import stack
from polars_eval._inference.interval import interval
from polars_eval._inputs.columns import name_of
from polars_eval._metrics.registry import CELLS
from polars_eval._options import is_number
from polars_eval._report import parts
from polars_eval._report.parts import Finding, Section, Table, amount, fixed, percent
from polars_eval._report.study import Candidate, Study
from polars_eval._tally.bins import Bins
from polars_eval._verbs.bins import calibration
from polars_eval._verbs.score_metrics import score_metrics
from polars_eval.plot import _calibration, _cost, _curves
from polars_eval.plot._panels import Panels
from polars_eval.plot._traces import Trace, tally_scores

_BINS = 10
_METRICS = {
    "average_precision": "Average precision",
    "ks": "Kolmogorov-Smirnov statistic",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "ece": "Calibration error",
}


@dataclass(frozen=True)
class Ranker:
    """All that the report says of one model's scores."""

    name: str
    area: dict[str, Any]
    """Its row of `interval`, with `model`."""
    summary: dict[str, Any]
    best: dict[str, Any]
    calibration: pl.DataFrame
    roc: Trace
    pr: Trace
    gains: Trace
    cost: Trace


def measure(study: Study, model: Candidate) -> Ranker:
    """Sort a model's scores once, and put every question to that tally."""
    options = study.options | study.charges
    (scores,) = tally_scores(study.frame, study.y_true, model.output, None, **options)
    best = _cost.cheapest(scores)
    if study.weight is None:
        area = interval(scores.steps, study.analysis("auc")).collect()
    else:  # the bootstrap draws rows with their weights, which steps have added up
        area = study.interval([model], "auc")
    return Ranker(
        model.name,
        area.row(0, named=True) | {"model": model.name},
        score_metrics(scores.steps).collect().row(0, named=True),
        best.row(0, named=True),
        calibration(Bins.of_steps(scores.steps, _BINS), _BINS).collect(),
        _curves.trace_roc(scores),
        _curves.trace_pr(scores),
        _curves.trace_gains(scores),
        _cost.trace_cost(scores, best),
    )


def ranking(models: list[Ranker]) -> Section:
    """Describe the scores."""
    names, rows = [model.name for model in models], [model.area for model in models]
    summaries = [model.summary for model in models]
    table = Table(
        f"The AUC is the chance that a positive row scores above a negative one; its interval is "
        f"by {parts.METHODS[rows[0]['method']]}. The last three need scores from 0 to 1, and lower "
        "is better.",
        ["Metric", *names],
        [
            ["Share of positives", *(percent(row["prevalence"]) for row in summaries)],
            ["AUC", *(parts.estimate(row, fixed) for row in rows)],
            *(
                [title, *(fixed(row[name]) for row in summaries)]
                for name, title in _METRICS.items()
            ),
        ],
    )
    charts = [
        _curves.draw_roc([model.roc for model in models]),
        _curves.draw_pr([model.pr for model in models]),
        _curves.draw_gains([model.gains for model in models]),
    ]
    if all(row["brier"] is not None for row in summaries):
        bins = stack(names, [model.calibration.lazy() for model in models]).collect()
        charts.append(_calibration.draw_calibration(bins, Panels.of(None), names))
    return Section("Scores", [_against_chance(row) for row in rows], [table], charts)


def _against_chance(row: dict[str, Any]) -> Finding:
    name, low, high = row["model"], row["ci_low"], row["ci_high"]
    if row["estimate"] is None:
        detail = "The AUC needs both positive and negative rows."
        return Finding("baseline", "bad", f"The scores of {name} cannot be judged.", detail)
    detail = f"Its AUC is {parts.estimate(row, fixed)}, where guessing gives 0.5."
    advice = "Check which class is positive, and that higher scores mean it."
    # A perfect or constant ranking has no spread, which on few rows proves nothing.
    has_spread = low is not None and low != high
    if has_spread and low > 0.5:
        return Finding("baseline", "good", f"{name} ranks better than chance.", detail)
    if has_spread and high < 0.5:
        return Finding("baseline", "bad", f"{name} ranks worse than chance.", f"{detail} {advice}")
    if row["estimate"] == 1:
        detail = f"Its AUC is 1 on {row['n']:,} rows. "
        detail += "Check that they are many and were not trained on."
        return Finding("baseline", "plain", f"{name} ranks these rows perfectly.", detail)
    if row["estimate"] == 0:
        detail = f"Its AUC is 0. {advice}"
        return Finding("baseline", "bad", f"{name} ranks these rows backwards.", detail)
    return Finding("baseline", "bad", f"{name} is not shown to rank better than chance.", detail)


def cheapest(study: Study, models: list[Ranker]) -> Section:
    """Find each model's cheapest threshold."""
    findings, rows = [], []
    for model in models:
        if (row := model.best)["threshold"] is None:
            continue
        findings.append(_threshold_finding(study, model, row))
        rates = [percent(row["precision"]), percent(row["recall"])]
        counts = [amount(row[cell]) for cell in CELLS]
        rows.append(
            [model.name, repr(row["threshold"]), amount(row["total_cost"]), *rates, *counts]
        )
    header = ["Model", "Threshold", "Total cost", "Precision", "Recall"]
    header += ["True positives", "False positives", "False negatives", "True negatives"]
    caption = (
        f"{_pricing(study)} A row is flagged when its score is at least the threshold. Each "
        "threshold was chosen on these rows, so expect it to cost somewhat more on new ones."
    )
    chart = _cost.draw_cost([model.cost for model in models])
    return Section("Cheapest threshold", findings, [Table(caption, header, rows)], [chart])


def _threshold_finding(study: Study, model: Ranker, row: dict[str, Any]) -> Finding:
    spent = amount(row["total_cost"])
    unpriced = "" if study.charges else " No costs were given, so every error costs 1."
    if row["predicted_positives"] == 0 or row["fn"] + row["tn"] == 0:
        rule = "nothing" if row["predicted_positives"] == 0 else "everything"
        detail = f"No threshold costs less than the {spent} of flagging {rule}.{unpriced}"
        return Finding("cost", "bad", f"With {model.name}, it is cheapest to flag {rule}.", detail)
    constant = model.cost.summary["constant"].item()
    limit, short = row["threshold"], f"{row['threshold']:.4g}"
    shown = short if math.isinf(limit) or float(short) == limit else f"about {short}"
    return Finding(
        "cost",
        "plain",
        f"The cheapest threshold for {model.name} is {shown}.",
        f"It costs {spent}, against {amount(constant)} without a model, and finds "
        f"{percent(row['recall'])} of the positives.{unpriced}",
    )


def _pricing(study: Study) -> str:
    if not study.charges:
        return "Every error costs 1."
    cells = {
        "tp": "true positive",
        "fp": "false positive",
        "fn": "false negative",
        "tn": "true negative",
    }
    prices = [
        f"a {cells[option[:2]]} costs "
        + (f"{price:,.10g}" if is_number(price) else f"the row's {name_of(price)}")
        for option, price in study.charges.items()
    ]
    return f"Here {', and '.join(prices)}."
