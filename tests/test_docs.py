"""The code in the README, the docs and the examples runs, and the reference is complete."""

import re
import runpy
from pathlib import Path

import polars as pl
import pytest

import polars_eval as pe
from polars_eval._metrics.registry import METRICS, SYNONYMS

ROOT = Path(__file__).parent.parent
_BOTH = ("sql", "thresholds", "which-test", "drift", "monitoring", "warehouse", "classes")
PAGES = ["README.md", *(f"docs/{name}.md" for name in _BOTH)]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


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
@pytest.mark.parametrize("page", PAGES)
def test_the_code_on_a_page_runs(page, beside_the_data):
    names, con = {}, pe.sql.connect()
    for code in blocks(page, "python"):
        exec(code, names)
    answers = [con.sql(query).fetchall() for query in blocks(page, "sql")]
    assert answers
    assert all(answers)


@pytest.mark.parametrize("page", ["conventions", "frames", "weak-spots"])
def test_the_python_on_a_page_runs(page, beside_the_data):
    exec("".join(blocks(f"docs/{page}.md", "python")), {})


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
