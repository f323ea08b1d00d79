"""Run the console script in this process, and read what its help and its output say."""

import contextlib
import functools
import pkgutil
import re
import shlex
import sys
import tempfile
import tomllib
from pathlib import Path
from unittest import mock

import polars as pl
from release.digest import digest
from release.tables import tables

_READERS = {"out.parquet": pl.read_parquet, "out.csv": pl.read_csv, "out.json": pl.read_json}


@functools.cache
def _main(root):
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    return pkgutil.resolve_name(project["scripts"]["polars-eval"])


def write_inputs(folder):
    """Write the files that the released commands name."""
    for name, frame in tables().items():
        frame.write_parquet(folder / f"{name}.parquet")
    # Two spellings of missing, and two columns whose values differ only as text.
    row = pl.col("id")
    messy = tables()["cancer"].with_columns(
        ward=pl.when(row % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("A")),
        wing=pl.when(row % 5 < 2).then(pl.lit("b")).otherwise(pl.lit("B")),
        logistic=pl.when(row != 1).then(pl.col("logistic").cast(str)).otherwise(pl.lit("?")),
        naive_bayes=pl.when(row != 2).then(pl.col("naive_bayes").cast(str)).otherwise(pl.lit("-")),
        a=pl.when(row != 1).then(pl.col("a").cast(str)).otherwise(pl.lit("?")),
        b=pl.when(row != 2).then(pl.col("b").cast(str)).otherwise(pl.lit("-")),
    )
    messy.write_csv(folder / "messy.csv")
    (folder / "formula.csv").write_text("y_true,y_pred\n=a,=a\nb,=a\n")
    (folder / "local.csv").write_text("y_true:y_score:город\n1:0,75:я\n0:0,25:я\n", "cp1251")


def _run(root, arguments):
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as out,
        contextlib.redirect_stdout(out),
        mock.patch.object(sys, "argv", ["polars-eval", *arguments]),
    ):
        try:
            code = _main(root)()
        except SystemExit as stop:
            code = stop.code
        out.seek(0)
        return code or 0, out.read()


def outcome(root, folder, line):
    """Give a command's exit code, with a digest of the file it wrote or else what it printed."""
    arguments = shlex.split(line)
    with contextlib.chdir(folder):
        for name in _READERS:
            Path(name).unlink(missing_ok=True)
        code, printed = _run(root, arguments)
        for name in filter(lambda name: Path(name).exists(), _READERS):
            return {"exit": code, **digest(_READERS[name](name))}
    return {"exit": code, "printed": printed.splitlines()}


def _help(root, command):
    code, text = _run(root, [*command.split()[1:], "--help"])
    assert code == 0, f"`{command} --help` exits with {code}"
    return text


def commands(root):
    listed = _help(root, "polars-eval").partition("Commands:")[2]
    return ["polars-eval", *(f"polars-eval {c}" for c in re.findall(r"^  (\S+)", listed, re.M))]


def flags(root, command):
    """Give `[takes a value, is required, default]` for each spelling of each flag."""
    found = {}
    for entry in re.findall(r"^  (-.*(?:\n   +.*)*)", _help(root, command), re.M):
        words = re.split(r"\s{2,}|\n", entry)[0].replace(",", " ").replace(" / ", " ").split()
        text = " ".join(entry.split())
        default = re.search(r"\[default: ([^];]*)", text)
        facts = [
            not words[-1].startswith("-"),
            "required]" in text,
            default and _number(default[1]),
        ]
        found |= {word: facts for word in words if word.startswith("-")}
    return found


def _number(text):
    try:
        return float(text)
    except ValueError:
        return text
