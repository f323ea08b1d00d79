"""The bootstrap of a tally against the plain bootstrap of rows."""

import itertools
import tracemalloc
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk
from support.engines import assert_same
from support.tables import cells, scored

import polars_eval as pe
from polars_eval._metrics.registry import METRICS

TABLE = scored(300, ties=True).with_columns(w=pl.col("amount") % 4)
LIMITS = ("std_error", "ci_low", "ci_high")


def options_for(name):
    family = METRICS[name].family
    costs = {"fn_cost": "amount", "fp_cost": 3} if family == "cost" else {}
    return costs | ({"threshold": 0.5} if family in ("cells", "cost") else {})


def interval(table, **options):
    return pe.interval(table, "y", "a", method="bootstrap", **options)


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_is_estimated_and_whole_weights_equal_repeats(name):
    options = options_for(name)
    weighted = interval(
        TABLE, metric=name, weight="w", weight_kind="counts", resamples=200, **options
    )
    repeated = TABLE[np.repeat(np.arange(TABLE.height), TABLE["w"])]
    plain = interval(repeated, metric=name, resamples=200, **options)
    assert_same(weighted.drop("n"), plain.drop("n"))
    value = repeated.select(getattr(pe.expr, name)("y", "a", **options)).item()
    assert plain["estimate"][0] == pytest.approx(value, rel=1e-12)
    assert METRICS[name].low <= plain["ci_low"][0] < value < plain["ci_high"][0]


@pytest.mark.parametrize("name", ["f1", "total_cost", "average_precision", "ks", "brier"])
@pytest.mark.parametrize("weight", [None, "amount"])
def test_a_difference_spreads_as_it_does_when_rows_are_resampled(name, weight):
    options, size = options_for(name) | {"weight": weight}, 1000
    drawn = TABLE[np.random.default_rng(1).integers(300, size=300 * size)]
    a, b = (getattr(pe.expr, name)("y", model, **options) for model in "ab")
    gaps = drawn.group_by(resample=pl.int_range(pl.len()) // 300).agg(gap=a - b)["gap"]
    options |= {"metric": name, "method": "bootstrap", "weight_kind": "importance"}
    result = pe.compare(TABLE, "y", "a", "b", resamples=4000, **options)
    assert result["std_error"][0] == pytest.approx(gaps.std(), rel=0.08)
    limits = result.select("ci_low", "ci_high").row(0)
    assert limits == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.3 * gaps.std())


def test_the_scale_of_importance_weights_does_not_matter():
    tiny = interval(TABLE, metric="auc", weight=pl.col("amount") / 1e6, weight_kind="importance")
    assert_same(tiny, interval(TABLE, metric="auc", weight="amount", weight_kind="importance"))


def test_weights_may_count_more_rows_than_fit_in_memory():
    table = cells(tp=1, fn=1).with_columns(w=pl.Series([9e12, 1e12]))
    result = pe.interval(table, method="bootstrap", weight="w", weight_kind="counts")
    assert result["std_error"][0] == pytest.approx((0.1 * 0.9 / 1e13) ** 0.5, rel=0.1)


@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_averages_over_classes(average):
    table = TABLE.select(y=pl.col("amount") % 3, a=pl.col("amount") % 3 * pl.col("y"))
    result = interval(table, metric="f1", average=average)
    value = sk.f1_score(table["y"], table["a"], average=average)
    assert result["estimate"][0] == pytest.approx(value)
    assert value - 0.1 < result["ci_low"][0] < value < result["ci_high"][0] < value + 0.1


def test_the_seed_decides_the_draws():
    first, again, other = (interval(TABLE, metric="auc", seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert first["ci_low"][0] != other["ci_low"][0]


@pytest.mark.parametrize("name", ["mcc", "auc", "log_loss"])
def test_identical_models_do_not_differ(name):
    result = pe.compare(TABLE, "y", "a", "a", metric=name, method="bootstrap", **options_for(name))
    assert result.select(*LIMITS, "statistic", "p_value", "better").row(0) == (0, 0, 0, 0, 1, None)


@pytest.mark.parametrize(
    ("options", "needed"), [({}, 120), ({"adjust": None}, 40), ({"level": 0.9}, 60)]
)
def test_resamples_must_be_enough_for_a_verdict(options, needed):
    table = pl.DataFrame({"y_true": [1] * 90, "a": 1, "b": 0, "g": [0, 1, 2] * 30})
    untested = table.head(1).with_columns(pl.col("g") + 9)
    call = partial(pe.compare, pl.concat([table, untested]), method="bootstrap", by="g", **options)
    assert call(resamples=needed)["better"].to_list() == ["a", "a", "a", None]
    with pytest.raises(pe.EvalError, match=f"too few for any verdict.*resamples={needed} or more"):
        call(resamples=needed - 1)


def test_the_default_test_of_ks_allows_for_few_clusters():
    options = {"metric": "ks", "cluster": pl.row_index() % 5, "resamples": 200}
    default, named = (
        pe.compare(TABLE, "y", "a", "b", method=method, **options) for method in (None, "bootstrap")
    )
    # Student's quantile on four degrees of freedom, over the normal's.
    assert default["std_error"][0] / named["std_error"][0] == pytest.approx(2.7764 / 1.96, rel=1e-3)


def test_one_positive_has_an_auc_but_no_interval():
    table = pl.DataFrame({"y": [0, 0, 1, 0], "a": [0.3, 0.9, 0.5, 0.2]})
    assert interval(table, metric="auc").row(0)[3:7] == pytest.approx((2 / 3, None, None, None))


def test_a_ratio_whose_denominator_may_be_zero_has_no_upper_limit():
    result = pe.interval(cells(tp=30, fn=10, fp=1, tn=50), metric="lr_positive", method="bootstrap")
    assert result["ci_low"][0] < result["estimate"][0]
    assert result["ci_high"][0] is None


def test_memory_does_not_grow_with_the_resamples():
    table, peaks = scored(10_000), []
    for resamples in (100, 500):
        tracemalloc.start()
        interval(table, metric="ks", resamples=resamples)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_only_a_long_bootstrap_shows_progress(monkeypatch, capfd):
    def printed(**options):
        interval(TABLE, metric="auc", resamples=10, **options)
        return capfd.readouterr().err

    monkeypatch.setattr("tqdm.std.time", lambda: 0)
    assert printed() == ""
    monkeypatch.setattr("tqdm.std.time", itertools.count(0, 60).__next__)
    assert "bootstrap" in printed()
    assert printed(progress=False) == ""
