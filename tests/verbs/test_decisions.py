"""Operating points, checked against searching every threshold and every pair of points."""

import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.engines import ENGINES, assert_same, connection
from support.tables import TIES, drawn_scores

import polars_eval as pe


@settings(max_examples=10)
@given(
    table=drawn_scores(), alerts=st.integers(0, 12), width=st.sampled_from([pl.Float32, pl.Float64])
)
def test_the_cheapest_threshold_is_the_one_brute_force_finds(engine, table, alerts, width):
    table = table.with_columns(pl.col("y_score").cast(width), pl.col("w").round())
    y, s, amount = (column.to_numpy() for column in table)
    costs = {"fp_cost": 3, "fn_cost": "w"}
    spent = {
        float(t): 3 * ((s >= t) & (y == 0)).sum() + amount[(s < t) & (y == 1)].sum()
        for t in [math.inf, *sorted(set(s), reverse=True)]
        if (s >= t).sum() <= alerts
    }
    limit = {"predicted_positives": alerts}
    best = engine.verb("best_threshold", table, metric="total_cost", at_most=limit, **costs)
    threshold = best["threshold"][0]
    assert (threshold, best["total_cost"][0]) == min(spent.items(), key=lambda item: item[1])

    again = engine.verb("metrics", table, y_pred="y_score", threshold=threshold)
    assert again.rows() == best.select(again.columns).rows()
    paid = engine.verb("cost", table, y_pred="y_score", threshold=threshold, **costs)
    assert paid["total_cost"][0] == best["total_cost"][0]
    assert_same(
        engine.verb("thresholds", table, at=threshold, **costs), best.drop("n", "n_dropped")
    )


@pytest.mark.parametrize("metric", ["f1", "mcc", "fnr", "lr_negative", "precision"])
def test_each_metric_is_optimised_in_its_own_direction(engine, metric):
    every = TIES.eval.thresholds()
    best = every[metric].min() if metric in ("fnr", "lr_negative") else every[metric].max()
    wanted = every.filter(pl.col(metric) == best)["threshold"].max()
    assert engine.verb("best_threshold", TIES, metric=metric)["threshold"][0] == wanted


def test_an_impossible_constraint_nulls_only_its_group(engine):
    table = pl.DataFrame({"g": [0, 0, 1, 1], "y_true": [1, 0, 0, 1], "y_score": [2, 1, 2, 1]})
    best = engine.verb("best_threshold", table, metric="recall", at_least={"precision": 1}, by="g")
    assert best.select("g", "threshold", "recall", "total_cost", "n").rows() == [
        (0, 2, 1, 0, 2),
        (1, None, None, None, 2),
    ]


def test_rounding_neither_breaks_a_tie_nor_fails_a_bound(engine):
    table = pl.DataFrame({"y_true": [0, 1, 1], "y_score": [1, 1, 1], "w": [0.3, 0.1, 0.2]})
    best = engine.verb("best_threshold", table, metric="total_cost", weight="w")
    assert best["threshold"][0] == math.inf
    bound = engine.verb("best_threshold", table, metric="recall", weight="w", at_most={"tp": 0.3})
    assert bound["threshold"][0] == 1


def test_the_best_threshold_can_always_be_applied(engine):
    table = pl.DataFrame({"y_true": [0, 0], "y_score": [math.inf, 0.5]})
    assert engine.verb("best_threshold", table, metric="accuracy")["fp"][0] == 1


def upper_hull(points):
    """Andrew's monotone chain, in exact arithmetic."""
    hull = []
    for x, y in sorted(set(points)):
        while len(hull) > 1:
            (ax, ay), (bx, by) = hull[-2:]
            if (bx - ax) * (y - ay) < (by - ay) * (x - ax):
                break
            hull.pop()
        hull.append((x, y))
    return hull


def rates(curve):
    cells = curve.select("tp", "fp", "fn", "tn").rows()
    return [(Fraction(fp, fp + tn), Fraction(tp, tp + fn)) for tp, fp, fn, tn in cells]


def test_hulls_are_the_exact_corners(engine):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 4_000)
    groups = (rng.random(4_000) ** 4 * 60).astype(int)
    table = pl.DataFrame({"g": groups, "y_true": y, "y_score": rng.normal(y).round(2), "w": 0.1})
    hulls, curves = engine.verb("roc_hull", table, by="g"), table.eval.roc(by="g").drop_nulls()
    for (g,), curve in curves.group_by("g"):
        assert rates(hulls.filter(g=g)) == upper_hull(rates(curve))
    weighted = engine.verb("roc_hull", table, by="g", weight="w")
    assert_same(weighted.select("g", "threshold"), hulls.select("g", "threshold"))


