"""Tables that are not Polars' own: pandas, Arrow and mappings of arrays."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from support.calls import CALLS, INFERENCE_CALLS, TABLE

import polars_eval as pe

Y, P = [1, 0, 1, 0], [0.9, 0.6, 0.4, 0.1]
JUNK = [1, "a", object(), 2.5]
ONE_OF_EACH = {call[0]: call for call in CALLS + INFERENCE_CALLS}


def stream(table):
    return table.to_arrow().to_reader(max_chunksize=40)


@pytest.mark.parametrize("verb", ONE_OF_EACH)
def test_every_verb_gives_what_it_gives_on_polars(verb):
    _, columns, options = ONE_OF_EACH[verb]
    expected = getattr(pe, verb)(TABLE, *columns, **options, by="g")
    for frame in (TABLE.to_pandas().assign(unused=object()), stream(TABLE)):
        found = getattr(pe, verb)(frame, *columns, **options, by="g")
        # Integers with nulls are floats in pandas.
        assert_frame_equal(found, expected, check_dtypes=not isinstance(frame, pd.DataFrame))


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: pe.metrics(frame, threshold=0.5),
        lambda frame: pe.interval(frame, metric="auc"),
        lambda frame: pe.interval(frame, metric="recall", at_most={"fpr": 0.5}, resamples=20),
        lambda frame: pe.baseline(frame, threshold=0.5),
        lambda frame: pe.fit_check(frame, threshold=0.5),
        lambda frame: pe.gate(frame, at_least={"y_score": 0.5}),
    ],
)
def test_a_stream_serves_one_call_and_is_then_refused(call):
    table = pl.DataFrame({"y_true": Y * 2, "y_score": P * 2, "split": ["train"] * 4 + ["test"] * 4})
    reader = stream(table)
    assert_frame_equal(call(reader), call(table))
    with pytest.raises(pe.EvalError, match="read only once"):
        call(reader)


@pytest.mark.parametrize(
    "make",
    [list, tuple, np.array, pd.Series, pd.Index, pd.array, pl.Series, pa.array, np.ma.array],
)
def test_a_mapping_takes_any_kind_of_array(make):
    arrays = {"y_true": make(["b", "a", "b", "a"]), "y_score": make(P), "unused": 3}
    assert pe.auc(arrays, pos_label="b").row(0) == (4, 0, 0.75)


def test_strided_swapped_masked_and_empty_arrays():
    both = np.array([Y, P]).T.copy()
    assert pe.auc({"y_true": both[:, 0], "y_score": both[:, 1].astype(">f8")})["auc"][0] == 0.75
    assert pe.auc({"y_true": Y, "y_score": np.ma.array(P, mask=[0, 1, 0, 0])}).row(0) == (3, 1, 1)
    assert pe.auc(pa.table({"y_true": Y, "y_score": P})[:0]).row(0) == (0, 0, None)


@pytest.mark.parametrize("labels", ["float64", "Int8", "boolean", "category", "object"])
@pytest.mark.parametrize("scores", ["float32", "Float64", "double[pyarrow]", "object", "Sparse"])
def test_nan_is_missing_in_pandas(labels, scores):
    frame = pd.DataFrame({"y_true": [*Y, np.nan, 1], "y_score": [*P, 0.5, np.nan]}, index=[7] * 6)
    frame = frame.astype({"y_true": labels, "y_score": scores})
    assert pe.auc(frame).row(0) == (4, 2, 0.75)


def test_nan_is_an_error_elsewhere():
    arrays = {"y_true": Y, "y_score": np.array([*P[:3], np.nan])}
    for frame in (arrays, pa.table(arrays)):
        with pytest.raises(pe.EvalError, match="NaN"):
            pe.auc(frame)


def test_categories_bands_and_periods_keep_their_order():
    frame = pd.DataFrame({"y_true": pd.Categorical(list("abab")), "y_pred": list("abzb")})
    frame["size"] = pd.Categorical(["S", "L", None, "M"], ["S", "M", "L"], ordered=True)
    frame["band"] = pd.cut([5, 50, 500, 7], [2, 10, 100])
    frame["month"] = pd.PeriodIndex(["2026-10", "2026-02", None, "2026-02"], freq="M")
    keys = {
        "size": ["S", "M", "L", None],
        "band": ["(2, 10]", "(10, 100]", None],
        "month": ["2026-02", "2026-10", None],
    }
    for by, expected in keys.items():
        result = pe.metrics(frame, average="micro", by=by)
        assert result[by].to_list() == expected
        assert (result["n"] * result["accuracy"]).sum() == 3


def test_expressions_read_the_columns_that_they_name():
    frame = pd.DataFrame({0: Y, "p": P, "k": [1, 1, 2, 2], "unused": JUNK})
    assert pe.auc(frame, "0", -pl.col("p"))["auc"][0] == 0.25
    assert pe.auc(frame, "0", "p", by=pl.col("k") > 1)["auc"].to_list() == [1, 1]
    assert pe.auc(frame.drop(columns="unused"), "0", pl.nth(1))["auc"][0] == 0.75


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"y_true": Y, "y_score": JUNK}), "y_score column 'y_score' cannot be conv"),
        (pd.DataFrame({"y_true": Y, "y_scores": P}), "did you mean 'y_scores'"),
        (pd.DataFrame([[1, 1, 1]], columns=["y_true", "y_score", "y_score"]), "in the table twice"),
        ({"y_true": Y, "y_score": [0.5]}, "has 1 values and 'y_true' has 4"),
        ({"y_true": "0101", "y_score": P}, "'y_true' is a str; pass an array"),
        ({"y_true": Y, "y_score": np.array(0.5)}, "pass an array"),
        ({"y_true": Y, "y_score": np.ones((4, 2))}, "y_score column 'y_score'"),
        (pd.DataFrame({"y_true": Y, "y_score": P}).set_index("y_true"), "reset_index"),
        (
            {"y_true": Y, "y_score": pd.DataFrame({"a": P, "b": pd.Categorical(list("abab"))})},
            "one",
        ),
        ({"y_true": Y, "y_score": pd.date_range("2026-01-01 00:00+05:30", periods=4)}, "tz_conv"),
        (np.array(Y), "got ndarray where a table goes"),
        (pd.Series(Y), "got Series where a table goes"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(frame, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.auc(frame)


def test_series_in_different_orders_are_pointed_out():
    with pytest.warns(pe.EvalWarning, match="same index in different orders"):
        assert pe.auc({"y_true": pd.Series(Y), "y_score": pd.Series(P)[::-1]})["auc"][0] == 0.25
    assert pe.auc({"y_true": pd.Series(Y, [9, 3, 7, 1]), "y_score": pd.Series(P)})["auc"][0] == 0.75
