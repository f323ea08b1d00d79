"""Each command gives its verb's result, and writes it safely."""

import gzip
import inspect
import io
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import polars_eval as pe
from polars_eval._cli import commands, tally_command

ROOT = Path(__file__).parents[2]
TABLE = pl.read_parquet(ROOT / "data" / "synthetic_transactions.parquet").head(3000).drop("day")
Y, OLD, NEW = "is_fraud", "champion", "challenger"
ONE, TWO = f"--y-true {Y} --y-score {OLD}", f"--y-true {Y} --y-score {OLD} --y-score {NEW}"
COSTS = {"fp_cost": 5, "fn_cost": "amount"}
CASES = {
    f"confusion {ONE} --threshold 0.1": lambda: pe.confusion(TABLE, Y, OLD, threshold=0.1),
    f"metrics {TWO} --threshold 0.1 --threshold 0.2 --by country": lambda: pe.metrics(
        TABLE, Y, [OLD, NEW], threshold=[0.1, 0.2], by="country"
    ),
    f"class-metrics {ONE} --threshold 0.1": lambda: pe.class_metrics(TABLE, Y, OLD, threshold=0.1),
    f"cost {ONE} --threshold 0.1 --fp-cost 5 --fn-cost amount --tp-cost -1": lambda: pe.cost(
        TABLE, Y, OLD, threshold=0.1, tp_cost=-1, **COSTS
    ),
    f"confusion {ONE} --threshold 0.1 --wide": lambda: pe.confusion(
        TABLE, Y, OLD, threshold=0.1, wide=True
    ),
    f"score-metrics {ONE} --select brier --select n": lambda: pe.score_metrics(
        TABLE, Y, OLD, select=["brier", "n"]
    ),
    f"roc {ONE}": lambda: pe.roc(TABLE, Y, OLD),
    f"pr {ONE} --pos-label false": lambda: pe.pr(TABLE, Y, OLD, pos_label=False),
    f"auc {TWO} --weight amount": lambda: pe.auc(TABLE, Y, [OLD, NEW], weight="amount"),
    f"score-metrics {ONE}": lambda: pe.score_metrics(TABLE, Y, OLD),
    f"thresholds {ONE} --at 0.1 --at 0": lambda: pe.thresholds(TABLE, Y, OLD, at=[0.1, 0]),
    f"best-threshold {ONE} --metric recall --at-least precision=0.3": lambda: pe.best_threshold(
        TABLE, Y, OLD, metric="recall", at_least={"precision": 0.3}
    ),
    f"gains {ONE} --bins 4": lambda: pe.gains(TABLE, Y, OLD, bins=4),
    f"calibration {ONE}": lambda: pe.calibration(TABLE, Y, OLD),
    f"calibration {ONE} --edges 0.1 --level 0.9": lambda: pe.calibration(
        TABLE, Y, OLD, edges=[0.1], level=0.9
    ),
    f"calibration-fit {TWO}": lambda: pe.calibration_fit(TABLE, Y, [OLD, NEW]),
    f"calibration-fit {ONE} --details": lambda: pe.calibration_fit(TABLE, Y, OLD, details=True),
    f"calibrator {ONE}": lambda: pe.calibrator(TABLE, Y, OLD).table,
    f"net-benefit {ONE} --at 0.1": lambda: pe.net_benefit(TABLE, Y, OLD, at=0.1),
    f"interval {ONE} --metric auc --level 0.9": lambda: pe.interval(
        TABLE, Y, OLD, metric="auc", level=0.9
    ),
    f"compare {TWO} --metric auc": lambda: pe.compare(TABLE, Y, OLD, NEW, metric="auc"),
    f"compare --y-true {Y} --a {NEW} --b {OLD} --threshold 0.1 --threshold 0.2": lambda: pe.compare(
        TABLE, Y, NEW, OLD, threshold_a=0.1, threshold_b=0.2
    ),
    f"baseline {ONE} --threshold 0": lambda: pe.baseline(TABLE, Y, OLD, threshold=0),
    f"kfold -k 3 --stratify {Y} --key id --seed 4": lambda: pe.kfold(
        TABLE, 3, stratify=Y, key="id", seed=4
    ),
    "holdout --test 0.3 --groups country": lambda: pe.holdout(TABLE, test=0.3, groups="country"),
}


@pytest.fixture(autouse=True)
def _table(run):
    TABLE.write_csv("in.csv")


@pytest.mark.parametrize("line", CASES)
def test_a_command_gives_its_verbs_result(run, line):
    expected = CASES[line]()
    rows = run(line, "in.csv", "--format", "json").rows
    assert list(rows[0]) == expected.columns
    assert_frame_equal(pl.DataFrame(rows, expected.schema), expected, rel_tol=1e-9)


def test_each_parameter_of_a_verb_is_an_option():
    for command in (*commands.of_verbs(), commands.REPORT, tally_command.TALLY):
        taken = inspect.signature(getattr(pe, command.name.replace("-", "_"))).parameters
        offered = {option.name for option in command.params}
        assert set(taken) - offered <= {"frame", "progress", "path"}, command.name


