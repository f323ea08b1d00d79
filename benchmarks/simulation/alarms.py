"""The studies of `monitor`, whose event is an alarm on any of the days that are watched."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy import special

import polars_eval as pe

from .population import CUT, FAIR, Model
from .samples import Sample, Setting
from .study import Study

_EDGES = np.arange(-2, 4.5, 0.5)
"""A model's evidence is rounded into the bins between these, so a day can be drawn as counts."""
_OF_SCORES = ("auc", "log_loss", "brier")


@dataclass(frozen=True)
class Days(Setting):
    """A deployed model's days. A trial is one unit."""

    units: int = 1
    rows_a_day: int = 200
    unevenness: float = 0
    """The standard deviation of the logarithm of a day's rows."""
    variation: float = 0
    """The standard deviation, from day to day, of the separation of the classes."""
    skew: float = 0
    """The standard deviation, from day to day, of the logarithm of the odds of an error."""
    error_rate: float = 0.02
    """Where there is a skew, the median. Among scores of exactly 0, the share of positives."""
    groups: int = 1
    reference: int = 14
    watched: int = 365

    @property
    def rows(self) -> float:
        return 4 * self.groups * (self.reference + self.watched)


_SETTINGS = (
    Days("200 rows"),
    Days("5 positives", prevalence=0.1, rows_a_day=50),
    Days("Uneven", unevenness=1),
    Days("Varying", rows_a_day=5000, variation=0.1),
    Days("Varying, 1M rows", rows_a_day=1_000_000, variation=0.1),
    Days("Uneven, varying", rows_a_day=1000, unevenness=1, variation=0.1),
    Days("The same, 10 groups", rows_a_day=1000, unevenness=1, variation=0.1, groups=10),
)
AFTER_14 = _SETTINGS
AFTER_7 = tuple(replace(each, reference=7) for each in _SETTINGS)
SKEWED = (
    Days("2%, sd 0.3", rows_a_day=5000, skew=0.3),
    Days("2%, sd 0.5", rows_a_day=5000, skew=0.5),
    Days("0.5%, sd 0.7, uneven", rows_a_day=20_000, unevenness=1, skew=0.7, error_rate=0.005),
    Days("10%, sd 0.4, 500 rows", rows_a_day=500, skew=0.4, error_rate=0.1),
)
SKEWED_AFTER_7 = tuple(replace(each, reference=7) for each in SKEWED)
CERTAIN = tuple(Days(f"1 in {n:,}", error_rate=1 / n) for n in (1000, 10_000, 100_000))
RISES = tuple(Days(f"{days} days", watched=days) for days in (2, 4, 6, 8, 12, 20))


def _calendar(sample: Sample) -> pl.DataFrame:
    """Give a row for each trial, group and day. Days from 0 are watched."""
    days = sample.setting
    shape = sample.size, days.groups, days.reference + days.watched
    trial, group, day = np.indices(shape).reshape(3, -1)
    rows = days.rows_a_day * sample.rng.lognormal(0, days.unevenness, day.size)
    columns = {"trial": trial, "group": group, "day": day - days.reference}
    return pl.DataFrame(columns | {"rows": np.ceil(rows).astype(int)})


def _counted(sample: Sample, days: pl.DataFrame, chances: np.ndarray, **cells) -> pl.DataFrame:
    """Draw how many of each day's rows fall into each of some cells."""
    counts = sample.rng.multinomial(days["rows"].to_numpy(), chances)
    day, cell = counts.nonzero()
    drawn = {name: pl.Series(values[cell]) for name, values in cells.items()}
    return days[day].with_columns(**drawn, eval_count=counts[day, cell])


def steady(sample: Sample, metric: str) -> pl.DataFrame:
    """Draw the days of a model that never changes, but by chance."""
    days, prevalence = _calendar(sample), sample.setting.prevalence
    edges, outputs = np.array([CUT]), np.array([False, True])
    if metric in _OF_SCORES:
        middles = np.append(_EDGES - 0.25, _EDGES[-1] + 0.25)
        edges, outputs = _EDGES, special.expit(Model(prevalence).log_odds(middles))
    separation = sample.rng.normal(FAIR, sample.setting.variation, (days.height, 1))
    chances = [
        share * np.diff(special.ndtr(edges - centre), prepend=0, append=1)
        for share, centre in ((1 - prevalence, 0 * separation), (prevalence, separation))
    ]
    y_true, y_pred = np.repeat([False, True], len(outputs)), np.tile(outputs, 2)
    return _counted(sample, days, np.hstack(chances), y_true=y_true, y_pred=y_pred)


