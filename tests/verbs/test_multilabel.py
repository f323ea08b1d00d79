"""Sets of labels, against scikit-learn, and what is refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer
from support.engines import assert_same

import polars_eval as pe
from polars_eval._metrics.registry import OF_MANY

NAMES = [metric.name for metric in OF_MANY if "multilabel_metrics" in metric.shown_in]
RATES = ["precision", "recall", "f1", "jaccard"]
WORDS = {"y_true": [["a", "b"], ["b"]], "y_pred": [["a"], ["b"]]}
both = pytest.mark.parametrize("engine", ["streaming", "duckdb"], indirect=True)


def sample(rows=80):
    """Lists in any order, with repeats and empty ones. 12 is only predicted, and 2 never."""
    rng = np.random.default_rng(0)
    actual, predicted = (
        [rng.choice(labels, rng.integers(0, 5)).tolist() for _ in range(rows)]
        for labels in ([-1, 2, 7, 10], [-1, 7, 10, 12])
    )
    return pl.DataFrame({"y_true": actual, "y_pred": predicted, "w": rng.integers(0, 4, rows)})


TABLE = sample()


def indicators(labels):
    binarizer = MultiLabelBinarizer(classes=labels)
    sides = ([set(row) & set(labels) for row in TABLE[c].to_list()] for c in ("y_true", "y_pred"))
    return [binarizer.fit_transform(side) for side in sides]


def rates(a, b, **options):
    found = sk.precision_recall_fscore_support(a, b, sample_weight=TABLE["w"], **options)[:3]
    return [*found, sk.jaccard_score(a, b, sample_weight=TABLE["w"], **options)]


@both
@pytest.mark.parametrize("average", ["micro", "macro", "weighted", "samples"])
@pytest.mark.parametrize(("labels", "zero_division"), [(None, 0), ([10, 99, 2], 1)])
def test_the_averages_are_those_of_scikit_learn(engine, average, labels, zero_division):
    a, b = indicators(labels or [-1, 2, 7, 10, 12])
    options = {"average": average, "zero_division": zero_division}
    found = engine.verb("multilabel_metrics", TABLE, labels=labels, weight="w", **options)
    whole = [f(a, b, sample_weight=TABLE["w"]) for f in (sk.accuracy_score, sk.hamming_loss)]
    assert found.columns == ["n", "n_dropped", *NAMES, *RATES]
    assert found.row(0)[2:] == pytest.approx([*whole, *rates(a, b, **options)])


@pytest.mark.parametrize("labels", [None, [10, 99, 2]])
def test_each_label_is_as_in_scikit_learn(engine, labels):
    a, b = indicators(order := labels or [-1, 2, 7, 10, 12])
    found = engine.verb("multilabel_metrics", TABLE, labels=labels, per_label=True, weight="w")
    cells = sk.multilabel_confusion_matrix(a, b, sample_weight=TABLE["w"]).reshape(-1, 4)
    assert found["label"].to_list() == order
    assert found["tn", "fp", "fn", "tp"].to_numpy().tolist() == cells.tolist()
    assert found.filter(label=2)["precision"].item() is None
    expected = np.transpose(rates(a, b, average=None, zero_division=0))
    assert found[RATES].fill_null(0).to_numpy() == pytest.approx(expected)


@both
def test_text_labels_and_counted_rows_give_the_same(engine):
    table = TABLE.with_columns(y_pred=pl.when(pl.row_index() % 9 > 0).then("y_pred"))
    expected = table[np.repeat(np.arange(80), table["w"])].eval.multilabel_metrics()
    assert expected["n_dropped"].item() > 0
    text = table.with_columns(pl.col("y_true", "y_pred").cast(pl.List(pl.String)))
    text = text.cast({"y_pred": pl.List(pl.Categorical)}).rename({"w": "eval_count"})
    assert_same(engine.verb("multilabel_metrics", text), expected)


@both
def test_rows_with_no_labels_match_exactly_and_can_be_skipped(engine):
    table = pl.DataFrame({"g": [0, 0, 1], "y_true": [["a"], [], []], "y_pred": [["a"], [], []]})
    found = engine.verb("multilabel_metrics", table, average="samples", zero_division=None, by="g")
    assert found.rows() == [(0, 2, 0, 1, 0, 1, 1, 1, 1), (1, 1, 0, 1, *[None] * 5)]


@both
def test_the_labels_0_and_1_are_not_taken_for_indicators(engine):
    table = pl.DataFrame({"y_true": [[1, 0], [1]], "y_pred": [[0, 1], [0, 1]]})
    assert engine.verb("multilabel_metrics", table)["precision"].item() == 0.75


@pytest.mark.parametrize("spell", [int, lambda label: label * 10**9 - 5, str])
def test_labels_that_first_appear_late_are_counted(spell):
    rng = np.random.default_rng(0)
    a, b = (sparse.csr_array(rng.random((3_000, 9)) < [0.9] * 3 + [3e-4] * 6) for _ in "ab")
    lists = {
        name: [list(map(spell, row)) for row in marks.tolil().rows]
        for name, marks in (("y_true", a), ("y_pred", b))
    }
    cells = sk.multilabel_confusion_matrix(a, b).reshape(-1, 4).tolist()
    found = pe.multilabel_metrics(lists, per_label=True)["label", "tn", "fp", "fn", "tp"]
    assert found.rows() == [(spell(i), *each) for i, each in enumerate(cells) if any(each[1:])]


def test_a_sparse_matrix_is_refused_with_a_fix_that_works():
    y = sparse.csr_array([[0, 1, 1], [0, 0, 0]])
    with pytest.raises(pe.EvalError, match=r"sparse matrix; .*y.tolil\(\).rows"):
        pe.multilabel_metrics({"y_true": y, "y_pred": y})
    found = pe.multilabel_metrics({"y_true": y.tolil().rows, "y_pred": [[1], []]})
    assert found["recall"].item() == 0.5


@pytest.mark.parametrize("lazy", [False, True])
def test_several_models_equal_each_alone(lazy):
    table, models = TABLE.with_columns(other=pl.col("y_true").list.head(1)), ["y_pred", "other"]
    together = pe.multilabel_metrics(table.lazy() if lazy else table, y_pred=models, by="w")
    for model in models:
        alone = table.eval.multilabel_metrics(y_pred=model, by="w")
        assert_same(together.lazy().collect().filter(model=model).drop("model"), alone)


@both
@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"y_pred": [[2, None], [3]]}, {}, r"'y_pred' holds \[2, (null|NULL)\], with a null; drop"),
        ({"y_pred": [[0.9, 0.1], [3.0]]}, {}, r"\[0.9, 0.1\], which are not classes; list the"),
        ({"y_true": [[0, 1, 0]] * 2}, {}, r"'y_true' holds \[0, 1, 0\].*like indicators; list"),
        ({"y_pred": [[0, 1], [1, 0]]}, {}, r"'y_pred' holds \[1, 0\].*like indicators"),
        ({"y_true": [[0, 0], [0, 1]]}, {}, r"'y_true' holds \[0, 0\].*like indicators"),
        (
            {"y_true": [[1, -1, 1], [-1, 1, -1]]},
            {},
            "'y_true' holds .*like indicators; .* (Array|ARRAY)",
        ),
        ({"y_true": [[1, 2, 1], [2, 1, 2]], "y_pred": [[2, 1, 2]] * 2}, {}, "like indicators"),
        ({"y_true": [["1", "0"]] * 2, "y_pred": [["0", "1"]] * 2}, {}, "like indicators"),
        (WORDS | {"y_pred": [["a"], ["B "]]}, {}, "'y_pred' holds 'B ' where .* holds 'b'; spell"),
        (WORDS | {"y_pred": [["a"], ["B"]]}, {"labels": ["a", "b"]}, "'y_pred' holds 'B' where"),
        (WORDS, {"labels": ["A", "b"]}, "labels .*'A' where .* holds 'a'"),
        ({"y_true": [[True, False]] * 2}, {}, "not a list of labels; list the labels"),
        ({"y_true": ["a;b", "b"]}, {}, "not a list of labels; split text"),
        ({"y_pred": [["a"], ["b"]]}, {}, "cannot match; cast one"),
        ({"y_true": [["a", "b"], []], "y_pred": [["A"], ["B"]]}, {}, "'b' and .*'B', which share"),
        ({}, {"labels": ["2"]}, "labels got .*cannot match"),
        ({}, {"average": "binary"}, "'binary' is not known.*'samples'"),
    ],
)
def test_bad_lists_are_refused(engine, changes, options, message):
    table = pl.DataFrame({"y_true": [[2, 3], [3]], "y_pred": [[2], []]} | changes)
    with pytest.raises(engine.error, match=message):
        engine.verb("multilabel_metrics", table, **options)


def as_arrays(dtype, **matrices):
    return pl.DataFrame({name: np.array(rows).astype(dtype) for name, rows in matrices.items()})


@both
def test_opposite_indicators_score_nothing(engine):
    y = np.array([[1, -1, 1], [-1, 1, -1]])
    found = engine.verb("multilabel_metrics", as_arrays(int, y_true=y, y_pred=-y))
    assert found.row(0) == (2, 0, 0, 1, 0, 0, 0, 0)


@both
@pytest.mark.parametrize(
    ("dtype", "off", "labels"), [(bool, 0, None), ("int8", -1, [129, 2]), (float, 0, None)]
)
def test_arrays_of_indicators_are_read_as_in_scikit_learn(engine, dtype, off, labels):
    a, b = np.random.default_rng(0).random((2, 30, 130)) < np.r_[0, [0.3] * 129]
    table = as_arrays(dtype, y_true=np.where(a, 1, off), y_pred=np.where(b, 1, off))
    table = pl.concat([table, table.head(1).with_columns(y_pred=pl.when(False).then("y_pred"))])
    found = engine.verb("multilabel_metrics", table, average="macro", labels=labels)
    a, b = (side[:, labels or slice(None)] for side in (a, b))
    f1 = sk.f1_score(a, b, average="macro", zero_division=0)
    expected = (30, 1, sk.hamming_loss(a, b), f1)
    assert found["n", "n_dropped", "hamming_loss", "f1"].row(0) == pytest.approx(expected)


def test_an_array_of_labels_is_judged_against_indicators(engine):
    """The first rows alone would pass for indicators."""
    table = as_arrays(int, y_true=[[1, 0, 0]] * 10, y_pred=[[1, 0]] * 9 + [[2, 1]])
    found = engine.verb("multilabel_metrics", table, per_label=True)
    assert found["label", "tp", "fp", "fn"].rows() == [(0, 9, 0, 1), (1, 0, 10, 0), (2, 0, 1, 0)]


def test_each_model_has_its_own_form():
    table = as_arrays(int, y_true=[[1, 0], [0, 1]], marks=[[1, 0], [1, 0]])
    table = table.with_columns(flipped=1 - pl.col("y_true"), listed=pl.Series([[0], [1]]))
    for frame in (table, table.lazy()):
        found = pe.multilabel_metrics(frame, y_pred=["marks", "flipped", "listed"])
        assert found.lazy().collect()["f1"].to_list() == [0.5, 0, 1]


def test_frames_of_indicators_are_matched_by_name():
    y = pd.DataFrame({"news": [1, 0, 1], "sport": [0, 1, 0], "ads": [0, 0, 1]})
    found = pe.multilabel_metrics({"y_true": y, "y_pred": y[["ads", "news", "sport"]]})
    assert found["f1"].item() == 1
    with pytest.raises(pe.EvalError, match="only partly match"):
        pe.multilabel_metrics({"y_true": y, "y_pred": y[["sport", "ads"]]})


@both
@pytest.mark.parametrize(
    ("y_true", "y_pred", "options", "message"),
    [
        ([[1, 0, 1]], [[1, 0]], {}, "'y_pred' holds .*indicators of the labels 0 to 2; give both"),
        ([[7, 2]], [[1, 0]], {}, "'y_true' holds .*2.*indicators of the labels 0 to 1; give both"),
        ([[1, 0]], [[1, 0]], {"labels": [1, 2]}, "labels lists 2, where .* labels 0 to 1"),
        ([[1, 0, 2, 0]], [[1, 0, 1, 0]], {}, "'y_true' holds .*like indicators"),
    ],
)
def test_indicators_that_do_not_fit_are_refused(engine, y_true, y_pred, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb("multilabel_metrics", as_arrays(int, y_true=y_true, y_pred=y_pred), **options)


@both
@pytest.mark.parametrize(
    ("y_true", "y_pred", "options", "recall"),
    [
        ([[-1, 0, 1], [0, 1]], [[-1], [0, 1]], {}, 0.6),
        ([[-1, 1], [1]], [[1, -1], [-1]], {}, 2 / 3),
        ([[4, -1, -1], [2, 7, -1]], [[4, 7, -1], [2, -1, -1]], {"labels": [2, 4, 7]}, 2 / 3),
        ([["a", "b", "a"]], [["b", "b", "b"]], {}, 0.5),
        ([["Go"], ["go"]], [["go"], ["go"]], {}, 0.5),
        ([["go"], ["go"]], [["Go"], ["go"]], {"labels": ["go", "Go"]}, 0.5),
        ([["go"], ["Go"]], [["Go", "go"], None], {}, 1),
    ],
)
def test_lists_that_only_resemble_a_mistake_are_labels(engine, y_true, y_pred, options, recall):
    table = pl.DataFrame({"y_true": y_true, "y_pred": y_pred})
    found = engine.verb("multilabel_metrics", table, **options)
    assert found["recall"].item() == pytest.approx(recall)


def test_no_answer_is_no_label_of_a_macro_average(engine):
    table = pl.DataFrame({"y_true": [["a", "b"], ["a"]], "y_pred": [["a", "b"], ["sorry"]]})
    with pytest.raises(engine.error, match=r"'sorry', which never occurs.*labels ?:?=(\n|$)"):
        engine.verb("multilabel_metrics", table, average="macro")
    named = engine.verb("multilabel_metrics", table, average="macro", labels=["a", "b"])
    assert named["f1"].item() == pytest.approx((2 / 3 + 1) / 2)
    assert engine.verb("multilabel_metrics", table, average="macro", per_label=True).height == 3
    assert engine.verb("multilabel_metrics", table)["precision"].item() == pytest.approx(2 / 3)
