"""A database file that a release wrote gives its rows before and after an upgrade."""

import functools

import duckdb
import pytest
from release.digest import assert_matches
from release.running import in_duckdb
from release.stored import entries, read, unpack_database

import polars_eval as pe

pytestmark = pytest.mark.sql

VIEWS = [pytest.param(*entry, id=f"{entry[0]} {entry[1]}") for entry in entries("views")]


def with_other_columns(release):
    """List the views that the changelog tells users to create again."""
    return [
        (name, view["sql"])
        for name, view in read(release, "views").items()
        if list(view.get("upgraded", view)["columns"]) != list(view["columns"])
    ]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Give a function that opens a copy of a release's file."""
    opened = []

    @functools.cache
    def connect(release, upgraded):
        path = unpack_database(release, tmp_path_factory.mktemp("database"))
        con = duckdb.connect(path, read_only=not upgraded)
        opened.append(con)
        if upgraded:
            pe.sql.install(con)
            for name, query in with_other_columns(release):
                con.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
        return con

    yield connect
    for con in opened:
        con.close()


@pytest.mark.parametrize(("release", "view", "released"), VIEWS)
def test_a_view_keeps_its_rows_in_a_file_that_is_left_alone(database, release, view, released):
    found = in_duckdb(f"FROM {view}", database(release, upgraded=False))
    assert_matches(found, released, released["sql"])


@pytest.mark.parametrize(("release", "view", "released"), VIEWS)
def test_a_view_gives_its_rows_after_an_upgrade(database, release, view, released):
    found = in_duckdb(f"FROM {view}", database(release, upgraded=True))
    assert_matches(found, released.get("upgraded", released), released["sql"])


def test_every_macro_has_a_view():
    queries = " ".join(view["sql"] for _, _, view in entries("views"))
    spelt = {
        name: f"{'FROM ' * name.startswith('table')}{name.split()[1]}("
        for _, name, _ in entries("macros")
    }
    assert [name for name, call in spelt.items() if call not in queries] == []
