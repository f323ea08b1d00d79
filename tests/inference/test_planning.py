"""What to expect of a test set before there is one."""

import pytest
from support.engines import assert_same, connection

import polars_eval as pe


def test_the_distribution_of_errors():
    table = pe.error_distribution(40, 0.3)
    errors, chance = table["errors"], table["probability"]
    assert (errors * chance).sum() == pytest.approx(40 * 0.3)
    assert ((errors - 12) ** 2 * chance).sum() == pytest.approx(40 * 0.3 * 0.7)
    assert table["cumulative"].to_list() == pytest.approx(chance.cum_sum().to_list())
    assert table["normal_approximation"][12] == pytest.approx((2 * 3.14159265 * 8.4) ** -0.5)
    assert pe.error_distribution(1, 0).rows() == [(0, 1, 1, None), (1, 0, 1, None)]


@pytest.mark.sql
@pytest.mark.parametrize("given", [(40, 0.3), (3, 0), (3, 1), (100_000, 0.02)])
def test_the_distribution_of_errors_in_sql(given):
    found = connection().sql(f"FROM eval_error_distribution{given}").pl()
    assert_same(found, pe.error_distribution(*given))


@pytest.mark.sql
def test_sample_size():
    assert (pe.sample_size(0.5, 0.03), pe.sample_size(0.5, 0.01, level=0.99)) == (1068, 16588)
    query = "SELECT eval_sample_size(0.5, 0.03), * FROM eval_sample_size(0.5, 0.01, level := 0.99)"
    assert connection().sql(query).fetchall() == [(1068, 16588)]
