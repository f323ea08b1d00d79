"""Give today's result to each stored call that holds a text, if it changed. See README.md."""

import sys
import tempfile
from pathlib import Path

from release import command_line, running, stored
from release.digest import assert_matches

import polars_eval as pe


def _call(release, call, entry, folder):
    return running.result_of(None if call == entry.get("sql") else call, entry.get("sql"))


def _command(release, line, entry, folder):
    command_line.write_inputs(folder)
    return command_line.outcome(stored.ROOT, folder, line)


def _view(release, view, entry, folder):
    with pe.sql.connect(stored.unpack_database(release, folder)) as con:
        return running.in_duckdb(entry["sql"], con)


def _same(found, entry, call):
    if "columns" not in found or "columns" not in entry:
        return found == entry
    try:
        assert_matches(found, entry, call)
    except AssertionError:
        return False
    return all(found.get(key) == entry.get(key) for key in ("exit", "sql_types"))


def main(text):
    runners = dict.fromkeys((*stored.TOPICS, "bootstraps"), _call)
    for name, run in (runners | {"commands": _command, "views": _view}).items():
        for release, key, entry in stored.entries(name):
            if text not in key:
                continue
            with tempfile.TemporaryDirectory() as folder:
                found = run(release, key, entry, Path(folder))
            if _same(found, entry.get("upgraded", entry), key):
                continue
            # Until it is upgraded, a database file gives what it always gave.
            corrected = entry | {"upgraded": found} if name == "views" else found
            stored.write(release, name, stored.read(release, name) | {key: corrected})
            print(f"{release}/{name}.json: {key}")


if __name__ == "__main__":
    main(*sys.argv[1:])
