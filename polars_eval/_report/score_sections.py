"""The sections on scores: how well they rank, and which threshold is cheapest."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from polars_eval._api.thresholds import best_threshold
from polars_eval._inference.methods import Sampling, read_analysis
from polars_eval._inputs.columns import name_of
from polars_eval._metrics.registry import CELLS
from polars_eval._options import MAX_ROWS, is_number
from polars_eval._report.calibration_section import describe_calibration
from polars_eval._report.content import (
    Finding,
    Row,
    Section,
    TextTable,
    amount,
    estimate,
    fixed,
    methods,
    no_model,
    percent,
)
from polars_eval._report.evaluation import Evaluation, ReportedModel
from polars_eval._verbs.interval import interval
from polars_eval._verbs.score_metrics import score_metrics
from polars_eval.plot import _cost, _curves
from polars_eval.plot._traces import ScoreTally, Trace, tally_scores, written

_FOLDS = 10
_MANY_ROWS, _MANY_ERRORS = 1_000_000, 2_000
"""With these rows and errors of each kind, cross-fitting is slow and hardly changes the cost."""
_METRICS = {
    "average_precision": "Average precision",
    "ks": "Kolmogorov-Smirnov statistic",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "ece": "Calibration error",
}
_CELL_NAMES = {
    "tp": "true positive",
    "fp": "false positive",
    "fn": "false negative",
    "tn": "true negative",
}


class ChosenThreshold(NamedTuple):
    """A model at its cheapest threshold."""

    model: ReportedModel
    row: Row
    """Its row of `best_threshold`, with `cross_fitted` if that is needed and possible."""
    is_flattered: bool
    """Whether choosing the threshold on these rows lowers its cost noticeably."""
    curve: Trace

    @property
    def expected_cost(self) -> float:
        """The cost on held-out rows, or where none were held out, the cost as chosen."""
        held_out: float | None = self.row.get("cross_fitted")
        return self.row["total_cost"] if held_out is None else held_out

    @property
    def limit(self) -> str:
        """The threshold, in the fewest digits that flag the same rows."""
        return written(self.curve.summary["best_rounded"].item())

    @property
    def is_constant(self) -> bool:
        """Whether it flags every row, or none."""
        return 0 in (self.row["predicted_positives"], self.row["fn"] + self.row["tn"])


@dataclass(frozen=True)
class _ScoreResults:
    """All that the report says of one model's scores."""

    area: Row
    """Its row of `interval`, with `model`."""
    summary: Row
    chosen: ChosenThreshold | None
    """None without costs."""
    roc: Trace
    pr: Trace
    gains: Trace


def describe_scores(
    evaluation: Evaluation,
) -> tuple[list[Section], list[Row], list[ChosenThreshold]]:
    """Describe the scores, and give their rows of `interval` for the AUC, and their thresholds."""
    with evaluation.if_possible("cost", "the curves and the cheapest threshold"):
        models = [_measure(evaluation, model) for model in evaluation.scorers]
        areas, summaries = [each.area for each in models], [each.summary for each in models]
        sections = [_ranking(models), describe_calibration(evaluation, summaries, areas)]
        chosen = [each.chosen for each in models if each.chosen]
        if chosen:
            sections.append(_cheapest(evaluation, chosen))
        return sections, areas, [each for each in chosen if each.row["threshold"] is not None]
    areas = evaluation.interval(evaluation.scorers, "auc")
    return [_areas(areas)], areas, []


def _measure(evaluation: Evaluation, model: ReportedModel) -> _ScoreResults:
    """Sort a model's scores once, and put to that tally every question that it can answer."""
    sampling, options = evaluation.sampling, evaluation.options | evaluation.score_charges
    unweighted = options["weight"] is None
    steps_give_area = unweighted and sampling["cluster"] is None and not evaluation.is_rounded
    areas = [] if steps_give_area else evaluation.interval([model], "auc")
    (scores,) = tally_scores(evaluation.frame, evaluation.y_true, model.output, None, **options)
    if steps_give_area:
        analysis = read_analysis("auc", None, sampling["level"], Sampling())
        areas = interval(scores.steps, analysis).collect().rows(named=True)
    return _ScoreResults(
        areas[0] | {"model": model.name},
        score_metrics(scores.steps).collect().row(0, named=True),
        _choose(evaluation, model, scores, areas[0]["n"]) if evaluation.score_charges else None,
        _curves.trace_roc(scores),
        _curves.trace_pr(scores),
        _curves.trace_gains(scores),
    )


