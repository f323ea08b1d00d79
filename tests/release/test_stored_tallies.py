"""A tally that a release stored is read whole, and adds up with one made today.

The expected values come from the rows that it counted, so there is no entry to correct.
"""

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from release import calls, command_line
from release.digest import assert_matches, digest
from release.running import copy_table
from release.stored import EXPECTED, ROOT, read, unpack_database
from release.tables import TALLIED_ROWS, TALLY, tables

import polars_eval as pe

ROWS = tables()["cancer"]
OLD_ROWS, NEW_ROWS = ROWS.head(TALLIED_ROWS), ROWS.slice(TALLIED_ROWS)
ON_THE_GRID = {"threshold": 0.12, "fp_cost": 1, "fn_cost": "share", "by": ["site"]}
READERS = {"parquet": pl.read_parquet, "csv": pl.read_csv}


@pytest.fixture(params=sorted(path.parent.name for path in EXPECTED.glob("*/tally.parquet")))
def release(request):
    return request.param


@pytest.fixture(params=READERS)
def file(request, release):
    return EXPECTED / release / f"tally.{request.param}"


@pytest.fixture
def upgraded(release, tmp_path):
    """The release's database file with today's macros, and the rows that came later."""
    with duckdb.connect(unpack_database(release, tmp_path)) as con:
        pe.sql.install(con)
        copy_table(con, "later", NEW_ROWS)
        yield con


def read_file(path):
    return READERS[path.suffix[1:]](path)


def cost_of_rows(rows):
    return pe.cost(rows, "y_true", "y_score", weight="copies", **ON_THE_GRID)


def cost_in_duckdb(con, source):
    query = calls.macro("cost", source, "y_true", "y_score", weight="weight", **ON_THE_GRID)
    return con.sql(query).pl()


def assert_counts(tally, rows):
    """Tallied again, every column is that of the rows' own tally, and so is a result."""
    assert_frame_equal(pe.tally(tally, **TALLY | {"weight": "weight"}), pe.tally(rows, **TALLY))
    found = pe.cost(tally, "y_true", "y_score", weight="weight", **ON_THE_GRID)
    assert_frame_equal(found, cost_of_rows(rows))


def test_a_file_is_read_whole(file):
    assert_counts(read_file(file), OLD_ROWS)


def test_a_file_stacks_with_a_new_tally(file):
    assert_counts(pl.concat([read_file(file), pe.tally(NEW_ROWS, **TALLY)], how="diagonal"), ROWS)


def test_the_command_reads_a_file(file, tmp_path):
    options = "--y-score y_score --threshold 0.12 --fp-cost 1 --fn-cost share --by site"
    line = f"cost '{file}' --weight weight {options} -o out.parquet"
    assert_matches(command_line.outcome(ROOT, tmp_path, line), digest(cost_of_rows(OLD_ROWS)), line)


def test_the_command_stacks_a_file_with_a_new_tally(file, tmp_path):
    new = tmp_path / f"new{file.suffix}"
    getattr(pe.tally(NEW_ROWS, **TALLY), f"write_{file.suffix[1:]}")(new)
    options = "--y-score y_score --threshold 0.12 --fp-cost 1 --fn-cost share --by site"
    line = f"cost '{file}' '{new}' --weight weight {options} -o out.parquet"
    assert_matches(command_line.outcome(ROOT, tmp_path, line), digest(cost_of_rows(ROWS)), line)


@pytest.mark.sql
def test_the_macros_read_a_file(upgraded, file):
    assert_frame_equal(cost_in_duckdb(upgraded, str(file)), cost_of_rows(OLD_ROWS))


@pytest.mark.sql
def test_a_table_is_read_whole_and_takes_new_rows_once_it_has_the_column_of_digits(upgraded):
    assert_frame_equal(cost_in_duckdb(upgraded, "tally"), cost_of_rows(OLD_ROWS))
    upgraded.execute("ALTER TABLE tally ADD COLUMN IF NOT EXISTS eval_digits TINYINT")
    upgraded.execute(f"INSERT INTO tally BY NAME {calls.tally('later', TALLY)}")
    assert_frame_equal(cost_in_duckdb(upgraded, "tally"), cost_of_rows(ROWS))
    assert_counts(upgraded.table("tally").pl(), ROWS)


@pytest.mark.sql
def test_a_view_that_is_created_again_has_the_rows_that_it_had(upgraded, release):
    query = read(release, "views")["v_tally"]["sql"]
    upgraded.execute(f"CREATE OR REPLACE VIEW v_tally AS {query}")
    before = upgraded.table("tally").pl()
    assert_frame_equal(upgraded.sql("FROM v_tally").pl().select(before.columns), before)
    later = calls.tally("later", TALLY)
    upgraded.execute(f"CREATE TABLE stacked AS FROM v_tally UNION ALL BY NAME {later}")
    assert_frame_equal(cost_in_duckdb(upgraded, "stacked"), cost_of_rows(ROWS))
