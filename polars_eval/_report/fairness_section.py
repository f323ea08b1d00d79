"""Whether decisions treat the groups of each `by` column alike, by `fairness`."""

from functools import partial
from typing import Any

import polars as pl

from polars_eval._api.weak_spots import fairness
from polars_eval._inputs.columns import as_expr
from polars_eval._report.content import Finding, Row, Section, TextTable, amount, in_words, percent
from polars_eval._report.evaluation import Evaluation, ReportedModel
from polars_eval._report.group_section import as_text
from polars_eval._verbs.fairness import MOST_GROUPS

_RATES = {
    "fpr": ("False alarm rate", "wrongly flags {} of the negatives"),
    "recall": ("Recall", "finds {} of the positives"),
    "predicted_positive_rate": ("Flagged", "flags {} of the rows"),
    "precision": ("Precision", "is right in {} of its flags"),
}
"""Each rate's heading, and what it says of a model."""
_IS_ERROR_RATE = pl.col("metric").is_in(["fpr", "recall"])
_KEYS = ["attribute", "group"]
_HEADING, _MOST_LINES = "Error rates by group", 50


def describe_fairness(
    evaluation: Evaluation, models: dict[str, ReportedModel], groups: pl.DataFrame
) -> Section:
    """Set each group against the largest of its column, given a result of `tested_groups`.

    `models` are by title. Each is tested alone, so that no rival softens its verdict.
    """
    if not models:
        return Section(_HEADING)
    panels = evaluation.panels
    counts = dict(groups.unique(_KEYS)["attribute"].value_counts().rows())
    columns, compared, findings = dict(zip(panels.keys, panels.names, strict=True)), [], []
    for key, column in zip(panels.keys, panels.by, strict=True):
        if counts.get(key, 0) > MOST_GROUPS:
            headline = f"Left out: the error rates by {columns[key]}."
            findings.append(Finding("fair", "note", headline, "It has too many values."))
        elif evaluation.rows is None:
            compared.append(column)
        else:
            dtype = evaluation.frame.column("by", column.spec).dtype
            compared.append(as_text(as_expr("by", column.spec), dtype).alias(key))
    if not compared:
        return Section(_HEADING, findings)
    tables = []
    for title, model in models.items():
        tests = _tested(evaluation, model, compared, groups)
        findings += _findings(tests, model.name, title, columns)
        tables.append(tests)
    tests = pl.concat(tables)
    return Section(_HEADING, findings, [_table(tests)] if tests.height else [])


def _tested(
    evaluation: Evaluation, model: ReportedModel, compared: list[Any], groups: pl.DataFrame
) -> pl.DataFrame:
    """Give a model's result of `fairness`, with `where`, `reference` and `n_reference`."""
    options = evaluation.arguments([model]) | evaluation.sampling
    names = groups.group_by(*_KEYS, "where").agg(size=pl.max("n"))
    tests = fairness(evaluation.frame, groups=compared, **options)
    # The reference is the one group that has no row of its own.
    untested = names.join(tests, _KEYS, "anti", nulls_equal=True).group_by("attribute")
    largest = untested.agg(reference=pl.col("where").get(pl.col("size").arg_max()))
    tests = tests.join(names, _KEYS, nulls_equal=True, maintain_order="left")
    (overall,) = evaluation.interval([model], "accuracy")
    rest = overall["n"] - pl.col("n").sum().over("attribute", "metric")
    return tests.join(largest, "attribute", maintain_order="left").with_columns(n_reference=rest)


def _findings(
    tests: pl.DataFrame, model: str, title: str, columns: dict[str, str]
) -> list[Finding]:
    """Word the most certain difference in each rate and column, with error rates first."""
    finding = partial(Finding, "fair", model=model)
    if not tests["p_adjusted"].count():
        needs = "That takes two or more groups with rows."
        return [finding("note", f"The groups cannot be compared for {title}.", needs)]
    order = [~_IS_ERROR_RATE, pl.col("p_adjusted"), -pl.col("n")]
    differing = tests.filter("differs").sort(order, maintain_order=True)
    clearest = differing.unique(["attribute", "metric"], keep="first", maintain_order=True)
    findings = []
    for own in clearest.partition_by("attribute"):
        first, *others = own.rows(named=True)
        headline, detail = f"{title} {_contrast(first)}.", [f"It {_contrast(r)}." for r in others]
        if own.select(_IS_ERROR_RATE.any()).item():
            detail.append("That is more than luck. Whether it is unfair is for people to judge.")
            findings.append(finding("bad", headline, " ".join(detail)))
        else:
            detail.append("Its error rates are not shown to differ, so the groups themselves may.")
            findings.append(finding("warning", headline, " ".join(detail)))
    tested = set(tests.drop_nulls("p_adjusted")["attribute"]) - set(clearest["attribute"])
    if alike := [name for key, name in columns.items() if key in tested]:
        headline = f"{title} is not shown to treat the groups of {in_words(alike, 'or')} unequally."
        tried = "Its false alarms, misses, flags and precision differ no more than luck allows."
        findings.append(finding("note", headline, tried))
    return findings


def _contrast(row: Row) -> str:
    sides = [(row["estimate"], row["where"]), (row["estimate_reference"], row["reference"])]
    (high, there), (low, elsewhere) = sorted(sides, reverse=True)
    claim = _RATES[row["metric"]][1].format(percent(high))
    return f"{claim} where {there}, against {percent(low)} where {elsewhere}"


def _table(tests: pl.DataFrame) -> TextTable:
    """List each column's reference, and then its other groups, those that differ first."""
    lines = []
    for column in tests.partition_by("model", "attribute"):
        groups = column.sort(~pl.col("differs").any().over("where"), maintain_order=True)
        for place, group in enumerate(groups.partition_by("where")):
            rates = {row["metric"]: row for row in group.rows(named=True)}
            rows, first = [rates[rate] for rate in _RATES], rates["fpr"]
            if place == 0:
                figures = [percent(row["estimate_reference"]) for row in rows]
                size = amount(first["n_reference"])
                lines.append((0, [first["reference"], first["model"], size, *figures]))
            figures = [percent(row["estimate"]) + " *" * bool(row["differs"]) for row in rows]
            lines.append((place, [first["where"], first["model"], amount(first["n"]), *figures]))
    most = max(_MOST_LINES // tests.n_unique(["model", "attribute"]), 3)
    caption = (
        "The false alarm rate is the share of negatives that are flagged. A star marks a rate that "
        "differs from the largest group's by more than luck, allowing for the number of tests "
        "of each model (Holm's method)."
    )
    shown = [cells for place, cells in lines if place < most]
    if len(shown) < len(lines):
        caption += f" Up to {most} other groups of each column are listed, any that differ first."
    header = ["Group", "Model", "Rows", *(heading for heading, _ in _RATES.values())]
    return TextTable(caption, header, shown, 2)
