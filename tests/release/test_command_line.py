"""Released commands keep their flags, output and exit codes."""

import signal
import subprocess
import sys

import pytest
from release import command_line
from release.digest import assert_matches
from release.stored import ROOT, entries

import polars_eval as pe

PROGRAM = [sys.executable, "-m", "polars_eval"]
PIPE = subprocess.PIPE
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")


def each(file):
    cases = [pytest.param(key, old, id=f"{v} {key}") for v, key, old in entries(file)]
    return pytest.mark.parametrize(("command", "released"), cases)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("inputs")
    command_line.write_inputs(path)
    return path


@each("flags")
def test_a_command_keeps_its_flags(command, released):
    found = command_line.flags(ROOT, command)
    assert set(released) <= set(found)
    for flag, (takes_value, required, default) in found.items():
        took_value, was_required, old_default = released.get(flag, (takes_value, False, None))
        assert takes_value == took_value, flag
        assert was_required or not required, flag
        assert old_default in (None, default), flag


@each("commands")
def test_a_command_keeps_its_outcome(folder, command, released):
    found = command_line.outcome(ROOT, folder, command)
    assert found["exit"] == released["exit"]
    if "columns" in released:
        assert_matches(found, released, command)
    else:
        assert found == released


def test_sql_prints_the_macros(folder):
    found = command_line.outcome(ROOT, folder, "sql")
    assert found == {"exit": 0, "printed": pe.sql.script().splitlines()}


@pytest.mark.parametrize(
    ("models", "first"),
    [
        ("--y-pred y_pred --y-pred b --by site --by split", "site 2"),
        ("--y-score naive_bayes --y-score tied --threshold 0.3 --threshold 0.6", "naive_bayes"),
    ],
)
def test_report_writes_a_page_with_repeated_flags(folder, tmp_path, models, first):
    page = tmp_path / "report.html"
    line = f"report cancer.parquet {models} --resamples 2 --title Frozen -o '{page}'"
    assert command_line.outcome(ROOT, folder, line)["exit"] == 0
    assert "Frozen" in page.read_text("utf-8")
    assert first in page.read_text("utf-8")


def test_the_module_exits_with_1_for_a_failed_gate(folder):
    arguments = ["gate", folder / "cancer.parquet", "--at-least", "accuracy=1"]
    assert subprocess.run([*PROGRAM, *arguments], cwd=ROOT, capture_output=True).returncode == 1


@posix
def test_a_closed_pipe_exits_with_141(folder):
    arguments = ["kfold", folder / "payments.parquet"]
    with subprocess.Popen([*PROGRAM, *arguments], cwd=ROOT, stdout=PIPE) as process:
        process.stdout.close()
    assert process.returncode == 141


@posix
def test_an_interrupt_exits_with_130():
    # A shell's background job inherits an ignored SIGINT, so the child restores the handler.
    code = (
        "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "runpy.run_module('polars_eval', run_name='__main__')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, "auc", "-"], cwd=ROOT, stdin=PIPE
    ) as process:
        # More than a pipe holds, so the write returns only once the command is reading.
        process.stdin.write(b"y_true,y_score\n" + b"1,0.5\n" * 400_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