def test_the_version_is_the_packages(run):
    assert run("--version").out.split()[-1] == pe.__version__


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("o.csv", pl.read_csv),
        ("o.tsv", lambda name: pl.read_csv(name, separator="\t")),
        ("o.csv.gz", lambda name: pl.read_csv(gzip.decompress(Path(name).read_bytes()))),
        ("o.parquet", pl.read_parquet),
        ("o.arrow", pl.read_ipc),
    ],
)
def test_the_output_suffix_chooses_the_format(run, name, read):
    assert run(f"roc in.csv {ONE} -o {name}").out == ""
    assert_frame_equal(read(name), pe.roc(TABLE, Y, OLD))


def test_json_keeps_infinity_apart_from_null(run):
    first = run(f"pr in.csv {ONE} --format json").rows[0]
    assert (first["threshold"], first["precision"]) == (math.inf, None)


def test_the_table_is_aligned_and_turns_when_wide(run):
    Path("t.csv").write_text("y_true,y_score\n1,0.123456789\n0,0.1\n1,0.05\n")
    assert run("auc t.csv").out == "n  n_dropped  auc\n3          0  0.5\n"
    lines = [line.split() for line in run("best-threshold t.csv --metric mcc").out.splitlines()]
    assert lines[:2] == [["threshold", "0.123456789"], ["tp", "1"]]


def test_a_split_passes_other_cells_through_as_written(run):
    Path("t.csv").write_text('id,note,v\n007,=1+1,1.10\n008,"a,b",NA\n')
    lines = run("kfold t.csv -k 2").out.splitlines()
    assert [line[:-2] for line in lines[1:]] == ["007,=1+1,1.10", '008,"a,b",NA']


def test_text_in_results_stays_text(run):
    pl.DataFrame({"g": ["=1+1", "\x1b[2J"], "y_true": 1, "y_pred": 1}).write_csv("t.csv")
    assert "\n'=1+1," in run("cost t.csv --by g --format csv").out
    assert "\n=1+1," in run("cost t.csv --by g --format csv --no-escape-formulas").out
    assert "\x1b" not in run("cost t.csv --by g").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"auc in.csv --y-true fraud --y-score {OLD}", "did you mean 'is_fraud'?"),
        (
            f"auc in.csv --y-true country --y-score {OLD}",
            "'US'; say which is positive with --pos-label",
        ),
        (f"metrics in.csv {ONE}", "pass --threshold"),
        (f"auc missing.csv {ONE}", "no file matches 'missing.csv'"),
        (f"auc in.csv {ONE} --y-true id", "more than once"),
        (f"auc in.csv {ONE} --wieght amount", "--weight"),
        (f"auc in.csv {ONE} --max-fpr 2", "--max-fpr 2.0 is out of range"),
        (f"auc in.csv {ONE} -o nowhere/o.csv", "there is no folder nowhere"),
        (f"compare in.csv {ONE} --metric auc", "two models, not 1"),
        (f"gate in.csv {ONE}", "there is no bound"),
        (f"gate in.csv {ONE} --at-least auc", "NAME=VALUE"),
        (f"gate in.csv {ONE} --at-least auk=0.5", "'auk' is not known"),
        (f"gate in.csv {ONE} --at-least recall=0.5", "pass --threshold"),
        (f"gate in.csv {ONE} --at-least auc=0.9 --at-least auc=0.1", "given twice"),
        (f"report in.csv {ONE}", "--output"),
        ("rock in.csv", "No such command"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(run, line, cause):
    assert cause in run(line).error


@pytest.mark.parametrize("command", ["kfold", f"report {ONE}"])
@pytest.mark.parametrize("target", ["in.csv", "link.csv"])
def test_an_input_is_never_replaced(run, command, target):
    Path("link.csv").symlink_to("in.csv")
    before = Path("in.csv").read_bytes()
    assert "is an input file" in run(f"{command} *n.csv -o {target}").error
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["o.csv", "o.json", "o.parquet"])
def test_a_failure_leaves_the_old_output(run, name):
    Path("bad.csv").write_text("y_true,y_score\n1,0.5\n0,NaN\n")
    Path(name).write_text("old")
    assert "holds NaN" in run(f"roc bad.csv -o {name}").error
    assert Path(name).read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"in.csv", "bad.csv", name}


def test_the_gate_exits_with_1_when_a_bound_fails(run):
    area = pe.auc(TABLE, Y, OLD)["auc"].item()
    assert run(f"gate in.csv {ONE} --at-least auc={area}").code == 0
    failed = run(f"gate in.csv {ONE} --at-least auc={area + 1e-6}")
    assert (failed.code, failed.err) == (1, "polars-eval: the gate failed 1 of 1 checks\n")
    assert "false" in failed.out
    Path("empty.csv").write_text("y_true,y_score\n")
    assert run("gate empty.csv --at-least auc=0").code == 1
    assert run("gate empty.csv --y-score y_score --threshold 0.5 --at-most fp=3").code == 1


