"""Where a model is weak: `compare_slices` over the groups, or over the classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import polars as pl

from polars_eval._api.slices import compare_slices
from polars_eval._errors import limitation
from polars_eval._inputs.columns import Renamed, as_expr
from polars_eval._report import parts
from polars_eval._report.parts import MEASURES, Finding, Measure, Row, Section, Table, in_words
from polars_eval._report.study import Candidate, Study
from polars_eval.plot._intervals import draw_intervals
from polars_eval.plot._panels import label_of

_MOST_LINES, _FEWEST_LISTED, _MOST_DRAWN, _MOST_NAMED = 50, 10, 20, 3
_WORSE = pl.col("verdict").eq_missing("worse")


def groups(study: Study, models: list[Candidate], metric: str, **options: Any) -> Section:
    """Test each combination of the `by` columns against all other rows."""
    panels, measure, names = study.panels, MEASURES[metric], [model.name for model in models]
    several = len(panels.by) > 1
    table = _tested(study, models, _group(study), metric, options)
    table = table.unnest("slice") if several else table.rename({"slice": panels.keys[0]})

    def name(row: Row) -> str:
        return panels.title([row[key] for key in panels.keys])

    order = [~_WORSE.any().over(panels.keys), pl.col("difference").min().over(panels.keys)]
    ranked = table.sort(order, nulls_last=True, maintain_order=True)
    count, most = table.height // len(names), max(_FEWEST_LISTED, _MOST_LINES // len(names))
    listed = ranked.head(most * len(names)).rows(named=True)
    rows = [
        [
            *(name(row), row["model"], parts.amount(row["n"])),
            *(measure.value(row["estimate"]), measure.value(row["estimate_reference"])),
            parts.estimate(row, measure.difference, "difference"),
            *(parts.p_value(row["p_adjusted"]), row["verdict"] or "not shown"),
        ]
        for row in listed
    ]
    which = "Each group" if count <= most else f"The {most} weakest of {count:,} groups"
    methods = parts.methods((row["model"], row["method"]) for row in listed)
    caption = (
        f"{which} against all other rows, tested by {methods}. The p-values and verdicts allow for "
        f"the number of tests, {table['p_value'].count():,} (Holm's method). The ranges do not, so "
        "one may miss 0 by luck."
    )
    header = ["Group", "Model", "Rows", measure.title, "Other rows", "Difference", "p-value"]
    drawn = ranked.head(_MOST_DRAWN * len(names)).with_columns(estimate="difference")
    against = f"{measure.title} minus that of all other rows"
    chart = draw_intervals(drawn, panels, names, against, study.level, mark=0)
    findings = [_weakest(table, model, measure, ("group", "groups"), name) for model in names]
    tables = [Table(caption, [*header, "Verdict"], rows, 2)] if rows else []
    return Section("Groups", findings, tables, [chart])


def classes(study: Study) -> list[Finding]:
    """Test each class's recall, which is the accuracy on its rows, against all other rows."""
    table = _tested(study, study.deciders, study.y_true, "accuracy", {})
    table, recall = table.drop_nulls("slice"), MEASURES["recall"]

    def name(row: Row) -> str:
        return f"the class is {label_of(row['slice'])}"

    return [_weakest(table, m.name, recall, ("class", "classes"), name) for m in study.deciders]


def _tested(
    study: Study, models: list[Candidate], by: Any, metric: str, options: dict[str, Any]
) -> pl.DataFrame:
    options = study.arguments(models) | study.sampling | options
    options |= {"slice": Renamed(by, "slice"), "metric": metric}
    return compare_slices(study.frame, **options)


def _group(study: Study) -> Any:
    """Give the one column that tells the groups apart."""
    keys = study.panels.by
    if len(keys) == 1:
        return keys[0].spec
    if study.rows is None:
        raise limitation("several columns of {by} are combined only in memory; pass one column")
    return pl.struct(as_expr("by", key.spec).alias(key.name) for key in keys)


def _weakest(
    table: pl.DataFrame,
    model: str,
    measure: Measure,
    kind: tuple[str, str],
    name: Callable[[Row], str],
) -> Finding:
    own, (one, many) = table.filter(pl.col("model") == model), kind
    tested = own.drop_nulls("p_value").sort(~_WORSE, "difference", maintain_order=True)
    if tested.is_empty():
        detail = f"That takes two or more in which the {measure.noun} is defined."
        return Finding(
            "weak", "plain", f"The {many} cannot be compared for {model}.", detail, model
        )
    first, weak = tested.row(0, named=True), tested.filter(_WORSE)
    figures = (
        f"{measure.value(first['estimate'])} on {first['n']:,} rows, against "
        f"{measure.value(first['estimate_reference'])} on the others"
    )
    p = f"{parts.p_clause(first['p_adjusted'])}, allowing for {table['p_value'].count():,} tests"
    untested = own.height - tested.height
    rest = f" {untested:,} of {own.height:,} {many} could not be tested." if untested else ""
    if weak.is_empty():
        detail = f"At worst the {measure.noun} is {figures}, which could be luck ({p})."
        if tested["estimate"].n_unique() == 1:
            detail = f"The {measure.noun} is {measure.value(first['estimate'])} in each."
        headline = f"No {one} is shown to be weaker than the rest for {model}."
        return Finding("weak", "plain", headline, detail + rest, model)
    others = [
        f"where {name(row)} ({measure.value(row['estimate'])})"
        for row in weak[1:_MOST_NAMED].rows(named=True)
    ]
    others += [f"in {weak.height - _MOST_NAMED:,} more"] * (weak.height > _MOST_NAMED)
    detail = f"Its {measure.noun} there is {figures} ({p})."
    detail += f" It is also weak {in_words(others)}." if others else ""
    return Finding("weak", "bad", f"{model} is weakest where {name(first)}.", detail + rest, model)
