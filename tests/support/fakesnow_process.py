"""Answer the statements of a `FakesnowConnection`. fakesnow opens no socket when used so."""

import datetime as dt
import pickle
import sys

import pyarrow as pa
from fakesnow import transforms
from fakesnow.instance import FakeSnow


def plain(value):
    """The other Python may lack the class of a time zone."""
    is_zoned = isinstance(value, dt.datetime) and value.tzinfo
    return value.astimezone(dt.UTC) if is_zoned else value


def answer(connection, sql, arrow_file):
    if arrow_file:
        # Straight into the DuckDB behind it, as `incoming`.
        connection._duck_conn.register("incoming", pa.ipc.open_file(arrow_file).read_all())
        connection._duck_conn.execute(sql)
        return None, []
    # The DuckDB behind it has another name for comparing by bytes.
    cursor = connection.cursor().execute(sql.replace(", 'utf8')", ", 'C')"))
    rows = [tuple(map(plain, row)) for row in cursor.fetchall()]
    return [tuple(column) for column in cursor.description], rows


def serve():
    # Snowflake adds integers exactly, and this would add them as floats.
    transforms.numeric_agg_implicit_cast = lambda expression: expression
    connection = FakeSnow().connect(database="db", schema="public")
    while sys.stdin.buffer.peek():
        request = pickle.load(sys.stdin.buffer)
        try:
            reply = answer(connection, *request)
        except Exception as error:
            reply = f"{type(error).__name__}: {error}"
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