def _choose(
    evaluation: Evaluation, model: ReportedModel, scores: ScoreTally, n: int
) -> ChosenThreshold:
    """Find the cheapest threshold for a model's `n` rows, and its cost on held-out rows."""
    options = evaluation.options | evaluation.score_charges
    weight_kind, best = evaluation.sampling["weight_kind"], _cost.cheapest(scores)
    cells = {cell: best[cell][0] or 0 for cell in CELLS}
    cells_are_rows = options["weight"] is None or weight_kind == "counts"
    rows = sum(cells.values()) if cells_are_rows else 0
    is_flattered = rows < _MANY_ROWS or min(cells["fp"], cells["fn"]) < _MANY_ERRORS
    is_short = cells_are_rows and scores.steps.table.collect().height <= _MANY_ROWS
    if is_flattered and (is_short or max(rows, n) <= MAX_ROWS):
        options |= {"metric": "total_cost", "cross_fit": _FOLDS, "weight_kind": weight_kind}
        with evaluation.if_possible("cost", "the cost to expect on new rows"):
            best = best_threshold(evaluation.frame, evaluation.y_true, model.output, **options)
    row, curve = best.row(0, named=True), _cost.trace_cost(scores, best)
    return ChosenThreshold(replace(model, threshold=row["threshold"]), row, is_flattered, curve)


def _areas(rows: list[Row]) -> Section:
    """Describe the scores by their rows of `interval` alone."""
    caption = (
        "The AUC is the chance that a positive row scores above a negative one; its interval is "
        f"by {methods((row['model'], row['method']) for row in rows)}. Gini is twice the AUC, "
        "less 1."
    )
    header = ["Metric", *(row["model"] for row in rows)]
    areas = ["AUC", *(estimate(row, fixed) for row in rows)]
    ginis = ["Gini", *(estimate(_as_gini(row), fixed) for row in rows)]
    table = TextTable(caption, header, [areas, ginis])
    return Section("Scores", [_against_chance(row) for row in rows], [table])


def _as_gini(area: Row) -> Row:
    figures = ("estimate", "ci_low", "ci_high")
    return {name: None if area[name] is None else 2 * area[name] - 1 for name in figures}


def _ranking(models: list[_ScoreResults]) -> Section:
    """Describe the scores in full."""
    summaries = [model.summary for model in models]
    section = _areas([model.area for model in models])
    (table,) = section.tables
    if any(row["brier"] is not None for row in summaries):
        table.caption += " The last three need scores from 0 to 1, and lower is better."
    table.rows.insert(0, ["Share of positives", *(percent(row["prevalence"]) for row in summaries)])
    for metric, title in _METRICS.items():
        if any(row[metric] is not None for row in summaries):
            table.rows.append([title, *(fixed(row[metric]) for row in summaries)])
    section.charts = [
        _curves.draw_roc([model.roc for model in models]),
        _curves.draw_pr([model.pr for model in models]),
        _curves.draw_gains([model.gains for model in models]),
    ]
    return section


def _against_chance(row: Row) -> Finding:
    name, low, high = row["model"], row["ci_low"], row["ci_high"]
    finding = partial(Finding, "good", model=name)
    if row["estimate"] is None:
        detail = "The AUC needs both positive and negative rows."
        return finding("warning", f"The scores of {name} cannot be judged.", detail)
    detail = (
        f"Its AUC is {estimate(row, fixed)}: the chance that it scores a positive row above a "
        f"negative one, where guessing gives 0.5. Its Gini is {fixed(_as_gini(row)['estimate'])}."
    )
    if low is not None and low > 0.5:
        if row["estimate"] == 1:
            detail += " Check that the label has not leaked into it."
        return finding("good", f"{name} ranks better than chance.", detail)
    if high is not None and high < 0.5:
        detail += " Check which class is positive, and that higher scores mean it."
        return finding("bad", f"{name} ranks worse than chance.", detail)
    return finding("warning", f"{name} is not shown to rank better than chance.", detail)


