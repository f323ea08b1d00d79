"""Assemble the sections and write the page."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from polars_eval._errors import refusal
from polars_eval._inputs.columns import name_of
from polars_eval._report import models, predictions, scores, slices
from polars_eval._report.certainty import certainty
from polars_eval._report.files import check_target, whole_file
from polars_eval._report.parts import QUESTIONS, Finding, Row, Section, in_words
from polars_eval._report.study import UNNAMED, Study
from polars_eval.plot._drawing import Chart, require

_DESCRIBED = re.compile(r'<path aria-label="([^"]*)" role="graphics-symbol"([^<>]*)/>')
_IDS = re.compile(r'(<clipPath id="|<g [^<>]*clip-path="url\(#)')
_INTERNAL = ("legend: ", "order: ", "area: ", "shade: ", "row: ", "text: ", "position: ")
_UNSEEN = 'fill-opacity="0"'
_MOST_TARGETS = 1_000
"""How many points of one chart get a tooltip, which is most of a page's size."""


def write_page(path: str | os.PathLike[str] | None, title: str, plan: Callable[[], Study]) -> Path:
    """Check what can be checked at once, then evaluate the study and write it."""
    if path is None:
        raise refusal("a report is a file; name it with {path=}, such as 'report.html'")
    target = Path(path).expanduser()
    check_target(target)
    if target.suffix.lower() in (".csv", ".tsv", ".parquet", ".arrow", ".json", ".jsonl"):
        raise refusal(
            "{target} is named like a table, not a page; end the name in .html", target=str(target)
        )
    _, _, jinja2 = map(require, ("altair", "vl_convert", "jinja2"))
    study = plan()
    sections, leaders, estimates = _sections(study)
    closing = study.omissions + certainty(study, estimates)

    def is_verdict(finding: Finding) -> bool:
        return finding.topic is not None and finding.model in (None, *leaders)

    verdict = [f for section in sections for f in section.findings if is_verdict(f)] + closing
    for section in sections:
        section.findings = [f for f in section.findings if not is_verdict(f)]
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    html = environment.from_string(source, {"svg": _svg, "sentence": _sentence}).render(
        title=title,
        subject=_subject(study, estimates[0]),
        about=_about(study, leaders),
        answers=[
            (*words, [f for f in verdict if f.topic == topic]) for topic, words in QUESTIONS.items()
        ],
        sections=[section for section in sections if section.tables],
    )
    with whole_file(target) as stream:
        stream.write(html.encode())
    return target


def _sections(study: Study) -> tuple[list[Section], set[str], list[Row]]:
    """Give the sections, the models in the lead, and a row of `interval` for each model."""
    estimates: list[Row] = []
    sections, classes = [], predictions.Classes()
    if study.deciders:
        study, (section, estimates, classes) = _predictions(study)
        sections.append(section)
        with study.if_possible("weak", "the test of each class"):
            section.findings += slices.classes(study) if classes.number > 2 else []
    if study.rankers:
        of_scores, areas = scores.sections(study)
        sections, estimates = of_scores + sections, areas + estimates
    leaders = {model.name for model in study.rankers + study.deciders}
    with study.if_possible("better", "the comparison of the models"):
        comparison, leaders = models.comparison(study, classes.has_rare, classes.average)
        sections.insert(0, comparison)
    with study.if_possible("weak", "the test of each group"):
        if study.panels.keys and study.rankers:
            sections.append(slices.groups(study, study.rankers, "auc"))
        elif study.panels.keys:
            # A small group lacks some of many classes, and its mean of the rest is another metric.
            metric = "balanced_accuracy" if classes.has_rare and classes.number == 2 else "accuracy"
            sections.append(slices.groups(study, study.deciders, metric, average=classes.average))
    return sections, leaders, estimates


def _predictions(study: Study) -> tuple[Study, tuple[Section, list[Row], predictions.Classes]]:
    """Describe the predictions, and go on without tests of costs if the table cannot give them."""
    if study.prices:
        with study.if_possible("cost", "the limits and tests of costs"):
            return study, predictions.predictions(study)
        study = replace(study, tests_costs=False)
    return study, predictions.predictions(study)


def _sentence(headline: str) -> str:
    """A headline may open with a column's name, whose case must stay, or with `UNNAMED`."""
    return re.sub(f"^{UNNAMED}", UNNAMED.capitalize(), headline)


def _about(study: Study, leaders: set[str]) -> str:
    if all(model.name in leaders for model in study.rankers + study.deciders):
        return ""
    return (
        f"This is about the model in the lead on these rows: {in_words(sorted(leaders))}. "
        "The sections below cover every model."
    )


def _subject(study: Study, sizes: Row) -> str:
    facts = [f"{sizes['n'] + sizes['n_dropped']:,} rows", f"labels from {name_of(study.y_true)}"]
    facts += [] if study.pos_label is None else [f"{study.pos_label} is positive"]
    facts += [] if study.count is None else [f"counted by {name_of(study.count)}"]
    facts += [] if study.weight is None else [f"weighted by {name_of(study.weight)}"]
    facts += [] if study.cluster is None else [f"clustered by {name_of(study.cluster)}"]
    return " \u00b7 ".join(facts)


def _svg(chart: Chart, name: str) -> str:
    """Draw a chart as SVG, in which Vega has escaped all text. Its tooltips need no script."""
    svg: str = require("vl_convert").vegalite_to_svg(chart.to_dict(), allowed_base_urls=[])
    stride, seen = 1 + svg.count(_UNSEEN) // _MOST_TARGETS, itertools.count()

    def titled(mark: re.Match[str]) -> str:
        label, attributes = mark.groups()
        if "line mark" in attributes and ": " in label:  # describes only the line's first point
            return f"<path{attributes}/>"
        if _UNSEEN in attributes and next(seen) % stride:
            return ""
        lines = "\n".join(line for line in label.split("; ") if not line.startswith(_INTERNAL))
        return f"<path{attributes}><title>{lines}</title></path>"

    return _IDS.sub(rf"\g<1>{name}-", _DESCRIBED.sub(titled, svg))
