"""The section on predicted classes, for two classes or many."""

from __future__ import annotations

from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.call import Verb, stack
from polars_eval._api.predictions import cost
from polars_eval._api.requests import ask_for_cells
from polars_eval._api.scores import multiclass_auc
from polars_eval._inference.baselines import baseline
from polars_eval._inference.interval import interval
from polars_eval._inputs.columns import as_expr, name_of
from polars_eval._inputs.kinds import ByOutcome
from polars_eval._options import is_number
from polars_eval._report import parts
from polars_eval._report.parts import Finding, Section, Table, amount, fixed, percent
from polars_eval._report.study import Candidate, Study
from polars_eval._tally.cells import Cells
from polars_eval._verbs.confusion import confusion
from polars_eval._verbs.metrics import class_metrics
from polars_eval.plot._confusion import draw_confusion
from polars_eval.plot._panels import Panels, label_of

_MOST_LISTED = 50
_MOST_CELLS = 2_500
"""Of all the models' confusion matrices together. More would be unreadable, and megabytes."""
_BINARY = {
    "balanced_accuracy": ("Balanced accuracy", percent),
    "precision": ("Precision", percent),
    "recall": ("Recall", percent),
    "specificity": ("Specificity", percent),
    "f1": ("F1", fixed),
    "mcc": ("Matthews correlation", fixed),
}
_MULTICLASS = {
    "balanced_accuracy": ("Balanced accuracy", percent),
    "f1": ("F1, mean over classes", fixed),
    "mcc": ("Matthews correlation", fixed),
}


def predictions(study: Study) -> tuple[Section, list[dict[str, Any]]]:
    """Describe the predictions, and give their rows of `interval` for accuracy."""
    models = study.deciders
    call = ask_for_cells(study.frame, **study.arguments(models))
    units = tallies = list(call.tallies_in_memory())
    if study.weight is not None:  # the bootstrap draws rows with their weights, which cells add up
        units = list(call.changed(kind=ByOutcome()).tallies_in_memory())
    names = [model.name for model in models]

    def each(verb: Verb, of: list[Cells] = tallies) -> pl.DataFrame:
        return stack(names, [verb(tally) for tally in of]).collect()

    def intervals(metric: str, of: list[Cells], average: str = "binary") -> list[dict[str, Any]]:
        verb = partial(interval, analysis=study.analysis(metric, average))
        return each(verb, of).rows(named=True)

    classes = each(class_metrics)
    labels = set(classes["label"])
    binary = classes["label"].dtype != pl.String and (labels <= {0, 1} or labels <= {-1, 1})
    section = Section("Predictions")
    rows = intervals("accuracy", [tally.as_hits() for tally in units])
    lines = [["Accuracy", *(parts.estimate(row, percent) for row in rows)]]
    units = [tally.as_binary() for tally in units] if binary else units
    for metric, (title, form) in (_BINARY if binary else _MULTICLASS).items():
        found = intervals(metric, units, "binary" if binary else "macro")
        lines.append([title, *(parts.estimate(row, form) for row in found)])
    if study.prices:
        priced = cost(study.frame, **study.arguments(models), **study.prices).rows(named=True)
        found = study.interval(models, "total_cost", **study.prices).rows(named=True)
        lines.append(["Total cost", *(parts.estimate(row, amount) for row in found)])
        section.findings += map(_savings, models, priced)
    methods = "Wilson's method for simple proportions and the bootstrap for the rest"
    caption = f"Intervals are by {methods if study.weight is None else 'the bootstrap'}."
    section.tables.append(Table(caption, ["Metric", *map(_described, models)], lines))
    tests = each(partial(baseline, analysis=study.analysis("accuracy"))).rows(named=True)
    for model, row, test in zip(models, rows, tests, strict=True):
        own = classes.filter(pl.col("model") == model.name)
        section.findings.append(_against_majority(study, model, row, test))
        if not binary and row["n"]:
            section.findings.append(_weakest_class(model, own))
            section.tables.append(_class_table(model, own))
    if study.class_scores is not None:
        section.findings.append(_class_ranking(study))
    if len(labels) ** 2 * len(models) <= _MOST_CELLS:
        matrix = each(partial(confusion, normalize="actual"))
        cut = any(model.threshold is not None for model in models)
        chart = draw_confusion(matrix, Panels.of(None), names, "actual", cut, study.pos_label)
        section.charts.append(chart)
    return section, rows


