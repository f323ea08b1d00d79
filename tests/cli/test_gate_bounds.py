"""The gate command bounds every metric, and passes no count of rows that were not there."""

import json
from pathlib import Path
from unittest.mock import ANY

import polars as pl
import pytest
from support.calls import TABLE
from support.oracles import call_of, expected

from polars_eval._metrics.registry import METRICS

CELLS = ["tp", "fp", "fn", "tn"]


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_can_be_bounded(run, name):
    TABLE.write_parquet("in.parquet")
    column, options = call_of(name)
    flags = " ".join(f"--{option.replace('_', '-')} {value}" for option, value in options.items())
    model = "--y-pred pred" if column == "pred" else "--y-score p"
    line, value = (
        f"gate in.parquet --y-true y {model} --weight w {flags} --max-dropped 1",
        expected(name, TABLE),
    )
    bounds = f"--at-least {name}={value - 1e-6} --at-most {name}={value - 1e-6}"
    outcome = run(f"{line} {bounds} --format json")
    assert outcome.code == 1, outcome.err
    assert [(row["metric"], row["value"], row["passed"]) for row in json.loads(outcome.out)] == [
        (name, pytest.approx(value), True),
        (name, pytest.approx(value), False),
        ("dropped_share", ANY, True),
    ]


@pytest.mark.parametrize("cell", CELLS)
def test_a_bound_on_a_cell_fails_in_a_group_with_no_rows(run, cell):
    Path("in.csv").write_text("g,y_true,y_pred\na,1,1\na,0,0\nb,,1\n")
    assert run(f"gate in.csv --at-most {cell}=1").code == 0
    outcome = run(f"gate in.csv --by g --at-most {cell}=1 --format json")
    assert outcome.code == 1
    assert [(row["g"], row["passed"]) for row in json.loads(outcome.out)] == [
        ("a", True),
        ("b", False),
    ]


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("sizes", "code"),
    [({"n": [5, 0]}, 1), ({"n": [5, 3]}, 0), ({"n": [5, None]}, 0), ({}, 0)],
    ids=str,
)
def test_a_bound_on_a_finished_cell_fails_only_where_n_is_0(run, cell, suffix, sizes, code):
    getattr(pl.DataFrame({cell: [1, 0], **sizes}), f"write_{suffix}")(f"result.{suffix}")
    assert run(f"gate result.{suffix} --results --at-most {cell}=1").code == code


def test_a_finished_result_may_bound_n_and_a_cell_together(run):
    Path("result.csv").write_text("n,fp\n0,0\n")
    outcome = run("gate result.csv --results --at-least n=0 --at-most fp=1 --format json")
    assert [row["passed"] for row in json.loads(outcome.out)] == [True, False]


@pytest.mark.parametrize(
    ("content", "flags", "check"),
    [
        ("y_true,y_pred\n1,1\n0,\n1,\n0,\n", "in.csv", "n_unanswered"),
        ("n,n_dropped,accuracy\n1,3,1.0\n", "in.csv --results", "n_dropped"),
    ],
)
def test_a_model_cannot_pass_by_answering_few_rows(run, content, flags, check):
    Path("in.csv").write_text(content)
    line = f"gate {flags} --at-least accuracy=0.9 --format json"
    failed = run(line)
    assert [tuple(row.values()) for row in json.loads(failed.out)] == [
        ("accuracy", 1, "at_least", 0.9, True),
        (check, 3, "at_most", 0, False),
    ]
    assert failed.code == 1
    assert failed.err.endswith("with --max-dropped\n")
    assert run(line, "--at-most", "n_dropped=3").code == 0
    capped = run(line, "--max-dropped", 0.75)
    assert (capped.rows[1]["metric"], capped.rows[1]["value"]) == ("dropped_share", 0.75)
    assert capped.err == ""
    assert run(line, "--max-dropped", 0.5).code == 1
    assert run(f"gate {flags} --max-dropped 0").code == 1
    assert "--max-dropped 5" in run(line, "--max-dropped", 5).error


def test_only_labelled_rows_without_a_prediction_fail_their_group_and_model(run):
    Path("in.csv").write_text("g,y_true,a,b,EVAL_COUNT\nx,1,1,1,2\nx,,1,,9\n,1,1,1,1\n,0,0,,5\n")
    outcome = run("gate in.csv --y-pred a --y-pred b --by g --at-least accuracy=1 --format json")
    checks = [tuple(row.values())[:4] for row in json.loads(outcome.out) if not row["passed"]]
    assert checks == [(None, "b", "n_unanswered", 5)]
    assert run("gate in.csv --y-pred a --by g --at-least accuracy=1").code == 0


def test_a_row_that_a_submission_lacks_fails_the_gate(run):
    Path("t.csv").write_text("id,y_true\n1,1\n2,0\n3,1\n")
    Path("p.csv").write_text("id,y_score\n1,0.9\n2,0.1\n")
    line = "gate p.csv --truth t.csv --on id --at-least auc=1 --format json"
    assert json.loads(run(line).out)[-1]["metric"] == "n_unanswered"
    assert (run(line).code, run(line, "--max-dropped", 0.5).code) == (1, 0)


def test_accuracy_alone_needs_no_positive_class(run):
    Path("in.csv").write_text("y_true,y_pred\na,a\nb,c\nc,b\nc,c\n")
    assert run("gate in.csv --at-least accuracy=0.5 --format json").rows[0]["value"] == 0.5
    error = run("gate in.csv --at-least f1=0.5").error
    assert error.index("--average") < error.index("--pos-label")


def test_an_answer_that_is_no_class_cannot_pass_as_negative(run):
    Path("in.csv").write_text("y_true,y_pred\nunsafe,unsafe\n" + "safe,I cannot help\n" * 9)
    line = "gate in.csv --pos-label unsafe --at-least accuracy=0 --format json"
    assert "list the classes with --labels" in run(line).error
    assert run(f"{line} --labels safe --labels unsafe").rows[0]["value"] == 0.1


def test_max_dropped_needs_the_sizes_of_a_finished_result(run):
    Path("in.csv").write_text("accuracy\n1.0\n")
    assert "n and n_dropped" in run("gate in.csv --results --max-dropped 0").error
