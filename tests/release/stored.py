"""Read and write the expectations, which have a folder for each release."""

import json
import lzma
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXPECTED = Path(__file__).parent / "expected"
RELEASES = sorted(folder.name for folder in EXPECTED.glob("[0-9]*"))
TOPICS = ("predictions", "scores", "aggregates", "uncertainty", "splits")


def read(release, name):
    """Read one file of a release, which lacks it if it added nothing of that kind."""
    path = EXPECTED / release / f"{name}.json"
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def entries(name):
    """List `(release, key, value)` for one file of every release."""
    return [(release, *item) for release in RELEASES for item in read(release, name).items()]


def unpack_database(release, folder):
    """Give the path of a copy of the database file that a release wrote."""
    path = folder / "copy.duckdb"
    path.write_bytes(lzma.decompress((EXPECTED / release / "database.duckdb.xz").read_bytes()))
    return path


def write(release, name, content):
    path = EXPECTED / release / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_text(content) + "\n", "utf-8", newline="\n")


def _text(value, indent=""):
    """Write JSON with a line for each key, so that a diff shows what changed."""
    if not (isinstance(value, dict) and value):
        return json.dumps(value, separators=(",", ":"), allow_nan=False)
    lines = (f"{indent} {json.dumps(k)}: {_text(v, indent + ' ')}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
