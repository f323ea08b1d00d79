"""Each argument is evaluated once per row, however often a macro uses it."""

import itertools

import duckdb
import pytest
from support.engines import connection

import polars_eval as pe

pytestmark = pytest.mark.sql


@pytest.fixture(scope="module")
def con():
    con = connection().cursor()
    con.execute("CREATE TEMP TABLE t AS SELECT i, i // 6 AS g FROM range(12) r(i)")
    return con


# Each argument as a function of the row's number.
ARGUMENTS = {
    "y": "({} % 3 = 0)::INTEGER",
    "s": "{} * 7 % 10 / 10",
    "r": "{} % 5 / 5",
    "t": "{} % 4 / 4",
    "w": "{} % 5",
    "c": "{} + 1",
    "kind": "['a', 'b', 'c'][{} % 3 + 1]",
    "guess": "['a', 'b'][{} % 2 + 1]",
}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT eval_mcc({y}, {s}, threshold := {t}, weight := {w}) FROM t GROUP BY g ORDER BY g",
        "SELECT eval_accuracy({kind}, {guess}) FROM t",
        "SELECT eval_mean_cost({y}, {s}, threshold := 0.5, fp_cost := {c}, fn_cost := {w}) FROM t",
        "SELECT eval_auc({y}, {s}) FROM t",
        "SELECT eval_ks({kind}, {s}, pos_label := 'a', weight := {w}) FROM t",
        "SELECT eval_log_loss({y}, {s}, weight := {w}) FROM t",
        "FROM eval_cost('t', {y}, {s}, threshold := {t}, fp_cost := {c}, fn_cost := 1)",
        "FROM eval_class_metrics('t', {kind}, {guess}, weight := {w})",
        "FROM eval_auc('t', {y}, {s})",
        "FROM eval_auc('t', {y}, {s}, count := {w})",
        "FROM eval_auc('t', {y}, {s}, resolution := 4)",
        "FROM eval_roc('t', {y}, {s})",
        "FROM eval_roc('t', {y}, {s}, weight := {w})",
        "FROM eval_roc('t', {y}, {s}, resolution := 4)",
        "FROM eval_gains('t', {y}, {s}, bins := 2) LIMIT 9",
        "FROM eval_best_threshold('t', {y}, {s}, 'f1', weight := {w})",
        "FROM eval_best_threshold('t', {y}, {s}, 'f1', resolution := 4)",
        "FROM eval_tally('t', {kind}, {s}, {guess}, weight := {c}, count := {w})",
        "FROM eval_roc_hull('t', {y}, {s}, weight := {w}, model := {guess})",
        "FROM eval_multiclass_auc('t', {y}, MAP {{0: {r}, 1: {s}}})",
        "FROM eval_multiclass_metrics('t', {y}, [{r}, {s}], count := {w})",
        "FROM eval_multilabel_metrics('t', [{kind}], [{guess}, 'c'], weight := {w})",
        "FROM eval_compare('t', {y}, {s}, {r}, threshold := {t})",
        "FROM eval_compare_folds('t', {s}, {r}, true, 0.2)",
    ],
)
def test_a_sequence_advances_once_per_row(con, query):
    used = [name for name in ARGUMENTS if f"{{{name}}}" in query]
    for name in used:
        con.execute(f"CREATE OR REPLACE TEMP SEQUENCE {name}_calls MINVALUE 0 START 0")
    counted = {name: ARGUMENTS[name].format(f"nextval('{name}_calls')") for name in used}
    steady = {name: ARGUMENTS[name].format("i") for name in used}
    expected = con.execute(query.format(**steady)).fetchall()
    assert con.execute(query.format(**counted)).fetchall() == [*map(pytest.approx, expected)]
    for name in used:
        assert con.execute(f"SELECT nextval('{name}_calls')").fetchall() == [(12,)]


def test_a_users_function_is_called_once_per_row(con):
    calls = itertools.count()
    con.create_function("ask", lambda _: next(calls) % 4 == 0, [int], bool, side_effects=True)
    assert con.execute("SELECT eval_recall(true, ask(i)) FROM t").fetchall() == [(0.25,)]
    assert next(calls) == 12


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT eval_f1(true, random()) FROM t", "y_pred holds 0.* pass threshold"),
        ("SELECT eval_auc(i % 3 - 1, random()) FROM t", "found -1 and 0"),
        ("SELECT eval_accuracy('i', uuid()::VARCHAR) FROM t", "without single quotes"),
        ("FROM eval_auc('t', true, random(), weight := -i)", r"weight column '\(?-\(?i\)?' holds"),
        ("FROM eval_metrics('t', true, random())", r"y_pred column 'random\(\)' holds 0"),
    ],
)
def test_volatile_arguments_are_checked(con, query, message):
    with pytest.raises(duckdb.Error, match=message):
        con.execute(query).fetchall()


def test_an_argument_may_be_a_subquery(con):
    query = """
        SELECT eval_recall(g, i, threshold := (SELECT 9)), eval_auc((SELECT 1) - g, i / (SELECT 2))
        FROM t"""
    assert con.execute(query).fetchall() == [(0.5, 0)]


def test_steady_arguments_are_not_held_in_memory():
    with pe.sql.connect(config={"memory_limit": "40MB", "threads": 1}) as con:
        query = "SELECT eval_recall(i % 2, round(i % 4 / 4, 2), 0.5) FROM range(3000000) r(i)"
        assert con.execute(query).fetchall() == [(0.5,)]
