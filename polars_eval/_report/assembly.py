"""Assemble the sections, draw the verdict from them, and say how sure it is."""

from datetime import datetime

import polars as pl

from polars_eval._api.requests import ask
from polars_eval._inputs.columns import Columns, name_of
from polars_eval._inputs.kinds import ByClass
from polars_eval._inputs.models import Model
from polars_eval._inputs.terms import when
from polars_eval._report.change_sections import describe_fit, describe_trend
from polars_eval._report.comparison_section import compare_models
from polars_eval._report.content import QUESTIONS, Finding, Row, Section, in_words, percent
from polars_eval._report.evaluation import Evaluation, Measure
from polars_eval._report.fairness_section import describe_fairness
from polars_eval._report.group_section import (
    describe_groups,
    search_slices,
    tested_groups,
    weak_classes,
)
from polars_eval._report.prediction_section import ClassBalance, describe_predictions, title_of
from polars_eval._report.result import Report
from polars_eval._report.score_sections import ChosenThreshold, describe_scores
from polars_eval._tally.tally import Tally

_FEW_CLUSTERS = 20
"""Below this, `benchmarks/coverage.py` does not vouch for the limits."""


def assemble(evaluation: Evaluation, title: str) -> Report:
    sections, leaders, estimates = _sections(evaluation)

    def is_verdict(finding: Finding) -> bool:
        return not finding.is_aside and finding.model in (None, *leaders)

    verdict: list[Finding] = []
    for section in sections:
        verdict += filter(is_verdict, section.findings)
        section.findings = [each for each in section.findings if not is_verdict(each)]
    verdict += evaluation.omissions + _certainty(evaluation, estimates)
    if {model.name for model in evaluation.scorers + evaluation.predictors} - leaders:
        headline = f"The answers below are about {in_words(sorted(leaders))}."
        detail = "They are for whichever leads on these rows. The later sections cover every model."
        verdict.append(Finding("better", "note", headline, detail))
    if not evaluation.cost_options:
        verdict.append(_costs_are_needed(evaluation))
    verdict.sort(key=lambda finding: list(QUESTIONS).index(finding.topic))
    shown = [section for section in sections if section.tables or section.findings]
    return Report(title, _subject(evaluation, estimates[0]), verdict, shown)


def _sections(evaluation: Evaluation) -> tuple[list[Section], set[str], list[Row]]:
    """Give the sections, the models in the lead, and a row of `interval` for each model."""
    estimates: list[Row] = []
    chosen: list[ChosenThreshold] = []
    sections, classes = [], ClassBalance()
    if evaluation.predictors:
        section, estimates, classes = describe_predictions(evaluation)
        sections.append(section)
        if classes.number > 2:
            with evaluation.if_possible("weak", "the test of each class"):
                section.findings += weak_classes(evaluation)
    if evaluation.scorers:
        of_scores, areas, chosen = describe_scores(evaluation)
        sections, estimates = of_scores + sections, areas + estimates
    comparison, leaders = compare_models(evaluation, classes, chosen)
    return [comparison, *sections, *_breakdowns(evaluation, classes, chosen)], leaders, estimates


def _breakdowns(
    evaluation: Evaluation, classes: ClassBalance, chosen: list[ChosenThreshold]
) -> list[Section]:
    """Give the sections for `by`, `features`, `period` and `split`."""

    # Accuracy overlooks a rare class. Only two are balanced, as a small group lacks some of many.
    of_scores = Measure(evaluation.scorers, "auc", {})
    of_classes = over_time = Measure(evaluation.predictors, "accuracy", {})
    if classes.has_rare and classes.number == 2:
        of_classes = Measure(of_classes.models, "balanced_accuracy", {"average": classes.average})
    if classes.is_rare_binary:
        over_time = over_time._replace(metric="f1")
    measures = [measure for measure in (of_scores, of_classes) if measure.models]
    sections = []
    if evaluation.panels.keys:
        with evaluation.if_possible("weak", "the test of each group"):
            groups = tested_groups(evaluation, measures[0])
            with evaluation.if_possible("fair", "the error rates of each group"):
                sections += _fairness(evaluation, classes, chosen, groups)
            sections.append(describe_groups(evaluation, measures[0], groups))
    if evaluation.features is not None:
        with evaluation.if_possible("weak", "the search for weak slices"):
            sections.append(search_slices(evaluation, classes))
    if evaluation.period is not None:
        with evaluation.if_possible("trend", "the trend"):
            sections += [describe_trend(evaluation, m) for m in (of_scores, over_time) if m.models]
    if evaluation.split is not None:
        sections.append(describe_fit(evaluation, measures))
    return sections


def _fairness(
    evaluation: Evaluation,
    classes: ClassBalance,
    chosen: list[ChosenThreshold],
    groups: pl.DataFrame,
) -> list[Section]:
    """Test the decisions that were given, or else those that the report recommends."""
    if evaluation.predictors:
        if classes.number != 2:
            return []
        if classes.average == "binary":
            models = {title_of(model): model for model in evaluation.predictors}
            return [describe_fairness(evaluation, models, groups)]
        headline = "A positive class is needed to compare false alarms and misses."
        detail = "Name it with pos_label, and make the report again."
        evaluation.omissions.append(Finding("fair", "note", headline, detail))
        return []
    useful = {f"{c.model.name} at {c.limit}": c.model for c in chosen if not c.is_constant}
    section = describe_fairness(evaluation, useful, groups)
    advice = "" if evaluation.cost_options else ", or the costs that choose one"
    for name in (model.name for model in evaluation.scorers):
        if all(model.name != name for model in useful.values()):
            headline = f"Error rates by group were not checked for {name}: they need a threshold."
            detail = f"Give a threshold{advice}, and make the report again."
            section.findings.append(Finding("fair", "note", headline, detail, name))
    return [section]


