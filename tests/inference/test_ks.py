"""The interval of KS against SciPy's statistic, statsmodels' limits and its laws."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep
from support.engines import assert_same
from support.tables import scored

import polars_eval as pe

TABLE = scored(300, ties=True).with_columns(
    repeats=pl.col("amount") % 3, owner=pl.row_index() // 4, flipped=-pl.col("a")
)
WEIGHTS = {"weight": "amount", "weight_kind": "importance"}


def limits(result):
    return result.select("ci_low", "ci_high").row(0)


def largest_gap(table):
    """Give KS, and the lowest score that is flagged where it is reached."""
    negatives, positives = (table.filter(y=y)["a"].to_numpy() for y in (0, 1))
    found = stats.ks_2samp(negatives, positives)
    return found.statistic, table["a"].filter(table["a"] > found.statistic_location).min()


@pytest.mark.parametrize("score", ["a", "flipped"])
def test_independent_rows_get_newcombes_limits_with_unequal_tails(engine, score):
    ks, threshold = largest_gap(TABLE)
    cells = pe.metrics(TABLE, "y", "a", threshold=threshold).row(0, named=True)
    counts = cells["tp"], cells["tp"] + cells["fn"], cells["fp"], cells["fp"] + cells["tn"]
    low = confint_proportions_2indep(*counts, "newcomb", alpha=0.02)[0]
    high = confint_proportions_2indep(*counts, "newcomb", alpha=0.08)[1]
    result = engine.verb("interval", TABLE, "y", score, metric="ks")
    assert (result["estimate"][0], result["method"][0]) == (pytest.approx(ks), "analytic")
    assert limits(result) == pytest.approx((low, high), rel=1e-7)


def test_clusters_get_the_closed_form_at_that_threshold(engine):
    options = {"metric": "informedness", "threshold": largest_gap(TABLE)[1], "cluster": "owner"}
    lower, upper = (pe.interval(TABLE, "y", "a", level=each, **options) for each in (0.98, 0.92))
    result = engine.verb("interval", TABLE, "y", "a", metric="ks", cluster="owner")
    assert limits(result) == pytest.approx((lower["ci_low"][0], upper["ci_high"][0]), rel=1e-7)
    assert result["n_clusters"][0] == 75


def test_importance_weights_enter_the_estimate_and_widen_the_limits(engine):
    plain, weighted = (
        engine.verb("interval", TABLE, "y", "a", metric="ks", **options)
        for options in ({}, WEIGHTS)
    )
    expected = TABLE.select(pe.expr.ks("y", "a", weight="amount")).item()
    assert weighted["estimate"][0] == pytest.approx(expected)
    assert np.ptp(limits(weighted)) > 1.05 * np.ptp(limits(plain))


def test_weights_that_count_rows_equal_the_rows(engine):
    counted = engine.verb(
        "interval", TABLE, "y", "a", metric="ks", weight="repeats", weight_kind="counts"
    )
    repeated = TABLE[np.repeat(np.arange(TABLE.height), TABLE["repeats"])]
    assert_same(counted.drop("n"), pe.interval(repeated, "y", "a", metric="ks").drop("n"))


def test_the_lower_limit_is_zero_until_the_classes_are_shown_to_differ(engine):
    # 1.358 * sqrt(1 / 100 + 1 / 100) is 0.192.
    row = pl.int_range(200)
    table = pl.concat(
        pl.select(shift=shift, y=row % 2, a=row // 2 + shift * (row % 2)) for shift in (0, 19, 20)
    )
    result = engine.verb("interval", table, "y", "a", metric="ks", by="shift")
    assert result["estimate"].to_list() == pytest.approx([0, 0.19, 0.2])
    assert (result["ci_low"] > 0).to_list() == [False, False, True]
    assert (result["ci_high"] > result["estimate"]).all()


def test_separable_classes_have_width_and_too_few_rows_no_limits(engine):
    table = pl.DataFrame({"g": [0] * 40 + [1] * 3 + [2] * 2, "y": [0, 1] * 20 + [0, 0, 1, 1, 1]})
    result = engine.verb("interval", table.with_columns(a="y"), "y", "a", metric="ks", by="g")
    z = stats.norm.isf(0.01)
    assert result.select("estimate", "ci_low", "ci_high").rows() == [
        pytest.approx((1, 1 - 2**0.5 * z**2 / (20 + z**2), 1)),
        (1, None, None),
        (None, None, None),
    ]
