"""Several models in order."""

import duckdb
import polars as pl
import pytest
from support.engines import assert_same
from support.tables import scored

import polars_eval as pe

_ROW = pl.row_index()
TABLE = scored(900).with_columns(
    poor=pl.when(_ROW % 2 == 0).then("a").otherwise(1 - pl.col("b")),
    shy=pl.when(_ROW % 10 > 0).then((pl.col("a") + pl.col("b")) / 2),
    c=_ROW // 9,
    g=_ROW < 60,
)
MODELS = ["poor", "a", "shy", "b"]


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.5},
        {"metric": "auc"},
        {"metric": "auc", "cluster": "c"},
        {"metric": "f1", "threshold": 0.5, "weight": "amount", "weight_kind": "importance"},
        {
            "metric": "mean_cost",
            "threshold": 0.5,
            "fn_cost": "amount",
            "fp_cost": 9,
            "cluster": "c",
        },
    ],
    ids=str,
)
def test_it_agrees_with_interval_and_compare_on_the_shared_rows(options):
    board = pe.leaderboard(TABLE, "y", MODELS, **options)
    shared, order = TABLE.drop_nulls("shy"), board["model"].to_list()
    options = options | ({"method": "analytic"} if "weight" in options else {})
    limits = ["model", "estimate", "ci_low", "ci_high"]
    assert_same(board.select(limits), pe.interval(shared, "y", order, **options).select(limits))
    assert board["n", "n_dropped"].unique().rows() == [(810, 90)]
    assert board["rank"].is_sorted()
    assert board.select("model", "rank").row(-1) == ("poor", 4)
    assert board.select("difference", "p_adjusted", "worse_than_best").row(0) == (0, None, False)
    for row in board.tail(3).rows(named=True):
        pair = pe.compare(shared, "y", row["model"], order[0], **options).row(0, named=True)
        assert row["difference"] == pytest.approx(pair["difference"])
        assert row["p_adjusted"] == pytest.approx(min(1, 6 * pair["p_value"]))
        assert row["worse_than_best"] == (6 * pair["p_value"] < 0.05)
        assert row["method"] == pair["method"]


@pytest.mark.parametrize("metric", ["auc", "brier"])
def test_each_group_has_its_own_best(metric):
    table = TABLE.with_columns(poor=pl.when("g").then("y").otherwise("poor"))
    board = pe.leaderboard(table.lazy(), "y", MODELS, metric=metric, by="g").collect()
    each = [pe.leaderboard(table.filter(g=g), "y", MODELS, metric=metric) for g in (False, True)]
    assert_same(board.drop("g"), pl.concat(each))
    assert board["model"][3:5].to_list() == ["poor", "poor"]


def test_equal_models_share_a_rank_in_the_order_given():
    models = ["poor", pl.col("a").alias("twin"), "a"]
    board = pe.leaderboard(TABLE, "y", models, threshold=[0.9, 0.5, 0.5])
    assert board.select("model", "rank", "worse_than_best").rows() == [
        ("twin", 1, False),
        ("a", 1, False),
        ("poor", 3, True),
    ]


def test_a_thousand_models():
    errors = {f"m{i}": pl.int_range(2000, eager=True) >= 1000 - i for i in range(1000)}
    board = pe.leaderboard(pl.DataFrame(errors).with_columns(y=True), "y", list(errors))
    assert board["model"].to_list() == list(errors)[::-1]
    assert board["estimate"].to_list() == pytest.approx([i / 2000 for i in range(1, 1001)])
    # McNemar's p-value for d errors more is 2 / 2**d, and there are 499,500 pairs.
    assert board["worse_than_best"].to_list() == [d >= 25 for d in range(1000)]


@pytest.mark.parametrize("options", [{"threshold": 0.5}, {"metric": "brier"}], ids=str)
def test_many_models_in_a_database(options):
    models = {f"m{i}": pl.col("shy" if i == 20 else "a") ** (1 + i / 10) for i in range(40)}
    table = TABLE.select("y", **models)
    board = pe.leaderboard(duckdb.from_arrow(table.to_arrow()), "y", list(models), **options)
    assert_same(board, pe.leaderboard(table, "y", list(models), **options))
    assert board["n_dropped"].unique().to_list() == [90]


def test_labels_beside_pos_label_make_any_other_answer_wrong():
    table = pl.DataFrame({"y": ["bad", "ok"] * 2, "a": ["bad", "pass"] * 2, "b": ["bad", "ok"] * 2})
    options = {"metric": "precision", "pos_label": "bad"}
    with pytest.raises(pe.EvalError, match=r"'pass', which never occurs"):
        pe.leaderboard(table, "y", ["b", "a"], **options)
    board = pe.leaderboard(table, "y", ["a", "b"], labels=["ok", "bad"], **options)
    assert board.select("model", "estimate").rows() == [("b", 1), ("a", 0.5)]


def test_only_the_shared_rows_need_a_price():
    table = pl.DataFrame({"y": list("xxyy"), "a": ["x", "y", "y", None], "b": list("xxyx")})
    options = {"metric": "mean_cost", "costs": {"x": {"y": 3}}}
    board = pe.leaderboard(table, "y", ["a", "b"], **options)
    assert board.select("model", "estimate").rows() == [("b", 0), ("a", 1)]
    with pytest.raises(pe.EvalError, match=r"no cell for actual 'y', predicted 'x'"):
        pe.leaderboard(table.fill_null("y"), "y", ["a", "b"], **options)


def test_no_rows_rank_nothing():
    board = pe.leaderboard(TABLE.clear(), "y", ["a", "b"], metric="auc")
    assert board.select("model", "rank", "n").rows() == [("a", None, 0), ("b", None, 0)]


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["a"], {}, "two or more"),
        (MODELS, {"metric": "prevalence"}, "no better direction"),
        (MODELS, {"metric": "ks"}, "no closed-form"),
        (MODELS, {"metric": "auc", "weight": "amount"}, "weight_kind"),
        (["a", "b", "amount"], {"metric": "brier"}, r"'amount'.*outside \[0, 1\]"),
    ],
)
def test_refused(models, options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.leaderboard(TABLE, "y", models, **options)
