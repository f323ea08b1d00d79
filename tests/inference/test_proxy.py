"""A few true labels and a proxy on every row."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from support.engines import ENGINES, assert_same

import polars_eval as pe

rng = np.random.default_rng(0)
truth = rng.random(4000) < 0.3
ROWS = pl.DataFrame(
    {
        "truth": truth,
        "judge": truth ^ (rng.random(4000) < 0.07),
        "a": truth ^ (rng.random(4000) < 0.1),
        "b": truth ^ (rng.random(4000) < 0.2),
        "g": rng.integers(0, 2, 4000),
        "k": rng.integers(1, 4, 4000),
    }
).with_columns(y=pl.when(pl.row_index() < 300).then("truth"))
METRICS = ["error_rate", "recall", "precision", "f1", "mcc", "prevalence"]
PROXY = {"proxy": "judge", "metric": METRICS}
CALLS = pytest.mark.parametrize(
    ("verb", "columns"), [("interval", ("y", "a")), ("compare", ("y", "a", "b"))]
)


def reweighted(model, *strata):
    """Give the metrics of the labelled rows, each standing for the rows of its stratum."""
    weight = (pl.len() / pl.col("y").count()).over("judge", *strata)
    return list(pe.metrics(ROWS, "y", model, weight=weight).select(METRICS).row(0))


def test_the_estimate_is_that_of_the_reweighted_labels():
    found = pe.interval(ROWS, "y", "a", **PROXY)
    assert found["estimate"].to_list() == pytest.approx(reweighted("a", "a"))
    assert found.columns[-2:] == ["method", "n_gold"]
    assert set(found.select("n", "n_dropped", "method", "n_gold").rows()) == {
        (4000, 0, "proxy", 300)
    }
    paired = pe.compare(ROWS, "y", "a", "b", **PROXY)
    for side in "ab":
        assert paired[f"estimate_{side}"].to_list() == pytest.approx(reweighted(side, "a", "b"))


def test_the_limits_hold_the_truth_and_are_narrower_than_the_labels_alone():
    found = pe.interval(ROWS, "y", "a", **PROXY)
    truths = pl.Series(pe.metrics(ROWS, "truth", "a").select(METRICS).row(0))
    assert truths.is_between(found["ci_low"], found["ci_high"]).all()
    alone = pe.interval(ROWS, "y", "a", metric=METRICS)
    assert (found["ci_high"] - found["ci_low"] < alone["ci_high"] - alone["ci_low"]).all()


def test_one_stratum_gives_jeffreys_limits():
    rows = pl.DataFrame({"y": [1, 0, None], "a": 1, "judge": 1, "k": [37, 3, 10**9]})
    found = pe.interval(rows, "y", "a", proxy="judge", metric="precision", count="k", level=0.9)
    expected = stats.beta.interval(0.9, 37.5, 3.5)
    assert found.select("ci_low", "ci_high").row(0) == pytest.approx(expected)


def test_with_every_row_labelled_it_agrees_with_the_closed_form():
    found = pe.compare(ROWS, "truth", "a", "b", **PROXY | {"metric": METRICS[:-1]})
    usual = pe.compare(ROWS, "truth", "a", "b", metric=METRICS[:-1], method="analytic")
    assert_same(found.select("difference"), usual.select("difference"))
    assert found["std_error"].to_list() == pytest.approx(usual["std_error"].to_list(), rel=0.02)


def test_the_p_value_is_the_level_at_which_the_limits_touch_zero():
    few = ROWS.with_columns(y=pl.when(pl.row_index() < 60).then("y"))
    test = pe.compare(few, "y", "a", "b", proxy="judge", metric="recall").row(0, named=True)
    at_p = pe.compare(few, "y", "a", "b", proxy="judge", metric="recall", level=1 - test["p_value"])
    assert test["difference"] > 0
    assert at_p["ci_low"].item() == pytest.approx(0, abs=1e-6)


def test_identical_models_do_not_differ_but_might():
    test = pe.compare(ROWS, "y", "a", pl.col("a").alias("b"), proxy="judge").row(0, named=True)
    assert test["ci_low"] < test["difference"] == 0 < test["ci_high"]
    assert (test["p_value"], test["better"]) == (1, None)


@CALLS
def test_groups_counts_and_lazy_frames(verb, columns):
    function = getattr(pe, verb)
    options = {"proxy": "judge", "metric": "f1"} | ({"adjust": None} if verb == "compare" else {})
    repeated = ROWS[np.arange(4000).repeat(ROWS["k"])]
    expected = pl.concat(function(repeated.filter(g=g), *columns, **options) for g in (0, 1))
    counted = ENGINES["streaming"].verb(verb, ROWS, *columns, **options, by="g", count="k")
    assert_same(counted.drop("g"), expected)
    weighted = function(ROWS, *columns, **options, by="g", weight="k", weight_kind="counts")
    assert_same(weighted.drop("g", "n", "n_gold"), expected.drop("n", "n_gold"))


def test_text_scores_and_several_models():
    word = pl.col("y", "judge").replace_strict({True: "unsafe", False: "safe"}, default=None)
    rows = ROWS.with_columns(word, pl.col("a", "b") * 0.8)
    options = {**PROXY, "pos_label": "unsafe", "threshold": 0.5}
    found = ENGINES["streaming"].verb("interval", rows, "y", ["a", "b"], **options)
    assert_same(found.filter(model="b").drop("model"), pe.interval(ROWS, "y", "b", **PROXY))


def test_a_judge_may_be_its_own_proxy():
    found = pe.interval(ROWS, "y", "judge", **PROXY)
    assert found["estimate"].to_list() == pytest.approx(reweighted("judge"))


@CALLS
def test_a_row_with_no_proxy_or_prediction_is_dropped(verb, columns):
    index = pl.row_index() % 10
    holes = ROWS.with_columns(
        pl.when(index != 0).then("judge"), pl.when(index != 1).then(columns[-1])
    )
    found = getattr(pe, verb)(holes, *columns, proxy="judge")
    expected = getattr(pe, verb)(ROWS.filter(index > 1), *columns, proxy="judge")
    assert_same(found, expected.with_columns(n_dropped=pl.lit(800, pl.Int64)))


@CALLS
def test_a_group_with_no_labels_and_an_empty_table_give_nulls(verb, columns):
    late = (pl.row_index() >= 300).alias("late")
    found = getattr(pe, verb)(ROWS, *columns, proxy="judge", by=late)
    assert found.select("n_gold", pl.col("ci_low").is_null()).rows() == [(300, False), (0, True)]
    empty = getattr(pe, verb)(ROWS.clear(), *columns, proxy="judge")
    assert empty.select("n", "n_gold", "ci_low").rows() == [(0, 0, None)]
    assert getattr(pe, verb)(ROWS.clear(), *columns, proxy="judge", by="g").is_empty()


def test_labels_on_flagged_rows_alone_give_precision_but_no_recall():
    reviewed = ROWS.with_columns(pl.when("a").then("y").alias("y"))
    found = pe.interval(reviewed, "y", "a", proxy="judge", metric="precision")
    assert found["estimate"].item() == pytest.approx(reweighted("a", "a")[2])
    with pytest.raises(pe.EvalError, match="label some rows of every pair"):
        pe.interval(reviewed, "y", "a", proxy="judge", metric="recall")


@CALLS
@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"cluster": "g"}, "cluster does not go with proxy"),
        ({}, {"weight": "k", "weight_kind": "importance"}, "'importance' does not go with proxy"),
        ({}, {"metric": "auc"}, "metric='auc' does not go with proxy"),
        ({}, {"metric": "f1", "average": "macro"}, "'macro' does not go with proxy"),
        ({}, {"method": "bootstrap"}, "'bootstrap' does not go with proxy"),
        ({}, {"proxy": "y"}, "is y_true as well"),
        ({"y": None}, {}, "y_true column 'y' is null on every row"),
        ({"judge": 0.7}, {}, "proxy column 'judge' holds 0.7.* compare it with a threshold"),
        ({"y": pl.col("y") * 2}, {}, "y_true column 'y' holds 0 and 2"),
    ],
)
def test_what_is_refused(verb, columns, changes, options, message):
    rows = ROWS.with_columns(**changes)
    with pytest.raises(pe.EvalError, match=message):
        ENGINES["streaming"].verb(verb, rows, *columns, **{"proxy": "judge", **options})


@pytest.mark.parametrize(
    ("labels", "message"), [(None, "never occurs"), (["no", "yes"], "must be a class")]
)
def test_no_answer_on_an_unlabelled_row_is_refused(labels, message):
    rows = pl.DataFrame(
        {"y": ["yes", "no", None], "judge": ["yes", "no", "no"], "a": ["yes", "no", "pass"]}
    )
    with pytest.raises(pe.EvalError, match=message):
        pe.interval(rows, "y", "a", proxy="judge", pos_label="yes", labels=labels)
