"""Whether a model has got worse: over time, and from its training rows to its test rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from polars_eval import plot
from polars_eval._api.monitoring import monitor
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Renamed, as_expr
from polars_eval._report.content import WORDINGS, Finding, Section, TextTable, amount, estimate
from polars_eval._report.evaluation import Evaluation, Measure
from polars_eval._report.group_section import tested_slices
from polars_eval.plot._intervals import draw_intervals
from polars_eval.plot._panels import Panels, label_of

_FEWEST_EARLY = 7
"""The periods from which `monitor` learns how much they differ by chance."""
_MOST_PERIODS, _MOST_LISTED = 500, 12


def describe_trend(evaluation: Evaluation, measure: Measure) -> Section:
    """Give a metric for each period, and test the later periods against the early ones."""
    models, wording, panels = measure.models, WORDINGS[measure.metric], Panels.of(evaluation.period)
    names = [model.name for model in models]
    table = evaluation.intervals(models, measure.metric, by=panels.by)
    column = evaluation.frame.column("period", evaluation.period)
    if table["by_0"].has_nulls():
        text = "{column} holds null; give such rows a period, or filter them out"
        raise refusal(text, column=column)
    if table["by_0"].n_unique() > _MOST_PERIODS:
        text = f"{{column}} has over {_MOST_PERIODS} values; use longer periods, such as weeks"
        raise refusal(text, column=column)
    section = Section(f"{wording.title} over time", tables=[_periods(table, measure, panels)])
    is_defined = pl.col("estimate").is_not_null().all().over("by_0")
    periods = table.filter(is_defined)["by_0"].unique(maintain_order=True)
    early = max(_FEWEST_EARLY, len(periods) // 3)
    if len(periods) <= early:
        headline = f"There are too few periods to judge a trend in {wording.noun}."
        detail = f"That takes {_FEWEST_EARLY + 1} in which it is defined, not {len(periods)}."
        section.findings.append(Finding("trend", "note", headline, detail))
        if table["by_0"].n_unique() <= _MOST_LISTED:
            level = evaluation.sampling["level"]
            section.charts.append(draw_intervals(table, panels, names, wording.title, level))
        return section
    # A period that lacks more labels than any early one may still be waiting for them.
    dropped = pl.col("n_dropped") / (pl.col("n") + pl.col("n_dropped"))
    usual = table.filter(pl.col("by_0") < periods[early]).select(dropped.fill_nan(0).max()).item()
    options = evaluation.arguments(models) | evaluation.sampling
    options |= {"metric": measure.metric, "tolerance": 0, "max_dropped": usual}
    options |= {"since": periods[early], "horizon": table["by_0"].n_unique()}
    period: Any = evaluation.period
    if evaluation.rows is not None:  # as an expression, so that it may take another name
        period = as_expr("period", period).alias(panels.names[0])
    renamed: Any = Renamed(period, "period")
    watched = monitor(evaluation.frame, period=renamed, **options)
    for name in names:
        own = watched.filter(model=name)
        section.findings.append(_trend(own, measure.metric, panels.names[0], periods[early]))
    section.tables[0].caption += " In the plot, a lasting fall below the dashed line is an alarm."
    section.charts.append(plot.monitor(evaluation.frame, period=period, **options))
    return section


def _periods(table: pl.DataFrame, measure: Measure, panels: Panels) -> TextTable:
    wording, periods = WORDINGS[measure.metric], table.partition_by("by_0")
    rows = [
        [label_of(own["by_0"][0]), *(estimate(row, wording.value) for row in own.rows(named=True))]
        for own in periods[-_MOST_LISTED:]
    ]
    which = "each period" if len(rows) == len(periods) else f"the last {len(rows)} periods"
    header = [*panels.names, *(model.name for model in measure.models)]
    return TextTable(f"The {wording.noun} in {which}.", header, rows)


def _trend(rows: pl.DataFrame, metric: str, column: str, since: Any) -> Finding:
    """Word one model's rows of `monitor`."""
    name, later = rows["model"][0], rows.filter(pl.col("period") >= since)
    before = rows.filter(pl.col("period") < since).select(pl.mean("estimate")).item()
    finding, (noun, value, _) = partial(Finding, "trend", model=name), WORDINGS[metric]
    judged = later.drop_nulls("evidence")
    if judged.is_empty():
        detail = "The later periods lack too many labels."
        return finding("note", f"The trend in the {noun} of {name} cannot be judged.", detail)
    last = judged.row(-1, named=True)
    detail = (
        f"It averaged {value(before)} before {column} {label_of(since)}, and was "
        f"{value(last['estimate'])} in {column} {label_of(last['period'])}."
    )
    if waiting := later.height - judged.height:
        detail += f" {waiting:,} of {later.height:,} later periods lack the labels to be judged."
    if not judged["alarm"].any():
        return finding("note", f"The {noun} of {name} is not shown to have fallen.", detail)
    first = label_of(judged.filter("alarm")["period"][0])
    detail += f" By {column} {first}, the fall was more than luck."
    return finding("bad", f"The {noun} of {name} fell.", detail)


def describe_fit(evaluation: Evaluation, measures: list[Measure]) -> Section:
    """Set each model's test rows against its training rows."""
    whole = replace(evaluation, frame=evaluation.with_training or evaluation.frame)
    split, findings, rows = as_expr("split", evaluation.split).cast(pl.String), [], []
    for measure in measures:
        against_training = measure._replace(
            options=measure.options | {"reference": "train", "adjust": None}
        )
        tests = tested_slices(whole, against_training, split).filter(slice="test")
        noun, value, difference = wording = WORDINGS[measure.metric]
        for row in tests.rows(named=True):
            name, train, test = (
                row["model"],
                value(row["estimate_reference"]),
                value(row["estimate"]),
            )
            gap = estimate(row, difference, "difference")
            rows.append([name, wording.title, amount(row["n_reference"]), train, test, gap])
            finding = partial(Finding, "fit", model=name)
            detail = (
                f"It is {train} on the rows that it was trained on, and {test} on the test rows."
            )
            if row["verdict"] == "worse":
                detail += " Expect the second figure, which is the one that this report uses."
                findings.append(
                    finding("warning", f"The {noun} of {name} drops on new rows.", detail)
                )
            else:
                headline = f"The {noun} of {name} is not shown to drop on new rows."
                findings.append(finding("note", headline, detail))
    header = ["Model", "Metric", "Training rows", "In training", "In test", "Difference"]
    caption = "Every other part of this report is about the test rows alone."
    return Section("Training and test", findings, [TextTable(caption, header, rows, 2)])
