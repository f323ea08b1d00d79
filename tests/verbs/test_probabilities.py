"""Calibration and net benefit, against statsmodels, SciPy and the definitions."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binomtest
from support.calls import TABLE
from support.engines import ENGINES, assert_same
from support.tables import scored

import polars_eval as pe

ROWS = scored(300).with_columns(g=pl.col("amount") % 3, w=pl.col("amount") % 4)
BOTH = pytest.mark.parametrize(
    "engine", ["streaming", pytest.param("duckdb", marks=pytest.mark.sql)]
)


@BOTH
def test_chosen_bins_and_their_limits_are_numpys_and_scipys(engine):
    rows = ROWS.with_columns(pl.col("a").round(1).cast(pl.Float32))
    options = {"edges": [0.1, 0.7, 1], "level": 0.9, "weight": "w", "weight_kind": "counts"}
    found = ENGINES[engine].verb("calibration", rows, "y", "a", **options)
    y, score, w = rows["y"].to_numpy(), ROWS["a"].round(1).to_numpy(), rows["w"].to_numpy()
    edges = [0, 0.1, 0.7, 1]
    counts, hits, sums = (np.histogram(score, edges, weights=w * x)[0] for x in (1, y, score))
    limits = [
        binomtest(k, n).proportion_ci(0.9, "wilson") for k, n in zip(hits, counts, strict=True)
    ]
    expected = np.c_[range(3), edges[:-1], edges[1:], counts, sums / counts, hits / counts, limits]
    assert found.to_numpy() == pytest.approx(expected, rel=1e-6)


def test_equal_importance_weights_change_no_limit():
    plain = pe.calibration(ROWS, "y", "a", level=0.95).drop("count")
    options = {"level": 0.95, "weight_kind": "importance"}
    for size in (1e-100, 7.0):
        found = pe.calibration(ROWS.with_columns(w=size), "y", "a", weight="w", **options)
        assert_same(found.drop("count"), plain)
    huge = pe.calibration(ROWS.with_columns(w=1e200), "y", "a", weight="w", **options)
    assert huge["ci_low"].is_null().all()


@pytest.mark.parametrize("sampled", [(1, 1), (1, 0.1), (0.1, 1)], ids=str)
def test_importance_limits_cover_the_rate(sampled):
    """Each class is kept with its own chance, and the weights are uneven besides."""
    rng, size = np.random.default_rng(0), 600 * 400
    y = rng.random(size) < 0.3
    chance = np.where(y, *sampled) * rng.choice([0.5, 1], size)
    rows = pl.DataFrame({"g": np.arange(size) // 600, "y": y, "w": 1 / chance, "p": 0.3})
    found = rows.filter(rng.random(size) < chance).eval.calibration(
        "y", "p", weight="w", weight_kind="importance", level=0.95, by="g"
    )
    assert 0.92 < ((found["ci_low"] < 0.3) & (found["ci_high"] > 0.3)).mean() < 0.98


def glm(rows, score):
    y, p, w = (rows[name].to_numpy() for name in ("y", score, "w"))
    shared = {"family": sm.families.Binomial(), "freq_weights": w}
    shifted = sm.GLM(y, np.ones_like(p), offset=logit(p), **shared).fit(tol=1e-13)
    tilted = sm.GLM(y, sm.add_constant(logit(p)), **shared).fit(tol=1e-13)
    return w @ y / (w @ p), shifted.params[0], tilted.params[1]


@pytest.mark.parametrize("engine", ["eager", "streaming", "in-memory"])
def test_the_fit_is_statsmodels(engine):
    rows = ROWS.with_columns(backwards=1 - pl.col("a"), bold=pl.col("b") ** 9)
    models = ["a", "backwards", "bold"]
    found = ENGINES[engine].verb("calibration_fit", rows, "y", models, by="g", weight="w")
    assert found.columns[2:] == ["n", "n_dropped", "observed_to_expected", "intercept", "slope"]
    assert found.height == 9
    for g, model, _, _, *figures in found.rows():
        assert figures == pytest.approx(glm(rows.filter(g=g), model), rel=1e-8)


def test_the_fit_follows_the_laws():
    def fit(table, **options):
        return pe.calibration_fit(table, "y", "p", **options).drop("n", "n_dropped")

    table = TABLE.with_columns(pl.col("p").clip(0.01, 0.99), k=pl.col("amount") % 4)
    repeated = table[np.repeat(np.arange(table.height), table["k"])].reverse()
    assert_same(fit(table, count="k"), fit(repeated))
    assert_same(fit(table, weight=pl.col("k") * 1e-200), fit(repeated))
    grouped = fit(table, by="g", weight="w")
    for key in ("x", None, "one class", "no weight", "no labels"):
        own = pl.col("g").eq_missing(key)
        assert_same(grouped.filter(own).drop("g"), fit(table.filter(own), weight="w"))
    assert fit(table.clear()).rows() == [(None, None, None)]


MIXED = [(0, 0.2), (1, 0.3), (0, 0.6), (1, 0.7), (1, 0.8), (0, 0.1)]
CASES = {
    # The rows, and whether there is an intercept and a slope.
    "separated": ([(0, 0.1), (0, 0.3), (1, 0.6)], True, False),
    "far apart": ([(0, 1e-300), (1, 0.9)], True, False),
    "touching": ([(0, 0.1), (0, 0.5), (1, 0.5), (1, 0.6)], True, False),
    "backwards": ([(1, 0.1), (0, 0.6), (0, 0.7)], True, False),
    "constant": ([(1, 0.2), (0, 0.2)], True, False),
    "one class": ([(1, 0.2), (1, 0.7)], False, False),
    "hard": ([(1, 1.0), (0, 0.0), (1, 0.0)], False, False),
    "barely overlapping": ([(0, 0.1), (1, 0.5), (0, 0.5 + 1e-9), (1, 0.9)], True, True),
    "tiny": ([(y, p * 1e-200) for y, p in MIXED], True, True),
    "certain and right": ([*MIXED, (0, 0.0), (1, 1.0)], True, True),
    "certain and wrong": ([*MIXED, (1, 0.0)], True, False),
    "too often wrong": ([*MIXED, *[(1, 0.0)] * 3], False, False),
    "certain, the rest backwards": ([*((1 - y, p) for y, p in MIXED), (0, 0.0)], True, False),
}


def test_a_fit_is_the_best_line_or_null():
    rows = [(name, *row) for name, case in CASES.items() for row in case[0]]
    table = pl.DataFrame(rows, ["case", "y_true", "y_score"], orient="row")
    for name, _, _, _, intercept, slope in pe.calibration_fit(table, by="case").rows():
        pairs, *expected = CASES[name]
        assert [intercept is not None, slope is not None] == expected, name
        y, x = np.array(pairs)[:, 0], logit(np.array(pairs)[:, 1])

        def residuals(level, slope, x=x, y=y):
            return np.where(y, expit(-level - slope * x), -expit(level + slope * x))

        def best_level(slope, residuals=residuals):
            return brentq(lambda level: residuals(level, slope).sum(), -1e4, 1e4, xtol=1e-14)

        if intercept is not None:
            assert intercept == pytest.approx(best_level(1), abs=1e-9), name
        if slope is not None:
            finite = np.nan_to_num(x, posinf=0, neginf=0)
            below, above = (
                residuals(best_level(b), b) @ finite for b in slope * np.array([0.99999, 1.00001])
            )
            assert below > 0 > above, name


@BOTH
def test_net_benefit_is_its_definition(engine):
    rows = ROWS.with_columns(pl.col("a").round(2))
    found = ENGINES[engine].verb("net_benefit", rows, "y", "a", weight="w")
    y, score, w = (rows[name].to_numpy() for name in ("y", "a", "w"))
    at = np.arange(99, 0, -1) / 100
    assert found.columns == ["threshold", "tp", "fp", "fn", "tn", "net_benefit", "treat_all"]
    assert found["threshold"].to_list() == at.tolist()
    for t, benefit, everyone in found["threshold", "net_benefit", "treat_all"].rows():
        worth = np.where(y, 1, -t / (1 - t))
        assert benefit == pytest.approx(np.average(worth * (score >= t), weights=w))
        assert everyone == pytest.approx(np.average(worth, weights=w))


@BOTH
@pytest.mark.parametrize(
    ("verb", "options", "message"),
    [
        ("calibration", {"edges": [0.5, 0.2]}, "does not rise"),
        ("calibration", {"edges": [0.5, 2]}, r"edges.* is out of range.*\[0, 1\]"),
        ("calibration", {"edges": [0.5], "bins": 4}, "edges replaces bins and strategy"),
        ("calibration", {"level": 95}, "level.* is out of range"),
        ("calibration", {"level": 0.9, "weight": "w"}, "weight needs weight_kind"),
        ("calibration", {"level": 0.9, "weight": "b", "weight_kind": "counts"}, "cannot count"),
        ("net_benefit", {"at": [5, 10]}, r"at.* is out of range.*\[0, 1\]"),
        ("net_benefit", {"y_score": "amount"}, "net_benefit needs probabilities"),
    ],
)
def test_bad_input_is_refused(engine, verb, options, message):
    with pytest.raises(ENGINES[engine].error, match=message):
        ENGINES[engine].verb(verb, ROWS, "y", **{"y_score": "a", **options})


def test_the_fit_needs_probabilities():
    with pytest.raises(pe.EvalError, match="calibration_fit needs probabilities"):
        pe.calibration_fit(ROWS.lazy(), "y", pl.col("a") - 1).select("n").collect()
