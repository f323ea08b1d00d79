"""Time the SQL that dbt compiles beside hand-written SQL of the same result, and count its reads.

It starts PostgreSQL on a private socket, and Spark on 127.0.0.1. For Trino, start `.ci/trino` with
TRINO_JVM_OPTIONS=-server, and set POLARS_EVAL_TRINO_PORT. Each time is the least of the rounds.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import close, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import dbt, postgres

CREATE = """
CREATE TABLE predictions {storage} AS
SELECT y, 1 / (1 + exp(2 - 2 * y - 4 * (random() + random() - 1))) AS p
FROM (SELECT CASE WHEN random() < 0.1 THEN 1 ELSE 0 END AS y FROM {numbers}) drawn
"""
# Three significant digits, counted from 0.9 up on the distance from 1.
TALLY = """
SELECT y, floor(p * scale) / scale, count(*) FROM (
    SELECT y, p, power(10, 2 - floor(log10(CASE WHEN p < 0.9 THEN p ELSE 1 - p END))) AS scale
    FROM predictions
) scaled
GROUP BY 1, 2
"""
METRICS = """
SELECT
    sum(CASE WHEN y = 1 AND flagged THEN n END), sum(CASE WHEN y = 0 AND flagged THEN n END),
    sum(CASE WHEN y = 1 AND NOT flagged THEN n END), sum(CASE WHEN y = 0 AND NOT flagged THEN n END)
FROM (SELECT y, p >= 0.5 AS flagged, count(*) AS n FROM predictions GROUP BY 1, 2) cells
"""
AUC = """
SELECT sum(pos * (up_to - neg / 2)) / sum(pos) / sum(neg) FROM (
    SELECT pos, neg, sum(neg) OVER (ORDER BY p) AS up_to FROM (
        SELECT p, cast(sum(y) AS {float}) AS pos, cast(sum(1 - y) AS {float}) AS neg
        FROM predictions GROUP BY p
    ) steps
) running
"""
# The call, the places of the columns that are compared, and the same by hand.
JOBS = {
    "tally": ("tally('predictions', 'y', y_score='p')", [0, 1, 2], TALLY),
    "metrics": ("metrics('predictions', 'y', 'p', threshold=0.5)", [2, 3, 4, 5], METRICS),
    "auc": ("auc('predictions', 'y', 'p')", [2], AUC),
}


@contextmanager
def on_postgres(rows):
    """Give a function from a query to its rows, and to how much of the table it read."""
    import psycopg

    def run(sql):
        found = connection.execute(sql, prepare=False).fetchall()
        connection.execute("SELECT pg_stat_force_next_flush()")
        (read,) = connection.execute("SELECT seq_tup_read FROM pg_stat_user_tables").fetchone()
        connection.execute("SELECT pg_stat_reset()")
        return found, read

    with postgres.running() as address, psycopg.connect(**address, autocommit=True) as connection:
        connection.execute(CREATE.format(storage="", numbers=f"generate_series(1, {rows})"))
        connection.execute("VACUUM ANALYZE predictions")
        yield run


@contextmanager
def on_spark(rows):
    from pyspark.sql import SparkSession

    def bytes_read():
        context = spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        stages = context.statusStore().stageList(None, False, False, no_quantiles, None)
        return sum(stages.apply(place).inputBytes() for place in range(stages.size()))

    def run(sql):
        before = bytes_read()
        return spark.sql(sql).collect(), bytes_read() - before

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        settings = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.memory": "4g"}
        settings |= {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
        settings |= {"spark.sql.warehouse.dir": folder}
        with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as spark:
            spark.sparkContext.setLogLevel("ERROR")
            no_quantiles = spark.sparkContext._gateway.new_array(spark._jvm.double, 0)
            spark.sql(CREATE.format(storage="USING parquet", numbers=f"range({rows})"))
            yield run


@contextmanager
def on_trino(rows):
    import trino

    def run(sql):
        cursor = connection.cursor()
        return cursor.execute(sql).fetchall(), cursor.stats["processedRows"]

    port = int(os.environ["POLARS_EVAL_TRINO_PORT"])
    place = {"host": "127.0.0.1", "port": port, "catalog": "memory", "schema": "default"}
    with trino.dbapi.connect(user="test", **place) as connection:
        numbers = f"UNNEST(sequence(1, 10000)) a(i), UNNEST(sequence(1, {rows // 10000})) b(j)"
        run(CREATE.format(storage="", numbers=numbers))
        try:
            yield run
        finally:
            run("DROP TABLE predictions")


DATABASES = {"postgres": on_postgres, "spark": on_spark, "trino": on_trino}


def compiled(adapter):
    """Give each job's SQL, as dbt compiles it for a `ref()`."""

    def run_dbt(project, *arguments):
        environment = os.environ | {"DO_NOT_TRACK": "1"}
        subprocess.run(
            ["dbt", *arguments], cwd=project, env=environment, check=True, stdout=subprocess.DEVNULL
        )
        (node,) = json.loads((project / "target" / "run_results.json").read_text())["results"]
        return {adapter: node}

    calls = [f"{{{{ polars_eval.{call} }}}}" for call, _, _ in JOBS.values()]
    with tempfile.TemporaryDirectory() as folder:
        sql = dbt.compile_all(run_dbt, Path(folder), adapter, calls, {"predictions": ["y", "p"]})
    return dict(zip(JOBS, sql.values(), strict=True))


def measure(run, queries, rounds):
    """Give the least seconds of each query, its rows and its reads. The queries take turns."""
    results = [[timed(lambda sql=sql: run(sql)) for sql in queries] for _ in range(rounds)]
    return [min(each, key=lambda result: result[0]) for each in zip(*results, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", choices=DATABASES)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the jobs whose names contain this")
    options = parser.parse_args()
    print("| Database | Macro | Seconds | By hand | Ratio | Reads |\n" + "|---" * 6 + "|")
    for name in options.databases:
        macros, wide = compiled(name), "float8" if name == "postgres" else "double"
        with DATABASES[name](options.rows) as run:
            for job in (job for job in JOBS if options.only in job):
                _, compared, by_hand = JOBS[job]
                queries = (macros[job], by_hand.format(float=wide))
                ours, theirs = measure(run, queries, options.rounds)
                (seconds, (rows, read)), (its_seconds, (its_rows, once)) = ours, theirs
                answers = (
                    np.array(sorted(rows), float)[:, compared],
                    np.array(sorted(its_rows), float),
                )
                if not close(*answers):
                    raise SystemExit(f"{job} on {name}: the answers differ: {answers}")
                figures = f"{seconds:.2f} | {its_seconds:.2f} | {seconds / its_seconds:.2f}"
                print(f"| {name} | `{job}` | {figures} | {read / once:.0f} |", flush=True)


if __name__ == "__main__":
    main()
