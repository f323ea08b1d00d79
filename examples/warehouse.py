"""Evaluate predictions inside a database, and keep a daily tally there for the dashboard.

It uses SQLite, so it needs no server. Another database differs in the connection and the DDL.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl

import polars_eval as pe

rows = pl.read_parquet(Path(__file__).parents[1] / "data" / "synthetic_transactions.parquet")
rows = rows.cast({"day": pl.String})

with closing(sqlite3.connect(":memory:")) as connection:
    connection.execute(f"CREATE TABLE predictions ({', '.join(rows.columns)})")
    connection.executemany("INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?, ?)", rows.iter_rows())

    print("Is the challenger better? The database ranks the rows, and a few sums come back.")
    predictions = pe.table(connection, "predictions")
    test = predictions.eval.compare("is_fraud", "challenger", "champion", metric="auc")
    print(test.select("estimate_a", "estimate_b", "ci_low", "ci_high", "better"))

    # A nightly job would replace only the days whose labels have changed.
    daily = predictions.eval.tally("is_fraud", "challenger", digits=2, mean="amount", by="day")
    connection.execute(f"CREATE TABLE daily ({', '.join(daily.columns)})")
    connection.executemany("INSERT INTO daily VALUES (?, ?, ?, ?, ?, ?)", daily.iter_rows())

    print("How good was each week, and what did it cost? Only the tally is read.")
    weeks = pe.table(connection, query="SELECT *, strftime('%W', day) AS week FROM daily")
    areas = weeks.eval.auc(by="week", bounds=True)
    costs = weeks.eval.cost(threshold=0.1, fn_cost="amount", fp_cost=5, by="week")
    print(areas.drop("n_dropped").join(costs.select("week", "total_cost"), on="week"))
