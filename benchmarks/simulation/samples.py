"""Draw many seeded test sets at once, numbered by `trial`."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

SLICES = 50
_OF_THE_CLUSTER = 0.25
"""The part of the variance of a label, and of a model's noise, that a cluster's rows share."""


@dataclass(frozen=True)
class Setting:
    name: str
    units: int
    """The rows of a test set, or its clusters."""
    prevalence: float = 0.3
    cluster_size: int = 0
    """The median of the log-normal sizes, if there are clusters."""
    weighted: bool = False
    crossed: bool = False
    """Whether a cluster's rows fall into many slices, as a customer's do into weeks."""

    @property
    def rows(self) -> float:
        return self.units * (self.cluster_size * math.exp(0.5) or 1)


FIVE = Setting("5 positives", 50, 0.1)
FIFTEEN = Setting("15 positives", 150, 0.1)
FIFTY = Setting("50 positives", 500, 0.1)
FEW_CLUSTERS = Setting("20 clusters", 20, cluster_size=7)
SETTINGS = (
    *(FIVE, FIFTEEN, FIFTY),
    Setting("2,000 rows", 2000),
    FEW_CLUSTERS,
    Setting("200 clusters", 200, cluster_size=7),
    Setting("Weights", 500, weighted=True),
)
SLICED = (
    *(Setting(each.name, SLICES * each.units, each.prevalence) for each in (FIVE, FIFTEEN, FIFTY)),
    Setting("20 shared clusters", 20, cluster_size=70, crossed=True),
    Setting("4 own clusters", SLICES * 4, cluster_size=7),
    Setting("20 own clusters", SLICES * 20, cluster_size=7),
    Setting("Weights", SLICES * 100, weighted=True),
)
"""Each is named for what one slice holds."""


class Sample:
    """The labels of some test sets, and the makings of models for them."""

    def __init__(self, setting: Setting, trials: int, seed: int) -> None:
        self.setting, self.rng = setting, np.random.default_rng([setting.units, seed])
        self._unit = np.arange(trials * setting.units)
        if setting.cluster_size:
            sizes = self.rng.lognormal(math.log(setting.cluster_size), 1, len(self._unit))
            self._unit = self._unit.repeat(np.ceil(sizes).astype(int))
        self.size, self.trial = len(self._unit), self._unit // setting.units
        self.slice = (np.arange(self.size) if setting.crossed else self._unit) % SLICES
        self.y = self._normal() < special.ndtri(setting.prevalence)
        self._difficulty = self._normal()

    def _normal(self) -> np.ndarray:
        own = self.rng.normal(size=self.size)
        if not self.setting.cluster_size:
            return own
        shared = self.rng.normal(size=self._unit[-1] + 1)[self._unit]
        return math.sqrt(_OF_THE_CLUSTER) * shared + math.sqrt(1 - _OF_THE_CLUSTER) * own

    def noise(self) -> np.ndarray:
        """Give how far a new model is misled on each row: a unit normal, half of it common."""
        return (self._difficulty + self._normal()) / math.sqrt(2)

    def errs(self, rate: float | np.ndarray) -> np.ndarray:
        """Give the rows on which a new model is wrong."""
        return self.noise() < special.ndtri(rate)

    def evidence(self, separation: float | np.ndarray, spread: float = 1) -> np.ndarray:
        """Give what a new model sees: a unit normal, which for positives is shifted and spread."""
        noise = self.noise()
        return np.where(self.y, separation - spread * noise, noise)

    def amounts(self) -> np.ndarray:
        return self.rng.lognormal(3, 1, self.size)

    def table(self, **columns: np.ndarray) -> pl.DataFrame:
        columns = {"trial": self.trial, "y": self.y} | columns
        if self.setting.cluster_size:
            columns["cluster"] = self._unit
        if self.setting.weighted:
            columns["weight"] = self.rng.lognormal(0, 1, self.size)
        return pl.DataFrame(columns)

    @property
    def options(self) -> dict[str, str]:
        """Tell a verb how the rows came about."""
        clusters = {"cluster": "cluster"} if self.setting.cluster_size else {}
        weights = {"weight": "weight", "weight_kind": "importance"} if self.setting.weighted else {}
        return {"by": "trial", **clusters, **weights}
