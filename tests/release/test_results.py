"""Released calls keep their columns, types, rows and values, in every engine."""

import pytest
from release import running
from release.digest import assert_matches, with_types
from release.stored import TOPICS, entries, read

# A result is stored under its call in Python, or under its SQL if it has no other spelling.
RESULTS = [entry for topic in TOPICS for entry in entries(topic)]
PYTHON = [pytest.param(c, r, id=f"{v} {c}") for v, c, r in RESULTS if c != r.get("sql")]
SQL = [pytest.param(r, id=f"{v} {r['sql']}") for v, _, r in RESULTS if "sql" in r]
BOOTSTRAPS = [pytest.param(v, c, r, id=f"{v} {c}") for v, c, r in entries("bootstraps")]


@pytest.mark.parametrize(("call", "released"), PYTHON)
@pytest.mark.parametrize("mode", ["eager", "lazy"])
def test_a_call_keeps_its_result(mode, call, released):
    assert_matches(running.in_polars(call, lazy=mode == "lazy"), released, call)


@pytest.mark.sql
@pytest.mark.parametrize("released", SQL)
def test_a_query_keeps_its_result(released):
    expected = with_types(released, released["sql_types"]) if "sql_types" in released else released
    assert_matches(running.in_duckdb(released["sql"]), expected, released["sql"])


@pytest.mark.parametrize(("release", "call", "released"), BOOTSTRAPS)
def test_a_seeded_bootstrap_keeps_its_result(release, call, released):
    if running.numpy_draws() != read(release, "numpy"):
        pytest.skip(f"this NumPy draws other numbers from a seed than it did for {release}")
    assert_matches(running.in_polars(call), released, call)
