"""Which column is the score when the caller names none."""

import polars as pl
import pytest

import polars_eval as pe

TABLE = pl.DataFrame(
    {"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.2, 0.3, 0.9], "y_pred": [0, 0, 0, 1]}
)
# Each gives 1 from the score, and less from the hard predictions.
NEED_A_SCORE = {
    "interval": lambda t: t.eval.interval(metric="auc")["estimate"][0],
    "interval of cells": lambda t: t.eval.interval(metric="recall", threshold=0.25)["estimate"][0],
    "metrics": lambda t: t.eval.metrics(threshold=0.25)["recall"][0],
    "lazy": lambda t: t.lazy().eval.metrics(threshold=0.25).collect()["recall"][0],
    "class_metrics": lambda t: t.eval.class_metrics(threshold=0.25)["recall"].min(),
    "confusion": lambda t: t.eval.confusion(threshold=0.25)["count"][-1] / 2,
    "cost": lambda t: t.eval.cost(threshold=0.25)["accuracy"][0],
    "baseline": lambda t: t.eval.baseline(threshold=0.25)["accuracy"][0],
    "fit_check": lambda t: (
        1
        - t.join(pl.DataFrame({"split": ["train", "test"]}), how="cross")
        .eval.fit_check(threshold=0.25)["test_error"]
        .item()
    ),
    "aggregate": lambda t: t.select(pe.expr.recall(threshold=0.25)).item(),
    "plot.confusion": lambda t: t.eval.plot.confusion(threshold=0.25).data["count"][-1] / 2,
    "plot.intervals": lambda t: t.eval.plot.intervals(metric="auc").data["estimate"][0],
}
each_call = pytest.mark.parametrize("call", NEED_A_SCORE.values(), ids=NEED_A_SCORE)


@each_call
def test_the_score_is_read_when_y_pred_cannot_be_one(call):
    assert call(TABLE.drop("y_pred")) == 1
    assert call(TABLE.cast({"y_pred": pl.Boolean})) == 1
    assert call(TABLE.cast({"y_pred": pl.String})) == 1


@each_call
def test_whole_numbers_are_classes_and_give_way_to_the_score(call):
    assert call(TABLE) == 1
    assert call(TABLE.with_columns(y_pred=pl.Series([0, None, float("nan"), 1], dtype=float))) == 1


@each_call
def test_two_columns_of_fractions_are_ambiguous(call):
    with pytest.raises(pe.EvalError, match=r"could both be one.*y_pred='y_score'"):
        call(TABLE.with_columns(y_pred=1 - pl.col("y_score")))


@each_call
def test_default_columns_are_found_in_any_letter_case(call):
    assert call(TABLE.rename(str.upper)) == 1


def test_one_missing_class_in_pandas_does_not_make_it_the_score():
    frame = TABLE.to_pandas().assign(y_pred=[0, float("nan"), 0, 1])
    assert pe.interval(frame, metric="auc")["estimate"].item() == 1


def test_two_spellings_of_a_default_column_are_ambiguous():
    with pytest.raises(pe.EvalError, match="'Y_TRUE' and 'Y_True'"):
        TABLE.select("y_score", Y_TRUE="y_true", Y_True="y_pred").eval.auc()


def test_a_named_column_is_never_replaced():
    assert TABLE.eval.interval("y_true", "y_pred", metric="auc")["estimate"][0] == 0.75
    assert TABLE.eval.metrics(y_pred="y_pred", threshold=0.25)["recall"][0] == 0.5
    assert TABLE.select(pe.expr.recall("y_true", "y_pred", threshold=0.25)).item() == 0.5
    with pytest.raises(pe.EvalError, match="y_pred column 'y_pred' is not in the table"):
        TABLE.drop("y_pred").eval.metrics("y_true", "y_pred", threshold=0.25)


def test_y_pred_stays_when_no_score_is_needed_or_there_is_none():
    assert TABLE.eval.metrics()["recall"][0] == 0.5
    assert TABLE.drop("y_score").eval.interval(metric="auc")["estimate"][0] == 0.75
    assert TABLE.drop("y_score").select(pe.expr.recall(threshold=0.25)).item() == 0.5
