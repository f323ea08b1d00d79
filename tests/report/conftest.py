import pytest
from support.pages import Page

import polars_eval as pe


@pytest.fixture
def rendered(tmp_path):
    """Write a report, and read it."""

    def report(frame, *args, **options):
        path = pe.report(frame, *args, path=tmp_path / "report.html", **options)
        return Page(path.read_text(encoding="utf-8"))

    return report


@pytest.fixture
def report(rendered, monkeypatch):
    """The same for a test of the words: charts are built, but not rendered, which is slow."""
    monkeypatch.setattr("polars_eval._report.page._svg", lambda chart: f"[{chart.title}]")
    return rendered
