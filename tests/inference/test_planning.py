"""What to expect of a test set before there is one."""

import duckdb
import pytest
from scipy import stats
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
@pytest.mark.parametrize(("options", "rows"), [({}, 87), ({"method": "normal"}, 16)])
@pytest.mark.filterwarnings("ignore::polars_eval.EvalWarning")
def test_sample_size_is_wilsons_by_default(options, rows):
    assert pe.sample_size(0.01, 0.05, **options) == rows
    call = f"eval_sample_size(0.01, 0.05{''.join(f', {k} := {v!r}' for k, v in options.items())})"
    assert connection().sql(f"SELECT {call}, * FROM {call}").fetchall() == [(rows, rows)]


def test_the_classroom_size():
    assert pe.sample_size(0.5, 0.03, method="normal") == 1068
    assert pe.sample_size(0.5, 0.01, level=0.99, method="normal") == 16588


@pytest.mark.parametrize(
    ("rate", "margin", "rows", "shortage"),
    [(0.01, 0.05, 16, "0.16 errors"), (0.9, 0.06, 97, "9.7 right answers")],
)
def test_the_classroom_size_warns_where_it_fails(rate, margin, rows, shortage):
    with pytest.warns(pe.EvalWarning, match=f"{rows} rows .* {shortage}.*method='wilson'"):
        assert pe.sample_size(rate, margin, method="normal") == rows


def test_ten_expected_errors_need_no_warning():
    assert pe.sample_size(0.1, 0.058, method="normal") == 103


WILSON = [(0.01, 0.05, 0.95), (0.99, 0.001, 0.9), (0.48, 0.1, 0.99), (0, 0.01, 0.95), (1, 0.3, 0.5)]


@pytest.mark.parametrize(("rate", "margin", "level"), WILSON)
def test_wilsons_size_is_the_fewest_rows_within_the_margin(rate, margin, level):
    def reach(n):
        z = stats.norm.isf((1 - level) / 2)
        centre = (rate + z**2 / (2 * n)) / (1 + z**2 / n)
        half = z * (rate * (1 - rate) / n + z**2 / (4 * n**2)) ** 0.5 / (1 + z**2 / n)
        return abs(centre - rate) + half

    rows = pe.sample_size(rate, margin, level=level, method="wilson")
    assert reach(rows) <= margin < reach(rows - 1)


@pytest.mark.sql
@pytest.mark.parametrize(("rate", "margin", "level"), [*WILSON, (0.5, 0.6, 0.95)])
def test_wilsons_size_in_sql(rate, margin, level):
    call = f"eval_sample_size({rate}, {margin}, level := {level}, method := 'wilson')"
    rows = pe.sample_size(rate, margin, level=level, method="wilson")
    assert connection().sql(f"SELECT {call}, * FROM {call}").fetchall() == [(rows, rows)]
    assert rows >= 1


@pytest.mark.sql
@pytest.mark.parametrize(
    ("rate", "method", "message"), [(0.1, "exact", "is not known"), (0, "normal", "out of range")]
)
def test_a_bad_method_or_rate_is_refused(rate, method, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.sample_size(rate, 0.01, method=method)
    with pytest.raises(duckdb.Error, match=message):
        connection().sql(f"FROM eval_sample_size({rate}, 0.01, method := '{method}')").fetchall()
