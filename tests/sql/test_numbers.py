"""Types, Float32 edges, the scale of weights, and sizes."""

import duckdb
import pytest
from support.engines import connection

import polars_eval as pe

pytestmark = pytest.mark.sql

T = """WITH t AS (
    FROM (VALUES (1, 1, 0.9), (1, 1, 0.7), (1, 0, 0.3), (0, 1, 0.8), (0, 0, 0.2), (0, 0, 0.1))
    v(y, p, s)
) """


def rows(query):
    return connection().execute(T + query).fetchall()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM eval_auc('t', y, [s])", "y_score column .* not a number"),
        ("SELECT eval_auc(y, [s]::DECIMAL(2, 1)[1]) FROM t", "y_score column .* not a number"),
        ("FROM eval_roc('t', y, {v: s})", "y_score column .* not a number"),
        ("FROM eval_gains('t', y, s, weight := [s])", "weight column .* not a number"),
        ("FROM eval_metrics('t', y, s, threshold := [0.5])", "threshold column .* not a number"),
        ("FROM eval_compare('t', y, s, s, threshold := [0.5])", "threshold column .* not a number"),
        ("SELECT eval_brier(y, to_days(y)) FROM t", "INTERVAL, not a number"),
        ("FROM eval_cost('t', y, p, fp_cost := [s], fn_cost := 1)", "fp_cost .* not a number"),
        ("FROM eval_compare_folds('t', [s], s, true, 0.2)", "a column .* not a number"),
        ("FROM eval_confusion('t', {s: s}, {s: s})", "cast it to BOOLEAN, integer or text"),
        ("SELECT eval_accuracy(['a']::ENUM('a')[], ['a']::ENUM('a')[]) FROM t", "one label goes"),
        ("FROM eval_multiclass_auc('t', y, MAP {0: [s], 1: [s]})", "classes to numbers"),
        ("FROM eval_multiclass_auc('t', y, {'0': s, '1': current_date})", "classes to numbers"),
        ("FROM eval_kfold('t', 2, groups := ['a']::ENUM('a')[])", "ids must be integers or text"),
        (
            ", c AS (SELECT 0 AS actual, 1 AS predicted, '5' AS cost) "
            "FROM eval_cost('t', y, p, costs := 'c')",
            "'cost' has type VARCHAR, not a number",
        ),
        (
            ", c AS (SELECT 0.4 AS actual, 1 AS predicted, 5 AS cost) "
            "FROM eval_cost('t', y, p, costs := 'c')",
            "classes are Booleans, whole numbers or text",
        ),
    ],
)
def test_a_type_that_is_no_number_or_label_is_refused(query, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT list(bin) FROM eval_calibration('t', y, s::FLOAT)", [1, 2, 3, 7, 8, 9]),
        ("SELECT max(bin_low) FROM eval_calibration('t', y, s::FLOAT)", 0.9),
        ("SELECT ece FROM eval_score_metrics('t', y, if(y = 1, 0.7, 0.65)::FLOAT)", 0.475),
        ("SELECT tp FROM eval_thresholds('t', y, s::FLOAT, \"at\" := 0.7)", 2),
        (
            "SELECT tp FROM eval_best_threshold('t', y, s::FLOAT, 'recall', {threshold: 0.7})",
            2,
        ),
        (
            "SELECT fp FROM eval_best_threshold("
            "'t', y, s::FLOAT, 'fpr', at_most := {threshold: 0.3})",
            1,
        ),
        (
            "SELECT fp FROM eval_best_threshold("
            "'t', y, s::FLOAT, 'fpr', at_most := {threshold: 0.2})",
            2,
        ),
    ],
)
def test_a_float32_score_is_on_its_edge(query, expected):
    assert rows(query) == [(pytest.approx(expected),)]


WEIGHTED = [
    (
        "SELECT mcc, kappa, diagnostic_odds_ratio FROM eval_metrics('t', y, p, {})",
        (1 / 3, 1 / 3, 4),
    ),
    ("SELECT mcc, kappa FROM eval_metrics('t', y, p, average := 'weighted', {})", (1 / 3, 1 / 3)),
    ("SELECT auc, partial_auc FROM eval_auc('t', y, s, max_fpr := 0.5, {})", (7 / 9, 5 / 18)),
    ("SELECT average_precision, ks FROM eval_score_metrics('t', y, s, {})", (29 / 36, 2 / 3)),
    ("SELECT threshold, mcc FROM eval_best_threshold('t', y, s, 'mcc', {})", (0.3, 0.5**0.5)),
    ("SELECT max(informedness), max(lift) FROM eval_gains('t', y, s, {})", (2 / 3, 2)),
    ("SELECT count(*), sum(tpr) FROM eval_roc_hull('t', y, s, {})", (4, 7 / 3)),
    ("SELECT auc FROM eval_multiclass_auc('t', y, MAP {{0: -s, 1: s}}, {})", (7 / 9,)),
    ("SELECT mean_cost, savings / total_cost FROM eval_cost('t', y, p, {})", (1 / 3, 0.5)),
    ("SELECT count(*) FROM eval_calibration('t', y, s, {})", (6,)),
    ("SELECT eval_mcc(y, p, {0}), eval_accuracy(y, p, {0}) FROM t", (1 / 3, 2 / 3)),
    ("SELECT eval_auc(y, s, {0}), eval_ks(y, s, {0}) FROM t", (7 / 9, 2 / 3)),
]


@pytest.mark.parametrize(("query", "expected"), WEIGHTED)
def test_the_scale_of_the_weights_changes_no_ratio(query, expected):
    for weight in ("1e-300", "1e300"):
        assert rows(query.format(f"weight := {weight}")) == [pytest.approx(expected)]
    with pytest.raises(duckdb.Error, match="add up to more than a DOUBLE can hold; divide them"):
        rows(query.format("weight := 1e308"))


@pytest.mark.parametrize(
    "query",
    [
        "FROM eval_cost('t', y, p, {})",
        "FROM eval_thresholds('t', y, s, {})",
        "SELECT eval_mean_cost(y, p, {}) FROM t",
    ],
)
def test_costs_that_overflow_are_refused(query):
    with pytest.raises(duckdb.Error, match="weighted costs add up to more"):
        rows(query.format("fp_cost := 1e10, fn_cost := -1e10, weight := 1e300"))


@pytest.fixture(scope="module")
def small():
    return pe.sql.connect(config={"memory_limit": "500MB", "max_temp_directory_size": "0B"})


@pytest.mark.parametrize(
    "call",
    [
        "confusion('many', i % 4000, i % 4000, by := 'g')",
        "class_metrics('many', i, i + 1, labels := range(2000), by := 'i')",
        "thresholds('few', i % 2, i, \"at\" := range(10000), by := 'i')",
        "error_distribution(1000000000, 0.1)",
    ],
)
def test_a_result_that_cannot_fit_is_refused(small, call):
    many = "WITH many AS (SELECT i, i // 4000 AS g FROM range(60000) r(i))"
    few = "few AS (FROM range(10001) r(i))"
    with pytest.raises(duckdb.Error, match="over the limit of 100,000,000"):
        small.execute(f"{many}, {few} FROM eval_{call}").fetchall()
