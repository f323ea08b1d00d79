"""`select=` and `wide=` change a result's shape, and none of its numbers."""

import polars as pl
import pytest
from sklearn.metrics import confusion_matrix
from support.calls import COSTS, SHAPES, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe
from polars_eval._versions import IS_POLARS_1

KIND = {"weight_kind": "importance"}
CASES = [
    ("metrics", ("y", ["pred", "h"]), {}, ["f1", "n", "tp", "mcc"]),
    ("metrics", ("kind", "guess"), {"average": "macro"}, ["kappa", "recall"]),
    ("metrics", ("kind", "guess"), {"average": "micro"}, ["n"]),
    ("metrics", ("kind", "guess"), {"average": "weighted"}, ["lr_positive"]),
    ("class_metrics", ("kind", "guess"), {"beta": 2}, ["fbeta", "support"]),
    ("thresholds", ("y", "p"), COSTS, ["mean_cost", "precision"]),
    ("best_threshold", ("y", "p"), {"metric": "f1", "at_most": {"fpr": 0.2}}, ["n", "recall"]),
    ("best_threshold", ("y", "p"), {"metric": "mcc", "cross_fit": 2, **KIND}, ["tp"]),
    ("score_metrics", ("y", "p"), {}, ["brier", "auc"]),
    ("score_metrics", ("y", "p"), {}, ["ece", "prevalence"]),
]
STAYING = ("h", "g", "model", "label", "threshold")


@pytest.mark.parametrize(("verb", "columns", "options", "select"), CASES)
@pytest.mark.parametrize("shape", ["whole", "grouped-weighted", "empty"])
def test_select_keeps_those_columns_of_the_whole_result(verb, columns, options, select, shape):
    table, common = SHAPES[shape]
    table = table.drop_nulls(["pred", "p", "guess"])
    whole = getattr(pe, verb)(table, *columns, **options, **common)
    wanted = [*(name for name in STAYING if name in whole), *select]
    wanted += ["cross_fitted"] * ("cross_fit" in options)
    for engine in (ENGINES["eager"], ENGINES["streaming"]):
        found = engine.verb(verb, table, *columns, **options, **common, select=select)
        assert_same(found, whole.select(wanted))


@pytest.mark.parametrize("name", ["eager", "streaming"])
@pytest.mark.parametrize(
    ("verb", "options", "metric"),
    [
        ("metrics", {}, "accuracy"),
        ("metrics", {}, "recall"),
        ("metrics", {"average": "macro"}, "f1"),
        ("score_metrics", {}, "auc"),
        ("best_threshold", {"metric": "f1"}, "recall"),
    ],
)
def test_select_does_not_hide_unanswered_rows(name, verb, options, metric):
    def run(y, p, *select):
        table = pl.DataFrame({"y": y, "p": p})
        return ENGINES[name].verb(verb, table, "y", "p", **options, select=select).row(0)[-2:]

    with pytest.raises(pe.EvalError, match=r"'p' is null.*select n_dropped too"):
        run([1, 0, 1, 0], [1, 0, None, None], "n", metric)
    assert run([1, 0, 1, 0], [1, 0, None, None], "n_dropped", metric) == (2, 1)
    assert run([1, 0, None, None], [1, 0, 1, None], "n", metric) == (2, 1)


def test_selected_cells_of_no_rows_do_not_pass_for_no_mistakes():
    table = pl.DataFrame({"g": [1, 2], "y_true": [None, 0], "y_pred": [1, 0]})
    cells = pe.metrics(table, by="g", select="fp")
    assert cells.rows() == [(1, None), (2, 0)]
    assert pe.gate(cells, at_most={"fp": 0})["passed"].to_list() == [False, True]
    assert pe.metrics(table.clear(), select="fp").rows() == [(None,)]
    assert pe.metrics(table.clear(), select=["n", "fp"]).rows() == [(0, 0)]


@pytest.mark.parametrize("name", ["eager", "streaming"])
@pytest.mark.parametrize("kind", [pl.Int64, pl.String])
def test_accuracy_alone_takes_any_classes(name, kind):
    table = pl.DataFrame({"y_true": [0, 1, 2, 3, None], "y_pred": [0, 1, 2, 2, 1]}).cast(kind)
    found = ENGINES[name].verb(
        "metrics", table, select=["n", "n_dropped", "accuracy", "error_rate"]
    )
    assert found.rows() == [(4, 1, 0.75, 0.25)]
    with pytest.raises(pe.EvalError, match=r"average=.*pos_label="):
        ENGINES[name].verb("metrics", table, select=["accuracy", "tp"])


