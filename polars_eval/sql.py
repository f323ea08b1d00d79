"""Load the `eval_*` macros into DuckDB."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from polars_eval._docstrings import described
from polars_eval._errors import EvalError

if TYPE_CHECKING:
    import duckdb

__all__ = ["connect", "install", "script"]


@described()
def script() -> str:
    """Return every macro as one SQL text.

    Examples
    --------
    >>> "CREATE OR REPLACE MACRO eval_auc(" in pe.sql.script()
    True
    """
    package = Path(__file__).parent
    # A wheel carries the script inside the package; a checkout has it beside the package.
    for folder in (package, package.parent / "sql"):
        if (file := folder / "polars_eval.sql").is_file():
            return file.read_text(encoding="utf-8")
    raise EvalError(f"the macros are missing from {package}; install polars-eval again")


@described()
def install(con: duckdb.DuckDBPyConnection, *, temporary: bool = False) -> None:
    """Load the macros into a connection, replacing any earlier version of them.

    Parameters
    ----------
    con
        An open DuckDB connection. The macros are stored in its current database.
    temporary
        Keep the macros in this connection only, as a read-only database requires.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect()
    >>> pe.sql.install(con)
    >>> con.sql("SELECT eval_auc(y, p) FROM (VALUES (1, 0.9), (0, 0.2)) t(y, p)").fetchall()
    [(1.0,)]
    """
    text = script()
    if temporary:
        text = text.replace("CREATE OR REPLACE MACRO", "CREATE OR REPLACE TEMP MACRO")
    elif _is_read_only(con):
        raise EvalError("the database is read-only; pass temporary=True")
    if _in_transaction(con):
        con.execute(text)
        return
    con.begin()
    try:
        con.execute(text)
    except BaseException:
        con.rollback()
        raise
    con.commit()


@described()
def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: dict[str, Any] | None = None,
    *,
    temporary: bool = False,
) -> duckdb.DuckDBPyConnection:
    """Open a DuckDB connection with the macros loaded.

    Parameters
    ----------
    database
        The path of a database file, or `":memory:"` for one that is not stored.
    read_only
        Open the file without the right to change it.
    config
        DuckDB's settings, such as `{"threads": 4}`.
    temporary
        Do not store the macros in the database. A read-only one never stores them.

    Examples
    --------
    >>> con = pe.sql.connect()
    >>> con.sql("SELECT eval_recall(y, p) FROM (VALUES (1, 1), (1, 0)) t(y, p)").fetchall()
    [(0.5,)]
    """
    import duckdb

    con = duckdb.connect(os.fspath(database), read_only, config or {})
    install(con, temporary=temporary or _is_read_only(con))
    return con


def _is_read_only(con: duckdb.DuckDBPyConnection) -> bool:
    query = "SELECT readonly FROM duckdb_databases() WHERE database_name = current_database()"
    return con.execute(query).fetchall() == [(True,)]


def _in_transaction(con: duckdb.DuckDBPyConnection) -> bool:
    # Asking with BEGIN would abort the caller's transaction. Outside one, ids differ.
    first, second = (con.execute("SELECT txid_current()").fetchall() for _ in range(2))
    return first == second
