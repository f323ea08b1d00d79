"""The example project on each adapter, built on two nights."""

import runpy
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pytest
from support.engines import assert_same

import polars_eval as pe

ROOT = Path(__file__).parents[2]
PAYMENTS = pl.read_parquet(ROOT / "data" / "synthetic_transactions.parquet")
DAY = pl.col("day")
TALLY = {"y_score": "challenger", "digits": 2, "mean": "amount", "by": ["day", "country"]}
COSTS = {"threshold": 0.1, "fp_cost": 5, "fn_cost": "amount"}
SECOND_NIGHT = {
    **dict.fromkeys(("predictions", "recent_predictions", "auc_by_country"), "success"),
    **dict.fromkeys(("daily_quality", "daily_tally", "rolling_auc", "monthly_cost"), "success"),
    "default_tally": "success",
    "every_payment_is_scored": "pass",
    "every_day_is_tallied": "pass",
    "recall_holds_in_every_country": "pass",
    "auc_holds_in_every_country": "fail",
    "challenger_beats_flagging_nothing": "pass",
    "challenger_is_not_worse": "pass",
    "challenger_loses_less_than_a_point_of_auc": "pass",
}
DUCKDB_ONLY = {
    "no_day_ranks_worse_than_the_others": "pass",
    "scores_are_steady": "pass",
    "release_threshold": "skipped",
}


@pytest.fixture(params=["dev", "postgres"])
def example(request, dbt, checkout, monkeypatch):
    """The target, and functions that build the project there, read a table, and run SQL."""
    project, environment = checkout / "examples" / "dbt", {}

    def fetch(query):
        with duckdb.connect(project / "fraud.duckdb") as con:
            rows = con.sql(query)
            return None if rows is None else rows.pl()

    # The same tally, with dbt's default for a change of columns.
    tally = (project / "models" / "daily_tally.sql").read_text()
    (project / "models" / "default_tally.sql").write_text(
        tally.replace("'append_new_columns'", "'ignore'")
    )

    if request.param == "postgres":
        fetch, server = request.getfixturevalue("query"), request.getfixturevalue("postgres")
        names = {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGDATABASE": "dbname"}
        environment = {variable: str(server[name]) for variable, name in names.items()}
        for variable, value in environment.items():
            monkeypatch.setenv(variable, value)
        runpy.run_path(str(project / "load_postgres.py"))
    dbt(project, "deps")

    def build(variables, succeeds):
        arguments = ["build", "--target", request.param, "--vars", variables]
        return dbt(project, *arguments, succeeds=succeeds, **environment)

    def read(table):
        return fetch(f"SELECT * FROM {table}").sort(pl.all(), nulls_last=True)

    return request.param, build, read, fetch


def test_late_labels_reach_the_quality_tables_and_a_failing_gate_stops_what_follows(example):
    target, build, read, execute = example
    build("{today: 2026-01-28}", succeeds=True)
    first = read("analytics_quality.daily_quality")
    assert first.height == 28 * 2
    waiting = read("analytics_quality.daily_tally").filter(pl.col("y_true").is_null())
    assert set(waiting["day"]) == {date(2026, 1, 27), date(2026, 1, 28)}
    released = read("analytics.release_threshold") if target == "dev" else None
    # As release 0.2.0 built them.
    for table in ("daily_tally", "default_tally"):
        execute(f"ALTER TABLE analytics_quality.{table} DROP COLUMN eval_digits")

    nodes = build("{min_auc: 0.9}", succeeds=False)
    statuses = {name: node["status"] for name, node in nodes.items() if "on-run" not in name}
    assert statuses == SECOND_NIGHT | (DUCKDB_ONLY if target == "dev" else {})
    assert nodes["auc_holds_in_every_country"]["failures"] == 1
    if target == "dev":
        assert released.height == PAYMENTS["country"].n_unique()
        assert read("analytics.release_threshold").equals(released)

    quality = read("analytics_quality.daily_quality")
    expected = pe.auc(PAYMENTS, "is_fraud", ["challenger", "champion"], by="day")
    assert_same(quality.select(expected.columns), expected)
    untouched = quality.filter(pl.col("computed_at") == first["computed_at"][0])
    assert untouched["day"].max() == date(2026, 1, 25)
    expected = pe.auc(PAYMENTS, "is_fraud", "challenger", by="country")
    assert_same(read("analytics_quality.auc_by_country"), expected)

    tally = pe.tally(PAYMENTS, "is_fraud", **TALLY)
    assert_same(read("analytics_quality.default_tally"), tally.drop("eval_digits"))
    redone = pl.when(pl.col("day") > date(2026, 1, 25)).then("eval_digits")
    assert_same(read("analytics_quality.daily_tally"), tally.with_columns(redone))
    months = [DAY.dt.month_start().alias("month"), "country"]
    expected = pe.cost(PAYMENTS, "is_fraud", "challenger", by=months, **COSTS)
    assert_same(read("analytics_quality.monthly_cost"), expected)
    rolling = read("analytics_quality.rolling_auc")
    daily = PAYMENTS.group_by("day").len().sort("day")["len"]
    assert rolling["n"].to_list() == daily.rolling_sum(28, min_samples=1).to_list()
    last, window = rolling.tail(1).drop("last_day"), DAY.is_between(date(2026, 1, 3), date.max)
    assert_same(last, pe.auc(tally.filter(window), bounds=True))
    of_rows = pe.auc(PAYMENTS.filter(window), "is_fraud", "challenger")["auc"].item()
    assert last["auc_min"].item() < of_rows < last["auc_max"].item()
