"""What only SQL has: installing, sources, hygiene and the shell."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from engines import ENGINES, connection
from test_errors import IN_THE_DATA, cases, table
from test_scores import TIES

import polars_eval as pe
from polars_eval._formulas.catalogue import GLOSSARY, METRICS, SYNONYMS

pytestmark = pytest.mark.sql
ROOT = Path(__file__).parent.parent


def rows(query, con=None):
    return (con or connection()).sql(query).fetchall()


def test_the_single_file_is_in_step():
    text = (ROOT / "sql" / "polars_eval.sql").read_text(encoding="utf-8")
    assert text == pe.sql.script(), "run `python sql/generate.py`"


def test_the_quickstart_runs_in_the_real_shell():
    shell = shutil.which("duckdb", path=Path(sys.executable).parent)
    with (ROOT / "examples" / "quickstart.sql").open() as script:
        output = subprocess.check_output(
            [shell, "-bail", "-csv"], stdin=script, cwd=ROOT, text=True
        )
    data = ROOT / "data" / "breast_cancer.parquet"
    area = rows(f"SELECT auc FROM eval_auc('{data}', diagnosis = 'malignant', logistic)")
    assert f"569,0,{area[0][0]}" in output


def test_every_verb_and_aggregate_has_a_commented_macro():
    found = rows("""
        SELECT function_name, function_type, comment FROM duckdb_functions()
        WHERE function_name ^@ 'eval_'""")
    assert all(comment for _, _, comment in found)
    python_only = {"cross_validate", "cv", "plot", "report"}
    verbs = {name for name in dir(TIES.eval) if not name.startswith("_")} - python_only
    assert {f"eval_{v}" for v in verbs} <= {
        name for name, kind, _ in found if kind == "table_macro"
    }
    assert {f"eval_{m}" for m in METRICS} <= {name for name, kind, _ in found if kind == "macro"}


def test_both_engines_know_the_same_names_and_directions():
    assert rows("SELECT __eval_glossary_names()") == [(list(GLOSSARY),)]
    for name, metric in METRICS.items():
        direction = {True: 1, False: -1, None: None}[metric.higher_is_better]
        assert rows(f"SELECT __eval_direction('{name}')") == [(direction,)]
    for synonym, name in SYNONYMS.items():
        assert rows(f"SELECT __eval_canonical('{synonym}')") == [(name,)]


def test_sources(tmp_path):
    TIES.head(4).write_parquet(tmp_path / "a.parquet")
    TIES.tail(6).write_parquet(tmp_path / "b.parquet")
    TIES.write_parquet(tmp_path / "whole.pq.parquet")
    con = pe.sql.connect()
    con.execute(f"CREATE SCHEMA s; CREATE TABLE s.t AS FROM '{tmp_path}/?.parquet'")
    con.execute("CREATE VIEW v AS FROM s.t")
    for source in ("s.t", "v", "cte", f"{tmp_path}/whole.pq.parquet", f"{tmp_path}/?.parquet"):
        query = f"WITH cte AS (FROM v) FROM eval_auc('{source}', y_true, y_score)"
        assert rows(query, con) == [(10, 0, 0.56)]


@pytest.mark.parametrize(
    ("inner", "outer"),
    [
        ("eval_auc('t', y_true, y_score)", "eval_gate('made', at_least := {auc: 0.5})"),
        ("eval_roc('t', y_true, y_score)", "eval_auc('made', tp > 2, fpr)"),
        ("eval_holdout('t')", "eval_kfold('made', 2)"),
        (
            "eval_metrics('t', y_true, y_score, threshold := 0.5, by := 'y_true')",
            "eval_compare_folds('made', accuracy, error_rate, true, 0.5)",
        ),
    ],
)
def test_a_view_over_one_macro_is_a_source_for_another(inner, outer):
    ENGINES["duckdb"].table("t", TIES)
    results = []
    for kind in ("VIEW", "TABLE"):
        connection().execute(f"CREATE {kind} made AS FROM {inner}")
        try:
            results.append(rows(f"FROM {outer}"))
        finally:
            connection().execute(f"DROP {kind} made")
    assert results[0] == results[1] != []


def test_every_verb_binds_its_source_before_any_private_macro():
    """DuckDB 2 takes a macro that it meets again inside a view for endless recursion."""
    verbs = re.findall(r"MACRO (eval_\w+)\(\s*source[^;]*? AS TABLE\n(.*)", pe.sql.script())
    assert len(verbs) > 20
    assert [name for name, line in verbs if not line.startswith("WITH __eval_from AS")] == []


@pytest.mark.parametrize(
    "call",
    [
        "eval_auc('once', y_true, y_score)",
        "eval_auc('once', y_true, y_score, weight := 2)",
        "eval_score_metrics('once', y_true, y_score)",
        "eval_cost('once', y_true, y_score, threshold := 0.5)",
    ],
)
def test_a_source_is_scanned_once(tmp_path, call):
    TIES.write_parquet(tmp_path / "t.parquet")
    con = pe.sql.connect()
    con.execute(f"CREATE VIEW once AS FROM '{tmp_path}/t.parquet'")
    plan = con.execute(f"EXPLAIN (FORMAT json) FROM {call}").fetchall()[0][1]
    assert plan.count('"Function": "PARQUET_SCAN"') == 1


@pytest.mark.parametrize(
    "query",
    [
        "FROM eval_auc('t', 'y_true', y_score)",
        "FROM eval_roc('t', y_true, 'y_score')",
        "FROM eval_confusion('t', 'y_true', 'y_true')",
        "FROM eval_metrics('t', 'y_true', 'y_true', pos_label := 'y_true')",
        "FROM eval_auc('t', y_true, y_score, weight := 'y_score')",
        "SELECT eval_accuracy('y_true', 'y_true') FROM t",
        "SELECT eval_auc('y_true', y_score, pos_label := 'a') FROM t",
    ],
)
def test_a_quoted_column_is_caught(query):
    ENGINES["duckdb"].table("t", TIES)
    with pytest.raises(duckdb.Error, match="without single quotes"):
        rows(query)


@cases(IN_THE_DATA)
def test_errors_survive_keeping_no_column(
    monkeypatch, verb, aggregate, columns, changes, options, message
):
    engine = ENGINES["duckdb"]
    monkeypatch.setattr(engine, "select", "count(*)")
    with pytest.raises(duckdb.Error, match=message):
        engine.verb(verb, table(**changes), *columns, **options)


def test_results_ignore_the_sessions_settings():
    con = pe.sql.connect()
    con.register("t", TIES.with_columns(g=TIES["y_score"] > 0.6).to_arrow())
    calls = ["roc", "auc", "gains", "calibration", "roc_hull", "score_metrics"]
    queries = [f"FROM eval_{verb}('t', y_true, y_score, by := 'g')" for verb in calls]
    before = [rows(query, con) for query in queries]
    con.execute("SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'")
    con.execute("SET integer_division = true; SET preserve_insertion_order = false")
    assert [rows(query, con) for query in queries] == before


def test_a_read_only_database_takes_temporary_macros(tmp_path):
    duckdb.connect(path := str(tmp_path / "db.duckdb")).close()
    query = "SELECT eval_auc(y, p) FROM (VALUES (1, 2), (0, 1)) t(y, p)"
    with duckdb.connect(path, read_only=True) as con:
        with pytest.raises(pe.EvalError, match="temporary=True"):
            pe.sql.install(con)
        pe.sql.install(con, temporary=True)
        assert rows(query, con) == [(1,)]
    with pe.sql.connect(path, read_only=True) as con:
        assert rows(query, con) == [(1,)]


def test_installing_joins_the_callers_transaction():
    con, count = (
        duckdb.connect(),
        "SELECT count(*) FROM duckdb_functions() WHERE function_name = 'eval_f1'",
    )
    con.begin()
    pe.sql.install(con)
    assert rows(count, con) == [(1,)]
    con.rollback()
    assert rows(count, con) == [(0,)]


def test_a_failed_install_leaves_nothing(monkeypatch):
    con, broken = duckdb.connect(), pe.sql.script() + "SELECT error('interrupted');"
    monkeypatch.setattr(pe.sql, "script", lambda: broken)
    with pytest.raises(duckdb.Error, match="interrupted"):
        pe.sql.install(con)
    assert rows("FROM duckdb_functions() WHERE function_name ^@ 'eval_'", con) == []
