"""The public way to a table in a database."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from polars_eval._api.stored_tally import ask_for_storage, read_digits, tally
from polars_eval._docstrings import described
from polars_eval._engines.database.drivers import wrapped
from polars_eval._engines.database.table import Change, DatabaseTable, engine_of
from polars_eval._engines.remote.engine import MAX_TALLY_ROWS
from polars_eval._errors import refusal
from polars_eval._options import bad_option, whole_number


class Table(DatabaseTable):
    """Predictions in a database, as `table` gives them. Any verb takes it as its frame."""

    __module__ = "polars_eval"

    eval: ClassVar[Any]
    """The verbs and plots, as methods."""

    def __repr__(self) -> str:
        calls = (
            f".filter({each!r})" if isinstance(each, str) else f".with_columns(**{each!r})"
            for each in self._changes
        )
        return f"Table({self._source!r}, dialect={self._connection.system.name!r}){''.join(calls)}"

    @described()
    def filter(self, condition: str) -> Table:
        """Give a table of the rows that meet a condition. This reads nothing.

        Parameters
        ----------
        condition
            SQL in the database's own dialect, as it would follow `WHERE`. It is sent as written.

        Examples
        --------
        >>> import duckdb
        >>> rows = "SELECT i > 1 AS y_true, i % 3 AS y_score FROM range(4) AS t(i)"
        >>> pe.table(duckdb.connect(), query=rows).filter("y_score > 0").eval.auc().row(0)
        (2, 0, 1.0)
        """
        return self._changed(_read_sql("condition", condition, "a condition"))

    @described()
    def with_columns(self, /, **columns: str) -> Table:
        """Give a table with further columns, in place of any of their names. This reads nothing.

        Parameters
        ----------
        **columns
            Each column's expression, in the database's own dialect. It is sent as written, and
            reads the columns as they were before this call.

        Examples
        --------
        >>> import duckdb
        >>> rows = pe.table(duckdb.connect(), query="SELECT * FROM range(4) AS t(i)")
        >>> rows.with_columns(y_true="i > 1", y_score="i % 3").eval.auc().row(0)
        (4, 0, 0.625)
        """
        texts = {name: _read_sql(name, sql, "an expression") for name, sql in columns.items()}
        return self._changed(texts) if texts else self

    @described(like=tally)
    def tally_sql(
        self,
        y_true: str = "y_true",
        y_score: str | None = None,
        y_pred: str | None = None,
        *,
        digits: int | None = 3,
        weight: str | None = None,
        mean: str | Sequence[str] | None = None,
        count: str | None = None,
        by: str | Sequence[str] | None = None,
    ) -> str:
        """Write the `SELECT` whose rows are the tally, for your own `INSERT` or `CREATE TABLE`.

        It asks the database only for the columns' types.

        Returns
        -------
        SQL that gives the columns of `tally`, with its rows in no order. Where `tally` would
        refuse the data, the SQL fails, with a message that names the column.

        Examples
        --------
        >>> import duckdb
        >>> connection = duckdb.connect()
        >>> rows = pe.table(connection, query="SELECT 1 AS y_true, 0.128 AS y_score FROM range(5)")
        >>> connection.sql(rows.tally_sql(digits=2)).fetchall()
        [(1, 0.12, 5, 2)]
        """
        digits, engine = read_digits(digits), engine_of(self)
        request, means = ask_for_storage(
            engine, y_true, y_score, y_pred, digits, weight, mean, count, by
        )
        return engine.tally_sql(request, means, digits)

    def _changed(self, change: Change) -> Table:
        return replace(self, _changes=(*self._changes, change))


@described()
def table(
    connection: Any,
    name: str | Sequence[str] | None = None,
    *,
    query: str | None = None,
    dialect: str | None = None,
    max_rows: int = MAX_TALLY_ROWS,
) -> Table:
    """Wrap a table or a query, so that verbs tally it inside its database. This reads nothing.

    Parameters
    ----------
    connection
        An open DB-API or ADBC connection, a SQLAlchemy engine or connection, or a
        clickhouse-connect client. It is only read from, and never committed or closed.
    name
        A table or a view, as `"table"`, `"schema.table"` or a tuple of up to three parts. Each
        part is written without quotes. It is found as it is spelt, or else in the letter case
        that the database gives such a name.
    query
        A `SELECT` in the database's own SQL, in place of `name`.
    dialect
        `"postgres"`, `"clickhouse"`, `"sqlite"`, `"duckdb"`, `"snowflake"`, `"bigquery"`,
        `"databricks"` or `"trino"`. By default it is read from the connection.
    max_rows
        The most rows that a verb may fetch for one model. `tally` has no limit.

    Returns
    -------
    What the verbs take as their frame. It has `.eval` too, and they give Polars DataFrames.

    Examples
    --------
    >>> import duckdb
    >>> rows = "SELECT i > 1 AS y_true, i % 3 AS y_score FROM range(4) AS t(i)"
    >>> pe.table(duckdb.connect(), query=rows).eval.auc().row(0)
    (4, 0, 0.625)
    """
    max_rows = whole_number("max_rows", max_rows, 1, 2**62)
    return Table(wrapped(connection, dialect), _read_source(name, query), max_rows)


def _read_source(name: Any, query: Any) -> tuple[str, ...] | str:
    if (name is None) == (query is None):
        raise refusal("a table needs either {argument} or {query}; pass one", argument="name")
    if query is not None:
        return _read_sql("query", query, "a SELECT")
    parts = name.split(".") if isinstance(name, str) else name
    are_names = isinstance(parts, list | tuple) and all(isinstance(p, str) and p for p in parts)
    if not (are_names and 1 <= len(parts) <= 3):
        text = "is no table's name; pass one like 'schema.table', or a tuple of up to three parts"
        raise bad_option("name", name, text)
    return tuple(parts)


def _read_sql(argument: str, sql: Any, what: str) -> str:
    if not (isinstance(sql, str) and (text := sql.strip().rstrip("; \t\r\n"))):
        raise bad_option(argument, sql, f"is no SQL; pass the text of {what}")
    return text
