"""Assemble the sections and write the page."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.columns import name_of
from polars_eval._report import contrasts, predictions, scores
from polars_eval._report.files import check_target, whole_file
from polars_eval._report.parts import QUESTIONS, Finding, Section, percent
from polars_eval._report.study import UNNAMED, Study
from polars_eval.plot._drawing import Chart, require

_DESCRIBED = re.compile(r'<path aria-label="([^"]*)" role="graphics-symbol"([^<>]*)/>')
_IDS = re.compile(r'(<clipPath id="|<g [^<>]*clip-path="url\(#)')
_INTERNAL = ("legend: ", "order: ", "area: ", "shade: ", "row: ", "text: ")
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
    sections, sizes = _sections(study)
    findings = [finding for section in sections for finding in section.findings]
    findings = [_as_sentence(finding) for finding in (*findings, _left_out(sizes))]
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    html = environment.from_string(source, {"svg": _svg}).render(
        title=title,
        subject=_subject(study),
        level=f"{study.level * 100:g}%",
        answers={
            ask: [f for f in findings if f.topic == topic] for topic, ask in QUESTIONS.items()
        },
        sections=[section for section in sections if section.tables],
    )
    with whole_file(target) as stream:
        stream.write(html.encode())
    return target


def _sections(study: Study) -> tuple[list[Section], pl.DataFrame]:
    """Give the sections, and each model's `n` and `n_dropped`."""
    sections, headlines = [], []
    if study.rankers:
        rankers = [scores.measure(study, model) for model in study.rankers]
        sections += [scores.ranking(rankers), scores.cheapest(study, rankers)]
        headlines.append((study.rankers, "auc", [ranker.area for ranker in rankers]))
    if study.deciders:
        section, accuracies = predictions.predictions(study)
        sections.append(section)
        headlines.append((study.deciders, "accuracy", accuracies))
    sections.insert(1, contrasts.challengers(study))
    if study.panels.keys:
        sections.append(contrasts.groups(study, *headlines[0]))
    sizes = pl.DataFrame([row for *_, rows in headlines for row in rows])
    return sections, sizes.select("model", "n", "n_dropped").unique(maintain_order=True)


def _as_sentence(finding: Finding) -> Finding:
    """A headline may open with a column's name, whose case must stay, or with `UNNAMED`."""
    return replace(finding, headline=re.sub(f"^{UNNAMED}", UNNAMED.capitalize(), finding.headline))


def _left_out(sizes: pl.DataFrame) -> Finding:
    rows = sizes["n"][0] + sizes["n_dropped"][0]
    dropped = sizes["n_dropped"].to_list()
    if not any(dropped):
        detail = f"All {rows:,} have a label and an output from every model."
        return Finding(
            "rows", "plain", "No rows were left out.", detail if rows else "There are none."
        )
    most = max(dropped)
    count = f"{'' if min(dropped) == most else 'Up to '}{most:,} of {rows:,} rows"
    each = ", ".join(f"{n:,} ({percent(n / rows)}) for {model}" for model, _, n in sizes.rows())
    headline = f"{count} {'was' if most == 1 else 'were'} left out."
    return Finding("rows", "bad", headline, f"A label or the model's output is missing in {each}.")


def _subject(study: Study) -> str:
    facts = [f"{study.frame.height:,} rows", f"labels from {name_of(study.y_true)}"]
    facts += [] if study.pos_label is None else [f"{study.pos_label} is positive"]
    facts += [] if study.weight is None else [f"weighted by {name_of(study.weight)}"]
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
