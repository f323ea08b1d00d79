"""The distributions that plain SQL approximates, against SciPy's in Python."""

import itertools
import math

import numpy as np
import polars as pl
import pytest

from polars_eval._inference import distributions

LEVELS = [0.01, 0.5, 0.8, 0.95, 0.99, 0.9999]
DEGREES = [1, 1.1, 1.3, 1.5, 2, 2.5, 3, 4.5, 7, 12, 30, 100, 1e4, 1e9, math.inf, 0, None]
STATISTICS = [0, *np.geomspace(1e-6, 1, 25), *np.arange(-8, -1, 0.25), 50, 1e6, math.inf, None]
COUNTS = [*range(14), 20, 50, 1000, 1e6, 1e9]
CALLS = {
    "normal_p": "_normal_p('t')",
    "t_p": "_t_p('t', 'degrees')",
    "binomial": "_binomial_at_least('count', 'total', 'rate')",
    **{("normal", level): f"_normal_critical({level})" for level in LEVELS},
    **{("t", level): f"_t_critical({level}, 'degrees')" for level in LEVELS},
}
CALLS = {name: f"{{{{ polars_eval.{call} }}}}" for name, call in CALLS.items()}


def grid(**values):
    rows = list(itertools.product(*values.values()))
    return pl.DataFrame(rows, dict.fromkeys(values, pl.Float64), orient="row")


@pytest.fixture(scope="module")
def in_sql(warehouses):
    postgres = warehouses("postgres")

    def evaluate(name, points):
        postgres.database.load("points", points.with_columns(place=pl.int_range(pl.len())))
        value = postgres.sql(CALLS[name], CALLS.values())
        return postgres.database.query(f"SELECT {value} FROM points ORDER BY place").to_series()

    return evaluate


def assert_p_values(found, expected, *, within, relatively):
    """Hold every p-value to `within`, and those above one in a million to a share of themselves."""
    assert found.is_null().to_list() == expected.is_null().to_list()
    assert found.is_between(0, 1).all()
    assert (found - expected).abs().max() < within
    assert (found / expected - 1).filter(expected > 1e-6).abs().max() < relatively


def test_normal_p_values(in_sql):
    points = grid(t=STATISTICS)
    expected = points.select(distributions.normal_p(pl.col("t"))).to_series()
    assert_p_values(in_sql("normal_p", points), expected, within=2e-7, relatively=0.002)


def test_t_p_values(in_sql):
    points = grid(t=STATISTICS, degrees=DEGREES)
    expected = points.select(distributions.t_p(pl.col("t"), pl.col("degrees"))).to_series()
    assert_p_values(in_sql("t_p", points), expected, within=2e-4, relatively=0.001)


def test_binomial_tails(in_sql):
    spreads = [-50, *np.arange(-5, 3, 0.25), 50]
    count, misses, spread = pl.col("count"), pl.col("misses"), pl.col("spread")
    a, b = count + 0.5, misses + 1
    odds = a / b * (spread * (1 / a + 1 / b).sqrt()).exp()
    points = grid(count=COUNTS, misses=COUNTS, spread=spreads)
    points = points.select(count, total=count + misses, rate=odds / (1 + odds))
    points = pl.concat([points, grid(count=[0, 3, 30, None], total=[20], rate=[0, 0.5, 1, None])])
    expected = points.select(distributions.binomial_at_least(*map(pl.col, points.columns)))
    assert_p_values(in_sql("binomial", points), expected.to_series(), within=3e-4, relatively=0.05)


@pytest.mark.parametrize("level", LEVELS)
def test_critical_values(in_sql, level):
    points = grid(degrees=DEGREES)
    expected = points.select(distributions.t_critical(level, pl.col("degrees"))).to_series()
    np.testing.assert_allclose(in_sql(("t", level), points), expected, rtol=1e-3)
    z = in_sql(("normal", level), points)[0]
    assert z == pytest.approx(distributions.normal_critical(level), abs=1e-5)
