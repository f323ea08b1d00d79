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
from polars_eval._inputs.columns import Label, as_expr, name_of
from polars_eval._inputs.predictions import ClassOptions
from polars_eval._options import is_number
from polars_eval._report.content import (
    WORDINGS,
    Finding,
    Row,
    Section,
    TextTable,
    amount,
    estimate,
    fixed,
    methods,
    percent,
)
from polars_eval._report.evaluation import Evaluation, ReportedModel
from polars_eval._verbs.confusion import confusion, in_enum_order
from polars_eval._verbs.metrics import class_metrics
from polars_eval.plot._confusion import draw_confusion
from polars_eval.plot._panels import Panels, label_of
from polars_eval.plot._traces import shortest, written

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
    titles = [title_of(evaluation, model) for model in models]
    section = Section("Predictions", tables=[_metrics_table(found, titles, binary)])
    for i, (model, title) in enumerate(zip(models, titles, strict=True)):
        arguments = evaluation.arguments([model]) | evaluation.sampling | prices
        test = baseline(frame, **arguments, details=True).row(0, named=True)
        own = classes.filter(model=model.name)
        rows = {metric: of_models[i] for metric, of_models in found.items()}
        balance = ClassBalance.of(own, average)
        section.findings.append(_is_good(evaluation, model, title, test, rows, balance))
        if prices and balance.number != 1:
            section.findings.append(_savings(title, test, rows["total_cost"]))
        elif evaluation.cost_options:
            section.findings.append(_untested_cost(evaluation, model, title))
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


def title_of(evaluation: Evaluation, model: ReportedModel) -> str:
    """Name a model with its threshold: as it was typed, or shortened if it was computed."""
    if model.threshold is None:
        return model.name
    if not is_number(model.threshold):
        return f"{model.name} at {name_of(model.threshold)}"
    limit = float(model.threshold)
    if float(f"{limit:.6g}") != limit and evaluation.rows is not None:
        scores = evaluation.rows.select(as_expr("y_score", model.output)).to_series()
        every = scores.explode(empty_as_null=False) if scores.dtype.is_nested() else scores
        limit = shortest(pl.Series([limit]), every.drop_nulls().sort()).item()
    return f"{model.name} at {written(limit)}"


def _is_good(
    evaluation: Evaluation,
    model: ReportedModel,
    title: str,
    test: Row,
    rows: dict[str, Row],
    classes: ClassBalance,
) -> Finding:
    """Word a model's row of `baseline` and, if a class is rare, its balanced accuracy."""
    finding = partial(Finding, "good", model=model.name)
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
        is_ahead = test["difference"] < 0
        figures = (
            f"It costs {amount(test['estimate'])} a row, against "
            f"{amount(test['baseline_estimate'])} for the baseline of giving every row the one "
            "cheapest answer"
        )
    else:
        is_ahead = test["difference"] > 0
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
    if test["beats_baseline"]:
        return finding("good", f"{title} beats the baseline.", detail)
    if classes.has_rare and (balanced["ci_low"] or 0) > chance:
        if evaluation.prices:
            headline = f"{title} is better than chance, but is not shown to save anything."
            return finding("warning", headline, detail)
        detail = f"{by_class} {figures}, but that overlooks a rare class."
        return finding("good", f"{title} is better than chance.", detail)
    if is_ahead or (classes.has_rare and balanced["estimate"] > chance):
        return finding("warning", f"{title} is not shown to beat the baseline.", detail)
    return finding("bad", f"{title} does not beat the baseline.", detail)


def _savings(title: str, test: Row, spent: Row) -> Finding:
    finding = partial(Finding, "cost", model=spent["model"])
    saved, low = test["savings"], test["savings_low"]
    if saved is None:
        return finding("note", f"The cost of {title} is undefined.", "No row counts for it.")
    figure = estimate({"estimate": saved, "ci_low": low, "ci_high": test["savings_high"]}, amount)
    detail = (
        f"It costs {amount(spent['estimate'])} in all, against "
        f"{amount(spent['estimate'] + saved)} with no model."
    )
    if saved <= 0:
        return finding("bad", f"{title} saves nothing.", f"{detail} The savings are {figure}.")
    if low is None or low <= 0:
        return finding("warning", f"{title} saves {figure}, but a loss is not ruled out.", detail)
    return finding("good", f"{title} saves {figure}.", detail)


def _untested_cost(evaluation: Evaluation, model: ReportedModel, title: str) -> Finding:
    arguments = evaluation.arguments([model]) | evaluation.cost_options
    row = cost(evaluation.frame, **arguments).row(0, named=True)
    detail = f"Giving every row the one cheapest answer costs {amount(row['baseline_cost'])}."
    headline = f"{title} costs {amount(row['total_cost'])} in all."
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