def test_the_gate_mixes_kinds_of_metric_for_each_group_and_model(run):
    bounds = "--at-least ks=0 --at-least sensitivity=0 --at-most total_cost=1e9 --format json"
    rows = run(f"gate in.csv {TWO} --threshold 0.1 --by country {bounds}").rows
    found = {(row["country"], row["model"], row["metric"]): row["value"] for row in rows}
    results = {
        "ks": pe.score_metrics(TABLE, Y, [OLD, NEW], by="country"),
        "recall": pe.metrics(TABLE, Y, [OLD, NEW], threshold=0.1, by="country"),
        "total_cost": pe.cost(TABLE, Y, [OLD, NEW], threshold=0.1, by="country"),
    }
    assert found == {
        (country, model, metric): value
        for metric, table in results.items()
        for country, model, value in table.select("country", "model", metric).rows()
    }


def test_the_gate_checks_a_finished_result(run):
    run(f"interval in.csv {ONE} --metric auc -o auc.csv")
    assert run("gate auc.csv --results --at-least ci_low=0.5").code == 0
    assert run("gate auc.csv --results --at-least ci_low=0.99").code == 1


def test_costs_come_from_a_file(run):
    Path("t.csv").write_text("y_true,y_pred\na,b\nb,a\nb,a\n")
    Path("costs.csv").write_text("Actual;Predicted;Cost\na;b;0,5\nb;a;10\n")
    assert run("cost t.csv --costs costs.csv --format json").rows[0]["total_cost"] == 20.5
    assert "is an input file" in run("cost t.csv --costs costs.csv -o costs.csv").error


def test_report_takes_scores_for_each_class(run):
    Path("t.csv").write_text("y_true,a,b,c\n1,.8,.1,.1\n2,.1,.8,.1\n3,.1,.8,.1\n3,0,0,1\n")
    scores = "--class-score 1=a --class-score 2=b --class-score 3=c"
    assert run(f"report t.csv {scores} -o r.html").code == 0
    assert "Its accuracy is 75.0%" in Path("r.html").read_text(encoding="utf-8")


def test_sql_prints_exactly_the_script():
    command = [sys.executable, "-m", "polars_eval", "sql"]
    done = subprocess.run(command, capture_output=True, cwd=ROOT, check=True)
    assert done.stdout == pe.sql.script().encode()


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "polars_eval", "kfold", "data/synthetic_transactions.parquet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT) as job:
        job.stdout.readline()
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 141)


def test_progress_shows_on_a_terminal_while_input_is_slow(run, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True

    class Slow(io.BytesIO):
        def read(self, *size):
            for _ in range(200):
                if "Reading" in screen.getvalue():
                    break
                time.sleep(0.05)
            return super().read(*size)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", screen)
        patch.setattr(sys, "stdin", io.TextIOWrapper(Slow(b"y_true,y_score\n1,0.9\n0,0.1\n")))
        assert run("auc -").code == 0
    assert "Reading [00:" in screen.getvalue()


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="there is no /dev/fd")
def test_a_redirected_stream_is_added_to_not_replaced(run):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        assert run(f"auc in.csv {ONE} -o /dev/fd/{log.fileno()}").code == 0
    assert Path("log").read_text().startswith("earlier\nn,n_dropped,auc\n3000,")


def test_multiclass_auc_takes_a_score_for_each_class(run):
    Path("t.csv").write_text("y_true,a,b,c\n1,.8,.1,.1\n2,.1,.8,.1\n3,.1,.8,.1\n3,0,0,1\n")
    line = "multiclass-auc t.csv --format json --class-score 1=a --class-score 2=b"
    for average in ("macro", "weighted", "hand_till"):
        expected = pe.multiclass_auc(
            pl.read_csv("t.csv"), scores={1: "a", 2: "b", 3: "c"}, average=average
        )
        assert run(f"{line} --class-score 3=c --average {average}").rows == expected.to_dicts()
    error = run(line).error
    assert "row 4 of t.csv: --y-true column 'y_true' holds 3" in error
    assert error.endswith("add its column to --class-score")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_sigterm_leaves_no_unfinished_file():
    Path("scratch").mkdir()
    Path("o.csv").write_text("old")
    # The query never ends, so the signal always comes while the draft is open.
    code = (
        "import threading, polars_eval._cli as cli; "
        "stuck = lambda rows: print(flush=True) or threading.Event().wait(); "
        "write = cli.output.write; "
        "cli.output.write = lambda result, *a, **k: write(result.map_batches(stuck), *a, **k); "
        "cli.main(['kfold', 'in.csv', '-o', 'o.csv'])"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": "scratch"}
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as job:
        job.stdout.readline()
        drafts = list(Path().glob(".*.part"))
        job.terminate()
    assert (len(drafts), job.returncode, Path("o.csv").read_text()) == (1, 143, "old")
    assert not [*Path().glob(".*.part"), *Path("scratch").glob("tmp*")]
