"""Mistakes that only all of a table's labels, taken together, can show."""

import duckdb
import pytest
from support.engines import connection

pytestmark = pytest.mark.sql

T = """WITH t AS (
    FROM (VALUES ('spam', 'SPAM', 'train'), ('ham', 'HAM', 'train'), ('spam', 'HAM', 'test'),
        ('ham', 'SPAM', 'test'), (NULL, 'HAM', 'test')) v(y, p, split)
), prices AS (
    SELECT a.y AS actual, b.p AS predicted, 2 AS cost FROM t a, t b
    WHERE a.y IS NOT NULL GROUP BY ALL
) """


def rows(query):
    return connection().execute(T + query).fetchall()


@pytest.mark.parametrize(
    ("call", "role"),
    [
        ("metrics('t', y, p, pos_label := 'spam')", "y_pred"),
        ("metrics('t', y, p, average := 'macro', by := 'y')", "y_pred"),
        ("class_metrics('t', y::ENUM('spam', 'ham'), p)", "y_pred"),
        ("cost('t', y, p)", "y_pred"),
        ("baseline('t', y, p)", "y_pred"),
        ("interval('t', y, p)", "y_pred"),
        ("fit_check('t', y, p)", "y_pred"),
        ("compare('t', y, p, trim(y))", "a"),
        ("compare('t', y, trim(y), p, 'recall', pos_label := 'spam')", "b"),
    ],
)
def test_a_verb_shows_both_sets(call, role):
    message = (
        f"y_true column '.*y.*' holds 'ham', 'spam' and {role} column 'p' holds 'HAM', 'SPAM', "
        "which share no label; spell the classes alike in both"
    )
    with pytest.raises(duckdb.Error, match=message):
        rows(f"SELECT count(*) FROM eval_{call}")


def test_a_fit_check_judges_the_whole_table():
    assert len(rows("FROM eval_fit_check('t', y, if(split = 'train', y, p || '?'))")) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [("len(y) - 4, 0.5", "found -1 and 0"), ("y, 0.5, pos_label := 'x'", "does not occur")],
)
def test_calibration_checks_its_labels(options, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(f"FROM eval_calibration('t', {options})")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT sum(count) FROM eval_confusion('t', y, p)", 4),
        ("SELECT fn FROM eval_class_metrics('t', y, p || '?', labels := ['ham'])", 2),
        ("SELECT f1 FROM eval_metrics('t', y, p || '?', 1, 'macro', labels := ['ham'])", 0),
        ("SELECT total_cost FROM eval_cost('t', y, p, costs := 'prices')", 8),
        (
            "SELECT difference FROM eval_compare('t', y, p, y[1:], 'mean_cost', costs := 'prices')",
            2,
        ),
        ("SELECT eval_accuracy(y, p) FROM t", 0),
        ("SELECT accuracy FROM eval_cost('t', y, p[:0])", 0),
        ("SELECT accuracy FROM eval_cost('t', y, if(y IS NULL, 'Ham', y))", 1),
        ("SELECT accuracy FROM eval_cost('t', len(y), len(p) + 5)", 0),
        ("SELECT accuracy FROM eval_cost('t', (len(y) - 4)::VARCHAR, (len(p) - 4)::VARCHAR)", 0.5),
    ],
)
def test_fair_uses_pass(query, expected):
    assert rows(query) == [(expected,)]
