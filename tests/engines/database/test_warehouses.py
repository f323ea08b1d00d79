"""The SQL for the databases that do not run here parses. That shows nothing of its results."""

import pytest
import sqlglot
from sqlglot import exp

import polars_eval as pe

# The type codes that each driver gives text, whole numbers and doubles in `description`.
TYPES = {
    "snowflake": (2, 0, 1),
    "bigquery": ("STRING", "INTEGER", "FLOAT"),
    "databricks": ("string", "bigint", "double"),
    "trino": ("varchar", "bigint", "double"),
}
LABEL, NAME = "it's 100% \\", "50% sure"


class Recorder:
    """A connection to an empty table, which keeps the SQL that it is sent."""

    def __init__(self, dialect):
        text, whole, double = TYPES[dialect]
        count = "EVAL_COUNT" if dialect == "snowflake" else "eval_count"
        codes = {"y": text, "g": text, count: whole, NAME: double, "q": double}
        self.description = [(name, code, None, None, 38, 0, True) for name, code in codes.items()]
        self.dialect, self.sent = dialect, []

    def cursor(self):
        return self

    def execute(self, sql):
        self.sent.append(sql.replace("%%", "%") if self.dialect == "bigquery" else sql)

    def fetchmany(self, size=None):
        return []

    fetchall = close = fetchmany


@pytest.mark.parametrize("dialect", TYPES)
def test_the_sql_parses_and_keeps_text_as_text(dialect):
    connection = Recorder(dialect)
    table = pe.table(connection, "ml.predictions", dialect=dialect)
    options = {"pos_label": LABEL, "by": "g"}
    table.eval.metrics("y", NAME, threshold=0.5, weight="q", **options)
    table.eval.auc("y", NAME, max_fpr=0.1, bounds=True, weight="q", **options)
    table.eval.compare("y", NAME, "q", metric="auc", **options)
    table.eval.calibration("y", NAME, **options)
    table.eval.thresholds("y", NAME, at=[0.1, 0.5], **options)
    tallies = [sql for sql in connection.sent if not sql.endswith("LIMIT 0")]
    assert len(tallies) == 5
    for sql in tallies:
        tree = sqlglot.parse_one(sql, dialect)
        assert isinstance(tree, exp.Select)
        assert LABEL in {each.name for each in tree.find_all(exp.Literal)}
        assert {NAME, "eval_count"} <= {each.name.lower() for each in tree.find_all(exp.Column)}
    table.eval.tally("y", NAME, digits=1, mean="q")
    assert isinstance(sqlglot.parse_one(connection.sent[-1], dialect), exp.Select)
