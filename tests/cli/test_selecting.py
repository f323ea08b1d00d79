"""Which rows and columns a command reads: --truth, --where, periods and the default score."""

import json
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

JOIN = "cost p.csv --truth t.csv --on id --y-true label --y-pred label --format json"


def save(**files):
    for name, rows in files.items():
        Path(f"{name}.csv").write_text(rows.replace(" ", "\n") + "\n")


def figures(outcome, *names):
    return [
        tuple(row[name] for name in (*names, "n", "n_dropped", "accuracy")) for row in outcome.rows
    ]


def test_a_column_against_itself(run):
    save(t="id,label 1,1 2,0", p="id,label 1,0 2,1")
    for line in (
        "metrics --y-true label --y-pred label",
        "compare --y-true id --a label --b label",
    ):
        assert "--truth FILE --on KEY" in run(line, "t.csv", "p.csv").error
    assert "judged against itself" in run("cost t.csv --y-true label --y-pred label").error


def test_labels_are_joined_by_key_and_unmatched_rows_are_told(run):
    save(t="id,label 1,a 2,b 3,a 4,b", p="label,id b,3 b,2 a,1 a,9")
    outcome = run(JOIN)
    assert figures(outcome) == [(3, 1, pytest.approx(2 / 3))]
    assert "1 of 4 rows of t.csv have no prediction: '4'" in outcome.err
    assert "1 of 4 rows of p.csv are not in t.csv, and are left out: '9'" in outcome.err
    gate = JOIN.replace("cost", "gate") + " --pos-label a --at-least accuracy=0.5 --max-dropped"
    assert (run(gate, 0.25).code, run(gate, 0.2).code) == (0, 1)


@pytest.mark.parametrize("dtype", [pl.Int32, pl.Float64, pl.String])
def test_keys_meet_across_formats(run, dtype):
    save(t="ID,label 10,1 2,0")
    table = pl.DataFrame({"id": [2, 10], "label": [True, True]}).cast({"id": dtype})
    table.write_parquet("p.parquet")
    outcome = run(JOIN.replace("p.csv", "p.parquet"))
    assert (figures(outcome), outcome.err) == ([(2, 0, 0.5)], "")


def test_keys_007_and_7_are_two(run):
    save(t="id,label 007,1 7,0", p="id,label 7,0 007,1")
    assert figures(run(JOIN)) == [(2, 0, 1)]
    save(t="id,label 007,1 100,0", p="id,label 100,0 7,1")
    assert "row 3 of p.csv: the key '7' is '007' in t.csv" in run(JOIN).error
    assert figures(run(JOIN, "--as-text", "id")) == [(1, 1, 1)]


def test_a_key_of_several_columns(run):
    save(t="id,k,label 1,11,1 11,1,0 1,1,0", p="k,id,label 1,1,1 1,11,0 11,1,1")
    assert figures(run(JOIN, "--on", "k")) == [(3, 0, pytest.approx(2 / 3))]


@pytest.mark.parametrize(
    ("truth", "predictions", "words"),
    [
        ("id,label 1,1 2,0 1,1", "id,label 1,1", "row 2 of t.csv and row 4 of t.csv: --on 'id'"),
        ("id,label 1,1", "id,label 1,1 1,0", "row 2 of p.csv and row 3 of p.csv: --on 'id'"),
        ("id,label 1,1 ,0", "id,label 1,1 ,0", "row 3 of t.csv: --on column 'id' is missing"),
        ("id,label 1,1", "id,label x1,1", "no key of p.csv, such as 'x1'"),
        ("id,label 1,1", "id,guess 1,1", "p.csv: --y-pred column 'label' is not in"),
        ("id,gold 1,1", "id,label 1,1", "t.csv: --y-true column 'label' is not in"),
        ("key,label 1,1", "id,label 1,1", "t.csv: --on column 'id' is not in"),
        ("id,label 1,1 2,NaN", "id,label 2,1 1,0", "row 3 of t.csv: --y-true"),
        ("id,label 1,1 2,0", "id,label 2,0.5 1,0", "row 2 of p.csv: --y-pred"),
        ("id,label 1,cat 2,dog", "id,label 2,Dog 1,cat", "row 2 of p.csv and row 3 of t.csv"),
    ],
)
def test_a_join_that_cannot_be_trusted_is_refused(run, truth, predictions, words):
    save(t=truth, p=predictions)
    assert words in run(JOIN).error


