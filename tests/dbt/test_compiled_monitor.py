"""The macro `monitor` and the test `no_alarm`, in every dialect."""

import polars as pl
import pytest
from support.days import DAYS, SINCE
from support.dbt import DIALECTS, Suite, assert_as_in_python, compile_all
from support.dbt_tables import jinja

import polars_eval as pe

WATCH = {"period": "day", "since": 10, "tolerance": 0.01, "by": "region"}
DATED = WATCH | {"period": "date", "since": str(SINCE)}
FIXED = {"period": "day", "bound": 0.15, "tolerance": 0}
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "shop"}
NAMES = (*DIALECTS, "duckdb")
MACROS = Suite(
    [
        ("monitor", "days", DATED | {"metric": "f1"}),
        ("monitor", "days", FIXED | {"metric": "log_loss", "bound": 0.5, "horizon": 5}),
    ],
    [
        ("monitor", "days", WATCH | {"metric": "gini", **SAMPLE}),
        ("monitor", "days", WATCH | {"metric": "brier", "period": "text", "since": "2026-01-1"}),
        ("monitor", "days", DATED | {"count": "k", "max_dropped": 0.9, "level": 0.8}),
        ("monitor", "days", FIXED | {"metric": "tpr", "threshold": 0.4, "bound": 0.9}),
        ("monitor", "days", WATCH | {"since": "10", "metric": "auc"}),
        ("monitor", "nothing", FIXED | {"period": "shop"}),
    ],
    NAMES,
)
NORTH_UNANSWERED = ("north", 15, None)
SOUTH = ("south", DAYS.eval.monitor(**WATCH).filter("alarm")["day"][0], "alarm")
FAILURES = Suite(
    [
        (
            "test_no_alarm",
            "days",
            WATCH | {"within": 2},
            [NORTH_UNANSWERED, ("north", 29, "not judged"), SOUTH],
        )
    ],
    [
        (
            "test_no_alarm",
            "days",
            WATCH | {"within": "3", "tolerance": "0.01"},
            [NORTH_UNANSWERED, SOUTH],
        ),
        ("test_no_alarm", "days", WATCH | {"tolerance": 0.9, "max_dropped": 1}, [NORTH_UNANSWERED]),
        ("test_no_alarm", "days", WATCH | {"tolerance": 0.9, "column_name": "shop > 3"}, []),
        (
            "test_no_alarm",
            "days",
            FIXED | {"period": "day % 7 AS weekday", "max_dropped": 1, "column_name": "k > 1"},
            [(6, "not judged")],
        ),
        ("test_no_alarm", "nothing", FIXED | {"period": "shop"}, [(None, "not judged")]),
    ],
    NAMES,
)
NAMED_MONTHS = "CASE WHEN day < 9 THEN '2025-Mar' ELSE '2025-Apr' END AS named"
WEEK = "CASE WHEN day BETWEEN 6 AND 12 THEN region END AS week"
REFUSED = Suite(
    [("test_no_alarm", "days", WATCH | {"since": 6}, "needs 7 periods .* leaves it 6")],
    [
        ("monitor", "days", DATED | {"since": "11/01/2026"}, "cannot be a value of period"),
        ("monitor", "days", WATCH | {"since": "2026-01-11"}, "cannot be a value of period"),
        ("monitor", "days", WATCH | {"period": "nullif(day, 3) AS gap"}, "period .* holds null"),
        ("monitor", "days", FIXED | {"period": "region"}, "may not sort in time"),
        ("monitor", "days", FIXED | {"period": NAMED_MONTHS}, "may not sort in time"),
        ("monitor", "days", FIXED | {"period": "'Q1 ' || text AS quarter"}, "may not sort in time"),
        ("monitor", "days", FIXED | {"period": "'31012026' AS packed"}, "may not sort in time"),
        ("monitor", "days", WATCH | {"period": "text", "since": "20260111"}, "not written as"),
        ("monitor", "days", WATCH | {"by": WEEK, "since": 13}, "group .*north.* is still"),
        ("monitor", "scored", FIXED | {"period": "part"}, "still waiting"),
    ],
)


@MACROS.parametrize
def test_the_macro_gives_pythons_figures(warehouses, dialect, case):
    warehouse = warehouses(dialect)
    expected = pe.monitor(warehouse.frame(case[1]), **case[2])
    assert_as_in_python(MACROS.run(warehouse, case), expected, dialect)


@FAILURES.parametrize
def test_the_failures_are_alarms_silences_and_missing_predictions(warehouses, dialect, case):
    found = FAILURES.run(warehouses(dialect), case)
    shown = found.columns[: found.columns.index("problem") + 1]
    assert found[shown].sort(pl.all()).rows() == case[3]


@REFUSED.parametrize
def test_bad_periods_are_an_error_even_if_rows_are_only_counted(warehouses, dialect, case):
    warehouse = warehouses(dialect)
    with pytest.raises(warehouse.database.failure, match=f"polars_eval: .*{case[3]}"):
        REFUSED.run(warehouse, case, "SELECT count(*) AS failures FROM ({}) test")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"metric": "mean_cost"}, "too skewed"), ({"bound": 0.1}, "either since or bound")],
)
def test_a_bad_option_stops_the_compilation(dbt, tmp_path, options, message):
    with pytest.raises(AssertionError, match=message):
        compile_all(dbt, tmp_path, "postgres", [jinja("monitor", "days", WATCH | options)])