def _described(model: Candidate) -> str:
    if model.threshold is None:
        return model.name
    limit = model.threshold if is_number(model.threshold) else name_of(model.threshold)
    return f"{model.name} at {limit}"


def _against_majority(
    study: Study, model: Candidate, row: dict[str, Any], test: dict[str, Any]
) -> Finding:
    """Word a model's rows of `interval` and `baseline`."""
    name = _described(model)
    if row["estimate"] is None:
        return Finding("baseline", "bad", f"{name} cannot be judged.", "No row counts for it.")
    majority, share = test["majority_class"], test["baseline_accuracy"]
    binarised = model.threshold is not None or study.pos_label is not None
    beats = test["beats_baseline"]
    if study.weight is not None:  # the test of `baseline` takes no weights
        test = study.compare(model, _constant(study, majority, binarised), "accuracy")
        beats = test["better"] == "a"
    guess = ("positive" if majority else "negative") if binarised else label_of(majority)
    detail = (
        f"Its accuracy is {parts.estimate(row, percent)}, against {percent(share)} for always "
        f"predicting {guess} ({parts.p_clause(test['p_value'])})."
    )
    if beats:
        return Finding("baseline", "good", f"{name} beats the baseline.", detail)
    verdict = "does not beat" if row["estimate"] <= share else "is not shown to beat"
    return Finding("baseline", "bad", f"{name} {verdict} the baseline.", detail)


def _constant(study: Study, label: Any, binarised: bool) -> Candidate:
    """The model that always predicts one class."""
    everywhere = as_expr("y_true", study.y_true).is_not_null()
    if binarised:
        return Candidate("baseline", pl.when(everywhere).then(float(label)), 0.5)
    return Candidate("baseline", pl.when(everywhere).then(pl.lit(label)))


def _savings(model: Candidate, row: dict[str, Any]) -> Finding:
    saves = row["savings"] is not None and row["savings"] > 0
    return Finding(
        "cost",
        "good" if saves else "bad",
        f"{_described(model)} saves {amount(row['savings']) if saves else 'nothing'}.",
        f"It costs {amount(row['total_cost'])}, against {amount(row['baseline_cost'])} for the "
        "cheapest constant prediction.",
    )


def _weakest_first(classes: pl.DataFrame) -> pl.DataFrame:
    return classes.sort("recall", nulls_last=True, maintain_order=True)


def _weakest_class(model: Candidate, classes: pl.DataFrame) -> Finding:
    weak = _weakest_first(classes).filter(pl.col("recall") < 1).head(3).rows(named=True)
    if not weak:
        return Finding("weakest", "plain", f"{model.name} has no weak class.", "It misses no row.")
    found = ", ".join(f"{percent(row['recall'])} of class {label_of(row['label'])}" for row in weak)
    headline = f"The weakest class for {model.name} is {label_of(weak[0]['label'])}."
    return Finding("weakest", "plain", headline, f"It finds {found}.")


def _class_table(model: Candidate, classes: pl.DataFrame) -> Table:
    shown = _weakest_first(classes).head(_MOST_LISTED).rows(named=True)
    cut = len(shown) < classes.height
    which = f"The {len(shown)} weakest of {classes.height:,} classes" if cut else "Each class"
    return Table(
        f"{which} for {model.name}, lowest recall first.",
        ["Class", "Count", "Recall", "Precision", "F1"],
        [
            [
                label_of(row["label"]),
                amount(row["support"]),
                percent(row["recall"]),
                percent(row["precision"]),
                fixed(row["f1"]),
            ]
            for row in shown
        ],
    )


def _class_ranking(study: Study) -> Finding:
    found = multiclass_auc(study.frame, study.y_true, study.class_scores, weight=study.weight)
    detail = "That is the mean over the classes, each against the rest. Guessing gives 0.5."
    headline = f"The class scores have an AUC of {fixed(found['auc'].item())}."
    return Finding("baseline", "plain", headline, detail)
