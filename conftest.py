"""Where doctests run, what they may use without importing it, and the option `--each-once`."""

import polars as pl
import pytest

import polars_eval as pe

_IN_POLARS = ("eager", "lazy", "streaming", "in-memory")
_IN_DATABASES = ("duckdb", "postgres", "clickhouse", "sqlite")
_IN_DATABASES += ("trino", "databricks", "bigquery", "snowflake")
_ENGINES = (*_IN_POLARS, *_IN_DATABASES, "dev")  # `dev` is the dbt example's target for DuckDB.


def pytest_addoption(parser):
    parser.addoption(
        "--each-once",
        action="store_true",
        help="Run each test function once for each engine and verb that it has cases of.",
    )


def _subject(item):
    """Give a case's function, with its engine and its verb."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    engines = (value for value in parameters.values() if type(value) is str and value in _ENGINES)
    return item.nodeid.partition("[")[0], *engines, parameters.get("verb")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("each_once"):
        return
    first_cases = {}
    for item in items:
        first_cases.setdefault(_subject(item), item)
    kept = set(first_cases.values())
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = first_cases.values()


@pytest.fixture(autouse=True)
def _doctest_setting(request, doctest_namespace):
    doctest_namespace.update(pl=pl, pe=pe)
    if isinstance(request.node, pytest.DoctestItem):  # An example may write a file.
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