CROSSING = pl.DataFrame(
    {"y": [1, 1, 1, 0, 0, 0], "sharp": [6, 5, 1, 4, 3, 2], "broad": [5, 4, 3, 6, 2, 1]}
)


def test_the_joint_hull_says_who_wins_where():
    hull = CROSSING.eval.roc_hull("y", ["sharp", "broad"]).select("model", "tp", "fp")
    assert hull.rows() == [("broad", 0, 0), ("sharp", 2, 0), ("broad", 3, 1), ("broad", 3, 3)]


@pytest.mark.sql
def test_the_joint_hull_in_sql():
    ENGINES["duckdb"].table("wide", CROSSING.with_columns(g=1))
    hull = connection().sql("""
        WITH long AS (FROM wide UNPIVOT INCLUDE NULLS (p FOR model IN (sharp, broad)))
        FROM eval_roc_hull('long', y, p, model := model, by := ['g'])""")
    assert_same(
        hull.pl(), CROSSING.with_columns(g=1).eval.roc_hull("y", ["sharp", "broad"], by="g")
    )


MATRIX = {"fraud": {"ok": 9, "fraud": 0.5}, "ok": {"fraud": 2}}
AS_FOUR = {"fn_cost": 9, "tp_cost": 0.5, "fp_cost": 2, "pos_label": "fraud"}
NAMED = TIES.with_columns(pl.col("y_true").replace_strict({0: "ok", 1: "fraud"}))


def test_a_cost_matrix_is_the_four_costs(engine):
    options = {"costs": MATRIX, "pos_label": "fraud"}
    assert_same(engine.verb("thresholds", NAMED, **options), NAMED.eval.thresholds(**AS_FOUR))
    best = engine.verb("best_threshold", NAMED, metric="total_cost", **options)
    paid = NAMED.eval.cost(y_pred="y_score", threshold=best["threshold"][0], **options)
    assert best["total_cost"][0] == paid["total_cost"][0] == 5 * 0.5 + 5 * 2


def test_a_cost_matrix_serves_wherever_a_threshold_is_chosen():
    in_booleans = {"costs": {True: {False: 9, True: 0.5}, False: {True: 2}}, "pos_label": "fraud"}
    for verb, own in [
        (NAMED.eval.best_threshold, {"cross_fit": 2}),
        (NAMED.eval.interval, {"at_least": {}, "resamples": 5}),
    ]:
        own["metric"] = "mean_cost"
        assert_same(verb(**own, **in_booleans), verb(**own, **AS_FOUR))


@pytest.mark.parametrize("name", ["eager", pytest.param("duckdb", marks=pytest.mark.sql)])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {1: {0: 9}}}, "costs has no cell for a false positive"),
        ({"costs": {1: {0: 9, 2: 1}, 0: {1: 1}}}, "there are only two classes"),
        ({"costs": {1: {0: 9}, 0: {1: 1}}, "fp_cost": 1, "fn_cost": 1}, "costs replaces"),
    ],
)
def test_a_cost_matrix_must_price_two_classes(name, options, message):
    with pytest.raises(ENGINES[name].error, match=message):
        ENGINES[name].verb("thresholds", TIES, **options)


@pytest.mark.sql
def test_a_false_positive_may_cost_an_expression_in_sql():
    ENGINES["duckdb"].table("ties", TIES)
    found = connection().execute("""
        SELECT total_cost
        FROM eval_thresholds('ties', y_true, y_score, fp_cost := y_score * 2, fn_cost := 1)""")
    expected = TIES.eval.thresholds(fp_cost=pl.col("y_score") * 2, fn_cost=1)["total_cost"]
    assert [cost for (cost,) in found.fetchall()] == pytest.approx(expected.to_list())


def test_booleans_in_costs_are_refused_when_false_is_positive():
    call = {"y_true": pl.col("y_true") == 0, "pos_label": False}
    expected = TIES.eval.thresholds(fn_cost=9, fp_cost=2)
    assert_same(TIES.eval.thresholds(**call, costs={0: {1: 9}, 1: {0: 2}}), expected)
    with pytest.raises(pe.EvalError, match="write the labels themselves, as 0 and 1"):
        TIES.eval.thresholds(**call, costs={True: {False: 9}, False: {True: 2}})


def test_costs_may_be_a_pandas_or_an_arrow_table():
    table = pl.DataFrame({"actual": [1, 0], "predicted": [0, 1], "cost": [9, 2]})
    for costs in (table.to_pandas(), table.to_arrow()):
        assert_same(TIES.eval.thresholds(costs=costs), TIES.eval.thresholds(costs=table))
