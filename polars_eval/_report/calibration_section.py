"""Whether scores can be read as probabilities, by the limits of `calibration_fit`."""

import math
from functools import partial
from typing import Any

from polars_eval._api.probabilities import calibration, calibration_fit
from polars_eval._report.content import (
    UNDEFINED,
    Finding,
    Row,
    Section,
    TextTable,
    estimate,
    percent,
    telling,
)
from polars_eval._report.evaluation import Evaluation
from polars_eval.plot._calibration import draw_calibration
from polars_eval.plot._panels import Panels

_LOW, _HIGH = 0.8, 1.25
"""A ratio or a slope between these is near enough to 1."""
_NEAR = f"From {_LOW} to {_HIGH} counts as near enough."


def describe_calibration(evaluation: Evaluation, summaries: list[Row], areas: list[Row]) -> Section:
    """Judge each model, given its rows of `score_metrics`, and of `interval` for the AUC."""
    section, judged = Section("Probabilities"), []
    for model, summary, area in zip(evaluation.scorers, summaries, areas, strict=True):
        if area["estimate"] is None:
            continue
        if summary["brier"] is None:
            headline = f"The scores of {model.name} are not probabilities."
            detail = "They do not lie between 0 and 1, so they only put the rows in order."
            section.findings.append(Finding("trust", "note", headline, detail, model.name))
        else:
            judged.append((model, summary, area))
    if not judged:
        return section
    sampling, scores = evaluation.sampling, [model.output for model, _, _ in judged]
    options: dict[str, Any] = evaluation.options | {"y_true": evaluation.y_true, "y_score": scores}
    options |= {"level": sampling["level"], "weight_kind": sampling["weight_kind"]}
    fits, rows = calibration_fit(evaluation.frame, details=True, **options), []
    for fit, (model, summary, area) in zip(fits.rows(named=True), judged, strict=True):
        rows_per_cluster = area["n"] / area.get("n_clusters", area["n"])
        ratio, slope = _figures(fit, math.sqrt(rows_per_cluster))
        section.findings.append(_is_trusted(model.name, summary["prevalence"], ratio, slope))
        rows.append([model.name, estimate(ratio, _times), estimate(slope, _times)])
    caption = (
        "Both are 1 for true probabilities. A slope under 1 means that they are too extreme, and "
        f"over 1 too timid. {_NEAR} In the plot, each dot holds about a tenth of the rows."
    )
    if sampling["cluster"] is not None:
        caption += " The ranges are widened as if each cluster were one row."
        options |= {"level": None}
    section.tables.append(TextTable(caption, ["Model", "Actual over predicted", "Slope"], rows))
    bins = calibration(evaluation.frame, strategy="quantile", **options)
    section.charts.append(draw_calibration(bins, Panels.of(None), fits["model"].to_list()))
    return section


def _figures(fit: Row, widening: float) -> tuple[Row, Row]:
    """Give the ratio of actual to predicted positives and the slope, as rows of `interval`."""

    def widened(name: str, is_ratio: bool) -> Row:
        value, ends = fit[name], (fit[f"{name}_low"], fit[f"{name}_high"])
        if not value or None in ends:
            return {"estimate": value, "ci_low": None, "ci_high": None}
        low, high = (value + widening * (end - value) for end in ends)
        return {"estimate": value, "ci_low": max(low, 0) if is_ratio else low, "ci_high": high}

    return widened("observed_to_expected", is_ratio=True), widened("slope", is_ratio=False)


def _times(value: float | None) -> str:
    return UNDEFINED if value is None else telling(value, 2, _LOW, _HIGH)


def _is_off(figure: Row) -> bool:
    """Tell whether a figure is far from 1, and not by luck."""
    if figure["ci_low"] is None or figure["ci_low"] <= 1 <= figure["ci_high"]:
        return False
    return not _LOW <= figure["estimate"] <= _HIGH


def _is_near(figure: Row) -> bool:
    return figure["ci_low"] is not None and figure["ci_low"] >= _LOW and figure["ci_high"] <= _HIGH


def _is_trusted(name: str, prevalence: float, ratio: Row, slope: Row) -> Finding:
    finding, subject = partial(Finding, "trust", model=name), f"The probabilities of {name}"
    if not ratio["estimate"]:
        return finding("bad", f"{subject} are too low.", "They are all 0, yet positives occur.")
    times = estimate(ratio, _times)
    detail = (
        f"It predicts that {percent(prevalence / ratio['estimate'])} of the rows are positive, and "
        f"{percent(prevalence)} are: {times} times as many."
    )
    if slope["estimate"] is not None:
        detail += f" Its calibration slope is {estimate(slope, _times)}, where 1 is right."
    detail += f" {_NEAR}"
    advice = "Recalibrate them before anyone reads them as chances."
    if _is_off(ratio):
        way = "low" if ratio["estimate"] > 1 else "high"
        return finding("bad", f"{subject} are too {way}.", f"{detail} {advice}")
    if _is_off(slope):
        way, truth = ("extreme", "less") if slope["estimate"] < 1 else ("timid", "more")
        detail = f"The real risk differs {truth} from row to row than it says. {detail} {advice}"
        return finding("bad", f"{subject} are too {way}.", detail)
    if _is_near(ratio) and _is_near(slope):
        return finding("good", f"{subject} are about right.", detail)
    detail += " No large fault is shown, but these rows do not rule one out."
    return finding("warning", f"{subject} are not shown to be right.", detail)
