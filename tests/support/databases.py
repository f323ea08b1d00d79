"""Databases that take frames, answer SQL, and run the shared cases through `pe.table`."""

# ruff: noqa: RUF012
import json
import re
import sqlite3
from contextlib import closing

import duckdb
import polars as pl
import pytest
from support.engines import ENGINES, fetch, identifier, in_standard_types, literal
from support.spark import to_spark
from support.stand_ins import SnowflakeError

import polars_eval as pe

_UTC = pl.Datetime("us", "UTC")


class Database:
    """Shared cases also call aggregates, which Polars answers."""

    error = pe.EvalError
    name: str
    """The `dialect` of `pe.table`."""
    failure: type[Exception]
    """What the database itself raises."""
    types: dict
    """The Polars type for each type code in a cursor's description."""
    has_float32 = True

    def __init__(self, connection):
        self.connection, self.loaded = connection, None

    def load(self, name, frame):
        """Copy a frame into a table, in place of any of that name. The name is SQL."""
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.create(name, frame)

    def store(self, name, sql):
        """Keep the result of a query as a table, in place of any of that name."""
        self.run(f"DROP TABLE IF EXISTS {name}")
        self.run(f"CREATE TABLE {name} AS {sql}")

    def run(self, sql):
        """Run a statement, and give its description and rows."""
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            return cursor.description, cursor.fetchall() if cursor.description else []

    def query(self, sql):
        """Give the result of a query as a frame."""
        description, rows = self.run(sql)
        schema = {column[0]: self.dtype(column) for column in description}
        return pl.DataFrame([tuple(row) for row in rows], schema, orient="row")

    def dtype(self, column):
        dtype = self.types[column[1]]
        return (
            pl.Decimal(38, 9 if column[5] is None else column[5]) if dtype is pl.Decimal else dtype
        )

    def table(self, frame, **options):
        """Copy a frame into the table `source`, and wrap it."""
        if pl.Float32 in frame.dtypes and not self.has_float32:
            pytest.skip("SQLite, BigQuery and Snowflake have no Float32")
        contents = repr((frame.schema, frame.rows()))
        if contents != self.loaded:
            self.loaded = None
            self.load("source", frame)
            self.loaded = contents
        return pe.table(self.connection, "source", dialect=self.name, **options)

    def verb(self, name, frame, *args, **options):
        """Most cases come with and without weights, and so run both by query and by name."""
        table = self.table(frame)
        if options.get("weight"):
            table = pe.table(self.connection, query="SELECT * FROM source", dialect=self.name)
        return getattr(table.eval, name)(*args, **options)

    def aggregate(self, *args, **options):
        return ENGINES["eager"].aggregate(*args, **options)


def _type_names(frame, names):
    """Spell the type of each column. `names` has `_UTC` for any timestamp with a zone."""
    for dtype in in_standard_types(frame).dtypes:
        name = names[_UTC if getattr(dtype, "time_zone", None) else dtype.base_type()]
        yield name.format(dtype.precision, dtype.scale) if dtype.is_decimal() else name


def _as_text(frame):
    infinities = {"inf": "Infinity", "-inf": "-Infinity"}
    texts = (c.cast(pl.String).replace(infinities if c.dtype.is_float() else {}) for c in frame)
    return list(zip(*texts, strict=True))


class Postgres(Database):
    name = "postgres"
    types = {16: pl.Boolean, 21: pl.Int16, 23: pl.Int32, 20: pl.Int64, 1700: pl.Decimal}
    types |= {700: pl.Float32, 701: pl.Float64, 25: pl.String, 1043: pl.String}
    types |= {1082: pl.Date, 1114: pl.Datetime("us"), 1184: _UTC}

    @property
    def failure(self):
        return self.connection.Error

    def create(self, name, frame):
        names = {pl.Boolean: "bool", pl.Int16: "int2", pl.Int32: "int4", pl.Int64: "int8"}
        names |= {pl.Float32: "real", pl.Float64: "float8", pl.String: "text", pl.Date: "date"}
        names |= {pl.Null: "int4", pl.Datetime: "timestamp", pl.List: "float8[]"}
        names |= {pl.Int8: "int2", pl.Decimal: "numeric({}, {})", _UTC: "timestamptz"}
        columns = zip(map(identifier, frame.columns), _type_names(frame, names), strict=True)
        self.run(f"CREATE TABLE {name} ({', '.join(map(' '.join, columns))})")
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)


class SQLite(Database):
    name, has_float32, failure = "sqlite", False, sqlite3.Error

    def dtype(self, column):
        return None

    def create(self, name, frame):
        self.run(f"CREATE TABLE {name} ({', '.join(map(identifier, frame.columns))})")
        rows = frame.cast({pl.selectors.decimal(): pl.Float64}).iter_rows()
        self.connection.executemany(
            f"INSERT INTO {name} VALUES ({','.join('?' * frame.width)})", rows
        )


class DuckDB(Database):
    name, failure = "duckdb", duckdb.Error

    def run(self, sql):
        self.connection.execute(sql)

    def query(self, sql):
        return fetch(sql, self.connection)

    def create(self, name, frame):
        self.connection.register("incoming", frame.cast({pl.Int128: pl.Decimal(38, 0)}).to_arrow())
        self.run(f"CREATE TEMP TABLE {name} AS FROM incoming")


