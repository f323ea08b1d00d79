"""Simulate how often each interval covers the truth and each test raises a false alarm.

Run `python benchmarks/coverage.py [--trials N] [WORD ...]`. It prints the tables of the docs.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import polars as pl
from simulation import alarms, calibration
from simulation import weak_spots as spots
from simulation.intervals import DEFAULT_INTERVALS, NAMED_INTERVALS
from simulation.labels import (
    CLASS_DRIFT_TESTS,
    KAPPA_INTERVALS,
    LABELLED,
    PROXY_INTERVALS,
    PROXY_TESTS,
    TRUSTED_PROXY,
)
from simulation.samples import FEW_CLUSTERS, FIFTEEN, FIFTY, FIVE, SETTINGS, SLICED, Setting
from simulation.study import Study, simulate
from simulation.verdicts import DEFAULT_TESTS, NAMED_TESTS, SLICE_TESTS

FAULTS = {"no_width": "have no width", "without_estimate": "leave out their estimate"}
SECOND_LOOK = 5
"""How many times the usual trials it takes."""


def covers_enough(percent: float, setting: Setting) -> bool:
    return percent >= 90 if setting == FIVE else 93 <= percent <= 99.5


def covers_at_least(percent: float, _: Setting) -> bool:
    return percent >= 93


def seldom_alarms(percent: float, _: Setting) -> bool:
    return percent <= 6.5


def keeps_its_level(percent: float, _: Setting) -> bool:
    return percent <= 5


def finds_in_time(percent: float, setting: Setting) -> bool:
    return percent >= 50 or setting.watched < 8


def nearly_always(percent: float, _: Setting) -> bool:
    return percent >= 95


class Table(NamedTuple):
    title: str
    studies: Sequence[Study]
    settings: Sequence[Setting]
    on_target: Callable[[float, Setting], bool]
    second_look: bool = True
    """Whether a figure that misses its target is measured again, to tell a fault from noise."""


SMALL = (FIVE, FIFTEEN, FIFTY, FEW_CLUSTERS)
TABLES = (
    Table("Coverage, %", DEFAULT_INTERVALS + KAPPA_INTERVALS, SETTINGS, covers_enough),
    Table("False alarms (power), %", DEFAULT_TESTS, SETTINGS, seldom_alarms),
    Table(
        "False alarms in 50 slices (power), %",
        SLICE_TESTS + CLASS_DRIFT_TESTS,
        SLICED,
        seldom_alarms,
    ),
    Table("Coverage with a proxy, %", PROXY_INTERVALS, LABELLED, covers_at_least),
    Table("Coverage by the proxy alone, %", TRUSTED_PROXY, LABELLED, covers_enough, False),
    Table("False alarms with a proxy (power), %", PROXY_TESTS, LABELLED, seldom_alarms),
    Table("Coverage by name, %", NAMED_INTERVALS, SMALL, covers_enough, second_look=False),
    Table("False alarms by name, %", NAMED_TESTS, SMALL, seldom_alarms, second_look=False),
    Table(
        "Alarms in a year after 14 days, %", alarms.FALSE_ALARMS, alarms.AFTER_14, keeps_its_level
    ),
    Table("Alarms in a year after 7 days, %", alarms.FALSE_ALARMS, alarms.AFTER_7, seldom_alarms),
    Table("Skewed, after 14 days, %", alarms.SKEWED_ALARMS, alarms.SKEWED, keeps_its_level),
    Table("Skewed, after 7 days, %", alarms.SKEWED_ALARMS, alarms.SKEWED_AFTER_7, seldom_alarms),
    Table("Certain and wrong, %", alarms.CERTAIN_ALARMS, alarms.CERTAIN, keeps_its_level),
    Table("Alarms in a year, %", alarms.DAILY_TESTS, alarms.AFTER_14, seldom_alarms, False),
    Table("Rises found within, %", alarms.FOUND_RISES, alarms.RISES, finds_in_time),
    Table("False slices, %", spots.FALSE_SLICES, spots.SEARCHED, seldom_alarms),
    Table("False slices, naively, %", spots.NAIVE_SLICES, spots.SEARCHED, seldom_alarms, False),
    Table("Found once, %", spots.RECOVERIES, spots.PLANTED, nearly_always),
    Table("Coverage of ratios, %", spots.RATIOS, spots.COMPARED, covers_at_least),
    Table("False differences, %", spots.FALSE_DIFFERENCES, spots.COMPARED, seldom_alarms),
    Table("The same, naively, %", spots.NAIVE_DIFFERENCES, spots.COMPARED, seldom_alarms, False),
    Table("Bound broken (certified), %", spots.GUARANTEES, spots.BOUNDED, keeps_its_level),
    Table("Bound broken, naively, %", spots.NAIVE_BOUNDS, spots.BOUNDED, keeps_its_level, False),
)


def cell(table: Table, study: Study, setting: Setting, trials: int) -> tuple[str, Counter]:
    """Give a figure, in bold if it misses its target, and the counts of its trials."""
    mark, chosen = "", trials
    if setting.rows > study.most_rows:
        mark, chosen = " †", math.ceil(trials / 4)
    found = simulate(study.run, setting, chosen)
    if table.second_look and not table.on_target(percent_of(found), setting):
        mark, found = " ‡", simulate(study.run, setting, SECOND_LOOK * trials)
    counts = Counter(trials=found.height, unanswered=found["event"].null_count())
    counts.update({fault: found[fault].sum() for fault in FAULTS if fault in found})
    percent = percent_of(found)
    text = f"{percent}" if table.on_target(percent, setting) else f"**{percent}**"
    if study.power:
        power = simulate(study.power, setting, math.ceil(chosen / 4))["event"].fill_null(False)
        text += f" ({100 * power.mean():.0f})"
    return text + mark, counts


def percent_of(found: pl.DataFrame) -> float:
    return round(100 * found["event"].mean(), 1)


def show(table: Table, trials: int, pool: Executor) -> None:
    counts = Counter()
    print(f"\n| {table.title} | {' | '.join(setting.name for setting in table.settings)} |")
    print("|---|" + "--:|" * len(table.settings))
    rows = [
        [pool.submit(cell, table, study, setting, trials) for setting in table.settings]
        for study in table.studies
    ]
    for study, row in zip(table.studies, rows, strict=True):
        cells, of_cells = zip(*(each.result() for each in row), strict=True)
        for each in of_cells:
            counts.update(each)
        print(f"| {study.name} | {' | '.join(cells)} |", flush=True)
    faults = "".join(f", {counts[k]:,} {words}" for k, words in FAULTS.items() if k in counts)
    print(f"\nOf {counts['trials']:,} results, {counts['unanswered']:,} are null{faults}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument("--trials", type=int, default=1000)
    options = parser.parse_args()
    words = options.words or [""]
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for table in TABLES:
            if studies := [each for each in table.studies if any(w in each.name for w in words)]:
                show(table._replace(studies=studies), options.trials, pool)
    if any(word in "calibration_fit" for word in words):
        calibration.show(options.trials)


if __name__ == "__main__":
    main()