def test_accuracy_alone_matches_booleans_with_either_coding():
    table = {"y_true": [True, False, False], "y_pred": [1, -1, 1]}
    assert (
        pe.metrics(table, select="accuracy").item() == pe.metrics(table)["accuracy"].item() == 2 / 3
    )


def test_a_synonym_names_its_column():
    found = pe.thresholds(TABLE, "y", "p", select=["tpr", "threshold", "recall"])
    assert found.columns == ["threshold", "tpr", "recall"]
    assert found["tpr"].equals(found["recall"])
    assert pe.metrics(TABLE, "y", "h", select="ppv").columns == ["ppv"]


@pytest.mark.skipif(IS_POLARS_1, reason="a result's plan is opaque on Polars 1")
def test_losses_alone_need_no_sort():
    def plan(name):
        return pe.score_metrics(TABLE.lazy(), "y", "p", select=name).explain().lower()

    assert "cum_sum" in plan("ks")
    assert "cum_sum" not in plan("brier")
    assert "sort" not in plan("brier")


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("auc", "select='auc' is not known; use 'n', .*'f1'"),
        ([], "select is an empty list"),
        (["f1", "f1"], "select lists 'f1' twice"),
        (pl.col("f1"), "select got Expr; pass names"),
    ],
)
def test_a_bad_selection_is_refused(select, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.metrics(TABLE, "y", "pred", select=select)


@pytest.mark.parametrize("labels", [None, ["c", "z", "a"]])
@pytest.mark.parametrize(("normalize", "theirs"), [("all", None), ("actual", "true")])
def test_the_wide_matrix_is_scikit_learns(labels, normalize, theirs):
    rows, options = TABLE.drop_nulls(), {"labels": labels, "normalize": normalize}
    found = pe.confusion(rows.lazy(), "kind", "guess", weight="w", wide=True, **options).collect()
    assert found["actual"].to_list() == found.columns[1:] == (labels or ["a", "b", "c"])
    expected = confusion_matrix(
        rows["kind"], rows["guess"], labels=labels, sample_weight=rows["w"], normalize=theirs
    )
    assert found.drop("actual").fill_null(0).to_numpy() == pytest.approx(expected)


def test_groups_share_the_wide_columns():
    table = pl.DataFrame({"g": [1, 1, None], "y_true": [10, 9, 2], "y_pred": [10, 10, 2]})
    found = pe.confusion(table, by="g", wide=True)
    assert found.columns == ["g", "actual", "2", "9", "10"]
    assert found.rows() == [(1, 9, 0, 0, 1), (1, 10, 0, 0, 1), (None, 2, 1, 0, 0)]
    shares = pe.confusion(table, by="g", wide=True, normalize="predicted")
    assert shares.row(0) == (1, 9, None, None, 0.5)
    assert pe.confusion(table.clear(), wide=True).shape == (0, 1)


def test_any_text_heads_a_wide_column_unless_it_is_taken():
    odd = ["^a$", "*", "count", "predicted", ""]
    assert pe.confusion({"y_true": odd, "y_pred": odd}, wide=True).columns[1:] == sorted(odd)
    with pytest.raises(pe.EvalError, match="two columns the name 'actual'"):
        pe.confusion({"y_true": ["actual"], "y_pred": ["actual"]}, wide=True)


def test_the_wide_matrix_keeps_an_enums_order():
    sizes = pl.Series(["M", "L", "L", "S"], dtype=pl.Enum(["S", "M", "L"]))
    table = pl.DataFrame({"y_true": sizes, "y_pred": ["A", "L", "S", "S"], "g": [1, 1, None, None]})
    wide = table.eval.confusion(by="g", wide=True)
    assert wide.columns == ["g", "actual", "S", "M", "L", "A"]
    assert wide.rows() == [
        (1, "M", 0, 0, 0, 1),
        (1, "L", 0, 0, 1, 0),
        (1, "A", 0, 0, 0, 0),
        (None, "S", 1, 0, 0, 0),
        (None, "L", 1, 0, 0, 0),
    ]