class ClickHouse(Database):
    """chdb, through its own driver as `connection` and through clickhouse-connect as `client`."""

    name = "clickhouse"

    def __init__(self, connection, client, folder):
        super().__init__(connection)
        self.client, self.file = client, folder / "source.parquet"

    @property
    def failure(self):
        from clickhouse_connect.driver.exceptions import ClickHouseError

        return ClickHouseError

    def run(self, sql):
        self.client.command(sql)

    def query(self, sql):
        return pl.read_parquet(self.client.raw_query(sql, fmt="Parquet"))

    def store(self, name, sql):
        self.run(f"CREATE OR REPLACE TABLE {name} ENGINE = Memory AS {sql}")

    def create(self, name, frame):
        frame.cast({pl.Int128: pl.Decimal(38, 0), pl.Null: pl.Int32}).write_parquet(self.file)
        self.store(name, f"SELECT * FROM file('{self.file}')")


class Trino(Database):
    """It keeps the names of columns in lower case."""

    name = "trino"
    types = {"boolean": pl.Boolean, "tinyint": pl.Int8, "smallint": pl.Int16, "integer": pl.Int32}
    types |= {"bigint": pl.Int64, "real": pl.Float32, "double": pl.Float64, "varchar": pl.String}
    types |= {"date": pl.Date, "timestamp": pl.Datetime("us"), "timestamp with time zone": _UTC}
    types |= {"decimal": pl.Decimal, "unknown": pl.Null}

    @property
    def failure(self):
        from trino.exceptions import TrinoQueryError

        return TrinoQueryError

    def dtype(self, column):
        return super().dtype((column[0], re.sub(r"\(.*\)", "", column[1]), *column[2:]))

    def create(self, name, frame):
        names = {dtype.base_type(): name for name, dtype in self.types.items()}
        names |= {pl.Null: "integer", pl.Decimal: "decimal({}, {})", pl.Datetime: "timestamp(6)"}
        names[_UTC] = "timestamp(6) with time zone"
        typed = enumerate(zip(frame.columns, _type_names(frame, names), strict=True), 1)
        columns = ", ".join(f"CAST(r[{i}] AS {kind}) {identifier(c)}" for i, (c, kind) in typed)

        def select(part):
            rows = f"json_parse({literal(json.dumps(_as_text(part)))})"
            return f"SELECT {columns} FROM UNNEST(CAST({rows} AS array(array(varchar)))) t(r)"

        # A statement may have a million characters.
        first, *others = list(frame.iter_slices(30_000 // frame.width)) or [frame]
        self.run(f"CREATE TABLE {name} AS {select(first)}")
        for part in others:
            self.run(f"INSERT INTO {name} {select(part)}")


class Databricks(Database):
    """Local Spark, whose tables are temporary views."""

    name = "databricks"

    @property
    def failure(self):
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        return PySparkException, Py4JJavaError

    def load(self, name, frame):
        to_spark(self.connection.session, frame).createOrReplaceTempView(name)

    def store(self, name, sql):
        self.load(name, self.query(sql))

    def query(self, sql):
        return pl.DataFrame(self.connection.session.sql(sql).toArrow())


class BigQuery(Database):
    """ZetaSQL. A table's name is one identifier, without quotes, and may hold dots."""

    name, has_float32 = "bigquery", False
    types = {"BOOLEAN": pl.Boolean, "INTEGER": pl.Int64, "FLOAT": pl.Float64, "STRING": pl.String}
    types |= {"DATE": pl.Date, "DATETIME": pl.Datetime("us"), "TIMESTAMP": _UTC}
    types |= {"NUMERIC": pl.Decimal}

    @property
    def failure(self):
        from zetasql.core.exceptions import ServerError

        return ServerError

    def run(self, sql):
        return self.connection.answer_as_written(sql)

    def store(self, name, sql):
        self.connection.store(name, sql)

    def load(self, name, frame):
        names = dict.fromkeys([pl.Null, pl.Int8, pl.Int16, pl.Int32, pl.Int64], "INT64")
        names |= {pl.Float32: "FLOAT64", pl.Float64: "FLOAT64", pl.Boolean: "BOOL"}
        names |= {pl.String: "STRING", pl.Decimal: "NUMERIC", pl.Date: "DATE"}
        names |= {pl.Datetime: "DATETIME", _UTC: "TIMESTAMP"}
        casts = (f"CAST(c{i} AS {kind})" for i, kind in enumerate(_type_names(frame, names)))
        texts = _as_text(frame.cast({pl.Float32: pl.Float64}))
        self.connection.store_text("as_text", [f"c{i}" for i in range(frame.width)], texts)
        self.store(name, f"SELECT {', '.join(casts)} FROM as_text")
        for column, its_name in zip(self.connection.tables[name][0], frame.columns, strict=True):
            column.name = its_name


class Snowflake(Database):
    """fakesnow. A name that needs no quotes is stored in capitals, as it would be without them."""

    name, has_float32, failure = "snowflake", False, SnowflakeError
    types = {0: pl.Decimal, 1: pl.Float64, 2: pl.String, 3: pl.Date, 7: _UTC, 13: pl.Boolean}
    types |= {8: pl.Datetime("us")}

    def dtype(self, column):
        return pl.Int64 if (column[1], column[5]) == (0, 0) else super().dtype(column)

    def load(self, name, frame):
        wider = {pl.Int8: pl.Int64, pl.Int16: pl.Int64, pl.Null: pl.Int64, pl.Float32: pl.Float64}
        frame = in_standard_types(frame).cast(wider)
        frame = frame.rename(lambda c: c.upper() if re.fullmatch("[a-z_][a-z0-9_]*", c) else c)
        file = frame.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
        self.connection.answer(f"CREATE OR REPLACE TABLE {name.upper()} AS FROM incoming", file)
