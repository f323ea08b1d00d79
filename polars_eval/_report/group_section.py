"""Where a model is weak: in the groups of each column, in a class, or in a slice that is sought."""

from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.slices import compare_slices
from polars_eval._api.weak_spots import weak_slices
from polars_eval._inference.significance import adjusted
from polars_eval._inputs.columns import Renamed
from polars_eval._report.content import (
    WORDINGS,
    Finding,
    Section,
    TextTable,
    amount,
    estimate,
    in_words,
    methods,
    p_value,
)
from polars_eval._report.evaluation import Evaluation, Measure
from polars_eval._report.prediction_section import ClassBalance
from polars_eval.plot._intervals import draw_intervals
from polars_eval.plot._panels import Panels, label_of

_MOST_LINES, _FEWEST_LISTED, _MOST_DRAWN, _MOST_NAMED = 50, 10, 20, 3
_WORSE = pl.col("verdict").eq_missing("worse")
_FAILINGS = {
    "auc": "ranks less well",
    "accuracy": "is less accurate",
    "balanced_accuracy": "is less accurate",
    "error_rate": "makes more errors",
    "recall": "misses more",
    "fpr": "raises more false alarms",
}


class _Groups(Panels):
    """One key, whose values name their own columns."""

    def title(self, values: Any) -> str:
        return str(values[0])


def tested_groups(evaluation: Evaluation, measure: Measure) -> pl.DataFrame:
    """Test the groups of each `by` column alone, against all other rows.

    `attribute` is the column's key, `group` its value as `fairness` writes it, and `where` names
    both for a reader.
    """
    tables, panels = [], evaluation.panels
    for name, key, column in zip(panels.names, panels.keys, panels.by, strict=True):
        table = tested_slices(evaluation, measure, column.spec)
        where = pl.Series(
            [f"{name} = {label_of(value)}" for value in table["slice"]], dtype=pl.String
        )
        group = as_text(pl.col("slice"), table["slice"].dtype)
        tables.append(table.with_columns(attribute=pl.lit(key), group=group, where=where))
    tests = pl.concat(table.drop("slice", "p_adjusted", "verdict") for table in tables)
    differs = pl.col("p_adjusted") < 1 - evaluation.sampling["level"]
    verdict = pl.when(pl.col("difference") < 0).then(pl.lit("worse")).otherwise(pl.lit("better"))
    each = (adjusted(tests.lazy().filter(model=model.name), "holm") for model in measure.models)
    return pl.concat(each).with_columns(verdict=pl.when(differs).then(verdict)).collect()


