"""Record the expectations of the release in the working directory. See README.md."""

import lzma
import tempfile
import tomllib
from pathlib import Path

import duckdb
from release import calls, command_line, running, signatures, stored
from release.digest import assert_matches, with_types
from release.tables import tables

import polars_eval as pe


def _shown(found):
    return {name: signatures.show(signature) for name, signature in found.items()}


def _result(python, sql):
    """Digest a call once for both engines, which must agree, with the SQL types beside it."""
    if python is None:
        return {"sql": sql, **running.in_duckdb(sql)}
    result = running.in_polars(python)
    if sql is None:
        return result
    found = running.in_duckdb(sql)
    types = [kind for kind, _ in found["columns"].values()]
    assert_matches(found, with_types(result, types), sql)
    return {"sql": sql, "sql_types": types, **result}


def _database(release):
    sample = tables()["cancer"].gather_every(5)
    sample = sample.select("id", "y_true", "y_pred", "b", "tied", "share", "split")
    views = calls.views()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "release.duckdb"
        with pe.sql.connect(path) as con:
            running.copy_table(con, "sample", sample)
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
    stored.write(release, "flags", flags)
    with tempfile.TemporaryDirectory() as folder:
        command_line.write_inputs(Path(folder))
        lines = (" ".join(line.split()) for line in calls.command_lines())
        outcomes = {line: command_line.outcome(root, folder, line) for line in lines}
    stored.write(release, "commands", outcomes)


def main():
    root = Path.cwd().resolve()
    if Path(pe.__file__).resolve().parents[1] != root:
        raise SystemExit("run this from the top of the release's checkout")
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    lowest = next(d for d in project["dependencies"] if d.startswith("duckdb>=")).partition("=")[2]
    if not f"{duckdb.__version__}.".startswith(f"{lowest}."):
        raise SystemExit(f"use DuckDB {lowest}, so that every supported version opens the file")
    release = project["version"]
    stored.write(release, "python", _shown(signatures.of_python()))
    stored.write(release, "macros", _shown(signatures.of_macros(pe.sql.connect())))
    stored.write(release, "dbt", _shown(signatures.of_dbt(root)))
    stored.write(release, "numpy", running.numpy_draws())
    for topic, pairs in calls.CALLS.items():
        results = {python or sql: _result(python, sql) for python, sql in pairs()}
        stored.write(release, topic, results)
    _command_line(release, root)
    _database(release)


if __name__ == "__main__":
    main()
