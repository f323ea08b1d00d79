"""A finished report, and the forms that it takes."""

import os
from itertools import groupby
from pathlib import Path

import polars as pl

from polars_eval._errors import refusal
from polars_eval._report.content import QUESTIONS, Finding, Section
from polars_eval._report.markdown import as_markdown
from polars_eval._whole_files import check_target, whole_file


class Report:
    """What `report` found. It shows itself in a notebook, and prints as its verdict's headlines.

    Examples
    --------
    >>> import polars as pl
    >>> import polars_eval as pe
    >>> df = pl.DataFrame({"y_true": [1, 0] * 20, "y_pred": [1, 0] * 20})
    >>> print(df.eval.report())
    Is it good?
      good: y_pred beats the baseline.
    What does it cost?
      note: Costs are needed to put a price on its errors.
    How sure is this?
      note: Ranges in brackets are 95% confidence intervals, for independent rows.
    """

    def __init__(
        self, title: str, subject: str, verdict: list[Finding], sections: list[Section]
    ) -> None:
        self._title, self._subject, self._sections = title, subject, sections
        by_topic = groupby(verdict, lambda finding: finding.topic)
        self._answers = {QUESTIONS[topic]: list(findings) for topic, findings in by_topic}

    @property
    def findings(self) -> pl.DataFrame:
        """Every finding as `question, status, model, text`, with those of the verdict first.

        `status` is `"good"`, `"warning"`, `"bad"` or `"note"`. `model` is null where a finding is
        not about one model.
        """
        lists = [*self._answers.values(), *(section.findings for section in self._sections)]
        rows = [
            (QUESTIONS[each.topic], each.status, each.model, f"{each.sentence} {each.detail}")
            for findings in lists
            for each in findings
        ]
        schema = dict.fromkeys(("question", "status", "model", "text"), pl.String)
        return pl.DataFrame(rows, schema, orient="row")

    def to_markdown(self) -> str:
        """Give the verdict and the tables as Markdown, as for a pull request. It has no plots."""
        return as_markdown(self._title, self._subject, self._answers, self._sections)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report as one file, which appears whole or not at all.

        Parameters
        ----------
        path
            The file. It is Markdown if it ends in `.md`, and otherwise HTML that needs no network.

        Returns
        -------
        The path.
        """
        target = check_can_write(path)
        text = self.to_markdown() if _is_markdown(target) else self._html(is_page=True)
        with whole_file(target) as stream:
            stream.write(text.encode())
        return target

    def __repr__(self) -> str:
        lines = []
        for question, findings in self._answers.items():
            lines += [question, *(f"  {each.status}: {each.sentence}" for each in findings)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return self._html(is_page=False)

    def _html(self, *, is_page: bool) -> str:
        from polars_eval._report.page import as_html

        return as_html(
            title=self._title,
            subject=self._subject,
            answers=self._answers,
            sections=self._sections,
            is_page=is_page,
        )


def check_can_write(path: str | os.PathLike[str]) -> Path:
    """Refuse a bad path or a missing library before any long work."""
    from polars_eval.plot._drawing import require

    target = Path(path).expanduser()
    check_target(target)
    if target.suffix.lower() in (".csv", ".tsv", ".parquet", ".arrow", ".json", ".jsonl"):
        text = "{target} is named like a table, not a page; end the name in .html or .md"
        raise refusal(text, target=str(target))
    if not _is_markdown(target):
        require("vl_convert")
        require("jinja2")
    return target


def _is_markdown(target: Path) -> bool:
    return target.suffix.lower() == ".md"
