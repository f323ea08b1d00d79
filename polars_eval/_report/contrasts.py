"""The sections that set one thing beside another: models, and groups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import polars as pl

from polars_eval._report import parts
from polars_eval._report.parts import Finding, Format, Section, Table, amount, fixed, percent
from polars_eval._report.study import Candidate, Study
from polars_eval.plot._intervals import draw_intervals, metric_title

_MOST_LISTED, _MOST_DRAWN = 50, 20


@dataclass(frozen=True)
class Measure:
    """How a metric reads in a sentence."""

    noun: str
    value: Format
    difference: Format
    better: str


_MEASURES = {
    "auc": Measure("AUC", fixed, fixed, "ranks better than"),
    "accuracy": Measure("accuracy", percent, parts.points, "is more accurate than"),
    "total_cost": Measure("total cost", amount, amount, "costs less than"),
}


def challengers(study: Study) -> Section:
    """Compare each later model with the first, on the rows that both scored."""
    contests = [(study.rankers, "auc"), (study.deciders, "accuracy")]
    contests += [(study.deciders, "total_cost")] if study.prices else []
    findings, rows, most = [], [], 1
    for models, metric in contests:
        measure, rivals = _MEASURES[metric], models[1:]
        most = max(most, len(rivals))
        for rival in rivals:
            # The more challengers, the likelier that one wins by luck: Bonferroni's correction.
            level = 1 - (1 - study.level) / len(rivals)
            prices = study.prices if metric == "total_cost" else {}
            row = study.compare(rival, models[0], metric, level=level, **prices)
            findings.append(_verdict(rival, models[0], measure, row))
            rows.append(
                [
                    f"{rival.name} \u2212 {models[0].name}",
                    metric_title(metric),
                    parts.METHODS[row["method"]],
                    amount(row["n"]),
                    parts.estimate(row | {"estimate": row["difference"]}, measure.difference),
                    parts.p_value(row["p_value"]),
                ]
            )
    caption = "Each test pairs the rows that both models scored."
    if most > 1:
        caption += (
            " Intervals and verdicts allow for several challengers (Bonferroni's correction)."
        )
    header = ["Models", "Metric", "Tested by", "Rows", "Difference", "p-value"]
    return Section("Comparison", findings, [Table(caption, header, rows, 3)] if rows else [])


def _verdict(rival: Candidate, first: Candidate, measure: Measure, row: dict[str, Any]) -> Finding:
    detail = (
        f"On the same {row['n']:,} rows, the {measure.noun} is {measure.value(row['estimate_a'])} "
        f"for {rival.name} and {measure.value(row['estimate_b'])} for {first.name}: a difference "
        f"of {measure.difference(row['difference'])} ({parts.limits(row, measure.difference)}, "
        f"{parts.p_clause(row['p_value'])})."
    )
    if row["better"] == "a":
        return Finding("challenger", "good", f"{rival.name} {measure.better} {first.name}.", detail)
    if row["better"] == "b":
        return Finding("challenger", "bad", f"{first.name} {measure.better} {rival.name}.", detail)
    headline = f"{rival.name} and {first.name} are not shown to differ in {measure.noun}."
    return Finding("challenger", "plain", headline, detail)


def groups(
    study: Study, models: list[Candidate], metric: str, overall: list[dict[str, Any]]
) -> Section:
    """Rank the groups by a metric, whose rows of `interval` for the whole table are `overall`."""
    panels, measure = study.panels, _MEASURES[metric]
    table = study.interval(models, metric, by=panels.by)
    lowest = pl.col("estimate").min().over(panels.keys)
    ranked = table.sort(lowest, nulls_last=True, maintain_order=True)
    listed = ranked.head(_MOST_LISTED * len(models)).partition_by(panels.keys)
    count = table.height // len(models)
    which = (
        "Each group" if count == len(listed) else f"The {len(listed)} weakest of {count:,} groups"
    )
    rows = [
        [
            panels.title(part.select(panels.keys).row(0)),
            amount(part["n"][0] + part["n_dropped"][0]),
            *(parts.estimate(row, measure.value) for row in part.rows(named=True)),
        ]
        for part in listed
    ]
    names = [model.name for model in models]
    caption = f"{which} by {measure.noun}, lowest first. A small group is easily lowest by luck."
    chart = draw_intervals(
        ranked.head(_MOST_DRAWN * len(names)), panels, names, metric, study.level
    )
    findings = [
        _weakest(study, table.filter(pl.col("model") == whole["model"]), measure, whole)
        for whole in overall
    ]
    return Section("Groups", findings, [Table(caption, ["Group", "Rows", *names], rows)], [chart])


def _weakest(study: Study, table: pl.DataFrame, measure: Measure, whole: dict[str, Any]) -> Finding:
    judged = table.drop_nulls("estimate").sort("estimate", maintain_order=True)
    unjudged = table.height - judged.height
    rest = f" It is undefined in {unjudged:,} of {table.height:,} groups." if unjudged else ""
    if judged["estimate"].n_unique() < 2:
        detail = f"The {measure.noun} does not differ between groups.{rest}"
        return Finding("weakest", "plain", f"No group is weakest for {whole['model']}.", detail)
    weak = judged.head(min(3, judged.height - 1)).rows(named=True)
    names = [study.panels.title([row[key] for key in study.panels.keys]) for row in weak]
    clear = weak[0]["ci_high"] is not None and weak[0]["ci_high"] < whole["estimate"]
    then = "; ".join(
        f"{name} at {measure.value(row['estimate'])}"
        for name, row in zip(names[1:], weak[1:], strict=True)
    )
    return Finding(
        "weakest",
        "bad" if clear else "plain",
        f"{whole['model']} is weakest where {names[0]}.",
        f"Its {measure.noun} there is {parts.estimate(weak[0], measure.value)} on "
        f"{weak[0]['n']:,} rows, {'clearly' if clear else 'not clearly'} below the overall "
        f"{measure.value(whole['estimate'])}.{f' Next: {then}.' if then else ''}{rest}",
    )
