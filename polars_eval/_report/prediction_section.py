"""The section on predicted classes, for two classes or many."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import polars as pl

from polars_eval._api.baselines import baseline
from polars_eval._api.call import stack
from polars_eval._api.classes import multiclass_auc
from polars_eval._api.predictions import cost
from polars_eval._api.requests import ask_for_cells
from polars_eval._engines.interface import Verb
from polars_eval._inputs.columns import Label, name_of
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._options import is_number
from polars_eval._report.content import (
    WORDINGS,
    Finding,
    Row,
    Section,
    Status,
    TextTable,
    amount,
    estimate,
    fixed,
    methods,
    no_model,
    percent,
)
from polars_eval._report.evaluation import Evaluation, ReportedModel
from polars_eval._verbs.confusion import confusion, in_enum_order
from polars_eval._verbs.metrics import class_metrics
from polars_eval.plot._confusion import draw_confusion
from polars_eval.plot._panels import Panels, label_of
from polars_eval.plot._traces import written

_MOST_LISTED = 50
_MOST_CELLS = 2_500
"""Of all the models' confusion matrices together. More would be unreadable, and megabytes."""
_GLOSSARY = (
    "Precision is the share of flagged rows that are positive, recall the share of positives that "
    "are flagged, and specificity the share of negatives that are not."
)
_METRICS = {
    "binary": ("accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "mcc"),
    "macro": ("accuracy", "balanced_accuracy", "f1", "mcc"),
}


class ClassBalance(NamedTuple):
    """What the actual classes are like, which decides the metrics that tell most."""

    number: int = 0
    has_rare: bool = False
    """Whether one is under half as common as another, so that accuracy may overlook it."""
    average: str = "binary"

    @property
    def is_rare_binary(self) -> bool:
        return self.has_rare and self.average == "binary"

    @classmethod
    def of(cls, table: pl.DataFrame, average: str) -> Self:
        """Read a result of `class_metrics`."""
        present = table.filter(pl.col("support") > 0)
        rare = 2 * pl.col("support") < pl.col("support").max().over("model")
        return cls(present["label"].n_unique(), present.select(rare.any()).item(), average)


def describe_predictions(evaluation: Evaluation) -> tuple[Section, list[Row], ClassBalance]:
    """Describe the predictions, and give their rows of `interval` for accuracy."""
    if evaluation.prices:
        with evaluation.if_possible("cost", "the limits and tests of costs"):
            return _describe(evaluation)
        evaluation.tests_costs = False
    return _describe(evaluation)


def _describe(evaluation: Evaluation) -> tuple[Section, list[Row], ClassBalance]:
    frame, models, prices = evaluation.frame, evaluation.predictors, evaluation.prices
    names = [model.name for model in models]
    costs = {"total_cost": evaluation.interval(models, "total_cost", **prices)} if prices else {}
    asked = evaluation.arguments(models)
    named = ClassOptions(asked.pop("pos_label"), asked.pop("labels"))
    tallies = list(ask_for_cells(frame, classes=named, **asked).tallies_in_memory())

    def each(verb: Verb) -> pl.DataFrame:
        return stack(names, [verb(tally) for tally in tallies]).collect()

    classes = each(class_metrics)
    occurring = classes["label"].unique()
    listed = _listed(evaluation, occurring)
    if listed is not None and occurring.dtype != pl.Boolean:
        classes = classes.filter(pl.col("label").is_in(list(listed)) | (pl.col("support") > 0))
    binary = _is_binary(classes["label"], listed)
    average = "binary" if binary else "macro"
    options = {"average": average, "labels": named.labels if binary else listed}
    overall = ClassBalance.of(classes, average)
    shown = ("accuracy",) if overall.number == 1 else _METRICS[average]
    found = {name: evaluation.interval(models, name, **options) for name in shown}
    found |= costs
    titles = [title_of(model) for model in models]
    section = Section("Predictions", tables=[_metrics_table(found, titles, binary)])
    for i, (model, title) in enumerate(zip(models, titles, strict=True)):
        arguments = evaluation.arguments([model]) | evaluation.sampling | prices
        test = baseline(frame, **arguments, details=True).row(0, named=True)
        own = classes.filter(model=model.name)
        rows = {metric: of_models[i] for metric, of_models in found.items()}
        balance = ClassBalance.of(own, average)
        rule = _rule_without(evaluation, model, binary)
        section.findings.append(_is_good(evaluation, model, rule, test, rows, balance))
        if prices and balance.number != 1:
            section.findings.append(_savings(title, rule, test, rows["total_cost"]))
        elif evaluation.cost_options:
            section.findings.append(_untested_cost(evaluation, model, rule))
        if not binary and test["n"]:
            section.tables.append(_class_table(model, own))
    if evaluation.class_scores:
        with evaluation.if_possible("good", "the AUC of the class scores"):
            section.findings.append(_class_ranking(evaluation, *evaluation.class_scores))
    if overall.number != 1 and len(occurring) ** 2 * len(models) <= _MOST_CELLS:
        matrix = each(partial(confusion, normalize="actual"))
        matrix = in_enum_order(matrix, frame.column("y_true", evaluation.y_true).dtype)
        cut = asked["threshold"] is not None
        chart = draw_confusion(matrix, Panels.of(None), names, "actual", cut, named.pos_label)
        section.charts.append(chart)
    return section, found["accuracy"], overall


def _listed(evaluation: Evaluation, occurring: pl.Series) -> Sequence[Label] | None:
    """Give the classes to average over: `labels`, or those with a class score that occur."""
    if evaluation.class_scores is None:
        return evaluation.predictors[0].labels
    scores, labels = evaluation.class_scores
    scored, seen = scores if isinstance(scores, Mapping) else labels, set(occurring)
    return None if scored is None else [label for label in scored if label in seen] or None


def _is_binary(found: pl.Series, listed: Sequence[Label] | None) -> bool:
    if not found.dtype.is_numeric():
        return found.dtype == pl.Boolean
    labels = set(found).union(() if listed is None else listed)
    return labels <= {0, 1} or labels <= {-1, 1}


def _metrics_table(found: dict[str, list[Row]], titles: list[str], binary: bool) -> TextTable:
    lines, used = [], []
    for metric, rows in found.items():
        measure = WORDINGS[metric]
        title = "F1, mean over classes" if metric == "f1" and not binary else measure.title
        lines.append([title, *(estimate(row, measure.value) for row in rows)])
        if len({row["method"] for row in rows}) == 1:
            used.append((measure.noun, rows[0]["method"]))
        else:
            used += [(f"the {measure.noun} of {row['model']}", row["method"]) for row in rows]
    caption = f"Intervals are by {methods(used)}."
    if "recall" in found:
        caption = f"{_GLOSSARY} {caption}"
    return TextTable(caption, ["Metric", *titles], lines)


def title_of(model: ReportedModel) -> str:
    """Name a model with its threshold: as it was typed, or to six digits if it was computed."""
    if model.threshold is None:
        return model.name
    if not is_number(model.threshold):
        return f"{model.name} at {name_of(model.threshold)}"
    limit = float(model.threshold)
    if float(f"{limit:.12g}") != limit:
        roundings = (float(f"{limit:.{digits}g}") for digits in range(6, 17))
        limit = next((each for each in roundings if not each.is_integer()), limit)
    return f"{model.name} at {written(limit)}"


def _rule_without(evaluation: Evaluation, model: ReportedModel, binary: bool) -> str:
    """Name the cheapest way to decide a model's rows without it."""
    if not (binary and evaluation.score_charges):
        return "giving every row the one cheapest class"
    asked = evaluation.arguments([model]) | evaluation.score_charges
    named = ClassOptions(asked.pop("pos_label"), asked.pop("labels"))
    is_idle = pl.col("passed").sum() <= pl.col("flagged").sum()
    call = ask_for_cells(evaluation.frame, classes=named, **asked)
    (cells,) = call.tallies_in_memory()
    return no_model(cells.table.select(is_idle).collect().item())


def _is_good(
    evaluation: Evaluation,
    model: ReportedModel,
    rule: str,
    test: Row,
    rows: dict[str, Row],
    classes: ClassBalance,
) -> Finding:
    """Word a model's row of `baseline` and, if a class is rare, its balanced accuracy."""
    finding, title = partial(Finding, "good", model=model.name), title_of(model)
    if test["estimate"] is None:
        return finding("warning", f"{title} cannot be judged.", "No row counts for it.")
    if classes.number == 1:
        headline = f"{title} is right on {estimate(rows['accuracy'], percent)} of the rows."
        detail = (
            "Every row has the same label, as when rows are marked correct or not. So there is "
            "no baseline to beat."
        )
        return finding("note", headline, detail)
    if evaluation.prices:
        figures = (
            f"It costs {amount(test['estimate'])} a row, against "
            f"{amount(test['baseline_estimate'])} for the baseline of {rule}"
        )
    else:
        guess = label_of(test["majority_class"])
        if model.threshold is not None or evaluation.options["pos_label"] is not None:
            guess = "positive" if test["majority_class"] else "negative"
        figures = (
            f"Its accuracy is {estimate(rows['accuracy'], percent)}, against "
            f"{percent(test['baseline_accuracy'])} for the baseline of always predicting {guess}"
        )
    detail = f"{figures}."
    balanced, chance = rows["balanced_accuracy"], 1 / classes.number
    by_class = (
        "Its balanced accuracy, which counts each class alike, is "
        f"{estimate(balanced, percent)}, where guessing gives {percent(chance)}."
    )
    if classes.has_rare:
        detail += f" {by_class}"
    beats_chance = classes.has_rare and (balanced["ci_low"] or 0) > chance
    if evaluation.prices:
        status, claim = _against_no_model(test)
        but = "is better than chance, but " if beats_chance and status != "good" else ""
        return finding(status, f"{title} {but}{claim}.", detail)
    if test["beats_baseline"]:
        return finding("good", f"{title} beats the baseline.", detail)
    if beats_chance:
        detail = f"{by_class} {figures}, but that overlooks a rare class."
        return finding("good", f"{title} is better than chance.", detail)
    if test["difference"] > 0 or (classes.has_rare and balanced["estimate"] > chance):
        return finding("warning", f"{title} is not shown to beat the baseline.", detail)
    return finding("bad", f"{title} does not beat the baseline.", detail)


def _against_no_model(test: Row) -> tuple[Status, str]:
    """Judge by the limits of the savings, which are shown, not by the one-sided test."""
    if (test["savings_low"] or 0) > 0:
        return "good", "beats the baseline"
    if (test["savings"] or 0) > 0:
        return "warning", "is not shown to beat the baseline"
    if (test["savings_high"] or 0) < 0:
        return "bad", "costs more than the baseline"
    return "bad", "does not beat the baseline"


def _savings(title: str, rule: str, test: Row, spent: Row) -> Finding:
    finding = partial(Finding, "cost", model=spent["model"])
    saved, low, high = test["savings"], test["savings_low"], test["savings_high"]
    if saved is None:
        return finding("note", f"The cost of {title} is undefined.", "No row counts for it.")
    figure = estimate({"estimate": saved, "ci_low": low, "ci_high": high}, amount)
    detail = (
        f"It costs {amount(spent['estimate'])} in all, against "
        f"{amount(spent['estimate'] + saved)} with no model ({rule})."
    )
    status, _ = _against_no_model(test)
    if saved > 0:
        doubt = "" if status == "good" else ", but a loss is not ruled out"
        return finding(status, f"{title} saves {figure}{doubt}.", detail)
    if high is not None and high < 0:
        loss = estimate({"estimate": -saved, "ci_low": -high, "ci_high": -low}, amount)
        return finding(status, f"{title} costs {loss} more than no model.", detail)
    return finding(status, f"{title} saves nothing.", f"{detail} The savings are {figure}.")


def _untested_cost(evaluation: Evaluation, model: ReportedModel, rule: str) -> Finding:
    arguments = evaluation.arguments([model]) | evaluation.cost_options
    row = cost(evaluation.frame, **arguments).row(0, named=True)
    detail = f"The cost is {amount(row['baseline_cost'])} with no model ({rule})."
    headline = f"{title_of(model)} costs {amount(row['total_cost'])} in all."
    return Finding("cost", "note", headline, detail, model.name)


def _class_table(model: ReportedModel, classes: pl.DataFrame) -> TextTable:
    shown = classes.sort("recall", nulls_last=True, maintain_order=True).head(_MOST_LISTED)
    figures = shown.select("label", "support", "recall", "precision", "f1")
    rows = [
        [label_of(label), amount(support), percent(recall), percent(precision), fixed(f1)]
        for label, support, recall, precision, f1 in figures.rows()
    ]
    is_cut = len(rows) < classes.height
    which = f"The {len(rows)} weakest of {classes.height:,} classes" if is_cut else "Each class"
    header = ["Class", "Count", "Recall", "Precision", "F1"]
    return TextTable(f"{which} for {model.name}, lowest recall first.", header, rows)


def _class_ranking(evaluation: Evaluation, scores: Any, labels: Any) -> Finding:
    amounts = {name: evaluation.options[name] for name in ("weight", "count")}
    found = multiclass_auc(evaluation.frame, evaluation.y_true, scores, labels=labels, **amounts)
    detail = "That is the mean over the classes, each against the rest. Guessing gives 0.5."
    headline = f"The class scores have an AUC of {fixed(found['auc'].item())}."
    return Finding("good", "note", headline, detail, is_aside=True)
