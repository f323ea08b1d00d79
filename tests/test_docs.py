"""The code in the README, the docs and the examples runs, and prints what the pages show.

With `POLARS_EVAL_UPDATE_DOCS=1`, the pages are given what their code prints now.
"""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import polars_eval as pe
from polars_eval._metrics.registry import METRICS, SYNONYMS

ROOT = Path(__file__).parent.parent
DOCS = sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))
GUIDES = ["choose-a-model", "thresholds", "risk-model", "language-models", "monitoring"]
# A block of code, and the block of text right after it, which is what it prints.
EXAMPLE = re.compile(
    r"^```(?P<language>python|sql)\n(?P<code>.*?)^```\n(\n```text\n(?P<shown>.*?)^```)?",
    re.M | re.S,
)
AS_IN_THE_TUTORIAL = {
    "tbl_formatting": "NOTHING",
    "tbl_hide_dataframe_shape": True,
    "tbl_hide_column_data_types": True,
    "float_precision": 3,
}


def read(page):
    return (ROOT / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read(page), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture(autouse=True)
def _same_printing():
    """The examples change how tables print."""
    with pl.Config():
        yield


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.sql
@pytest.mark.parametrize("page", [p for p in ["README.md", *DOCS] if EXAMPLE.search(read(p))])
def test_a_page_shows_what_its_code_prints(page, beside_the_data, capsys):
    names, con = {}, pe.sql.connect()

    def with_output(example):
        if example["language"] == "python":
            exec(example["code"], names)
        else:
            rows = con.sql(example["code"]).pl()
            assert rows.height
            print(rows)
        printed = "".join(f"{line.rstrip()}\n" for line in capsys.readouterr().out.splitlines())
        if example["shown"] is None:
            return example[0]
        return f"```{example['language']}\n{example['code']}```\n\n```text\n{printed}```"

    with pl.Config(**AS_IN_THE_TUTORIAL):
        true_page = EXAMPLE.sub(with_output, read(page))
    if os.environ.get("POLARS_EVAL_UPDATE_DOCS"):
        (ROOT / page).write_text(true_page, "utf-8")
    assert read(page) == true_page


@pytest.mark.parametrize("name", ["tutorial", *GUIDES])
def test_the_tutorial_and_the_guides_show_all_that_they_print(name):
    examples = EXAMPLE.finditer(read(f"docs/{name}.md"))
    outputs = [each["shown"] for each in examples if "print(" in each["code"]]
    assert outputs
    assert all(outputs)


def test_the_command_line_page_shows_what_the_command_prints(beside_the_data):
    (session,) = blocks("docs/command-line.md", "console")
    command, shown = session.split("\n", 1)
    arguments = shlex.split(command.removeprefix("$ polars-eval"))
    program = [sys.executable, "-m", "polars_eval"]
    assert subprocess.check_output([*program, *arguments], text=True) == shown


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([\w-]+\.md)\)", read("docs/index.md"))
    assert {f"docs/{page}" for page in listed} == set(DOCS) - {"docs/index.md"}


def test_the_tallies_on_the_development_page_add_up(capsys):
    (code,) = blocks("docs/development.md", "python")
    exec(code, {})
    assert "Steps of 12 rows, 0 dropped" in capsys.readouterr().out


def test_the_readme_shows_what_the_quickstart_prints(capsys):
    runpy.run_path(str(ROOT / "examples" / "quickstart.py"))
    printed = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    assert printed == blocks("README.md", "text")[0].splitlines()
    assert len(printed) <= 24


def test_a_threshold_per_row_beats_any_single_one():
    names = runpy.run_path(str(ROOT / "examples" / "fraud_threshold.py"))
    assert names["per_row"]["total_cost"][0] < names["single"]["total_cost"][0]
    assert names["best"]["predicted_positives"].max() <= 500


def test_monitoring_finds_the_week_and_the_channel():
    names = runpy.run_path(str(ROOT / "examples" / "monitoring.py"))
    assert names["moved"].filter("drifted")["week"].to_list() == [9]
    assert names["worse"].drop_nulls("verdict")["week", "verdict"].rows() == [(9, "worse")]
    assert names["whom"].drop_nulls("verdict")["channel"].to_list() == ["mobile"]


def test_the_digits_are_nearly_always_in_the_top_three():
    names = runpy.run_path(str(ROOT / "examples" / "many_classes.py"))
    assert names["overall"]["accuracy"][0] < 0.98 < names["overall"]["top_k_accuracy"][0]
    assert names["shortlists"]["recall"].is_sorted()


def test_the_linear_model_is_shown_to_cost_less_than_the_stump():
    names = runpy.run_path(str(ROOT / "examples" / "model_selection.py"))
    assert names["tests"].filter(model_a="linear", model_b="stump")["better"].item() == "a"
    assert names["growth"]["test"].is_sorted()


def test_the_tally_in_the_warehouse_bounds_the_auc_and_keeps_the_cost():
    names = runpy.run_path(str(ROOT / "examples" / "warehouse.py"))
    rows, week = names["rows"], pl.col("day").str.to_date().dt.strftime("%W")
    exact = rows.eval.auc("is_fraud", "challenger", by=week)["auc"]
    assert exact.is_between(names["areas"]["auc_min"], names["areas"]["auc_max"]).all()
    costs = {"threshold": 0.1, "fn_cost": "amount", "fp_cost": 5, "by": week}
    expected = rows.eval.cost("is_fraud", "challenger", **costs)["total_cost"]
    assert names["costs"]["total_cost"].to_list() == pytest.approx(expected.to_list())


def test_every_metric_and_synonym_is_documented():
    page = (ROOT / "docs" / "metrics.md").read_text("utf-8")
    assert [name for name in (*METRICS, *SYNONYMS) if f"`{name}`" not in page] == []


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        (page.parent / (file or page.name), anchor)
        for page in pages
        for file, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        )
    ]
    assert [file for file, _ in links if not file.exists()] == []
    assert [
        (file, anchor) for file, anchor in links if anchor and anchor not in anchors(file)
    ] == []
