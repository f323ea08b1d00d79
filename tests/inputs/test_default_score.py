"""Which column is the score when the caller names none."""

import warnings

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
def test_whole_numbers_give_way_to_the_score_with_a_warning(call):
    with pytest.warns(pe.EvalWarning, match="reads the column 'y_score' rather than 'y_pred'"):
        assert call(TABLE) == 1


@each_call
def test_floats_are_kept_with_a_warning(call):
    with pytest.warns(pe.EvalWarning, match="reads the column 'y_pred' rather than 'y_score'"):
        assert call(TABLE.cast({"y_pred": pl.Float64})) < 1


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


def test_the_warning_points_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        TABLE.eval.metrics(threshold=0.25)
    assert [each.filename for each in caught] == [__file__]