def _costs_are_needed(evaluation: Evaluation) -> Finding:
    purpose = "put a price on its errors" if evaluation.predictors else "choose a threshold"
    detail = "None were given. Say what each kind of error costs, and make the report again."
    return Finding("cost", "note", f"Costs are needed to {purpose}.", detail)


def _subject(evaluation: Evaluation, sizes: Row) -> str:
    given = evaluation.options | evaluation.sampling
    rows = sizes["n"] + sizes["n_dropped"]
    kind = "rows" if evaluation.split is None else "test rows"
    facts = [f"{rows:,} {kind}", f"labels from {name_of(evaluation.y_true)}"]
    if given["pos_label"] is not None:
        facts.append(f"{given['pos_label']} is positive")
    for option, done in (("count", "counted"), ("weight", "weighted"), ("cluster", "clustered")):
        if given[option] is not None:
            facts.append(f"{done} by {name_of(given[option])}")
    return " \u00b7 ".join([*facts, f"made on {datetime.now().astimezone():%Y-%m-%d}"])


def _certainty(evaluation: Evaluation, estimates: list[Row]) -> list[Finding]:
    """Word the assumptions, given a row of `interval` for each model."""
    given = evaluation.options | evaluation.sampling
    detail = [
        "They hold the values that these rows leave plausible, if no model was trained on them. "
        "\u201cNot shown\u201d means too little evidence, not that there is no difference."
    ]
    is_rough = False
    if given["cluster"] is None:
        units = "independent rows"
        detail.append("If one customer or patient has several rows, name it as the cluster.")
    else:
        count = max(row["n_clusters"] for row in estimates)
        noun = "cluster" if count == 1 else "clusters"
        units = f"{count:,} independent {noun} of rows, by {name_of(given['cluster'])}"
        if is_rough := count < _FEW_CLUSTERS:
            detail.append(f"With under {_FEW_CLUSTERS} clusters, take them as rough.")
    if given["count"] is not None and evaluation.scorers:
        detail.append(
            "If the scores were rounded for a tally, every figure is that of the rounded scores."
        )
    if given["weight"] is not None:
        weight = name_of(given["weight"])
        if given["weight_kind"] == "importance":
            detail.append(f"Each row is taken as one observation, with the importance in {weight}.")
        else:
            detail.append(f"Each row is taken to stand for as many rows as {weight} counts.")
    if len(evaluation.scorers) > 1 or len(evaluation.predictors) > 1:
        detail.append("The leading model was picked on these rows, which flatters it a little.")
    if any(model.threshold is not None for model in evaluation.predictors):
        detail.append("If a threshold was chosen on these rows, the figures flatter it.")
    left_out = _left_out(evaluation, estimates)
    if not left_out:
        detail.append("No rows were left out.")
    headline = (
        f"Ranges in brackets are {given['level'] * 100:g}% confidence intervals, for {units}."
    )
    ranges = Finding("sure", "warning" if is_rough else "note", headline, " ".join(detail))
    return [ranges, *left_out]


def _left_out(evaluation: Evaluation, estimates: list[Row]) -> list[Finding]:
    """A model that answers only the easy rows looks good on them, so the verdict must say so."""
    rows = estimates[0]["n"] + estimates[0]["n_dropped"]
    sizes = dict.fromkeys((row["model"], row["n_dropped"]) for row in estimates)
    dropped = [n for _, n in sizes]
    if not (most := max(dropped)):
        return []
    labelled, findings = _labelled_rows(evaluation), []
    for model, n in sizes:
        if unanswered := n - (rows - labelled):
            share = percent(unanswered / labelled)
            headline = f"{model} gave no answer for {unanswered:,} of {labelled:,} labelled rows"
            detail = "Its figures leave those rows out, and flatter it if they are the hard ones."
            findings.append(Finding("good", "bad", f"{headline} ({share}).", detail))
    count = f"{most:,}" if min(dropped) == most else f"Up to {most:,}"
    headline = f"{count} of {rows:,} rows {'was' if most == 1 else 'were'} left out."
    each = ", ".join(f"{n:,} ({percent(n / rows)}) for {model}" for model, n in sizes)
    detail = f"A label or the model's output is missing in {each}."
    return [*findings, Finding("sure", "warning", headline, detail)]


def _labelled_rows(evaluation: Evaluation) -> int:
    def read(columns: Columns) -> Model:
        has_label = when(columns["y_true"].term.is_not_null(), True)
        return Model.of(columns, has_label, has_label, pl.Boolean())

    specs = dict.fromkeys(("y_true", "y_pred"), evaluation.y_true)
    specs |= {name: evaluation.options[name] for name in ("weight", "count")}
    rows: int = ask(evaluation.frame, ByClass(), read, None, **specs).run(Tally.sizes)["n"].item()
    return rows
