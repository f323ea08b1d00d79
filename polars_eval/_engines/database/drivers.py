"""Tell from what the user passed which database it leads to, and how to send it SQL."""

from typing import Any

from polars_eval._engines.database.connections import (
    AdbcConnection,
    ClickHouseClient,
    Connection,
    DuckDBConnection,
    SQLAlchemyConnection,
)
from polars_eval._engines.database.systems import SYSTEMS, System
from polars_eval._errors import listing, refusal
from polars_eval._inputs.foreign_frames import is_a
from polars_eval._options import one_of

_OTHER_NAMES = {"postgresql": "postgres", "clickhousedb": "clickhouse"}
"""What SQLAlchemy and ADBC call some of the systems."""


def wrapped(own: Any, dialect: str | None) -> Connection:
    """Wrap any kind of connection. This sends no query."""
    if is_a(own, "sqlalchemy", "Engine") or is_a(own, "sqlalchemy", "Connection"):
        system = _system(dialect, own.dialect.name, own)
        return SQLAlchemyConnection(own, system, lambda raw: wrapped(raw, system.name))
    if is_a(own, "adbc_driver_manager.dbapi", "Connection"):
        vendor = None if dialect else own.adbc_get_info()["vendor_name"]
        return AdbcConnection(own, _system(dialect, vendor, own))
    if is_a(own, "clickhouse_connect.dbapi", "Connection"):
        own = own.client
    if is_a(own, "clickhouse_connect.driver", "Client"):
        return ClickHouseClient(own, _system(dialect, "clickhouse", own))
    if not callable(getattr(own, "cursor", None)):
        raise refusal(
            "{argument} got {got}; pass an open DB-API connection, such as psycopg.connect(dsn), "
            "a SQLAlchemy engine or connection, or a clickhouse-connect client. "
            "An Ibis table goes straight to a verb, as in pe.auc(table)",
            argument="connection",
            got=type(own).__name__,
        )
    system = _system(dialect, _told_by_module(own), own)
    return (DuckDBConnection if system.name == "duckdb" else Connection)(own, system)


def of_ibis(backend: Any) -> Connection:
    """Wrap the connection that an Ibis back end holds."""
    if backend.name not in SYSTEMS:
        raise refusal(
            "got an Ibis table in {value!r}, where it cannot be tallied; "
            "to bring its rows into memory, pass its to_pyarrow()",
            value=backend.name,
        )
    if backend.name == "bigquery":
        from google.cloud.bigquery import dbapi

        return wrapped(dbapi.connect(backend.client, backend.storage_client), backend.name)
    return wrapped(backend.con, backend.name)


def _system(dialect: str | None, told: str | None, own: Any) -> System:
    """Take the user's word, or else the name that the connection tells."""
    if dialect is not None:
        name = _OTHER_NAMES.get(dialect, dialect) if isinstance(dialect, str) else dialect
        return SYSTEMS[one_of("dialect", name, tuple(SYSTEMS))]
    if told is None:
        text = "cannot tell the database from a {got}; pass {argument} as one of {choices}"
        got = f"{type(own).__module__}.{type(own).__name__}"
        raise refusal(text, argument="dialect", got=got, choices=listing(SYSTEMS, "or"))
    if (name := _OTHER_NAMES.get(told.lower(), told.lower())) not in SYSTEMS:
        text = "{argument} leads to {value!r}, which is none of {choices}; fetch its rows first"
        raise refusal(text, argument="connection", value=told, choices=listing(SYSTEMS, "or"))
    return SYSTEMS[name]


def _told_by_module(own: Any) -> str | None:
    modules = [f"{each.__module__}." for each in type(own).__mro__]
    for system in SYSTEMS.values():
        if any(module.startswith(f"{driver}.") for module in modules for driver in system.drivers):
            return system.name
    return None
