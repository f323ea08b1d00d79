"""The distributions that the macros compute for themselves, against SciPy."""

import itertools

import numpy as np
import polars as pl
import pytest
from scipy import special, stats
from support.engines import ENGINES, connection

pytestmark = pytest.mark.sql

SHAPES = [0.5, 1.0, 2.0, 30.0, 499.0, 501.0, 1e4, 1e6, 1e9]
DEGREES = [1.0, 2.0, 4.0, 29.0, 1e3, 1e6, 1e9, 1e30]


def run(call, **columns):
    ENGINES["duckdb"].table("points", pl.DataFrame(columns))
    return connection().sql(f"FROM {call}").pl()


def test_beta_tails():
    spreads = [-30, -8, -2, -0.01, 0, 0.01, 1, 8]
    a, b, spread = np.array(list(itertools.product(SHAPES, SHAPES, spreads))).T
    u = np.log(a / b) + spread * np.sqrt(1 / a + 1 / b)
    a, b, u, found = run("__eval_beta_tail('points')", alpha=a, beta=b, u=u).to_numpy().T
    below, above = (
        special.betainc(a, b, special.expit(u)),
        special.betaincc(b, a, special.expit(-u)),
    )
    np.testing.assert_allclose(found, np.where(u < 0, below, above), rtol=1e-6, atol=1e-290)


@pytest.mark.parametrize("p", [1e-15, 1e-6, 0.025, 0.49, 0.9])
def test_beta_quantiles(p):
    a, b = np.array(list(itertools.product(SHAPES, SHAPES))).T
    a, b, u = run(f"__eval_beta_quantiles('points', {p}::DOUBLE)", alpha=a, beta=b).to_numpy().T
    assert len(u) == len(SHAPES) ** 2
    np.testing.assert_allclose(special.expit(u), special.betaincinv(a, b, p), rtol=1e-7)


def test_t_and_normal_tails():
    degrees, t = np.array(list(itertools.product(DEGREES, [1e-6, 0.5, 1.96, 6, 20, 37]))).T
    points = {"alpha": degrees / 2, "beta": np.full_like(t, 0.5), "u": np.log(degrees / t**2)}
    found = run("__eval_beta_tail('points')", **points, t=t)
    expected = 2 * stats.t.sf(found["t"], 2 * found["alpha"])
    np.testing.assert_allclose(found["tail"], expected, rtol=1e-9)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999999999])
def test_t_and_normal_critical_values(level):
    degrees, found = run(f"__eval_criticals('points', {level})", degrees=DEGREES).to_numpy().T
    assert len(found) == len(DEGREES)
    np.testing.assert_allclose(found, stats.t.isf((1 - level) / 2, degrees), rtol=1e-10)
