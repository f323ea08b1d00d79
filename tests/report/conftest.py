import os
import shutil
import subprocess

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


@pytest.fixture
def browser(tmp_path):
    """Open a file in Chromium, whose output is the page as it then stands."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("there is no Chromium on PATH")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --enable-logging=stderr"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [program, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]

    def show(path):
        return subprocess.run(
            [*command, path.as_uri()],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=True,
        )

    return show
