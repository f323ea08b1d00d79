"""Run the real dbt on a copy of the package and the example."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of what dbt reads."""
    folder = tmp_path_factory.mktemp("checkout")
    leftovers = shutil.ignore_patterns("dbt_packages", "target", "*.duckdb", "package-lock.yml")
    for part in ("sql/dbt", "examples/dbt", "data"):
        shutil.copytree(ROOT / part, folder / part, ignore=leftovers)
    return folder


@pytest.fixture(scope="session")
def dbt():
    """Give a function that runs a command in a project, and returns each node's result."""
    if not (find_spec("dbt") and find_spec("dbt.cli") and find_spec("dbt.adapters.duckdb")):
        pytest.skip("dbt is not installed; it takes the packages dbt-core and dbt-duckdb")
    quiet = {"DO_NOT_TRACK": "1"}

    def run(project, *arguments, exit_code=0):
        results = project / "target" / "run_results.json"
        results.unlink(missing_ok=True)
        command = [sys.executable, "-c", "from dbt.cli.main import cli; cli()", *arguments]
        done = subprocess.run(
            command, cwd=project, env=os.environ | quiet, capture_output=True, text=True
        )
        assert done.returncode == exit_code, done.stdout + done.stderr
        assert "Deprecat" not in done.stdout
        nodes = json.loads(results.read_text())["results"] if results.exists() else []
        return {node["unique_id"].split(".")[2]: node for node in nodes}

    return run
