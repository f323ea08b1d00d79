"""The site builds strictly, needs no network, and has a page for every public name."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import polars_eval as pe

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    pytest.importorskip("zensical", reason="the site needs the `docs` extra")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "scripts/build_site.py", folder]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    return folder / "html"


def python_names():
    for module in (pe, pe.expr, pe.plot, pe.sql):
        prefix = module.__name__.replace("polars_eval", "pe")
        yield from (
            f"{prefix}.{name}" for name in module.__all__ if callable(getattr(module, name))
        )
    yield from ("pe.spark.kfold", "pe.spark.holdout", "Table.tally_sql", "Calibrator.from_table")


def duckdb_names():
    query = "SELECT function_name FROM duckdb_functions() WHERE starts_with(function_name, 'eval_')"
    with pe.sql.connect() as con:
        return [name for (name,) in con.sql(query).fetchall()]


def dbt_names():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "sql/dbt/macros").rglob("*.sql"))
    declared = re.findall(r"{%-? *(macro|test) ([a-z]\w*)\(", source)
    return [f"{name} (dbt {kind})" for kind, name in declared if "__" not in name]


def command_names():
    printed = subprocess.check_output([sys.executable, "-m", "polars_eval", "--help"], text=True)
    names = re.findall(r"^  (\S+)", printed.partition("Commands:")[2], re.M)
    return [f"polars-eval {name}" for name in names]


@pytest.mark.parametrize("list_names", [python_names, duckdb_names, dbt_names, command_names])
def test_no_name_is_missing(site, list_names):
    reference = "".join(path.read_text("utf-8") for path in site.glob("reference/*/*.md"))
    names = set(list_names())
    assert len(names) > 20
    assert names - set(re.findall(r"^##? (.*)", reference, re.M)) == set()


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("functions/compare", "whose rows are not independent"),
        ("functions/CrossValidation-class", "<code>predictions</code>"),
        ("duckdb/eval_auc", "The quoted name of a table"),
        ("dbt/test_metric", "The lowest value that passes."),
        ("commands/compare", "--threshold-a"),
    ],
)
def test_a_page_describes_the_parameters(site, page, text):
    assert text in (site / f"reference/{page}.html").read_text("utf-8")


def test_nothing_is_fetched(site):
    remote = re.compile(r"<(?:script|link|img|iframe)\b[^>]*=\"(?:https?:)?//[^>]*>")
    assert [
        tag for page in site.rglob("*.html") for tag in remote.findall(page.read_text("utf-8"))
    ] == []


def linked_from(page):
    links = re.findall(r"\]\(([^)#:]+\.md)[)#]", page.read_text("utf-8"))
    return {(page.parent / link).resolve() for link in links}


def test_llms_txt_leads_to_every_page(site):
    listed = linked_from(site / "llms.txt")
    reached = listed.union(*(linked_from(page) for page in listed if page.name == "index.md"))
    pages = {*site.glob("*.md"), *site.glob("reference/*/*.md")} - {site / "index.md"}
    assert {page.resolve() for page in pages} - reached == set()


def test_links_out_of_docs_are_followed(site):
    examples = list(site.glob("repository/examples/*.py.md"))
    assert examples
    for page in examples:
        assert (ROOT / "examples" / page.stem).read_text("utf-8") in page.read_text("utf-8")
