"""The loop and the scorer know the classes, so they can tell a rare class from no answer."""

import numpy as np
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score

import polars_eval as pe

REFUSAL = "I cannot help"


def means(table, **options):
    result = pe.cross_validate(table, lambda train, validation, test: test["said"], **options)
    return dict(result.summary["metric", "mean"].rows())


@pytest.mark.parametrize(
    ("positive", "negative", "other", "dtype"),
    [
        ("unsafe", "safe", REFUSAL, pl.String),
        ("unsafe", "safe", REFUSAL, pl.Enum(["safe", "unsafe"])),
        (1, 0, 2, pl.Int64),
    ],
)
def test_an_answer_that_is_no_class_is_wrong(positive, negative, other, dtype):
    y = pl.Series([positive] * 10 + [negative] * 90, dtype=dtype)
    table = pl.DataFrame({"y_true": y, "said": [positive] * 10 + [other] * 90})
    found = means(table, pos_label=positive, metrics=["accuracy", "recall"], fp_cost=1, fn_cost=5)
    expected = {"accuracy": 0.1, "recall": 1, "total_cost": 18, "mean_cost": 0.9}
    assert found == pytest.approx(expected)


def test_each_fold_is_averaged_over_the_classes_that_occur_in_it():
    y, said = list("aabb" + "aabc"), [*"acbb", *"aab", REFUSAL]
    table = pl.DataFrame({"y_true": y, "said": said, "fold": [0] * 4 + [1] * 4})
    folds = [
        f1_score(y[i : i + 4], said[i : i + 4], labels=[*"abc"], average="macro") for i in (0, 4)
    ]
    assert means(table, metrics="f1")["f1"] == pytest.approx(np.mean(folds))
    assert means(table, metrics="f1", k="loo")["f1"] == 0.75
    assert means(table.head(4).vstack(table[7]), metrics="recall", pos_label="a")["recall"] == 0.5


@pytest.mark.parametrize(
    ("y", "said"), [(["yes", "no"], ["Yes", "no"]), ([1, 0], [1, -1])], ids=["case", "coding"]
)
def test_another_spelling_of_the_classes_is_refused(y, said):
    with pytest.raises(pe.EvalError, match="spell the classes alike"):
        means(pl.DataFrame({"y_true": y * 5, "said": said * 5}))


def test_rows_without_an_answer_are_left_out_and_counted():
    table = pl.DataFrame({"y_true": [0, 1] * 10 + [None], "said": [0, 1, None, None] * 5 + [None]})
    assert means(table) == {"accuracy": 1, "n_unanswered": 2}
    assert means(table.with_columns(said="y_true")) == {"accuracy": 1}


def test_a_scorer_knows_the_classes_of_its_estimator():
    model = DummyClassifier(strategy="constant", constant="c").fit([[0]] * 3, list("abc"))
    rows = [[0]] * 2, ["a", "b"]
    assert pe.scorer("specificity", pos_label="a")(model, *rows) == 1
    assert pe.scorer("f1")(model, *rows) == 0
    model.predict = lambda X: np.array(["a", REFUSAL])
    assert pe.scorer("specificity", pos_label="a")(model, *rows) == 0
    assert pe.scorer("f1")(model, *rows) == 0.5
    del model.classes_
    with pytest.raises(pe.EvalError, match="never occurs"):
        pe.scorer("specificity", pos_label="a")(model, *rows)


def test_a_function_may_return_both_probabilities_and_nan_among_text():
    table = pl.DataFrame({"y_true": [0, 1] * 10, "p": [0.2, 0.7] * 10})

    def probabilities(train, validation, test):
        return np.column_stack([1 - test["p"], test["p"]])

    for pos_label in (0, 1):
        options = {"threshold": 0.5, "pos_label": pos_label, "metrics": "auc"}
        assert pe.cross_validate(table, probabilities, **options).summary["mean"].item() == 1
    with pytest.raises(pe.EvalError, match="not the probabilities of two classes"):
        pe.cross_validate(table, lambda *parts: np.log(probabilities(*parts)), threshold=0)
    text = pl.DataFrame({"y_true": ["a", "b"] * 10})
    result = pe.cross_validate(text, lambda *parts: [*parts[2]["y_true"][:-1], np.nan])
    assert result.summary["mean"].to_list() == [1, 1]


def test_a_feature_named_repeat_is_not_taken_for_repeats():
    table = pl.DataFrame({"repeat": [0] * 12 + [1] * 8, "fold": [0, 1] * 10})
    with pytest.raises(pe.EvalError, match="'repeat' has values of unequal frequency"):
        pe.cv(table)
    assert len(pe.cv(table, fold="fold")) == 4
