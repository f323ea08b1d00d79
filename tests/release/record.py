"""Record the expectations of the release in the working directory. See README.md."""

import lzma
import sys
import tempfile
import tomllib
from pathlib import Path

import duckdb
from release import calls, command_line, running, signatures, stored
from release.tables import TALLIED_ROWS, TALLY, tables

import polars_eval as pe


def _write_new(release, name, content):
    """Write the entries that no other release holds already."""
    held = [(key, value) for other, key, value in stored.entries(name) if other != release]
    new = {key: value for key, value in content.items() if (key, value) not in held}
    stored.write(release, name, new)


def _signatures(release, root):
    for name, found in (
        ("python", signatures.of_python()),
        ("macros", signatures.of_macros(pe.sql.connect())),
        ("dbt", signatures.of_dbt(root)),
    ):
        _write_new(release, name, {key: signatures.show(value) for key, value in found.items()})


def _tally_files(release):
    tally = pe.tally(tables()["cancer"].head(TALLIED_ROWS), **TALLY)
    tally.write_parquet(stored.EXPECTED / release / "tally.parquet")
    tally.write_csv(stored.EXPECTED / release / "tally.csv")


def _database(release):
    cancer = tables()["cancer"]
    sample = cancer.gather_every(5).select("id", "y_true", "y_pred", "b", "tied", "share", "split")
    tallied = cancer.head(TALLIED_ROWS).select(
        "site", "y_true", "y_score", "y_pred", "copies", "share"
    )
    views = {"tally": calls.tally("tallied", TALLY), **calls.views()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "release.duckdb"
        with pe.sql.connect(path) as con:
            running.copy_table(con, "sample", sample)
            running.copy_table(con, "tallied", tallied)
            con.execute(f"CREATE TABLE tally AS {views['tally']}")
            for name, query in views.items():
                con.execute(f"CREATE VIEW v_{name} AS {query}")
            found = {
                f"v_{name}": {"sql": query, **running.in_duckdb(f"FROM v_{name}", con)}
                for name, query in views.items()
            }
        packed = lzma.compress(path.read_bytes(), preset=9 | lzma.PRESET_EXTREME)
    (stored.EXPECTED / release / "database.duckdb.xz").write_bytes(packed)
    stored.write(release, "views", found)


def _command_line(release, root):
    flags = {name: command_line.flags(root, name) for name in command_line.commands(root)}
    _write_new(release, "flags", flags)
    with tempfile.TemporaryDirectory() as folder:
        command_line.write_inputs(Path(folder))
        outcomes = {
            line: command_line.outcome(root, folder, line) for line in calls.command_lines()
        }
    _write_new(release, "commands", outcomes)


def main(release):
    root = Path.cwd().resolve()
    if Path(pe.__file__).resolve().parents[1] != root:
        raise SystemExit("run this from the top of the release's checkout")
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    lowest = next(d for d in project["dependencies"] if d.startswith("duckdb>=")).partition("=")[2]
    if not f"{duckdb.__version__}.".startswith(f"{lowest}."):
        raise SystemExit(f"use DuckDB {lowest}, so that every supported version opens the file")
    _signatures(release, root)
    stored.write(release, "numpy", running.numpy_draws())
    for topic, pairs in calls.CALLS.items():
        results = {python or sql: running.result_of(python, sql) for python, sql in pairs()}
        _write_new(release, topic, results)
    _command_line(release, root)
    _tally_files(release)
    _database(release)


if __name__ == "__main__":
    main(*sys.argv[1:])
