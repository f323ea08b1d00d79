"""The commands that read lists of scores or of labels, from each format."""

import polars as pl
import pytest

import polars_eval as pe

TABLE = pl.DataFrame(
    {
        "pet": ["dog", "cat", "eel", "cat"],
        "p": [[0.5, 0.25, 0.25], [0.5, 0.4, 0.1], [0.1, 0.1, 0.8], None],
        "tags": [["a, b", "c"], [], ["c"], ["d"]],
        "guess": [["c"], ["d"], ["c"], ["d"]],
    }
)
CSV = """pet;p;tags;guess
dog;[0.5, 0.25, 0.25];['a, b', 'c'];[c]
cat;[0.5  0.4  0.1 ];[];"[""d""]"
eel;[1e-1,0.1,0.8];['c'];[ c ]
cat;NA;[d];[d]
"""
PETS = "--labels dog --labels cat --labels eel"


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.csv"])
def test_the_commands_give_what_the_verbs_give(run, tmp_path, name):
    TABLE.write_parquet("t.parquet")
    TABLE.write_ndjson("t.jsonl")
    (tmp_path / "t.csv").write_text(CSV)
    scored = {"y_true": "pet", "scores": "p", "labels": ["dog", "cat", "eel"]}
    expected = {
        f"multiclass-metrics --y-true pet --scores p {PETS} --top-k 2": pe.multiclass_metrics(
            TABLE, **scored, top_k=2
        ),
        f"multiclass-auc --y-true pet --scores p {PETS}": pe.multiclass_auc(TABLE, **scored),
        "multilabel-metrics --y-true tags --y-pred guess --per-label": pe.multilabel_metrics(
            TABLE, "tags", "guess", per_label=True
        ),
    }
    for line, table in expected.items():
        assert run(line, name, "--format", "json").rows == list(
            map(pytest.approx, table.to_dicts())
        )


def test_whole_numbers_in_cells_are_labels_of_that_type(run, tmp_path):
    (tmp_path / "t.csv").write_text('y_true,y_pred\n"[10, 9]",[9]\n[],[2]\n')
    rows = run("multilabel-metrics t.csv --per-label --labels 10 --labels 9 --format json").rows
    assert [(row["label"], row["tp"]) for row in rows] == [(10, 0), (9, 1)]


@pytest.mark.parametrize(
    ("cell", "option", "labels"),
    [
        ("[ 1 20]", "", [1, 20]),
        ("[1. 2.]", "", [1, 2]),
        ("[007, 8]", "", ["007", "8"]),
        ("[1.1, 1.10]", "--as-text y_true", ["1.1", "1.10"]),
        ("['a b' 'c']", "", ["a b", "c"]),
        ("[route 66, 7 up]", "", ["7 up", "route 66"]),
        (r"['it\'s, ok', b]", "", ["b", "it's, ok"]),
    ],
)
def test_labels_in_cells_are_parted_as_they_were_written(run, tmp_path, cell, option, labels):
    (tmp_path / "t.csv").write_text(f'y_true,y_pred\n"{cell}","{cell}"\n')
    rows = run(f"multilabel-metrics t.csv --per-label {option} --format json").rows
    assert [row["label"] for row in rows] == labels


@pytest.mark.parametrize("cell", ["[0. 1. 0.]", "[1.0, 0.0]", "[ True False]", "[0.9, 0.2]"])
def test_indicators_and_scores_in_cells_are_not_taken_for_text(run, tmp_path, cell):
    (tmp_path / "t.csv").write_text(f'y_true,y_pred\n"{cell}","{cell}"\n')
    assert "list the labels that apply" in run("multilabel-metrics t.csv").error


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[0.5]", "row 3 of t.csv: --scores column 'p' holds [0.5], of length 1, where most"),
        ("[0.5 nan]", "row 3 of t.csv: --scores column 'p' holds [0.5, NaN], with NaN"),
        ("[None 1]", "row 3 of t.csv: --scores column 'p' holds [null, 1.0], with a null"),
        ("[0.5 ...]", "row 3 of t.csv: column 'p' holds '[0.5 ...]'; write a list of numbers"),
        ("0.5", "row 3 of t.csv: column 'p' holds '0.5'; write a list of numbers"),
    ],
)
def test_a_bad_list_is_located(run, tmp_path, cell, message):
    (tmp_path / "t.csv").write_text(f"y_true,p\n0,[0.9 0.1]\n0,{cell}\n1,[0.2 0.8]\n")
    assert message in run("multiclass-metrics t.csv --scores p").error


def test_a_list_is_not_taken_for_a_label_and_scores_must_be_named(run):
    TABLE.write_parquet("t.parquet")
    assert (
        "holds ['d'] where one label" in run("metrics t.parquet --y-true tags --y-pred pet").error
    )
    assert "pass --scores COL" in run("multiclass-auc t.parquet --y-true pet").error


def test_a_report_of_lists_is_that_of_a_column_for_each_class(run, tmp_path):
    pets = {pet: pl.col("p").list.get(i) for i, pet in enumerate(["dog", "cat", "eel"])}
    TABLE.with_columns(**pets).write_parquet("t.parquet")
    forms = {
        "a.html": f"--scores p {PETS}",
        "b.html": " ".join(f"--class-score {p}={p}" for p in pets),
    }
    for page, scores in forms.items():
        assert run(f"report t.parquet --y-true pet --resamples 20 {scores} -o {page}").code == 0
    assert "AUC of 0.917" in (tmp_path / "a.html").read_text("utf-8")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()
