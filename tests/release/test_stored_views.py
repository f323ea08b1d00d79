"""A database file that a release wrote gives the same rows before and after an upgrade."""

import functools
import lzma

import duckdb
import pytest
from release.digest import assert_matches
from release.running import in_duckdb
from release.stored import EXPECTED, RELEASES, entries, read

import polars_eval as pe

pytestmark = pytest.mark.sql

VIEWS = [pytest.param(*entry, id=f"{entry[0]} {entry[1]}") for entry in entries("views")]


@pytest.fixture(scope="module", params=["as released", "upgraded"])
def database(request, tmp_path_factory):
    """Give a function that opens a copy of a release's file."""
    opened = []

    @functools.cache
    def connect(release):
        path = tmp_path_factory.mktemp("database") / "copy.duckdb"
        path.write_bytes(lzma.decompress((EXPECTED / release / "database.duckdb.xz").read_bytes()))
        if request.param == "upgraded":
            with duckdb.connect(path) as con:
                pe.sql.install(con)
        opened.append(duckdb.connect(path, read_only=True))
        return opened[-1]

    yield connect
    for con in opened:
        con.close()


@pytest.mark.parametrize(("release", "view", "released"), VIEWS)
def test_a_view_keeps_its_rows_and_columns(database, release, view, released):
    assert_matches(in_duckdb(f"FROM {view}", database(release)), released, released["sql"])


@pytest.mark.parametrize("release", RELEASES)
def test_every_macro_has_a_view(release):
    queries = " ".join(view["sql"] for view in read(release, "views").values())
    spelt = {
        name: f"{'FROM ' * name.startswith('table')}{name.split()[1]}("
        for name in read(release, "macros")
    }
    assert [name for name, call in spelt.items() if call not in queries] == []
