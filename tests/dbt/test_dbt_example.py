"""The example project on each real adapter, built on two nights."""

import os
import shutil
import subprocess
import sys
from datetime import date
from importlib.util import find_spec
from pathlib import Path

import duckdb
import polars as pl
import pytest
from support import databases
from support.dbt import assert_as_in_python
from support.dbt_embedded import Embedded

import polars_eval as pe

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
ROWS = pl.read_parquet(ROOT / "data" / "synthetic_transactions.parquet")
DAY, FIRST_NIGHT, SECOND_NIGHT = pl.col("day"), date(2026, 1, 28), date(2026, 2, 13)
# On the first night, a fraud and a sound payment of one old day have each other's labels.
CORRECTED = date(2026, 1, 3)
SWAPPED = tuple(ROWS.filter(DAY == CORRECTED).unique("is_fraud", keep="first")["id"])
# On both nights, one payment is dated far ahead, and so has no label.
PAYMENTS = ROWS.with_columns(
    day=pl.when(id=14).then(date(2099, 1, 1)).otherwise(DAY),
    is_fraud=pl.when(pl.col("id") != 14).then("is_fraud"),
)
SOURCE = """(
    SELECT
        id, CASE WHEN id = 14 THEN DATE '2099-01-01' ELSE day END AS day, country, amount, champion,
        challenger, CASE WHEN id IN SWAPPED AND {{ today() }} < DATE '2026-02-01' THEN NOT is_fraud
        ELSE is_fraud END AS is_fraud
    FROM (SELECT * FROM {{ source('scoring', 'synthetic_transactions') }}) stored
) payments
WHERE day <= {{ today() }} OR id = 14
""".replace("SWAPPED", str(SWAPPED))
COSTS = {"fp_cost": 5, "fn_cost": "amount"}
MORE = {
    "models/of_a_cte.sql": """
        WITH kept AS (SELECT * FROM {{ ref('daily_tally') }})
        SELECT * FROM ({{ polars_eval.cost('kept', y_pred='y_score', threshold=0.1) }}) costs
    """,
    "models/bad_data.sql": """
        {{ polars_eval.auc(ref('predictions'), 'is_fraud', 'challenger', weight='1 - id') }}
    """,
    "models/more.yml": """
        models:
          - name: monthly_cost
            data_tests:
              - polars_eval.gate:
                  name: stored
                  config: {store_failures: true, severity: warn, where: "country = 'BR' AND n > 0"}
                  arguments: {at_most: {n: 10}, by: [country]}
          - name: rolling_auc
            data_tests:
              - polars_eval.gate:
                  name: many
                  config: {severity: warn, where: n_dropped = 0}
                  arguments: {at_most: {n: 0}, by: [last_day]}
    """,
}
# The memory connector cannot delete rows, so the table is written again without them.
REWRITING = """
{% macro trino__get_delete_insert_merge_sql(target, source, key, columns, predicates) %}
    INSERT INTO {{ source }}
        SELECT * FROM {{ target }} WHERE {{ key }} NOT IN (SELECT {{ key }} FROM {{ source }});
    DROP TABLE {{ target }};
    CREATE TABLE {{ target }} AS SELECT * FROM {{ source }}
{% endmacro %}
"""


class File:
    """The example's DuckDB file, which is open only during a call."""

    def __init__(self, path):
        self.path = path

    def query(self, sql):
        with duckdb.connect(self.path) as connection:
            return databases.DuckDB(connection).query(sql)

    def run(self, sql):
        with duckdb.connect(self.path) as connection:
            connection.execute(sql)


@pytest.fixture(params=["duckdb", "postgres", "clickhouse", "trino", "spark"])
def example(request, dbt, checkout):
    """The adapter, the project, its environment and its database, with the payments loaded."""
    name, project, fixture = request.param, checkout / "examples" / "dbt", request.getfixturevalue
    if not find_spec(f"dbt.adapters.{name}"):
        pytest.skip(f"dbt-{name} is not installed")
    predictions, environment = project / "models" / "predictions.sql", {}
    predictions.write_text(predictions.read_text().split("FROM ")[0] + f"FROM {SOURCE}")
    for path, text in MORE.items():
        (project / path).write_text(text)
    dbt(project, "deps")

    if name == "duckdb":
        database = File(project / "fraud.duckdb")
    elif name == "postgres":
        database, server = fixture("on_postgres"), fixture("postgres")
        names = {"PGHOST": "host", "PGPORT": "port", "PGUSER": "user", "PGDATABASE": "dbname"}
        environment |= {variable: str(server[key]) for variable, key in names.items()}
        load = [sys.executable, "load.py", "--target", name]
        subprocess.run(load, cwd=project, env=os.environ | environment, check=True)
    elif name == "trino":
        database, server = fixture("on_trino"), fixture("trino")
        environment |= {f"TRINO_{key.upper()}": str(value) for key, value in server.items()}
        (project / "macros" / "rewriting.sql").write_text(REWRITING)
        database.load("synthetic_transactions", ROWS)
    else:
        database, file = Embedded(dbt.worker, name, checkout), checkout / "data" / "rows.parquet"
        if not find_spec(engine := {"spark": "pyspark", "clickhouse": "chdb"}[name]):
            pytest.skip(f"{engine} comes with the `test-all` extra")
        if name == "spark" and not (shutil.which("java") or os.environ.get("JAVA_HOME")):
            pytest.skip("Spark needs Java 17 or later, which is not installed")
        environment["CLICKHOUSE_HOST"] = "127.0.0.1"  # which chdb stands in for
        ROWS.write_parquet(file)
        database.run("CREATE DATABASE analytics")
        database.run(
            f"CREATE TABLE analytics.synthetic_transactions USING parquet LOCATION '{file}'"
            if name == "spark"
            else f"CREATE VIEW analytics.synthetic_transactions AS SELECT * FROM file('{file}')"
        )
    yield name, project, environment, database
    for suffix in ("quality", "dbt_test__audit") if name == "trino" else ():
        database.run(f"DROP SCHEMA IF EXISTS {server['schema']}_{suffix} CASCADE")


