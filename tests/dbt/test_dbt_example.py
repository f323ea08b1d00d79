"""The example project, built three times over."""

from datetime import date
from pathlib import Path

import duckdb
import polars as pl
from support.engines import assert_same

import polars_eval as pe

ROOT = Path(__file__).parents[2]
PAYMENTS = pl.read_parquet(ROOT / "data" / "synthetic_transactions.parquet")


def read(project, table):
    with duckdb.connect(project / "fraud.duckdb", read_only=True) as con:
        return con.sql(f"FROM {table} ORDER BY ALL").pl()


def test_the_quality_table_grows_and_a_failing_gate_stops_what_follows(dbt, checkout):
    project = checkout / "examples" / "dbt"
    dbt(project, "deps")
    dbt(project, "build", "--vars", "{today: 2026-01-28}")
    first = read(project, "analytics_quality.daily_quality")
    released = read(project, "analytics.release_threshold")
    assert first.height == 28 * 2

    nodes = dbt(project, "build", "--vars", "{min_auc: 0.9}", exit_code=1)
    assert {name: node["status"] for name, node in nodes.items() if "on-run" not in name} == {
        "predictions": "success",
        "auc_by_country": "success",
        "daily_quality": "success",
        "every_payment_is_scored": "pass",
        "recent_predictions": "success",
        "auc_holds_in_every_country": "fail",
        "challenger_beats_flagging_nothing": "pass",
        "challenger_is_not_worse": "pass",
        "challenger_loses_less_than_a_point_of_auc": "pass",
        "no_day_ranks_worse_than_the_others": "pass",
        "scores_are_steady": "pass",
        "release_threshold": "skipped",
    }
    assert nodes["auc_holds_in_every_country"]["failures"] == 1
    assert read(project, "analytics.release_threshold").equals(released)

    quality = read(project, "analytics_quality.daily_quality")
    expected = pe.auc(PAYMENTS, "is_fraud", ["challenger", "champion"], by="day")
    assert_same(quality.select(expected.columns), expected)
    untouched = quality.filter(pl.col("computed_at") == first["computed_at"][0])
    assert untouched["day"].max() == date(2026, 1, 25)

    dbt(project, "build")
    assert not read(project, "analytics.release_threshold").equals(released)
    expected = pe.auc(PAYMENTS, "is_fraud", "challenger", by="country")
    assert_same(read(project, "analytics_quality.auc_by_country"), expected)
