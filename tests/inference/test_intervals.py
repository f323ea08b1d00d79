"""Analytic intervals against statsmodels, published values and their definitions."""

import json

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import proportion_confint
from support.oracles import delong
from support.oracles import expected as by_oracle
from support.tables import cells, scored

from polars_eval._metrics.registry import METRICS

PROPORTIONS = [name for name, metric in METRICS.items() if metric.is_proportion]

STATSMODELS = {"wilson": "wilson", "normal": "normal", "exact": "beta"}
COUNTS = {"tp": 12, "fp": 5, "fn": 3, "tn": 20}


def share_and_total(metric):
    """Ask the oracle. The denominator is made of the cells whose size changes the share."""

    def share(**changes):
        rows = cells(**COUNTS | changes).select(y="y_true", pred="y_pred", w=1)
        return by_oracle(metric, rows)

    return share(), sum(n for cell, n in COUNTS.items() if share(**{cell: n + 1}) != share())


@pytest.mark.parametrize("metric", PROPORTIONS)
def test_each_proportion_has_its_own_denominator(engine, metric):
    rate, total = share_and_total(metric)
    result = engine.verb("interval", cells(**COUNTS), metric=metric)
    limits = proportion_confint(round(rate * total), total, method="wilson")
    std_error = (rate * (1 - rate) / total) ** 0.5
    assert result.row(0) == pytest.approx((metric, 40, 0, rate, std_error, *limits, "wilson"))


@pytest.mark.parametrize("method", STATSMODELS)
def test_every_count_matches_statsmodels_and_stays_in_range(engine, method):
    table = pl.concat(cells(fn=k, tp=16 - k).with_columns(k=k) for k in range(17))
    result = engine.verb("interval", table, method=method, level=0.9, by="k")
    low, high = proportion_confint(np.arange(17), 16, 0.1, STATSMODELS[method])
    np.testing.assert_allclose(result["ci_low", "ci_high"].to_numpy(), np.c_[low, high], atol=1e-12)
    assert (result["ci_low"][0], result["ci_high"][-1]) == (0, 1)


@pytest.mark.parametrize(("level", "z"), [(0.5, 0.674), (0.68, 0.994), (0.99, 2.576)])
def test_the_classroom_table_of_z(engine, level, z):
    result = engine.verb("interval", cells(tp=28, fn=12), method="normal", level=level)
    reach = (result["ci_high"] - result["estimate"]) / result["std_error"]
    assert reach[0] == pytest.approx(z, abs=5e-4)


def test_an_empty_denominator_has_no_interval(engine):
    result = engine.verb("interval", cells(tn=5, fn=1), metric="precision", method="exact")
    assert result.row(0) == ("precision", 6, 0, None, None, None, None, "exact")


@pytest.mark.parametrize("ties", [False, True])
def test_delong_equals_its_definition(engine, ties):
    table = scored(80, ties=ties)
    (area,), covariance = delong(table, "a")
    result = engine.verb("interval", table, "y", "a", metric="auc", method="delong")
    error = covariance[0, 0] ** 0.5
    expected = (area, error, area - 1.959963984540054 * error, area + 1.959963984540054 * error)
    assert result.row(0)[3:7] == pytest.approx(expected, rel=1e-10)


def test_delong_keeps_apart_scores_that_a_float_would_merge(engine):
    table = pl.DataFrame({"y": [0, 1, 0, 1], "small": [0, 1, 2, 3]})
    table = table.with_columns(large=pl.col("small") + 2**60)
    small, large = (
        engine.verb("interval", table, "y", name, metric="auc") for name in ("small", "large")
    )
    assert small.rows() == large.rows()


def test_infinite_scores_and_signed_zeros(engine):
    scores = [-np.inf, -np.inf, -0.0, 0.0, np.inf, np.inf, np.inf]
    table = pl.DataFrame({"y": [0, 1, 0, 1, 0, 1, 1], "a": scores})
    (area,), covariance = delong(table, "a")
    result = engine.verb("interval", table, "y", "a", metric="auc", method="delong")
    assert result.row(0)[3:5] == pytest.approx((area, covariance[0, 0] ** 0.5))


def test_one_positive_has_an_auc_but_no_interval(engine):
    table = pl.DataFrame({"y": [0, 0, 1, 0], "a": [0.3, 0.9, 0.5, 0.2]})
    result = engine.verb("interval", table, "y", "a", metric="auc")
    assert result.row(0)[3:7] == pytest.approx((2 / 3, None, None, None))


def test_delong_matches_proc(engine, reference):
    lines = map(json.loads, (reference / "expected.jsonl").read_text().splitlines())
    cases = [case for case in lines if case["metric"].startswith("delong")]
    assert len(cases) >= 4
    for case in cases:
        table, options = pl.read_csv(reference / f"{case['data']}.csv"), case["options"]
        truth, common = "truth" if "truth" in table else "class", {"metric": "auc"}
        common["pos_label"] = options["pos_label"]
        if "score" in options:
            found = engine.verb("interval", table, truth, options["score"], **common)
            found = found.with_columns(auc="estimate", variance=pl.col("std_error") ** 2)
        else:
            found = engine.verb("compare", table, truth, options["a"], options["b"], **common)
            found = found.with_columns(z="statistic", p="p_value")
        found = found.with_columns(lower="ci_low", upper="ci_high").select(list(case["value"]))
        assert found.row(0, named=True) == pytest.approx(case["value"], rel=1e-8)
