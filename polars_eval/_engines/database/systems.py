"""How the databases differ. SQLGlot knows their syntax, and this knows their meaning."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_POSTGRES_TYPES = {
    **{16: "BOOLEAN", 17: "BYTEA", 20: "BIGINT", 21: "SMALLINT", 23: "INT", 700: "REAL"},
    **{701: "FLOAT8", 1082: "DATE", 1083: "TIME", 1114: "TIMESTAMP", 1184: "TIMESTAMPTZ"},
    **{1186: "INTERVAL", 1700: "DECIMAL", 790: "MONEY", 114: "JSON", 3802: "JSON"},
    **dict.fromkeys((1000, 1005, 1007, 1009, 1015, 1016, 1021, 1022, 1231), "ARRAY"),
}
_SNOWFLAKE_TYPES = {
    **{0: "DECIMAL", 1: "DOUBLE", 3: "DATE", 4: "TIMESTAMP", 5: "VARIANT", 6: "TIMESTAMPTZ"},
    **{7: "TIMESTAMPTZ", 8: "TIMESTAMP", 9: "OBJECT", 10: "ARRAY", 11: "BINARY", 12: "TIME"},
    13: "BOOLEAN",
}
_BIGQUERY_TYPES = {
    **{"INTEGER": "INT64", "FLOAT": "FLOAT64", "RECORD": "STRUCT", "BIGNUMERIC": "NUMERIC"},
    "DATETIME": "DATETIME",
}


@dataclass(frozen=True)
class System:
    """One kind of database. In its pieces of SQL, `{}` is the operand."""

    name: str
    """SQLGlot's name for the dialect."""
    drivers: tuple[str, ...]
    """The packages whose connections are taken to be this system's."""
    text: str
    """Makes any text, enum or id into text that compares by its bytes."""
    is_nan: str
    double: str = "CAST('{}' AS DOUBLE)"
    """Through text, since a bare number with a point is a decimal."""
    infinity: str = "inf"
    type_names: Mapping[Any, str] = field(default_factory=dict)
    """For the driver's type codes that are no names of types. Any other number means text."""
    has_decimal_nan: bool = False
    in_full: str = "{}"
    """Sends all of a double's digits, under any setting of the session."""
    folds_to_upper: bool = False
    """Whether a name that was written without quotes is stored in capitals."""
    doubles_percent: bool = False
    """Whether the driver reads %% as % even in a query without parameters."""

    def number(self, value: float) -> str:
        """Write a float so that the database reads exactly this one."""
        if math.isinf(value):
            return self.double.format("-" * (value < 0) + self.infinity)
        return self.double.format(repr(value))

    def string(self, quoted: str) -> str:
        """Make a literal mean the same under any setting of the session."""
        return quoted


class _Postgres(System):
    def string(self, quoted: str) -> str:
        return "E" + quoted.replace("\\", "\\\\") if "\\" in quoted else quoted


class _SQLite(System):
    def number(self, value: float) -> str:
        """Its parser can miss the nearest float, which a power of two cannot."""
        if math.isinf(value) or (value.is_integer() and abs(value) < 2**53):
            return super().number(value)
        fraction, power = math.frexp(value)
        return f"({int(fraction * 2**53)} / {2**53}.0 * 2 * POWER(2, {power - 1}))"


SYSTEMS = {
    system.name: system
    for system in (
        _Postgres(
            "postgres",
            ("psycopg", "psycopg2"),
            'CAST({} AS TEXT) COLLATE "C"',
            "{} = 'NaN'",
            "CAST('{}' AS DOUBLE PRECISION)",
            "Infinity",
            _POSTGRES_TYPES,
            has_decimal_nan=True,
            # With `extra_float_digits` at 0, as some hosts have it, a double prints 15 digits.
            in_full="CASE WHEN ABS({0}) < 'Infinity' THEN TO_CHAR({0}, '9.9999999999999999EEEE') "
            "ELSE CAST({0} AS TEXT) END",
        ),
        System(
            "clickhouse",
            ("chdb", "clickhouse_connect"),
            "toString({})",
            "isNaN({})",
            "toFloat64({})",
            in_full="toString({})",  # Some drivers turn an infinity into a null.
        ),
        _SQLite("sqlite", ("sqlite3",), "{} COLLATE BINARY", "FALSE", "({})", "9e999"),
        System("duckdb", ("duckdb", "_duckdb"), 'CAST({} AS TEXT) COLLATE "binary"', "isnan({})"),
        System(
            "snowflake",
            ("snowflake",),
            "COLLATE({}, 'utf8')",
            "{} = 'NaN'",
            type_names=_SNOWFLAKE_TYPES,
            folds_to_upper=True,
        ),
        System(
            "bigquery",
            ("google.cloud.bigquery",),
            "COLLATE({}, '')",
            "IS_NAN({})",
            "CAST('{}' AS FLOAT64)",
            type_names=_BIGQUERY_TYPES,
            doubles_percent=True,
        ),
        System(
            "databricks",
            ("databricks",),
            "CAST({} AS STRING) COLLATE UTF8_BINARY",
            "isnan({})",
            type_names={"timestamp": "TIMESTAMP_LTZ"},
        ),
        System("trino", ("trino",), "CAST({} AS VARCHAR)", "is_nan({})", infinity="Infinity"),
    )
}
