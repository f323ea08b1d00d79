"""A report as GitHub's Markdown."""

import re
from collections.abc import Mapping, Sequence

from polars_eval._report.content import Finding, Section, TextTable

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
"""What could start formatting, a tag, a formula, an emoji or a link. `y_true` needs no escape."""
_MENTION = re.compile(r"([@#])(?=\w)")
"""GitHub links these even when they are escaped, so an unseen word joiner follows them."""


def as_markdown(
    title: str, subject: str, answers: Mapping[str, list[Finding]], sections: list[Section]
) -> str:
    blocks = [f"# {_text(title)}", _text(subject), "## Verdict"]
    for question, findings in answers.items():
        blocks += [f"### {question}", _list(findings)]
    for section in sections:
        blocks += [f"## {_text(section.heading)}", _list(section.findings)]
        for table in section.tables:
            blocks += [_table(table), _text(table.caption)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str) -> str:
    """Write any text on one line, so that it reads as it is."""
    line = _MENTION.sub("\\1\u2060", " ".join(text.split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def _list(findings: list[Finding]) -> str:
    return "\n".join(
        f"- {each.status.capitalize()}: **{_text(each.sentence)}** {_text(each.detail)}"
        for each in findings
    )


def _table(table: TextTable) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_text, cells))} |"

    numbers = len(table.header) - table.text_columns
    rule = "|" + "---|" * table.text_columns + "--:|" * numbers
    return "\n".join([line(table.header), rule, *map(line, table.rows)])
