"""Open a copy of the database file that a release wrote, and upgrade it."""

import lzma

import duckdb
from release.stored import EXPECTED

import polars_eval as pe


def unpack(release, folder):
    path = folder / "copy.duckdb"
    path.write_bytes(lzma.decompress((EXPECTED / release / "database.duckdb.xz").read_bytes()))
    return path


def upgrade(path, recreate=()):
    """Install today's macros, then create again each view that is given as `(name, query)`."""
    with duckdb.connect(path) as con:
        pe.sql.install(con)
        for name, query in recreate:
            con.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
