"""Databases that run the shared cases through `pe.table`."""

import polars as pl
import pytest
from support.engines import ENGINES, identifier

import polars_eval as pe

_WIDER = {pl.Categorical: pl.String, pl.Enum: pl.String, pl.Int8: pl.Int16, pl.UInt8: pl.Int16}
_WIDER |= {pl.UInt16: pl.Int32, pl.UInt32: pl.Int64}
_WIDER |= dict.fromkeys([pl.UInt64, pl.Int128], pl.Decimal(38, 0))


class Database:
    """Shared cases also call aggregates, which Polars answers."""

    error = pe.EvalError

    def __init__(self, connection):
        self.connection, self.loaded = connection, None

    def run(self, sql):
        self.connection.execute(sql)

    def table(self, frame, **options):
        """Copy a frame into the table `source`."""
        contents = repr((frame.schema, frame.rows()))
        if contents != self.loaded:
            self.run("DROP TABLE IF EXISTS source")
            self.load(frame)
            self.loaded = contents
        return pe.table(self.connection, "source", **options)

    def verb(self, name, frame, *args, **options):
        return getattr(self.table(frame).eval, name)(*args, **options)

    def aggregate(self, *args, **options):
        return ENGINES["eager"].aggregate(*args, **options)


class Postgres(Database):
    name = "postgres"

    def load(self, frame):
        names = {pl.Boolean: "bool", pl.Int16: "int2", pl.Int32: "int4", pl.Int64: "int8"}
        names |= {pl.Float32: "real", pl.Float64: "float8", pl.String: "text", pl.Date: "date"}
        names |= {pl.Null: "int4", pl.Datetime: "timestamp", pl.List: "float8[]"}

        def spelt(dtype):
            if dtype.is_decimal():
                return f"numeric({dtype.precision}, {dtype.scale})"
            return "timestamptz" if getattr(dtype, "time_zone", None) else names[dtype.base_type()]

        types = (_WIDER.get(dtype.base_type(), dtype) for dtype in frame.dtypes)
        columns = zip(map(identifier, frame.columns), map(spelt, types), strict=True)
        self.run(f"CREATE TEMP TABLE source ({', '.join(map(' '.join, columns))})")
        with self.connection.cursor().copy("COPY source FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)


class SQLite(Database):
    name = "sqlite"

    def table(self, frame, **options):
        if pl.Float32 in frame.dtypes:
            pytest.skip("SQLite has no Float32")
        return super().table(frame, **options)

    def load(self, frame):
        self.run(f"CREATE TABLE source ({', '.join(map(identifier, frame.columns))})")
        rows = frame.cast({pl.selectors.decimal(): pl.Float64}).iter_rows()
        self.connection.executemany(
            f"INSERT INTO source VALUES ({','.join('?' * frame.width)})", rows
        )


class DuckDB(Database):
    name = "duckdb"

    def load(self, frame):
        self.connection.register("incoming", frame.cast({pl.Int128: pl.Decimal(38, 0)}).to_arrow())
        self.run("CREATE TEMP TABLE source AS FROM incoming")


class ClickHouse(Database):
    name = "clickhouse"

    def __init__(self, connection, folder):
        super().__init__(connection)
        self.file = folder / "source.parquet"

    def run(self, sql):
        self.connection.cursor().execute(sql)

    def load(self, frame):
        frame.cast({pl.Int128: pl.Decimal(38, 0), pl.Null: pl.Int32}).write_parquet(self.file)
        self.run(f"CREATE TABLE source ENGINE = Memory AS SELECT * FROM file('{self.file}')")