def test_the_file_of_labels_is_an_input(run):
    save(t="id,label 1,1", p="id,label 1,1")
    assert "is an input file" in run(JOIN, "-o", "t.csv").error
    assert "given twice" in run(JOIN.replace("p.csv", "t.csv")).error
    assert "one of two ways" in run(JOIN.replace("--on id", "")).error


def test_other_columns_come_from_either_file(run):
    save(t="id,label,g 1,1,a 2,0,a 3,1,b", p="id,label,g,w 1,1,a,3 2,1,x,1")
    assert "row 3 of p.csv: column 'g' differs from the one in t.csv" in run(f"{JOIN} --by g").error
    assert "names both the labels and" in run(JOIN, "--where", "label = 1").error
    assert figures(run(JOIN, "--where", '"label (truth)" = 0')) == [(1, 0, 0)]
    save(p="id,label,g,w 1,1,a,3 2,1,a,1")
    outcome = run(f"{JOIN} --by g --weight w")
    assert figures(outcome, "g") == [("a", 2, 0, 0.75), ("b", 0, 1, None)]
    assert figures(run(JOIN, "--where", "g = 'a'")) == [(2, 0, 0.5)]
    assert figures(run(JOIN, "--where", "w > 2")) == [(1, 1, 1)]


@pytest.mark.parametrize("name", ["eval_count", "EVAL_COUNT", "weight"])
def test_a_submission_cannot_weigh_its_own_rows(run, name):
    save(t="id,label 1,1 2,0", p=f"id,label,{name} 1,1,99 2,1,1")
    assert figures(run(JOIN)) == [(2, 0, 0.5)]
    save(t="id,label,Eval_Count 1,1,1 2,0,3")
    assert figures(run(JOIN)) == [(4, 0, 0.25)]


def test_two_files_are_matched_by_row_order_only_on_request(run):
    line = JOIN.replace("--on id", "--row-order")
    save(t="label a b b a", p="label a b a a")
    assert figures(run(line)) == [(4, 0, 0.75)]
    assert "one of two ways" in run(line, "--on", "label").error
    save(t="label a  b a", p="label  b b a")
    assert figures(run(line)) == [(2, 2, 1)]
    save(t="a b b", p="a b a")
    assert figures(run(f"{line} --columns label --truth-columns label")) == [(3, 0, 2 / 3)]
    save(t="label a b b", p="label a b")
    assert "p.csv has 2 rows and t.csv has 3" in run(line).error


ROWS = "y_true,y_pred,part,v,day 1,1,test,9,2024-01-31 1,0,test,10.50,2024-02-01 ?,1,train,,"


@pytest.mark.parametrize(
    ("condition", "n", "accuracy"),
    [
        ("part = 'test'", 2, 0.5),
        ("v > 9.5", 1, 0),
        ("PART IN ('test') AND NOT v > 9.5", 1, 1),
        ("day >= '2024-02-01'", 1, 0),
        ("extract(month FROM day::date) = 1", 1, 1),
    ],
)
def test_where_leaves_rows_out_before_they_are_judged(run, condition, n, accuracy):
    save(t=ROWS)
    assert figures(run("cost t.csv --format json --where", condition)) == [(n, 0, accuracy)]


def test_where_leaves_a_splits_cells_as_written(run):
    save(t=ROWS)
    lines = run("kfold t.csv -k 2 --where v>1").out.splitlines()
    assert [line.split(",")[3] for line in lines] == ["v", "9", "10.50"]


