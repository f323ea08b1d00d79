"""Baselines, fit diagnosis, planning and gates."""

import polars as pl
import pytest
from engines import assert_same, connection
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep
from uncertainty.oracles import cells

import polars_eval as pe


def test_always_saying_the_majority_does_not_beat_it(engine):
    result = engine.verb("baseline", cells(tn=9990, fn=10))
    p = stats.binomtest(9990, 10_000, 0.999, "greater").pvalue
    assert result.row(0) == pytest.approx((10_000, 0, 0.999, 0, 0.999, 0.999, p, False))


def test_baseline_of_three_classes_names_the_lowest_of_tied_majorities(engine):
    table = pl.DataFrame({"y_true": list("ccccbbbbaa"), "y_pred": list("ccccbbbzac")})
    chance, p = 0.4 * 0.5 + 0.4 * 0.3 + 0.2 * 0.1, stats.binom.sf(7, 10, 0.4)
    assert engine.verb("baseline", table).row(0) == pytest.approx(
        (10, 0, 0.8, "b", 0.4, chance, p, True)
    )


@pytest.mark.parametrize("counts", [{"tp": 5}, {"fn": 3, "fp": 3}])
def test_one_class_or_no_hit_beats_nothing(engine, counts):
    assert engine.verb("baseline", cells(**counts)).row(0)[-2:] == (1, False)


def fitted(train_errors, test_errors):
    parts = {"train": train_errors, "test": test_errors, "validation": 100, None: 0}
    return pl.concat(
        cells(tp=200 - errors, fn=errors, tn=200).with_columns(split=pl.lit(name, pl.String))
        for name, errors in parts.items()
    )


@pytest.mark.parametrize(
    ("errors", "options", "verdict"),
    [
        ((195, 200), {}, "underfit"),
        ((4, 60), {}, "overfit"),
        ((4, 60), {"tolerance": 0.12}, "ok"),
        ((40, 52), {}, "ok"),
    ],
)
def test_fit_check(engine, errors, options, verdict):
    train, test = errors
    limits = confint_proportions_2indep(test, 400, train, 400, method="newcomb")
    expected = (800, 400, train / 400, test / 400, 0.5, (test - train) / 400, *limits, verdict)
    assert engine.verb("fit_check", fitted(*errors), **options).row(0) == pytest.approx(expected)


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


RESULT = pl.DataFrame(
    {"g": ["b", "a"], "recall": [0.8, None], "cost": [0.1 + 0.2, 0.31], "fine": [True, False]}
)


def test_a_gate_is_inclusive_and_fails_on_null(engine):
    bounds = {"at_least": {"tpr": 0.8, "fine": True}, "at_most": {"cost": 0.3}}
    assert engine.verb("gate", RESULT, **bounds, by="g").rows() == [
        ("a", "recall", None, "at_least", 0.8, False),
        ("a", "fine", 0.0, "at_least", 1.0, False),
        ("a", "cost", 0.31, "at_most", 0.3, False),
        ("b", "recall", 0.8, "at_least", 0.8, True),
        ("b", "fine", 1.0, "at_least", 1.0, True),
        ("b", "cost", 0.1 + 0.2, "at_most", 0.3, True),
    ]


def test_an_empty_table_fails_a_gate(engine):
    result = engine.verb("gate", RESULT.clear(), at_most={"cost": 1})
    assert result.rows() == [("cost", None, "at_most", 1.0, False)]


def test_a_narrow_float_meets_its_own_value(engine):
    table = pl.DataFrame({"value": pl.Series([0.7], dtype=pl.Float32)})
    result = engine.verb(
        "gate", table, at_least={"value": 0.7}, at_most={"value": 0.7}, strict=True
    )
    assert result["passed"].to_list() == [True, True]


def test_a_strict_gate_names_what_failed(engine):
    with pytest.raises(engine.error, match=r"cost is 0\.31, not at most 0\.3.*g'?[=:] ?'?a"):
        engine.verb("gate", RESULT, at_most={"cost": 0.3}, strict=True, by="g")
    with pytest.raises(engine.error, match="cost is null"):
        engine.verb("gate", RESULT.clear(), at_most={"cost": 0.3}, strict=True)