def _erring(sample: Sample, days: pl.DataFrame, rate: np.ndarray) -> pl.DataFrame:
    cells = {"y_true": np.array([True, True]), "y_pred": np.array([False, True])}
    return _counted(sample, days, np.stack([rate, 1 - rate], axis=1), **cells)


def risen(sample: Sample, _: str) -> pl.DataFrame:
    """Draw days whose errors go from 10% in the reference to 15%."""
    days = _calendar(sample)
    return _erring(sample, days, np.where(days["day"] < 0, 0.1, 0.15))


def skewed(sample: Sample, _: str) -> pl.DataFrame:
    """Draw days whose odds of an error are log-normal."""
    days, setting = _calendar(sample), sample.setting
    log_odds = sample.rng.normal(special.logit(setting.error_rate), setting.skew, days.height)
    return _erring(sample, days, special.expit(log_odds))


def certain(sample: Sample, _: str) -> pl.DataFrame:
    """Draw days on which half of the scores are exactly 0, and now and then wrong."""
    scores, shares = np.array([0, 0.05, 0.2, 0.5, 0.8]), np.array([0.5, 0.25, 0.12, 0.07, 0.06])
    positive = np.where(scores == 0, sample.setting.error_rate, scores)
    chances = np.append(shares * positive, shares * (1 - positive))
    cells = {"y_true": np.repeat([True, False], len(scores)), "y_pred": np.tile(scores, 2)}
    return _counted(sample, _calendar(sample), chances, **cells)


def alarmed(sample: Sample, metric: str, draw=steady, bound: bool = False) -> pl.DataFrame:
    """The level is shared among the first period's groups, so one extra trial begins earlier."""
    table, model = draw(sample, metric), Model(sample.setting.prevalence)
    first = table.filter(trial=0).unique("group").with_columns(trial=-1, day=-1000)
    # Over all days, the variation adds to the spread of the positives' evidence.
    recall = special.ndtr((model.separation - CUT) / np.hypot(1, sample.setting.variation))
    held = {"bound": recall} if bound else {"since": 0}
    table = pl.concat([first, table], how="vertical_relaxed")
    found = pe.monitor(
        table, period="day", tolerance=0, metric=metric, by=["trial", "group"], **held
    )
    watched = found.filter(pl.col("trial") >= 0, pl.col("day") >= 0)
    return watched.group_by("trial").agg(event=pl.col("alarm").any())


def found_daily(sample: Sample, metric: str) -> pl.DataFrame:
    """Test each day against the reference, as if it were the only one."""
    options = {"slice": "day", "reference": range(-sample.setting.reference, 0), "adjust": None}
    found = pe.compare_slices(
        steady(sample, metric), metric=metric, by=["trial", "group"], **options
    )
    return found.group_by("trial").agg(event=(pl.col("verdict") == "worse").any())


def _study(name: str, run=alarmed, **options) -> Study:
    is_slow = options["metric"] in _OF_SCORES
    return Study(name, partial(run, **options), most_rows=3000 if is_slow else 30_000)


_METRICS = ("error_rate", "recall", "precision", "f1", *_OF_SCORES)
FALSE_ALARMS = (
    *(_study(f"`monitor`, {metric}", metric=metric) for metric in _METRICS),
    _study("`monitor`, recall at its `bound`", metric="recall", bound=True),
)
SKEWED_ALARMS = (_study("`monitor`, a skewed error_rate", metric="error_rate", draw=skewed),)
CERTAIN_ALARMS = (_study("`monitor`, log_loss with scores of 0", metric="log_loss", draw=certain),)
DAILY_TESTS = (_study("A test of f1 each day, in place of `monitor`", found_daily, metric="f1"),)
FOUND_RISES = (_study("`monitor`, error_rate", metric="error_rate", draw=risen),)
