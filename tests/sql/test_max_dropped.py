"""eval_gate's bound on the share of rows that were left out."""

import duckdb
import pytest
from support.engines import connection

pytestmark = pytest.mark.sql


def gate(result, options):
    return connection().sql(f"WITH r AS ({result}) FROM eval_gate('r', {options})").fetchall()


def test_a_model_that_answers_one_row_in_four_fails():
    result = """
        WITH t AS (FROM (VALUES (1, 1), (0, NULL), (1, NULL), (0, NULL)) t(y, p))
        FROM eval_metrics('t', y, p)"""
    bounds = "at_least := {accuracy: 0.9}, at_most := {fp: 0}, max_dropped := 0.1"
    assert gate(result, bounds) == [
        ("accuracy", 1, "at_least", 0.9, True),
        ("fp", 0, "at_most", 0, True),
        ("dropped_share", 0.75, "at_most", 0.1, False),
    ]
    with pytest.raises(duckdb.Error, match=r"dropped_share is 0\.75, not at most 0\.1"):
        gate(result, f"{bounds}, strict := true")


@pytest.mark.parametrize(
    ("result", "value", "passed"),
    [
        ("SELECT 7 AS n, 3 AS n_dropped", 0.3, True),
        ("SELECT 1 AS n, 1 AS n_dropped, 0 AS dropped_share", 0.5, False),
        ("SELECT 0 AS n, 0 AS n_dropped", None, False),
        ("SELECT 1 AS n, 0 AS n_dropped WHERE false", None, False),
    ],
)
def test_it_is_a_bound_by_itself(result, value, passed):
    assert gate(result, "max_dropped := 0.3") == [("dropped_share", value, "at_most", 0.3, passed)]


@pytest.mark.parametrize(
    ("columns", "share", "message"),
    [
        ("1 AS n", "0", "needs the numeric columns n and n_dropped"),
        ("'1' AS n, 0 AS n_dropped", "0", "needs the numeric columns n and n_dropped"),
        ("1 AS n, 0 AS n_dropped", "5", "max_dropped := 5 is out of range"),
        ("1 AS n, 0 AS n_dropped", "'a'", "max_dropped := 'a' is out of range"),
    ],
)
def test_bad_input(columns, share, message):
    with pytest.raises(duckdb.Error, match=message):
        gate(f"SELECT {columns}", f"max_dropped := {share}")
