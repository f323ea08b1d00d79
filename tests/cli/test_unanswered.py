"""`--unanswered wrong` counts a labelled row that has no prediction as a wrong answer."""

from pathlib import Path

import polars as pl
import pytest

import polars_eval as pe

WRONG = "--unanswered wrong --format json"
PETS = pl.DataFrame(
    {
        "y_true": ["cat", "cat", "dog", "dog", "eel", None],
        "y_pred": ["cat", None, "dog", " ", "eel", None],
        "g": ["a", "a", "a", "b", "b", "b"],
    }
)


@pytest.mark.parametrize(
    ("yes", "no", "flags"),
    [
        (1, 0, ""),
        (1, -1, ""),
        ("true", "false", ""),
        ("a", "b", "--pos-label a"),
        (0, 1, "--pos-label 0"),
    ],
)
def test_no_answer_is_a_miss_or_a_false_alarm(run, yes, no, flags):
    Path("t.csv").write_text(
        f"y_true,y_pred\n{yes},{yes}\n{yes},\n{no},\n{no},\n{no},{no}\n,{no}\n"
    )
    found = run(f"metrics t.csv {flags} {WRONG}").rows[0]
    assert [found[name] for name in ("n", "n_dropped", "tp", "fp", "fn", "tn")] == [
        5,
        1,
        1,
        2,
        1,
        1,
    ]
    assert run(f"metrics t.csv {flags} --select accuracy {WRONG}").rows == [{"accuracy": 0.4}]
    assert run(f"gate t.csv {flags} --at-least accuracy=0.4 {WRONG}").code == 0
    assert run(f"gate t.csv {flags} --at-least accuracy=0.5 {WRONG}").code == 1


@pytest.mark.parametrize(
    ("line", "figure", "value"),
    [
        ("metrics --select accuracy", "accuracy", 3 / 5),
        ("metrics --average macro", "f1", (2 / 3 + 2 / 3 + 1) / 3),
        ("metrics --average micro", "f1", 3 / 5),
        ("metrics --pos-label cat", "precision", 1 / 2),
        ("cost", "total_cost", 2),
        ("baseline", "n", 5),
        ("interval", "estimate", 2 / 5),
        ("interval --metric recall --average macro", "estimate", 2 / 3),
        ("gate --average macro --at-least recall=0", "value", 2 / 3),
    ],
)
@pytest.mark.parametrize("as_numbers", [False, True])
def test_many_classes(run, line, figure, value, as_numbers):
    numbers = pl.exclude("g").replace_strict({"cat": 0, "dog": 1, "eel": 2}, default=None)
    table = PETS.with_columns(numbers.cast(pl.UInt8)) if as_numbers else PETS
    table.write_parquet("t.parquet")
    line = line.replace("cat", "0") if as_numbers else line
    assert run(f"{line} t.parquet {WRONG}").rows[0][figure] == pytest.approx(value)


def test_it_equals_the_python_spelling(run):
    PETS.write_csv("t.csv")
    filled = PETS.with_columns(pl.col("y_pred").replace(" ", None).fill_null("(unanswered)"))
    expected = pe.metrics(filled, average="macro", labels=["cat", "dog", "eel"])
    assert run(f"metrics t.csv --average macro {WRONG}").rows == expected.to_dicts()
    cells = run(f"confusion t.csv {WRONG}").rows
    assert sum(cell["count"] for cell in cells if cell["predicted"] == "(unanswered)") == 2


def test_scores_at_a_threshold(run):
    Path("t.csv").write_text("y_true,y_score,b\n1,0.9,1\n1,,1\n0,,\n0,0.1,0\n")
    assert run(f"metrics t.csv --threshold 0.5 --select accuracy {WRONG}").rows == [
        {"accuracy": 0.5}
    ]
    (cut,) = run(f"thresholds t.csv --at 0.5 {WRONG}").rows
    assert [cut[cell] for cell in ("tp", "fp", "fn", "tn")] == [1, 1, 1, 1]
    (pair,) = run(f"compare t.csv --a y_score --threshold-a 0.5 --b b {WRONG}").rows
    assert (pair["n"], abs(pair["difference"])) == (4, 0.25)
    assert run(f"net-benefit t.csv --at 0.5 {WRONG}").rows[0]["net_benefit"] == 0


def test_a_row_that_a_submission_lacks(run):
    Path("t.csv").write_text("id,y_true\n1,a\n2,b\n3,c\n4,c\n")
    Path("p.csv").write_text("id,y_pred,w\n1,a,1\n")
    line = f"metrics p.csv --truth t.csv --on id --select accuracy {WRONG}"
    assert run(line).rows == [{"accuracy": 0.25}]
    assert "with --unanswered wrong" in run(line.removesuffix(WRONG)).error
    assert "put that column in the file of labels" in run(line, "--weight", "w").error
    Path("p.csv").write_text("id,y_pred\n1,\n")
    assert run(line).rows == [{"accuracy": 0}]


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        ("a,a b,b a,", "--pos-label c", "--pos-label 'c' does not occur"),
        ("a,a b,sorry a,", "--pos-label a", "never occurs"),
        ("a,a b,sorry a,", "--average macro", "--labels"),
        ("1,1 0,-1 1,", "--select accuracy", "spell the classes alike"),
        ("a,a b,b a,", "--average macro --by y_true", "--labels"),
    ],
)
def test_it_hides_no_other_fault(run, rows, flags, words):
    Path("t.csv").write_text("\n".join(["y_true,y_pred", *rows.split()]))
    assert words in run(f"metrics t.csv {flags} {WRONG}").error


@pytest.mark.parametrize(
    "line",
    [
        "auc",
        "best-threshold --metric f1",
        "interval --metric auc",
        "gate --threshold 0.5 --at-least auc=0",
        "report -o r.html",
        "multiclass-auc --class-score 0=y_score --class-score 1=b",
    ],
)
def test_it_says_where_it_has_no_meaning(run, line):
    Path("t.csv").write_text("y_true,y_score,b\n1,0.9,1\n0,0.1,0\n")
    assert "--unanswered wrong has no meaning" in run(f"{line} t.csv --unanswered wrong").error


def test_a_selection_that_would_hide_unanswered_rows_names_the_cause_and_the_fix(run):
    pl.DataFrame({"y_true": [1, 0], "y_pred": [1, None]}).write_parquet("shy.parquet")
    refused = run("metrics shy.parquet --select accuracy")
    assert "'y_pred' is null in rows that have a label" in refused.err
    assert "add --select n_dropped" in refused.err
