"""The Polars type of a column, from what a driver says of it."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlglot import exp

from polars_eval._engines.database.systems import System

_MOST_DIGITS = 38
_BY_NAME: dict[str, pl.DataType] = {
    "BOOLEAN": pl.Boolean(),
    **{"TINYINT": pl.Int8(), "SMALLINT": pl.Int16(), "INT": pl.Int32(), "BIGINT": pl.Int64()},
    **{"UTINYINT": pl.UInt8(), "USMALLINT": pl.UInt16(), "UINT": pl.UInt32()},
    **{"UBIGINT": pl.UInt64(), "FLOAT": pl.Float32()},
    **{"DOUBLE": pl.Float64(), "DATE": pl.Date(), "DATE32": pl.Date(), "TIME": pl.Time()},
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "DATETIME64"), pl.Datetime("us")),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), pl.Datetime("us")),
    **dict.fromkeys(("TIMESTAMPTZ", "TIMESTAMPLTZ"), pl.Datetime("us", "UTC")),
    **dict.fromkeys(("TEXT", "VARCHAR", "CHAR", "FIXEDSTRING", "UUID"), pl.String()),
    **dict.fromkeys(("ENUM", "ENUM8", "ENUM16", "IPV4", "IPV6"), pl.String()),
    **dict.fromkeys(("NULL", "NOTHING"), pl.Null()),
}


def polars_type(system: System, described: Sequence[Any]) -> pl.DataType | type[pl.Decimal] | str:
    """Read an item of a cursor's `description`.

    A decimal of no fixed size gives the bare class, and a type that no verb reads gives its name.
    """
    code = described[1] if isinstance(described[1], int) else str(described[1])
    name = system.type_names.get(code, "TEXT" if isinstance(code, int) else code)
    if name == '"NULL"':  # DuckDB's
        return pl.Null()
    parsed = exp.DataType.build(name, system.name, udt=True)
    while parsed.this.name in ("LOWCARDINALITY", "SIMPLEAGGREGATEFUNCTION"):
        parsed = parsed.expressions[-1]
    if parsed.this.name == "INT128":  # Not in the table, since Polars marks the type unstable.
        return pl.Int128()
    if parsed.this.name != "DECIMAL":
        return _BY_NAME.get(parsed.this.name, name)
    spelt = [int(size.name) for size in parsed.expressions] if "(" in name else []
    precision, scale = spelt or described[4:6]
    is_fixed = None not in (precision, scale) and 0 <= scale <= precision <= _MOST_DIGITS
    return pl.Decimal(precision, scale) if is_fixed else pl.Decimal
