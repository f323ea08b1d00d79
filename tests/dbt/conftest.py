"""Run the real dbt on a copy of the package and the example."""

import functools
import json
import multiprocessing
import shutil
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import databases
from support.dbt import UNLISTED, Warehouse, compile_all, invoke
from support.engines import connection

ROOT = Path(__file__).parents[2]


@pytest.fixture
def checkout(tmp_path_factory):
    """A copy of what dbt reads."""
    folder = tmp_path_factory.mktemp("checkout")
    leftovers = shutil.ignore_patterns("dbt_packages", "target", "*.duckdb", "package-lock.yml")
    for part in ("sql/dbt", "examples/dbt", "data"):
        shutil.copytree(ROOT / part, folder / part, ignore=leftovers)
    return folder


@pytest.fixture(scope="session")
def dbt():
    """Give a function that runs a command in a project, and returns each node's result.

    It keeps what the last command `printed`, and the `worker` in whose process dbt runs.
    """
    if not (find_spec("dbt") and find_spec("dbt.cli") and find_spec("dbt.adapters.duckdb")):
        pytest.skip("dbt is not installed; it takes the packages dbt-core and dbt-duckdb")

    def run(project, *arguments, succeeds=True, **environment):
        results = project / "target" / "run_results.json"
        results.unlink(missing_ok=True)
        success, printed = worker.submit(invoke, project, arguments, environment).result()
        run.printed = printed
        assert success == succeeds, printed
        assert "Deprecat" not in printed
        assert results.exists() or success, printed
        nodes = json.loads(results.read_text())["results"] if results.exists() else []
        return {node["unique_id"].split(".")[2]: node for node in nodes}

    # One process serves every command, since starting dbt costs more than most of them.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        run.worker = worker
        yield run


@pytest.fixture(scope="session")
def postgres_target(dbt, request):
    """A profile's output for the tests' own server, but for its schema."""
    if not find_spec("dbt.adapters.postgres"):
        pytest.skip("dbt-postgres is not installed")
    return {"type": "postgres", "password": "", **request.getfixturevalue("postgres")}


@pytest.fixture(scope="session")
def warehouses(dbt, request, tmp_path_factory):
    """Give a function from the name of a dialect to its `Warehouse`."""
    # In one project, dbt parses the package only once.
    project, loaded = tmp_path_factory.mktemp("compiled"), defaultdict(set)

    @functools.cache
    def named(name):
        adapter = name.removesuffix(UNLISTED)
        if adapter == "duckdb":  # with the macros that the package's hook installs
            database = databases.DuckDB(connection())
        else:
            database = request.getfixturevalue(f"on_{adapter}")
        return Warehouse(name, database, partial(compile_all, dbt, project, name), loaded[adapter])

    return named