def as_text(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    return column.dt.to_string() if dtype == pl.Duration else column.cast(pl.String)


def describe_groups(evaluation: Evaluation, measure: Measure, table: pl.DataFrame) -> Section:
    """Word a result of `tested_groups`."""
    wording, names = WORDINGS[measure.metric], [model.name for model in measure.models]
    order = [~_WORSE.any().over("where"), pl.col("difference").min().over("where"), "where"]
    ranked = table.sort(order, nulls_last=True, maintain_order=True)
    count, most = table.height // len(names), max(_FEWEST_LISTED, _MOST_LINES // len(names))
    listed = ranked.head(most * len(names)).rows(named=True)
    rows = [
        [
            *(row["where"], row["model"], amount(row["n"])),
            *(wording.value(row["estimate"]), wording.value(row["estimate_reference"])),
            estimate(row, wording.difference, "difference"),
            *(p_value(row["p_adjusted"]), row["verdict"] or "not shown"),
        ]
        for row in listed
    ]
    which = "Each group" if count <= most else f"The {most} weakest of {count:,} groups"
    tests = methods((row["model"], row["method"]) for row in listed)
    caption = (
        f"{which} against all other rows, tested by {tests}. The p-values and verdicts allow for "
        "the number of tests of each model (Holm's method). The ranges do not, so one may miss 0 "
        "by luck."
    )
    header = ["Group", "Model", "Rows", wording.title, "Other rows", "Difference", "p-value"]
    drawn = ranked.head(_MOST_DRAWN * len(names)).with_columns(estimate="difference", by_0="where")
    against, level = f"{wording.title} against all other rows", evaluation.sampling["level"]
    chart = draw_intervals(drawn, _Groups.of("where"), names, against, level, mark=0)
    findings = [_weakest(table, model, measure.metric, "group", "groups") for model in names]
    tables = [TextTable(caption, [*header, "Verdict"], rows, 2)] if rows else []
    return Section("Groups", findings, tables, [chart])


def search_slices(evaluation: Evaluation, classes: ClassBalance) -> Section:
    """Search the features. The error rate of a rare class would only find where it is common."""
    metrics = ["recall", "fpr"] if classes.is_rare_binary else ["error_rate"]
    level = 1 - (1 - evaluation.sampling["level"]) / len(metrics)
    options = evaluation.sampling | {"features": evaluation.features, "level": level}
    searches = [
        weak_slices(evaluation.frame, metric=metric, **evaluation.arguments([model]), **options)
        for model in evaluation.predictors
        for metric in metrics
    ]
    found = pl.concat(searches).sort("p_adjusted", maintain_order=True)
    findings, rows = [], []
    for model in evaluation.predictors:
        finding, own = partial(Finding, "weak", model=model.name), found.filter(model=model.name)
        if own.is_empty():
            headline = f"A search of the features found no weak spot for {model.name}."
            findings.append(finding("note", headline, "A small or mild one could go unseen."))
        for place, row in enumerate(own.head(_FEWEST_LISTED).rows(named=True)):
            wording = WORDINGS[row["metric"]]
            there, rest = wording.value(row["estimate"]), wording.value(row["estimate_rest"])
            rows.append([row["slice"], model.name, wording.title, amount(row["n"]), there, rest])
            if place < _MOST_NAMED:
                headline = f"{model.name} {_FAILINGS[row['metric']]} where {row['slice']}."
                detail = f"Its {wording.noun} there is {there}, against {rest} on the other rows."
                findings.append(finding("bad", headline, detail))
    caption = "Each gap is more than luck, even allowing for the number of slices searched."
    header = ["Slice", "Model", "Metric", "Rows", "In the slice", "Other rows"]
    return Section("Weak slices", findings, [TextTable(caption, header, rows, 3)] if rows else [])


def weak_classes(evaluation: Evaluation) -> list[Finding]:
    """Test each class's recall, which is the accuracy on its rows, against all other rows."""
    models = evaluation.predictors
    table = tested_slices(evaluation, Measure(models, "accuracy", {}), evaluation.y_true)
    table = table.drop_nulls("slice")
    where = pl.Series(
        [f"the class is {label_of(label)}" for label in table["slice"]], dtype=pl.String
    )
    table = table.with_columns(where=where)
    return [_weakest(table, model.name, "recall", "class", "classes") for model in models]


def tested_slices(evaluation: Evaluation, measure: Measure, by: Any) -> pl.DataFrame:
    """Give each model's own result of `compare_slices`, with the values of a column as `slice`."""
    options = evaluation.sampling | measure.options
    options |= {"metric": measure.metric, "slice": Renamed(by, "slice")}
    each = (evaluation.arguments([model]) | options for model in measure.models)
    tables = [compare_slices(evaluation.frame, **arguments) for arguments in each]
    return pl.concat(tables, how="vertical_relaxed")


def _weakest(table: pl.DataFrame, model: str, metric: str, one: str, many: str) -> Finding:
    """Word a model's weakest slice. `one` and `many` are the nouns for a slice."""
    noun, value, _ = WORDINGS[metric]
    finding, own = partial(Finding, "weak", model=model), table.filter(model=model)
    tested = own.drop_nulls("p_value").sort(~_WORSE, "difference", maintain_order=True)
    if tested.is_empty():
        detail = f"That takes two or more in which the {noun} is defined."
        return finding("note", f"The {many} cannot be compared for {model}.", detail)
    first, weak = tested.row(0, named=True), tested.filter(_WORSE)
    figures = (
        f"{value(first['estimate'])} on {first['n']:,} rows, against "
        f"{value(first['estimate_reference'])} on the others"
    )
    untested = own.height - tested.height
    rest = f" {untested:,} of {own.height:,} {many} could not be tested." if untested else ""
    if weak.is_empty():
        detail = f"The {noun} is lowest where {first['where']}: {figures}. That could be luck."
        if tested["estimate"].n_unique() == 1:
            detail = f"The {noun} is {value(first['estimate'])} in each."
        headline = f"No {one} is shown to have a lower {noun} than the rest for {model}."
        return finding("note", headline, detail + rest)
    named = weak[1:_MOST_NAMED].rows(named=True)
    others = [f"where {row['where']} ({value(row['estimate'])})" for row in named]
    if weak.height > _MOST_NAMED:
        others.append(f"in {weak.height - _MOST_NAMED:,} more")
    detail = f"Its {noun} there is {figures}."
    if others:
        detail += f" It is also weak {in_words(others)}."
    return finding("bad", f"{model} {_FAILINGS[metric]} where {first['where']}.", detail + rest)
