"""Short runs of the simulation in benchmarks/, where a textbook method is known to fail."""

from functools import partial

import pytest
from scipy.stats import binom

from benchmarks.simulation import intervals, verdicts
from benchmarks.simulation.population import STRONG
from benchmarks.simulation.samples import (
    FEW_CLUSTERS,
    FIFTEEN,
    FIFTY,
    FIVE,
    SETTINGS,
    SLICED,
    Setting,
)
from benchmarks.simulation.study import simulate

pytestmark = pytest.mark.slow
TRIALS = 400
WEIGHTED, BALANCED = SETTINGS[-1], Setting("300 rows", 300)


def most_by_chance(trials):
    return binom.isf(0.001, trials, 0.05)


def events(run, setting, trials=TRIALS, **options):
    found = simulate(partial(run, **options), setting, trials)["event"].drop_nulls()
    assert len(found) > 0.9 * trials
    return found


def is_rare(happened):
    return happened.sum() <= most_by_chance(len(happened))


def name(value):
    return getattr(value, "name", getattr(value, "__name__", str(value)))


@pytest.mark.parametrize(
    ("setting", "options", "unsound"),
    [
        (FEW_CLUSTERS, {"metric": "error_rate"}, "wilson"),
        (FEW_CLUSTERS, {"metric": "auc"}, "delong"),
        (FIVE, {"metric": "auc", "separation": STRONG}, "delong"),
        (FIFTEEN, {"metric": "auc", "separation": STRONG}, "delong"),
        (FIVE, {"metric": "mean_cost", "resamples": 100}, "bootstrap"),
        (FIVE, {"metric": "ks", "resamples": 100}, "bootstrap"),
    ],
    ids=name,
)
def test_a_default_interval_covers_where_a_textbook_one_does_not(setting, options, unsound):
    assert is_rare(~events(intervals.of_metric, setting, **options))
    assert not is_rare(~events(intervals.of_metric, setting, **options, method=unsound))


@pytest.mark.parametrize("metric", ["auc", "f1", "average_precision", "ks"])
def test_limits_on_five_positives_have_width_and_hold_their_estimate(metric):
    run = partial(intervals.of_metric, metric=metric, separation=4)
    found = simulate(run, FIVE, 100)
    assert not found["no_width"].any()
    assert not found["without_estimate"].any()


@pytest.mark.parametrize("metric", ["recall", "auc", "ks"])
def test_an_interval_covers_with_uneven_weights(metric):
    assert is_rare(~events(intervals.of_metric, WEIGHTED, metric=metric))


@pytest.mark.parametrize(
    ("setting", "metric", "unsound"),
    [
        (FEW_CLUSTERS, "error_rate", "mcnemar"),
        (FIVE, "log_loss", "paired"),
        (FIVE, "mean_cost", "paired"),
    ],
    ids=name,
)
def test_equal_models_that_err_in_opposite_ways_are_not_told_apart(setting, metric, unsound):
    run = partial(verdicts.opposites_differ, metric=metric)
    assert is_rare(events(run, setting))
    assert not is_rare(events(run, setting, method=unsound))


def test_a_slice_that_has_missed_the_large_amounts_is_not_called_cheaper():
    assert events(verdicts.slice_differs, SLICED[1], 100, metric="mean_cost").mean() < 0.03


@pytest.mark.parametrize(("metric", "average"), [("f1", "macro"), ("precision", "weighted")])
def test_an_average_over_many_rare_classes_is_covered(metric, average):
    assert is_rare(~events(intervals.of_many_classes, FIFTEEN, metric=metric, average=average))


def test_a_ranking_that_is_perfect_by_luck_seldom_wins():
    assert events(verdicts.brittle_differs, Setting("25 positives", 250, 0.1), 1000).mean() < 0.06
    assert events(verdicts.better_wins, FIFTEEN, metric="auc").mean() > 0.2


@pytest.mark.parametrize(
    ("run", "setting", "effect"),
    [
        (verdicts.beats_majority, BALANCED, {"false_per_true": 0.5}),
        (verdicts.beats_majority, FEW_CLUSTERS, {"false_per_true": 0.2}),
        (verdicts.beats_cheapest, FIFTY, {"waste": 0.2}),
        (verdicts.overfits, FEW_CLUSTERS, {"in_training": 4}),
        (partial(verdicts.slice_errs, rate=0.02), SLICED[0], {"factor": 15}),
        (partial(verdicts.trails_the_best, metric="error_rate"), FIFTEEN, {"last": -3}),
    ],
    ids=["majority", "clusters", "costs", "fit", "50 slices", "10 models"],
)
def test_a_verdict_is_rare_with_nothing_to_find_and_common_otherwise(run, setting, effect):
    assert is_rare(events(run, setting))
    assert events(run, setting, 40, **effect).mean() > 0.3


@pytest.mark.parametrize(
    ("run", "sound", "unsound"),
    [(verdicts.rates_differ, "newcombe", "normal"), (verdicts.folds_differ, "corrected", "paired")],
    ids=name,
)
def test_summaries_of_equal_models_are_not_told_apart(run, sound, unsound):
    few = Setting("20 rows", 20)
    assert is_rare(events(run, few, 150, method=sound))
    assert not is_rare(events(run, few, 150, method=unsound))
