"""`calibration_fit(details=True)`, against statsmodels and scikit-learn."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss
from support.calls import TABLE
from support.engines import assert_same

import polars_eval as pe

PARTS = ["miscalibration", "discrimination", "uncertainty"]
COUNTS, IMPORTANCE = ({"weight_kind": kind} for kind in ("counts", "importance"))


def sample(stretch=2.0, rows=500):
    rng = np.random.default_rng(1)
    x = rng.normal(-1, 1.5, rows).round(1)
    y = (rng.random(rows) < expit(x)).astype(int)
    return pl.DataFrame({"y": y, "p": expit(stretch * x + 0.3), "k": rng.integers(0, 4, rows)})


def details(rows, **options):
    return pe.calibration_fit(rows, "y", "p", details=True, **options)


def limits(found, figure):
    return found[f"{figure}_low", f"{figure}_high"].row(0)


@pytest.mark.parametrize(("stretch", "wider"), [(2, "HC0"), (0.5, "nonrobust")])
def test_the_limits_are_those_of_statsmodels(stretch, wider):
    rows = sample(stretch)
    found, y, p = details(rows, level=0.9), rows["y"].to_numpy(), rows["p"].to_numpy()
    line = sm.Logit(y, sm.add_constant(logit(p))).fit(disp=0)
    assert limits(found, "slope") == pytest.approx(line.conf_int(0.1)[1])
    shift = sm.GLM(y, np.ones_like(p), sm.families.Binomial(), offset=logit(p))
    expected = shift.fit(cov_type=wider, tol=1e-13).conf_int(0.1)[0]
    assert limits(found, "intercept") == pytest.approx(expected)


def test_the_limits_of_the_ratio_are_those_of_a_robust_poisson_fit():
    rows = sample()
    y, p = rows["y"].to_numpy(), rows["p"].to_numpy()
    fit = sm.GLM(y, np.ones_like(p), sm.families.Poisson(), exposure=p).fit(
        cov_type="HC0", tol=1e-13
    )
    assert limits(details(rows), "observed_to_expected") == pytest.approx(np.exp(fit.conf_int()[0]))


def test_the_parts_add_up_to_the_brier_score_of_each_group():
    table = TABLE.drop_nulls(["y", "p"]).filter(pl.col("g") != "no weight")
    found = details(table, by="g", weight="w", **IMPORTANCE)
    for key, *parts in found["g", *PARTS].rows():
        y, p, w = (column.to_numpy() for column in table.filter(g=key)["y", "p", "w"])
        best = IsotonicRegression(out_of_bounds="clip").fit(p, y, w).predict(p)
        constant = np.full_like(p, np.average(y, weights=w))
        own, least, flat = (brier_score_loss(y, q, sample_weight=w) for q in (p, best, constant))
        assert parts == pytest.approx([own - least, flat - least, flat], abs=1e-12)


def test_details_come_last_and_change_nothing_else():
    plain = pe.calibration_fit(TABLE, "y", "other", by="g")
    found = pe.calibration_fit(TABLE.lazy(), "y", "other", by="g", details=True).collect()
    ends = [f"{name}_{side}" for name in plain.columns[3:] for side in ("low", "high")]
    assert found.columns == [*plain.columns, *ends, *PARTS]
    assert_same(found[plain.columns], plain)
    assert set(found.filter(g="one class")[ends].row(0)) == {None}
    assert set(found.filter(g="no labels")[ends + PARTS].row(0)) == {None}
    assert set(details(TABLE.clear()).row(0)[2:]) == {None}


def test_weights_count_rows_or_cost_precision():
    rows = sample()
    repeated = details(rows.select(pl.all().repeat_by("k").explode(empty_as_null=False)))
    assert_same(details(rows, count="k"), repeated)
    assert_same(details(rows, weight="k", **COUNTS).drop("n"), repeated.drop("n"))
    assert_same(details(rows, weight=pl.col("k") * 0 + 7.5, **IMPORTANCE), details(rows))
    uneven = details(rows, weight="k", **IMPORTANCE)
    assert_same(details(rows, weight=pl.col("k") * 1e-100, **IMPORTANCE), uneven)
    for figure in ("observed_to_expected", "intercept", "slope"):
        assert np.ptp(limits(uneven, figure)) > 1.3 * np.ptp(limits(repeated, figure))


def test_a_right_certain_score_has_no_say_in_the_slope():
    rows = sample()["y", "p"]
    more = pl.concat([rows, pl.DataFrame({"y": [0, 1], "p": [0.0, 1.0]})])
    for figure in ("intercept", "slope"):
        assert limits(details(more), figure) == pytest.approx(limits(details(rows), figure))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 95}, "level=95 is out of range"),
        ({"weight": "k"}, "weight needs weight_kind"),
        ({"weight": "p", **COUNTS}, "cannot count rows"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pe.EvalError, match=message):
        details(sample(), **options)
