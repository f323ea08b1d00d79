"""Write a dbt project, and run the real dbt on it."""

import contextlib
import io
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from support.dbt_tables import TABLES, jinja
from support.engines import assert_same

PACKAGE = Path(__file__).parents[2] / "sql" / "dbt"
UNLISTED = "_unlisted"
"""Ends the name of a dialect in which dbt cannot list the columns, as those of a CTE."""
DIALECTS = ("postgres", "clickhouse", "trino", "databricks", "bigquery", "snowflake")
_QUICK = ("postgres", "postgres_unlisted")
_SETTINGS = {
    "postgres": "SET jit = off",
    "databricks": "SET spark.sql.analyzer.maxIterations = 1000",
}
_COLUMNS = {f"dbt_{table}": frame.columns for table, frame in TABLES.items()}
_OWN_FIRST = {"macro_namespace": "polars_eval", "search_order": ["own", "polars_eval"]}
_TARGET = """
{% macro default___adapter() %}{{ return(model.name.split('_')[0]) }}{% endmacro %}
{% macro default___columns(relation) %}
    {% set names = [] %}
    {% for name in LISTED[relation] %}
        {% set is_folded = model.name == 'snowflake' and name.islower() and name.isidentifier() %}
        {% do names.append(name | upper if is_folded else name) %}
    {% endfor %}
    {{ return(none if '_' in model.name else names) }}
{% endmacro %}
"""
"""Has an analysis compile for the dialect that it is named after."""


def write_project(folder, target, files):
    """Write the files, each text or JSON, beside a profile whose one output is `target`."""
    every = {
        "dbt_project.yml": {"name": "own", "profile": "own"},
        "profiles.yml": {"own": {"target": "only", "outputs": {"only": target}}},
    }
    for name, content in (every | files).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def invoke(project, arguments, environment):
    """Run a command in this process, which dbt alters. Give its success and what it printed."""
    os.environ.update(environment, DO_NOT_TRACK="1")
    os.chdir(project)
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        done = dbtRunner().invoke([*arguments, "--log-level-file", "none"])
    # Let other processes open the database file.
    DuckDBConnectionManager.close_all_connections()
    return done.success, f"{printed.getvalue()}{done.exception or ''}"


def compile_all(dbt, project, name, calls, listed=_COLUMNS):
    """Give the SQL of each call in a dialect, with no connection to its database."""
    files = {
        "dbt_project.yml": {"name": "own", "profile": "own", "dispatch": [_OWN_FIRST]},
        "macros/target.sql": _TARGET.replace("LISTED", json.dumps(listed)),
        f"analyses/{name}.sql": "\n-- next\n".join(calls),
    }
    write_project(project, {"type": "duckdb", "path": ":memory:"}, files)
    shutil.copytree(PACKAGE, project / "dbt_packages" / "polars_eval", dirs_exist_ok=True)
    nodes = dbt(project, "compile", "--select", name, "--vars", "{polars_eval_install: false}")
    return dict(zip(calls, nodes[name]["compiled_code"].split("-- next"), strict=True))


class Warehouse:
    """Runs the package's macros on the `TABLES`, in one database."""

    def __init__(self, name, database, compile_calls, loaded):
        self.name, self.database = name, database
        self._compile, self._compiled, self._loaded = compile_calls, {}, loaded

    def frame(self, table):
        """Give a table as this database holds it."""
        frame = TABLES[table]
        return frame if self.database.has_float32 else frame.cast({pl.Float32: pl.Float64})

    def sql(self, call, among):
        """Compile a call, and with it the others that its module has for this database."""
        if call not in self._compiled:
            self._compiled |= self._compile(list(dict.fromkeys([call, *among])))
        return self._compiled[call]

    def run(self, table, sql):
        if table not in self._loaded:
            self.database.load(f"dbt_{table}", TABLES[table])
            self._loaded.add(table)
        if self.name.startswith(("postgres", "databricks")):  # as dbt does before a statistic
            self.database.run(_SETTINGS[self.database.name])
        # fakesnow gives every variant the type JSON, and takes any value in the place of one.
        result = self.database.query(sql.replace("typeof(to_variant(", "typeof(("))
        return result.rename(_as_asked) if self.name == "snowflake" else result


def _as_asked(name):
    return name.lower() if name.isidentifier() else name


class Suite:
    """Calls `(macro, table, options, ...)` for every dialect, and `more` for the quickest."""

    def __init__(self, everywhere, more=(), names=DIALECTS):
        every = [*everywhere, *more]
        in_full = (*_QUICK, *os.environ.get("POLARS_EVAL_DATABASES", "").split())
        self._cases = {name: every if name in in_full else everywhere for name in names}

    def parametrize(self, test):
        cases = [
            pytest.param(name, case, id=f"{name}-{case[0]}-{place}")
            for name, own in self._cases.items()
            for place, case in enumerate(own)
        ]
        return pytest.mark.parametrize(("dialect", "case"), cases)(test)

    def run(self, warehouse, case, around="{}"):
        calls = [jinja(*each[:3]) for each in self._cases[warehouse.name]]
        return warehouse.run(case[1], around.format(warehouse.sql(jinja(*case[:3]), calls)))


def assert_as_in_python(found, expected, dialect):
    """Only the limits and the p-values rest on an approximate distribution."""
    integers = pl.selectors.integer()
    found, expected = found.cast({integers: pl.Int64}), expected.cast({integers: pl.Int64})
    assert found.schema == expected.schema
    if not dialect.startswith(("postgres", "duckdb")):  # whose rows come in order
        found, expected = (
            each.sort(pl.exclude(pl.Float64), pl.col(pl.Float64).round_sig_figs(7))
            for each in (found, expected)
        )
    limits = [name for name in ("ci_low", "ci_high") if name in expected]
    chances = [name for name in ("p_value", "p_adjusted") if name in expected]
    assert_same(found.drop(*limits, *chances), expected.drop(*limits, *chances))
    assert_same(found[chances], expected[chances], abs_tol=1e-3)
    for limit in limits:
        width = expected["ci_high"] - expected["ci_low"]
        assert found[limit].is_null().equals(expected[limit].is_null()), (found, expected)
        is_near = (found[limit] - expected[limit]).abs() <= 1e-3 * width + 1e-12
        assert (is_near | (found[limit] == expected[limit])).all(), (found, expected)