def test_a_gate_on_no_rows_fails(run):
    save(t=ROWS)
    outcome = run("gate t.csv --at-least accuracy=0 --by part --where v>99")
    assert outcome.code == 1
    assert "no row meets --where 'v>99'" in outcome.err


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("v >", "cannot be applied"),
        ("", "cannot be applied"),
        ("v", "not true or false"),
        ("part > 1", "cannot compare"),
        ("part = test", "--where column 'test' is not in the table"),
    ],
)
def test_a_bad_condition_is_refused(run, condition, words):
    save(t=ROWS)
    assert words in run("cost t.csv --where", condition).error


@pytest.mark.parametrize("file", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("by", "groups"),
    [
        ("month(day)", {"2023-12-01": 1, "2024-01-01": 1, "2024-12-01": 1, "2025-01-01": 1}),
        ("day:week", {"2023-12-25": 1, "2024-01-01": 1, "2024-12-30": 2}),
        ("YEAR(Day)", {"2023-01-01": 1, "2024-01-01": 2, "2025-01-01": 1}),
    ],
)
def test_a_period_is_named_by_its_first_day(run, file, by, groups):
    days = [(2023, 12, 31, 23), (2024, 1, 1), (2024, 12, 31), (2025, 1, 1)]
    table = pl.DataFrame({"y_true": 1, "y_pred": 1, "day": [*(datetime(*d) for d in days), None]})
    table.write_csv("t.csv")
    table.write_parquet("t.parquet")
    rows = run(f"cost {file} --format json --by {by}").rows
    assert {row[by]: row["n"] for row in rows} == groups | {None: 1}


def test_a_column_named_like_a_period_wins(run):
    save(t="y_true,y_pred,day,month(day) 1,1,2024-01-01,x")
    assert run("cost t.csv --format json --by month(day)").rows[0]["month(day)"] == "x"


@pytest.mark.parametrize("day", ["01/02/2024", "2024-02-30", "45000"])
def test_a_date_is_never_guessed(run, day):
    save(t=f"y_true,y_pred,day 1,1,2024-01-01 1,1,{day}")
    assert (
        f"row 3 of t.csv: --by column 'day' holds '{day}'" in run("cost t.csv --by day:week").error
    )


BOTH = "y_true,y_score,y_pred 0,.1,{0} 0,.2,{0} 1,.3,{0} 1,.9,{1}"


@pytest.mark.parametrize(
    ("line", "figure"),
    [
        ("interval --metric auc", "estimate"),
        ("metrics --threshold 0.25", "recall"),
        ("gate --at-least auc=0", "value"),
        ("gate --threshold 0.25 --at-least recall=0", "value"),
    ],
)
def test_the_score_is_y_score_unless_one_is_named(run, line, figure):
    line += " t.csv --format json"
    for classes in ["01", ("0.0", "1.0"), ("false", "true"), "ab"]:
        save(t=BOTH.format(*classes))
        outcome = run(line)
        assert (outcome.rows[0][figure], outcome.err) == (1, "")
    save(t=BOTH.format(0, 0.5))
    assert "row 5 of t.csv: column 'y_pred' holds a fraction" in run(line).error
    assert run(line, "--y-score", "y_score").rows[0][figure] == 1
    named = run(line, "--y-pred", "y_pred")
    assert (named.rows[0][figure], named.err) == (0.5 if "0.25" in line else 0.75, "")
    save(t="y_true,y_pred 0,.1 1,.9")
    assert run(line).rows[0][figure] == 1


def test_the_report_cuts_y_score_beside_text_predictions(run):
    save(t=BOTH.format("a", "b"))
    assert run("report t.csv --threshold 0.25 --resamples 2 -o r.html").code == 0


def test_a_gate_reads_the_named_score_beside_a_named_prediction(run):
    save(t=BOTH.format(0, 1))
    line = "gate t.csv --y-score y_score --y-pred y_pred --threshold 0.5 --at-least auc=0"
    assert json.loads(run(line, "--format", "json").out)[0]["value"] == 1


def test_where_names_the_cell_that_it_cannot_compare(run):
    save(t="y_true,y_pred,v,day 1,1,5,2024-03-01 1,1,7kg,15/03/2024")
    assert "row 3 of t.csv makes 'v' text" in run("cost t.csv --where v>1").error
    assert "row 3 of t.csv: --where" in run("cost t.csv --where day>'2024-02-01'").error
