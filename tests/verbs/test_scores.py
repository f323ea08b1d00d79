"""Scores: right values for curves, areas and bins."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from support.tables import TIES, drawn_scores

INF = math.inf


def test_a_curve_with_ties(engine):
    curve = engine.verb("roc", TIES)
    assert curve["threshold"].to_list() == [INF, 0.95, 0.93, 0.87, 0.85, 0.76, 0.53, 0.43, 0.25]
    assert curve["tp"].to_list() == [0, 1, 2, 2, 3, 3, 4, 4, 5]
    assert curve["fp"].to_list() == [0, 0, 0, 1, 3, 4, 4, 5, 5]
    assert engine.verb("auc", TIES).row(0) == (10, 0, 0.56)
    assert engine.verb("best_threshold", TIES, metric="informedness")["threshold"][0] == 0.93
    chosen = engine.verb("thresholds", TIES, at=[0.3, 0.5, 0.75]).select("threshold", "tp", "fp")
    assert chosen.rows() == [(0.75, 3, 4), (0.5, 4, 4), (0.3, 4, 5)]


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("labels", "scores", "area"),
    [
        ([0, 1, 0], [7, 7, 7], 1 / 2),
        ([0, 1, 0, 1], [5e-324, 1e-323, 0.25, math.nextafter(0.25, 1)], 3 / 4),
        ([0, 1, 1, 0], [40.0, 50.0, 900.0, 800.0], 3 / 4),
        ([1, 0, 1, 0], [INF, INF, -INF, 0.0], 1.5 / 4),
        ([1, 0, 0, 1], [0.0, -0.0, 0.0, -0.0], 1 / 2),
        ([1, 0], [0.1, 0.9], 0),
        ([1, 0, 1], [True, False, False], 3 / 4),
        ([1, 0], [2**63 - 1, 2**63 - 2], 1),
        ([1, 1], [0.1, 0.9], None),
        ([None, None], [None, None], None),
    ],
)
def test_scores_are_ranked_as_they_are(engine, labels, scores, area, weight):
    table = pl.DataFrame({"y_true": labels, "y_score": scores}).with_columns(w=1, g=0)
    assert engine.verb("auc", table, weight=weight)["auc"][0] == area
    assert engine.verb("auc", table, weight=weight, by="g")["auc"][0] == area
    assert engine.aggregate("auc", table, weight=weight).item() == area


def test_an_infinite_score_is_a_second_row_at_infinity(engine):
    table = pl.DataFrame({"y_true": [0, 1], "y_score": [INF, 0.5]})
    assert engine.verb("roc", table).select("threshold", "fp").rows() == [
        (INF, 0),
        (INF, 1),
        (0.5, 1),
    ]


@settings(max_examples=8)
@given(table=drawn_scores(), limit=st.floats(0.01, 0.99))
def test_curves_and_partial_areas_match_scikit_learn(engine, table, limit):
    y, s, w = (column.to_numpy() for column in table)
    roc = engine.verb("roc", table, weight="w").select("fpr", "tpr", "threshold").to_numpy().T
    assert roc == pytest.approx(
        np.array(sk.roc_curve(y, s, sample_weight=w, drop_intermediate=False))
    )
    precision, recall, _ = sk.precision_recall_curve(y, s, sample_weight=w)
    pr = engine.verb("pr", table, weight="w")
    assert pr["precision"].to_list() == pytest.approx([None, *precision[-2::-1]])
    assert pr["recall"].to_list() == pytest.approx(recall[::-1])
    few = engine.verb("auc", table, weight="w", max_fpr=limit)["partial_auc_standardized"][0]
    assert few == pytest.approx(sk.roc_auc_score(y, s, sample_weight=w, max_fpr=limit))
    most = engine.verb("auc", table, weight="w", min_tpr=1 - limit)["partial_auc_standardized"][0]
    assert most == pytest.approx(sk.roc_auc_score(1 - y, -s, sample_weight=w, max_fpr=limit))


@settings(max_examples=10)
@given(
    table=drawn_scores(),
    resolution=st.sampled_from([1, 3, 100]),
    weight=st.sampled_from([None, "w"]),
)
def test_resolution_stays_on_the_curve_and_bounds_the_area(engine, table, resolution, weight):
    coarse = engine.verb("auc", table, resolution=resolution, weight=weight).row(0, named=True)
    assert coarse["auc_min"] <= table.eval.auc(weight=weight)["auc"][0] <= coarse["auc_max"]
    points = engine.verb("roc", table, resolution=resolution, weight=weight)
    assert points.height == 1 + (table["y_score"] * resolution).floor().n_unique()
    exact = table.eval.roc(weight=weight).filter(
        pl.col("threshold").is_in(points["threshold"].implode())
    )
    assert points.to_numpy() == pytest.approx(exact.to_numpy())


def test_gains_keep_ties_in_the_bin_where_they_begin(engine):
    result = engine.verb("gains", TIES, bins=5)
    assert result.select("bin", "threshold", "count", "positives").rows() == [
        (0, 0.93, 2, 2),
        (1, 0.85, 4, 1),
        (3, 0.53, 2, 1),
        (4, 0.25, 2, 1),
    ]
    second = result.select("depth", "gain", "lift", "informedness").row(1)
    assert second == pytest.approx((6 / 10, 3 / 5, 1, 3 / 5 - 3 / 5))
    assert result["lift"][0] == pytest.approx((2 / 5) / (2 / 10))


@pytest.mark.parametrize("bins", [10, 49, 100])
def test_bins_close_on_the_left_and_the_last_on_both_sides(engine, bins):
    edges = [i / bins for i in range(bins + 1)]
    below = [math.nextafter(edge, 0) for edge in edges[1:]]
    table = pl.DataFrame({"y_score": edges + below}).with_columns(y_true=1)
    result = engine.verb("calibration", table, bins=bins)
    assert result["count"].to_list() == [2] * (bins - 1) + [3]
    assert (result["bin_low"].to_list(), result["bin_high"].to_list()) == (edges[:-1], edges[1:])


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_calibration_matches_scikit_learn(engine, strategy):
    rng = np.random.default_rng(0)
    s = rng.random(500)
    table = pl.DataFrame({"y_true": rng.random(500) < s**2, "y_score": s})
    rate, mean = calibration_curve(table["y_true"], s, n_bins=10, strategy=strategy)
    result = engine.verb("calibration", table, strategy=strategy)
    assert result["positive_rate"].to_list() == pytest.approx(rate)
    assert result["mean_score"].to_list() == pytest.approx(mean)
    if strategy == "uniform":
        ece = np.average(abs(rate - mean), weights=np.histogram(s, 10, (0, 1))[0])
        assert engine.verb("score_metrics", table)["ece"][0] == pytest.approx(ece)


def test_losses_are_null_only_for_the_group_that_leaves_the_unit_interval(engine):
    table = pl.DataFrame({"g": [0, 0, 1, 1], "y_true": [0, 1] * 2, "y_score": [0.0, 1, 0, INF]})
    result = engine.verb("score_metrics", table, by="g").select("auc", "brier", "ece")
    assert result.rows() == [(1, 0, 0), (1, None, None)]


@pytest.mark.parametrize(
    ("average", "options"),
    [
        ("macro", {"multi_class": "ovr"}),
        ("weighted", {"multi_class": "ovr", "average": "weighted"}),
        ("hand_till", {"multi_class": "ovo"}),
    ],
)
def test_multiclass_auc_matches_scikit_learn(engine, average, options):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 200, p=[0.5, 0.3, 0.1, 0.1])
    scores = np.array([rng.multinomial(8, rng.dirichlet(1 + np.eye(4)[k])) / 8 for k in y])
    table = pl.DataFrame(scores, list("abcd")).with_columns(y_true=y, never=0.0)
    columns = dict(enumerate([*"abcd", "never"]))
    area = engine.verb("multiclass_auc", table, "y_true", columns, average=average)["auc"][0]
    assert area == pytest.approx(sk.roc_auc_score(y, scores, **options))