def test_a_failing_gate_stops_what_follows_and_late_labels_reach_every_table(dbt, example):
    name, project, environment, database = example
    schema = environment.get("TRINO_SCHEMA", "analytics")

    def build(*arguments):
        target = "dev" if name == "duckdb" else name
        return dbt(project, "build", "--target", target, *arguments, succeeds=False, **environment)

    def assert_holds(table, expected):
        found = database.query(f"SELECT * FROM {schema}{table}").select(expected.columns)
        assert_as_in_python(found, expected, "unordered")

    def by_status(nodes, *statuses):
        return {key for key, node in nodes.items() if node["status"] in statuses}

    # The first night: the labels of two weeks are incomplete, and one country misses its bound.
    early = PAYMENTS.filter(DAY.le(date(2026, 1, 14))).with_columns(
        pl.col("is_fraud") ^ pl.col("id").is_in(SWAPPED)
    )
    worst, other = pe.auc(early, "is_fraud", "challenger", by="country").sort("auc").to_dicts()[:2]
    bound = round((worst["auc"] + other["auc"]) / 2, 4)
    variables = f"{{today: {FIRST_NIGHT}, min_auc: {bound}}}"
    chosen = ["-s", "+daily_tally", "+release_threshold", "--exclude", "tag:statistics", "recall_*"]
    nodes = build("--vars", variables, *chosen)
    assert by_status(nodes, "fail", "error") == {"auc_holds_in_every_country"}, dbt.printed
    assert by_status(nodes, "skipped") == {"release_threshold"}
    logged = f"country={worst['country']}, metric=auc, value={worst['auc']:.8g}, bound=at_least"
    assert f"auc_holds_in_every_country:\n  {logged}, limit_value={bound}\n" in dbt.printed
    has_old_table = name in ("duckdb", "postgres")
    if has_old_table:  # as release 0.2.0 built it
        database.run(f"ALTER TABLE {schema}_quality.daily_tally DROP COLUMN eval_digits")

    nodes = build()
    errors = {"bad_data": "; weights must be finite and at least 0"}
    if name not in ("duckdb", "postgres"):
        errors["of_a_cte"] = f"cannot list the columns of kept on {name}"
    assert by_status(nodes, "fail", "error", "skipped") == set(errors), dbt.printed
    for key, message in errors.items():
        assert message in nodes[key]["message"]
    assert by_status(nodes, "warn") == {"stored", "many"}
    size = PAYMENTS.filter(country="BR").drop_nulls().height
    assert f"stored:\n  country=BR, metric=n, value={size}, bound=at_most" in dbt.printed
    assert "many:\n  last_day=2026-01-01, metric=n" in dbt.printed
    assert "\n  and 25 more" in dbt.printed

    means = ["amount", "challenger"]
    tally = pe.tally(
        PAYMENTS, "is_fraud", y_score="challenger", digits=2, mean=means, by=["day", "country"]
    )
    is_redone = DAY.is_between(date(2026, 1, 15), SECOND_NIGHT) | (DAY == CORRECTED)
    stored = tally.with_columns(
        tallied_on=pl.when(is_redone).then(SECOND_NIGHT).otherwise(FIRST_NIGHT),
        eval_digits=pl.when(is_redone | (not has_old_table)).then("eval_digits"),
    )
    assert_holds("_quality.daily_tally", stored)
    months = [DAY.dt.month_start().alias("month"), "country"]
    costs = pe.cost(PAYMENTS, "is_fraud", "challenger", threshold=0.1, by=months, **COSTS)
    assert_holds("_quality.monthly_cost", costs)
    windows = tally.join(tally.select(last_day=DAY.unique()), how="cross")
    windows = windows.filter((pl.col("last_day") - DAY).dt.total_days().is_between(0, 27))
    assert_holds("_quality.rolling_auc", pe.auc(windows, bounds=True, by="last_day"))
    assert_holds(
        "_quality.auc_by_country", pe.auc(PAYMENTS, "is_fraud", "challenger", by="country")
    )

    versions = PAYMENTS.rename({"champion": "v1", "challenger": "v2"})
    areas = pe.auc(versions, "is_fraud", ["v1", "v2"], by="day")
    assert_holds("_quality.daily_quality", areas.select("day", "n", "auc", model_version="model"))
    compared = pe.compare(versions, "is_fraud", "v1", "v2", metric="auc", by="country")
    assert_holds("_quality.version_comparison", compared)
    recent = PAYMENTS.filter(DAY.is_between(date(2026, 1, 17), SECOND_NIGHT))
    best = pe.best_threshold(
        recent, "is_fraud", "challenger", metric="total_cost", by="country", **COSTS
    )
    assert_holds(".release_threshold", best)