def _cheapest(evaluation: Evaluation, models: list[ChosenThreshold]) -> Section:
    """Describe each model's cheapest threshold."""
    findings, rows = [], []
    for chosen in models:
        name, row = chosen.model.name, chosen.row
        if row["threshold"] is None:
            headline = f"{name} has no cheapest threshold."
            findings.append(Finding("cost", "note", headline, "No row counts for it.", name))
            continue
        findings.append(_threshold_finding(evaluation, chosen))
        unfitted = "not known" if chosen.is_flattered else "as chosen"
        expected = amount(row["cross_fitted"]) if "cross_fitted" in row else unfitted
        rates = [percent(row["precision"]), percent(row["recall"])]
        cells = [amount(row[cell]) for cell in _CELL_NAMES]
        rows.append([name, chosen.limit, expected, amount(row["total_cost"]), *rates, *cells])
    header = ["Model", "Threshold", "Cost to expect", "Cost as chosen", "Precision", "Recall"]
    header += [f"{name.capitalize()}s" for name in _CELL_NAMES.values()]
    caption = (
        f"{_pricing(evaluation.score_charges)} A row is flagged when its score is at least the "
        "threshold. Each threshold was chosen on these rows, which flatters it. The cost to expect "
        f"is cross-fitted: each of {_FOLDS} parts of the rows is charged at the threshold chosen "
        "on the others."
    )
    if evaluation.sampling["cluster"] is not None:
        caption += " A cluster may have rows in several parts."
    chart = _cost.draw_cost([chosen.curve for chosen in models])
    tables = [TextTable(caption, header, rows)] if rows else []
    return Section("Cheapest threshold", findings, tables, [chart])


def _threshold_finding(evaluation: Evaluation, chosen: ChosenThreshold) -> Finding:
    """Claim no significance: no test holds at a threshold that was chosen on the same rows."""
    row, name, constant = chosen.row, chosen.model.name, chosen.curve.summary["constant"].item()
    is_tested_elsewhere = bool(evaluation.prices and evaluation.predictors)
    finding = partial(Finding, "cost", model=name, is_aside=is_tested_elsewhere)
    spent, honest = amount(row["total_cost"]), row.get("cross_fitted", row["total_cost"])
    if chosen.is_constant:
        rule = "nothing" if row["predicted_positives"] == 0 else "everything"
        detail = f"No threshold costs less than the {spent} of flagging {rule}."
        return finding("bad", f"With {name}, it is cheapest to flag {rule}.", detail)
    headline = f"The cheapest threshold for {name} is {chosen.limit}"
    without = f"{amount(constant)} with no model ({no_model(chosen.curve.summary['is_idle'][0])})"
    is_unknown = chosen.is_flattered and "cross_fitted" not in row
    if honest is not None and not is_unknown:
        headline += f": expect a cost of {amount(honest)}, against {without}"
    flattery = "That flatters it, so the cost to expect comes from rows held out in turn."
    if is_unknown:
        flattery = f"That flatters it. The cost is {without}."
    elif "cross_fitted" not in row:
        flattery = "So many rows hardly flatter it, so none were held out."
    elif honest is not None and (honest < row["total_cost"] or amount(honest) == spent):
        flattery = "The cost to expect comes from rows held out in turn, and is no higher."
    detail = (
        f"On the rows that chose it, it costs {spent} and finds {percent(row['recall'])} of the "
        f"positives. {flattery} For an interval and a test, report on new rows with this "
        "threshold."
    )
    return finding("note" if honest is None or honest < constant else "bad", f"{headline}.", detail)


def _pricing(charges: dict[str, Any]) -> str:
    prices = []
    for option, price in charges.items():
        shown = f"{price:,.10g}" if is_number(price) else f"the row's {name_of(price)}"
        prices.append(f"a {_CELL_NAMES[option.removesuffix('_cost')]} costs {shown}")
    return f"Here {', and '.join(prices)}."
