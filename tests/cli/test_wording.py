"""Errors name flags where Python names arguments, and leave users' text alone."""

from pathlib import Path

import polars as pl
import pytest
from support.errors import AWKWARD_TEXTS


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("auc --y-true kind", ["--y-true column 'kind'", "with --pos-label"]),
        ("auc --y-true kind --pos-label z", ["--pos-label 'z' does not occur in --y-true column"]),
        ("auc --weight signed", ["--weight column 'signed' holds -1"]),
        ("auc --y-score gap", ["--y-score column 'gap' holds NaN", "pass --null NaN"]),
        ("metrics --y-score gap --threshold 0.5", ["--y-score column 'gap'", "pass --null NaN"]),
        ("metrics --y-pred y_score", ["--y-pred column 'y_score'", "pass --threshold"]),
        ("cost --y-pred id --fp-cost 1", ["--fp-cost and --fn-cost come together"]),
        ("interval --y-score y_score --metric auc --weight y_score", ["--weight-kind"]),
        ("kfold -k 2 --key kind", ["--key column 'kind' holds the duplicate", "as --groups"]),
        ("kfold -k 2 --key id", ["--key column 'id' holds null"]),
        ("kfold -k 2 --stable", ["pass --key or --groups"]),
        ("kfold -k 2 --repeats 0", ["--repeats 0 is out of range"]),
        ("holdout --test 2", ["--test 2", "out of range"]),
        ("holdout --stable --key y_true --stratify kind", ["--stable", "--stratify"]),
        ("holdout --groups id", ["--groups column 'id' holds null"]),
    ],
)
def test_an_error_names_flags(run, line, words):
    rows = ["1,0.9,a,1,0.5,1", "0,0.2,b,-1,NaN,", "1,0.4,a,1,0.1,3", "0,0.3,b,1,0.2,4"]
    Path("t.csv").write_text("\n".join(["y_true,y_score,kind,signed,gap,id", *rows]))
    error = run(line, "t.csv").error
    assert [each for each in words if each not in error] == [], error
    assert "=" not in error


def test_the_advice_on_nan_works(run):
    Path("t.csv").write_text("y_true,y_score\n1,0.9\n0,0.2\n0,NaN\n")
    assert "pass --null NaN" in run("auc t.csv").error
    assert run("auc t.csv --null NaN --format json").rows == [{"n": 2, "n_dropped": 1, "auc": 1}]


@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_names_and_labels_stay_text(run, text):
    pl.DataFrame({text: [text, "ok", text], "y_score": [0.9, 0.2, 0.4]}).write_csv("t.csv")
    error = run("auc t.csv --y-true", text).error
    assert f"--y-true column {text!r} holds" in error
    assert error.count(repr(text)) == 2
    error = run("auc t.csv --y-true", text, "--pos-label", text + "?").error
    assert f"--pos-label {text + '?'!r} does not occur in --y-true column {text!r}" in error
    error = run("kfold t.csv -k 2 --key", text).error
    assert f"--key column {text!r} holds the duplicate {text!r}" in error
    assert f"{text + '?'!r} is not in" in run("auc t.csv --y-true", text + "?").error
