"""Tallies written by the command, and counted rows read by every other."""

import math
from pathlib import Path

import polars as pl
import pytest
from support.calls import TABLE

import polars_eval as pe

COUNTED = "y_true,y_score,eval_count\n1,0.9,30\n1,0.2,10\n0,0.2,60\n,0.5,4\n"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_stored_tallies_give_the_results_of_their_rows(run, suffix):
    for day, rows in enumerate(TABLE.iter_slices(50)):
        rows.write_csv("rows.csv")
        line = "tally rows.csv --y-true y --y-score p --mean amount --by h --digits 1 -o"
        assert run(line, f"day{day}.{suffix}").code == 0
    costs = {"metric": "total_cost", "fn_cost": "amount", "fp_cost": 5, "by": "h"}
    line = "--metric total_cost --fn-cost amount --fp-cost 5 --by h --format json"
    found = run(f"best-threshold day*.{suffix} {line}").rows
    expected = pe.best_threshold(TABLE, "y", "p", **costs).to_dicts()
    assert found == [pytest.approx(row) for row in expected]


def test_a_tally_is_csv_with_its_scores_in_full(run):
    pl.DataFrame({"y_true": ["a"] * 2, "y_score": 0.999123456789}).write_parquet("rows.parquet")
    assert "\na,0.999123,2" in run("tally rows.parquet").out
    assert "\na,0.999123456789,2" in run("tally rows.parquet --digits all").out


SUFFIXES = ["csv", "tsv", "json", "jsonl", "ndjson", "parquet", "arrow", "feather", "dat"]
COMPRESSED = ["csv.gz", "jsonl.gz", "json.bz2", "csv.bz2", "jsonl.lz4", "tsv.zst"]


@pytest.mark.parametrize("suffix", [*SUFFIXES, *COMPRESSED])
def test_a_tally_reads_back_the_same(run, suffix):
    rows = {
        "y_true": ["007", "007", "7", "7", None],
        "y_score": [math.inf, 0.1, 0.25, -math.inf, 0.3],
        "area": ["NA", "NA", "NA", 'a,"b"', None],
    }
    pl.DataFrame(rows).write_parquet("rows.parquet")
    assert run(f"tally rows.parquet --by area -o t.{suffix}").code == 0
    line = "roc --pos-label 007 --by area --format json"
    assert run(line, f"t.{suffix}").rows == run(line, "rows.parquet").rows


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("y_true", ["NA", "EU"]),
        ("y_true", ["=1+1", "b"]),
        ("y_true", ["1.10", "2.5"]),
        ("y_true", [" a", "b"]),
        ("y_pred", ["", "b"]),
        ("g", ["", "b"]),
        ("g", ["NA", "1"]),
        ("g", ["@a", "b"]),
    ],
)
def test_what_csv_cannot_keep_is_refused(run, column, values):
    rows = {"y_true": ["x", "y"], "y_pred": ["x", "x"], "g": ["a", "b"], column: values}
    pl.DataFrame(rows).write_parquet("rows.parquet")
    for target in ("", "-o t.csv"):
        assert "write it as Parquet" in run(f"tally rows.parquet --by g {target}").error
    assert not Path("t.csv").exists()
    line = "confusion --by g --format json"
    for name in ("t.parquet", "t.jsonl"):
        assert run(f"tally rows.parquet --by g -o {name}").code == 0
        assert run(line, name).rows == run(line, "rows.parquet").rows


@pytest.mark.parametrize("target", ["t.txt", "t.xlsx", "t.parquet.gz", "t.parquet --format csv"])
def test_a_tally_is_not_written_where_it_could_not_be_read(run, target):
    Path("rows.csv").write_text(COUNTED)
    assert run(f"tally rows.csv -o {target}").error
    assert [path.name for path in Path().iterdir()] == ["rows.csv"]


def test_every_command_reads_eval_count(run):
    Path("t.csv").write_text(COUNTED)
    found = run("auc t.csv --bounds --format json").rows
    assert found == [{"n": 100, "n_dropped": 4, "auc": 0.875, "auc_min": 0.75, "auc_max": 1}]
    assert run("gate t.csv --threshold 0.5 --at-least recall=0.75 --at-least n=100").code == 0
    assert run("gate t.csv --at-least ks=0.76").code == 1
    assert run("tally t.csv --digits 1").out.splitlines()[1].startswith("0,0.2,60")


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_tally_is_not_misread(run, case):
    Path("t.csv").write_text(
        case("y_true,y_score,weight,eval_count,eval_digits\n1,.9,2,3,2\n0,.12,1,5,2")
    )
    assert f"--weight {case('weight')!r}" in run("auc t.csv").error
    assert run("auc t.csv --weight weight --format json").rows[0]["n"] == 8
    assert "0.12 and 0.13" in run("metrics t.csv --weight weight --threshold 0.121").error
    Path("p.csv").write_text("y_pred\n1\n1\n")
    assert f"--weight {case('weight')!r}" in run("cost p.csv --truth t.csv --row-order").error


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_tallies_stack_unless_their_digits_differ(run, suffix):
    rows = pl.DataFrame({"y_true": [1, 0], "y_score": [0.9, 0.2], "eval_count": 2})
    getattr(rows, f"write_{suffix.replace('jsonl', 'ndjson')}")(f"0.{suffix}")
    for digits in (1, 2):
        run(f"tally 0.{suffix} --digits {digits} -o {digits}.{suffix}")
    assert run(f"auc 0.{suffix} 1.{suffix} --format json").rows[0]["n"] == 8
    assert "--digits" in run(f"auc 1.{suffix} 2.{suffix}").error


def test_a_count_is_named_by_its_flag_and_a_bad_one_by_its_row(run):
    Path("t.csv").write_text(COUNTED.replace("eval_count", "rows"))
    assert run("auc t.csv --count rows --format json").rows[0]["n"] == 100
    Path("t.csv").write_text(COUNTED.replace("60", "0.5"))
    error = run("auc t.csv").error
    assert all(part in error for part in ("t.csv", "row 4", "'eval_count' holds 0.5", "--weight"))
