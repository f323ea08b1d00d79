"""The interval of a metric at the threshold that is best for it."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from support.calls import COSTS, TABLE
from support.engines import assert_same

import polars_eval as pe

RECALL = {"metric": "recall", "at_least": {"specificity": 0.95}}
CHEAPEST = {"metric": "total_cost", "at_most": {"predicted_positives": 30}}
LIMITS = ["std_error", "ci_low", "ci_high"]


def sample(positives, negatives, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(positives + negatives) < positives
    columns = {"y_true": y, "y_score": 1.8 * y + rng.normal(size=len(y))}
    return pl.DataFrame(columns).with_columns(amount=rng.integers(1, 30, len(y)))


@pytest.mark.parametrize(
    "options",
    [
        RECALL,
        CHEAPEST | COSTS,
        {"metric": "mean_cost", "at_least": {"recall": 0.8}, "at_most": {"threshold": 0.5}},
        {"metric": "fbeta", "beta": 2, "at_least": {}, "weight": "w"},
    ],
)
def test_the_estimate_and_threshold_are_those_of_best_threshold(options):
    columns, options = ("y", ["p", "other"]), options | {"by": "g"}
    best = pe.best_threshold(TABLE, *columns, **options)
    options |= {"resamples": 50, "weight_kind": "importance"}
    found = pe.interval(TABLE, *columns, **options)
    shared = ["g", "model", "n", "n_dropped", "threshold"]
    assert_same(found.select(*shared, "estimate"), best.select(*shared, estimate=options["metric"]))
    limited = found.drop_nulls("ci_low")
    assert limited.height >= 6
    assert limited.select(pl.col("estimate").is_between("ci_low", "ci_high").all()).item()
    assert (limited["ci_low"] < limited["ci_high"]).all()


def test_the_limits_depend_on_neither_the_order_of_rows_nor_other_groups():
    options = CHEAPEST | COSTS | {"resamples": 50, "cluster": "kind", "by": "h"}
    table = TABLE.drop_nulls("kind")
    alone = pe.interval(table.filter(h=1).reverse().lazy(), "y", "p", **options).collect()
    assert_same(alone, pe.interval(table, "y", "p", **options).filter(h=1))


def test_the_named_bootstrap_is_that_of_rows_with_a_threshold_for_each_resample():
    table, options = sample(40, 160), CHEAPEST | {"fp_cost": 5, "fn_cost": "amount"}
    drawn = np.random.default_rng(1).integers(200, size=(2000, 200))
    stacked = table[drawn.ravel()].with_columns(resample=pl.row_index() // 200)
    costs = pe.best_threshold(stacked, by="resample", **options)["total_cost"]
    found = pe.interval(table, method="bootstrap", resamples=2000, **options)
    assert found["std_error"][0] == pytest.approx(costs.std(), rel=0.08)
    expected = (costs.quantile(0.025), costs.quantile(0.975))
    assert found.select(LIMITS[1:]).row(0) == pytest.approx(expected, abs=costs.std() / 4)


def test_whole_clusters_are_drawn_and_counts_are_repeats():
    table, options = sample(20, 60), RECALL | {"method": "bootstrap", "resamples": 300}
    copied = pl.concat([table.with_row_index("id")] * 4)
    clustered = pe.interval(copied, cluster="id", **options)
    assert clustered.columns[-3:] == ["method", "threshold", "n_clusters"]
    assert clustered["n_clusters"][0] == 80
    once, independent = pe.interval(table, **options), pe.interval(copied, **options)
    assert clustered["std_error"][0] == pytest.approx(once["std_error"][0], rel=0.15)
    assert independent["std_error"][0] < 0.75 * once["std_error"][0]
    counted = pe.interval(table, weight=pl.lit(4), weight_kind="counts", **RECALL)
    assert_same(counted.drop("n"), pe.interval(copied, **RECALL).drop("n"))


def test_few_clusters_widen_the_limits():
    table = sample(100, 300).with_columns(id=pl.row_index() % 5)
    default, named = (
        pe.interval(table, cluster="id", method=method, **RECALL) for method in (None, "bootstrap")
    )
    widths = [(each["ci_high"] - each["ci_low"]).item() for each in (default, named)]
    assert widths[0] > 1.4 * widths[1]


def test_separable_rows_are_no_proof():
    table = pl.DataFrame({"y_true": [1] * 5 + [0] * 200, "y_score": range(205, 0, -1)})
    estimate, low, high = pe.interval(table, **RECALL).select("estimate", *LIMITS[1:]).row(0)
    assert estimate == high == 1
    assert low < 0.6
    assert pe.interval(table, method="bootstrap", **RECALL)["ci_low"][0] is None


def test_five_positives_cannot_show_where_recall_reaches_90_percent():
    table = pl.concat(sample(5, 95, seed).with_columns(seed=seed) for seed in range(20))
    options = {"metric": "specificity", "at_least": {"recall": 0.9}, "resamples": 100}
    found, truth = pe.interval(table, by="seed", **options), float(norm.cdf(1.8 + norm.ppf(0.1)))
    assert ((found["ci_low"] < truth) & (truth < found["ci_high"])).mean() >= 0.9


def test_a_resample_with_no_threshold_counts_against_the_model():
    table = pl.DataFrame({"y_true": [1] + [0, 1] * 20, "y_score": range(41, 0, -1)})
    options = {"at_least": {"precision": 0.9}, "method": "bootstrap"}
    assert pe.interval(table, metric="recall", **options)["ci_low"][0] == 0
    cost = pe.interval(table, metric="total_cost", **options).row(0, named=True)
    assert cost["ci_low"] < cost["estimate"] == 20
    assert cost["ci_high"] is None


@pytest.mark.parametrize("rows", [0, 30])
def test_with_no_threshold_there_are_only_nulls(rows):
    found = pe.interval(sample(10, 20).head(rows), metric="recall", at_least={"tp": 11})
    assert found.select("n", "estimate", *LIMITS, "threshold").row(0) == (rows, *[None] * 5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 0.5}, "threshold does not go with at_least.*leave it out"),
        ({"method": "wilson"}, "method='wilson' does not go with at_least"),
        ({"average": "macro"}, "average='macro' does not go with"),
        ({"labels": [True]}, "labels does not go with"),
        ({"costs": {True: {False: 1}}}, "costs has no cell for a false positive"),
        ({"metric": "auc"}, "'auc' is not known"),
        ({"weight": "amount"}, "needs weight_kind"),
        ({"y_pred": pl.lit(np.nan)}, "holds NaN"),
        ({"metric": "mean_cost", "fp_cost": 1, "fn_cost": pl.lit(None, float)}, "finite cost"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.interval(sample(10, 20).lazy(), **RECALL | options).collect()
