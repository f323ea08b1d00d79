"""The documented steps bring a stored tally of 0.2.0, and a view that makes one, up to date."""

import lzma

import duckdb
import pytest
from release.stored import EXPECTED

import polars_eval as pe

pytestmark = pytest.mark.sql

TALLY = "FROM eval_tally('predictions', y, p, digits := 2)"
VIEWS_AGAIN = """
    SELECT 'CREATE OR REPLACE' || sql[7:] FROM duckdb_views()
    WHERE NOT internal AND view_name IN ('today', 'positives') ORDER BY view_oid"""


@pytest.fixture
def con(tmp_path):
    """A table and views made by the macros of 0.2.0, which are then replaced."""
    path = tmp_path / "copy.duckdb"
    path.write_bytes(lzma.decompress((EXPECTED / "0.2.0" / "database.duckdb.xz").read_bytes()))
    with duckdb.connect(path) as con:
        con.execute(f"""
            CREATE TABLE predictions AS FROM (VALUES (0, 0.125), (0, 0.128), (1, 0.9)) v(y, p);
            CREATE TABLE daily AS {TALLY};
            CREATE VIEW today AS {TALLY};
            CREATE VIEW positives AS FROM today WHERE y_true = 1;
            CREATE VIEW counts AS SELECT y_true, eval_count {TALLY}""")
        pe.sql.install(con)
        yield con


def test_a_stored_table_is_read_as_it_is_and_grows_once_it_has_the_column(con):
    area = "SELECT n, auc FROM eval_auc('daily', y_true, y_score)"
    assert con.execute(area).fetchall() == [(3, 1)]
    with pytest.raises(duckdb.Error, match="3 columns but 4 values"):
        con.execute(f"INSERT INTO daily {TALLY}")
    con.execute(f"ALTER TABLE daily ADD COLUMN eval_digits TINYINT; INSERT INTO daily {TALLY}")
    assert con.execute(area).fetchall() == [(6, 1)]


def test_old_rows_are_checked_once_their_digits_are_filled_in(con):
    con.execute("ALTER TABLE daily ADD COLUMN eval_digits TINYINT")
    con.execute("UPDATE daily SET eval_digits = 2 WHERE eval_digits IS NULL")
    assert con.execute("FROM daily").fetchall() == con.execute(TALLY).fetchall()
    with pytest.raises(duckdb.Error, match=r"0\.12 and 0\.13"):
        con.execute("FROM eval_metrics('daily', y_true, y_score, threshold := 0.126)").fetchall()


def test_a_view_that_names_its_columns_needs_nothing(con):
    assert con.execute("FROM counts").fetchall() == [(0, 2), (1, 1)]


def test_a_view_of_all_columns_gains_the_digits(con):
    if duckdb.__version__.startswith("1.4."):
        with pytest.raises(duckdb.Error, match="Contents of view were altered"):
            con.execute("FROM today")
        for (statement,) in con.execute(VIEWS_AGAIN).fetchall():
            con.execute(statement)
    assert con.execute("FROM today").fetchall() == [(0, 0.12, 2, 2), (1, 0.9, 1, 2)]
    assert con.execute("FROM positives").fetchall() == [(1, 0.9, 1, 2)]
