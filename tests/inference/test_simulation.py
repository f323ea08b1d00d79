"""A short run of the simulation in benchmarks/: each sound method keeps its promise."""

import pytest
from scipy.stats import binom

from benchmarks.coverage import COVERAGE, FALSE_ALARMS, share

EXACT_OR_WILSON = [
    study
    for study in COVERAGE + FALSE_ALARMS
    if any(word in study.name for word in ("exact", "wilson", "mcnemar", "newcombe", "baseline"))
]
UNSOUND = ("2%, `normal`", "2%, `bootstrap`", "rates`, `normal`", "folds`, `paired`")
SOUND = [study for study in COVERAGE + FALSE_ALARMS if not study.name.endswith(UNSOUND)]
CASES = [
    *((study, 30, 300) for study in EXACT_OR_WILSON),
    *((study, 300, 60 if "bootstrap" in study.name else 300) for study in SOUND),
    *((study, 30_000, 20) for study in SOUND if not study.slow),
]


def failures(study, rows, trials):
    found = share(study, rows, trials)
    return round(trials * (1 - found if study in COVERAGE else found))


def most_by_chance(trials):
    return binom.isf(0.001, trials, 0.05)


@pytest.mark.parametrize(
    ("study", "rows", "trials"), CASES, ids=lambda value: getattr(value, "name", value)
)
def test_a_sound_method_fails_no_more_than_one_time_in_twenty(study, rows, trials):
    assert failures(study, rows, trials) <= most_by_chance(trials)


@pytest.mark.parametrize("ending", UNSOUND)
def test_the_simulation_exposes_an_unsound_method(ending):
    (study,) = (study for study in COVERAGE + FALSE_ALARMS if study.name.endswith(ending))
    assert failures(study, 30, 150) > most_by_chance(150)
