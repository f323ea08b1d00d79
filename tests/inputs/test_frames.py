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


@pytest.mark.parametrize(
    ("first", "second"),
    [(None, [3, 2, 1, 0]), ([9, 3, 7, 1], [1, 3, 7, 9]), ([9, 3, 7, 1], [4, 5, 6, 7])],
)
def test_series_whose_indexes_differ_are_refused(first, second):
    y = pd.Series(Y, first)
    for scores in (pd.Series(P, second), pd.DataFrame({"p": P}, second)):
        with pytest.raises(pe.EvalError, match="'y_score' has another pandas index than 'y_true'"):
            pe.auc({"y_true": y, "y_score": scores})


@pytest.mark.parametrize(
    "index", [[9, 3, 0, 1], list("abcd"), [0, 1, 0, 1], pd.MultiIndex.from_arrays([Y, P])]
)
def test_the_default_index_goes_with_any_other_labels(index):
    y, unused = pd.Series(Y, index), pd.Series(Y, [5, 6, 7, 8])
    for scores in (pd.Series(P), pd.Series(P, index)):
        assert pe.auc({"y_true": y, "y_score": scores, "w": unused})["auc"][0] == 0.75
    with pytest.raises(pe.EvalError, match="another pandas index"):
        pe.auc({"y_true": pd.Series(Y), "y_score": pd.Series(P, index), "w": unused}, weight="w")


def test_named_levels_of_an_index_are_columns():
    frame = pd.DataFrame({"y_true": Y, "y_score": P, "eval_count": [5, 1, 2, 4], "g": list("aabb")})
    indexed = frame.set_index(["g", "y_true", "eval_count"])
    assert pe.auc(indexed).row(0) == pytest.approx((12, 0, 33 / 35))
    assert pe.auc(indexed, by="g")["n"].to_list() == [6, 6]
    assert pe.auc(frame.set_index("y_score", drop=False))["n"][0] == 12


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("classes", [["cat", "dog", "fox"], [0, 1, 2], [1, 2, 3]])
def test_class_scores_are_matched_by_name(make, classes):
    scores = make({str(classes[i]): np.eye(3)[i] for i in (2, 0, 1)})
    for labels in (None, classes):
        table = {"y_true": classes, "scores": scores}
        assert pe.multiclass_metrics(table, labels=labels)["accuracy"][0] == 1
        assert pe.multiclass_auc(table, labels=labels)["auc"][0] == 1


def test_class_scores_with_other_names_go_by_position():
    def accuracy(columns):
        table = {"y_true": [2, 0, 1], "scores": pd.DataFrame(np.eye(3), columns=columns)}
        return pe.multiclass_metrics(table, labels=[2, 0, 1])["accuracy"][0]

    assert accuracy(None) == accuracy(["p", "q", "r"]) == 1
    with pytest.raises(pe.EvalError, match="only partly match"):
        accuracy([1, 2, 3])


PAIRS = np.column_stack([1 - np.array(P), P])


@pytest.mark.parametrize(
    ("y_true", "y_score", "pos_label"),
    [
        (Y, PAIRS[:, 1:], None),
        (Y, PAIRS, None),
        (Y, PAIRS.astype("float32"), 0),
        ([1, -1, 1, -1], pd.DataFrame(PAIRS), -1),
        (Y, pd.DataFrame(PAIRS[:, ::-1], columns=[1, 0]), None),
        (list("abab"), pd.DataFrame(PAIRS, columns=["b", "a"]), "a"),
    ],
)
def test_a_binary_score_may_have_one_column_or_two(y_true, y_score, pos_label):
    table = {"y_true": y_true, "y_score": y_score}
    assert pe.score_metrics(table, pos_label=pos_label)["auc", "brier"].row(0) == pytest.approx(
        (0.75, 0.185)
    )
    assert pe.metrics(table, threshold=0.3, pos_label=pos_label)["recall"][0] == 1
    assert pe.interval(table, metric="auc", pos_label=pos_label)["estimate"][0] == 0.75


@pytest.mark.parametrize(
    ("y_true", "y_score", "pos_label", "message"),
    [
        (list("abab"), PAIRS, "a", "does not say which"),
        ([2, 1, 2, 1], PAIRS, 1, "does not say which"),
        (Y, pd.DataFrame(PAIRS, columns=["pos", "neg"]), None, "does not say which"),
        (Y, np.log(PAIRS), None, "not the probabilities of two classes"),
    ],
)
def test_two_columns_that_leave_the_score_in_doubt_are_refused(y_true, y_score, pos_label, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.auc({"y_true": y_true, "y_score": y_score}, pos_label=pos_label)


@pytest.mark.parametrize("make", [list, lambda values: np.array(values, object)])
def test_nan_among_text_is_missing(make):
    table = {"y_true": make([np.nan, "a", "b", "b"]), "y_pred": make(["a", "a", np.nan, "a"])}
    assert pe.metrics(table, pos_label="a")["n", "n_dropped", "accuracy"].row(0) == (2, 2, 0.5)
