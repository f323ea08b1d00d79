"""Each database in turn, as the `engine` of the shared cases."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
from support import databases


@pytest.fixture(scope="session")
def on_postgres(postgres):
    psycopg = pytest.importorskip("psycopg", reason="psycopg comes with the `test-all` extra")
    with psycopg.connect(**postgres, autocommit=True) as connection:
        yield databases.Postgres(connection)


@pytest.fixture(scope="session")
def on_clickhouse(tmp_path_factory):
    dbapi = pytest.importorskip("chdb.dbapi", reason="chdb comes with the `test-all` extra")
    with closing(dbapi.connect()) as connection:
        yield databases.ClickHouse(connection, tmp_path_factory.mktemp("clickhouse"))


@pytest.fixture(scope="session")
def on_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield databases.SQLite(connection)


@pytest.fixture(scope="session")
def on_duckdb():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield databases.DuckDB(connection)


@pytest.fixture(scope="session", params=["postgres", "clickhouse", "sqlite", "duckdb"])
def engine(request):
    return request.getfixturevalue(f"on_{request.param}")
