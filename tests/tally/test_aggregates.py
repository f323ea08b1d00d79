"""Polars' aggregates read a tally as the rows that it counts."""

import polars as pl
import pytest
from support.engines import ENGINES

import polars_eval as pe

ROWS = pl.DataFrame(
    {
        "y_true": [1, 1, 1, 0, 0, 0, 0, 1, 0],
        "y_score": [0.72, 0.72, 0.12, 0.72, 0.12, 0.12, 0.12, 0.31, 0.31],
        "w": [1.0, 1, 2, 10, 3, 3, 3, 1, 1],
        "day": [1] * 7 + [2] * 2,
    }
)
TALLY = pe.tally(ROWS, digits=2, by="day")
WEIGHTED = pe.tally(ROWS, digits=2, weight="w", by="day")
HALF = {"threshold": 0.5}


@pytest.fixture(params=["eager", "streaming"])
def polars(request):
    return ENGINES[request.param]


@pytest.mark.parametrize("by", [None, "day"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("auc", {}),
        ("average_precision", {}),
        ("brier", {}),
        ("accuracy", HALF),
        ("total_cost", {**HALF, "fp_cost": 1, "fn_cost": 5}),
    ],
    ids=str,
)
def test_each_row_counts_once(polars, name, options, by):
    def of(table, **more):
        return polars.aggregate(name, table, by=by, **options, **more)[name].to_list()

    plain, weighted = pytest.approx(of(ROWS)), pytest.approx(of(ROWS, weight="w"))
    assert of(TALLY) == plain
    assert of(TALLY, weight="eval_count") == plain
    assert of(TALLY.rename(lambda name: name if name == "day" else name.upper())) == plain
    assert of(WEIGHTED, weight="weight") == weighted
    assert of(WEIGHTED, weight=pl.col("weight") * pl.col("eval_count")) == weighted


@pytest.mark.parametrize(
    ("table", "threshold", "message"),
    [
        (WEIGHTED, 0.5, "pass weight='weight'"),
        (TALLY, 0.121, r"0\.12 and 0\.13"),
        (TALLY.with_columns(eval_digits=pl.col("day") + 1), 0.5, "holds 2 and 3"),
        (TALLY.with_columns(eval_count=-1), 0.5, "holds -1"),
    ],
)
def test_what_a_tally_cannot_answer_is_refused(polars, table, threshold, message):
    with pytest.raises(pe.EvalError, match=message):
        polars.aggregate("precision", table, threshold=threshold)


def test_a_default_column_may_be_a_key():
    found = TALLY.group_by("y_true").agg(pe.expr.accuracy(**HALF)).sort("y_true")
    assert found["accuracy"].to_list() == pytest.approx([4 / 5, 2 / 4])


@pytest.mark.parametrize(("rows", "area"), [(4, 1 / 3), (0, None)])
def test_a_column_called_weight_is_no_input_of_plain_rows(rows, area):
    some = (pl.col(name).head(rows) for name in ("y_true", "y_score"))
    assert ROWS.rename({"w": "weight"}).select(pe.expr.auc(*some)).item() == pytest.approx(area)
