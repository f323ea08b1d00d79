"""Neither the session's settings nor a column's collation changes a result."""

from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from support.calls import COSTS, TABLE
from support.engines import assert_same

import polars_eval as pe
import polars_eval.spark

# Two instants that New York's clocks both show as 1:30.
NIGHT = [datetime(2025, 11, 2, hour, 30, tzinfo=UTC) for hour in (5, 6)]
TIMED = TABLE.with_columns(
    at=pl.Series(NIGHT).gather(TABLE["h"]),
    day=date(2025, 3, 9),
    id=pl.Series([Decimal(2**63 + 3**i) for i in range(40)]).gather(TABLE["amount"]),
)
CASED = pl.DataFrame(
    {
        "y": ["a", "A", "a ", "a", "A", "a"],
        "guess": ["A", "a", "a", "a", "A", "a "],
        "p": [0.9, 0.8, 0.3, 0.2, 0.5, 0.6],
        "g": ["x", "x", "X", "X", "x ", "x "],
    }
).with_columns(listed=pl.concat_list("g"), nested=pl.struct("g"))


@pytest.fixture
def unusual_settings(setting):
    setting("spark.sql.ansi.enabled", "false")
    setting("spark.sql.caseSensitive", "TRUE")
    setting("spark.sql.session.timeZone", "America/New_York")
    setting("spark.sql.decimalOperations.allowPrecisionLoss", "false")
    setting("spark.sql.parser.quotedRegexColumnNames", "true")


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("class_metrics", ("kind", "guess"), {"by": ["at", "day"]}),
        ("auc", ("y", "p"), {"by": "at", "weight": "w", "max_fpr": 0.3}),
        ("thresholds", ("y", "p"), {"at": [0.3, 0.7], **COSTS}),
        ("calibration", ("y", "p"), {"weight": "w"}),
        ("kfold", (), {"groups": ["id", "amount"], "stable": True, "k": 2**31 - 1}),
    ],
    ids=str,
)
@pytest.mark.usefixtures("unusual_settings")
def test_settings_change_no_result(engine, verb, columns, options):
    table = TIMED.with_columns(Fold=1, Y=0)
    expected = getattr(pe, verb)(table, *columns, **options)
    assert_same(engine.verb(verb, table, *columns, **options), expected)


@pytest.mark.usefixtures("unusual_settings")
def test_a_time_with_no_zone_stays_as_it_is(spark):
    skipped = "TIMESTAMP_NTZ '2025-03-09 02:30:00' AS skipped"
    rows = spark.range(2).selectExpr("id", "id AS p", skipped)
    found = pe.spark.metrics(rows, "id", "p", by="skipped")
    assert found["skipped"].to_list() == [datetime(2025, 3, 9, 2, 30)]


def test_names_that_spark_cannot_tell_apart_are_refused(spark):
    rows = spark.range(4).selectExpr("id % 2 AS y", "id AS p", "-id AS P")
    with pytest.raises(pe.EvalError, match=r"y_score does not fit the table.*ambiguous"):
        pe.spark.auc(rows, "y", "P")


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("confusion", ("y", "guess"), {"by": "g"}),
        ("interval", ("y", "guess"), {"by": "listed"}),
        ("metrics", ("y", "guess"), {"by": "nested", "pos_label": "a"}),
        ("auc", ("y", "p"), {"by": "g", "pos_label": "a", "max_fpr": 0.5}),
        ("kfold", (), {"key": ["y", "g"], "stable": True}),
    ],
    ids=str,
)
def test_a_collation_merges_no_labels_or_groups(engine, verb, columns, options):
    folded = engine.table(CASED).selectExpr(
        *(f"{name} COLLATE UTF8_LCASE AS {name}" for name in ("y", "guess")),
        "p",
        "g COLLATE UTF8_LCASE AS g",
        "array(g COLLATE UNICODE_CI) AS listed",
        "named_struct('g', g COLLATE UTF8_LCASE) AS nested",
    )
    found = getattr(pe.spark, verb)(folded, *columns, **options)
    found = found if isinstance(found, pl.DataFrame) else pl.DataFrame(found.toArrow())
    assert_same(found, getattr(pe, verb)(CASED, *columns, **options))
