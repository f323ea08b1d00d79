"""Copy the synthetic payments into the PostgreSQL that PGHOST, PGUSER and PGDATABASE name."""

import io
import os
from contextlib import closing
from pathlib import Path

import polars as pl
import psycopg2

CREATE = """
CREATE SCHEMA IF NOT EXISTS scoring;
CREATE TABLE scoring.synthetic_transactions (
    id bigint, day date, country text, amount float, is_fraud boolean,
    champion float, challenger float
)
"""

payments = pl.read_parquet(Path(__file__).parents[2] / "data" / "synthetic_transactions.parquet")
with closing(psycopg2.connect(host=os.environ["PGHOST"])) as con, con, con.cursor() as cursor:
    cursor.execute(CREATE)
    rows = io.StringIO(payments.write_csv(include_header=False))
    cursor.copy_expert("COPY scoring.synthetic_transactions FROM STDIN (FORMAT csv)", rows)
