"""Baselines and fit diagnosis."""

import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep
from support.tables import cells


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
