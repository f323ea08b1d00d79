"""How often the limits of `calibration_fit` cover the figures of the whole population.

`python benchmarks/coverage.py calibration_fit` prints this table, which docs/methods.md sums up.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit

import polars_eval as pe

FIGURES = ("observed_to_expected", "intercept", "slope")


class Model(NamedTuple):
    """A score whose logit is `shift + stretch * x`, where the true log-odds x are normal."""

    name: str
    rows: int
    mean: float = -1.0
    shift: float = 0.0
    stretch: float = 1.0
    negatives_kept: float = 1.0

    def scores(self, x: np.ndarray) -> np.ndarray:
        return expit(self.shift + self.stretch * x)


MODELS = (
    Model("Calibrated, 100 rows", 100),
    Model("Calibrated, 1,000 rows", 1000),
    Model("Too extreme (slope 1/3), 1,000 rows", 1000, stretch=3),
    Model("Too timid (slope 2), 1,000 rows", 1000, stretch=0.5),
    Model("2% risks that are three times too low, 1,000 rows", 1000, mean=-5, shift=-1.2),
    Model("A fifth of the negatives kept and weighted, 1,000 rows", 1000, negatives_kept=0.2),
)
_SPREAD = 1.5


def truth(model: Model) -> dict[str, float]:
    """Fit the population, as a fine grid of scores with the weight of each class."""
    z = np.linspace(-6, 6, 2001)
    x, density = model.mean + _SPREAD * z, np.exp(-z * z / 2)
    classes = (
        pl.DataFrame({"y_true": y, "y_score": model.scores(x), "w": density * expit(sign * x)})
        for y, sign in ((1, 1), (0, -1))
    )
    return pe.calibration_fit(pl.concat(classes), weight="w").row(0, named=True)


def samples(model: Model, trials: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(model.mean, _SPREAD, trials * model.rows)
    y = rng.random(len(x)) < expit(x)
    chance = np.where(y, 1, model.negatives_kept)
    rows = {"trial": np.arange(len(x)) // model.rows, "y_true": y, "y_score": model.scores(x)}
    return pl.DataFrame(rows | {"w": 1 / chance}).filter(rng.random(len(x)) < chance)


def coverage(model: Model, trials: int) -> list[float]:
    """Give the percentage for each figure, and then for a plain logistic fit's intercept."""
    rows, true = samples(model, trials), truth(model)
    found = pe.calibration_fit(rows, by="trial", weight="w", weight_kind="importance", details=True)
    covered = [pl.lit(true[f]).is_between(f"{f}_low", f"{f}_high").alias(f) for f in FIGURES]

    fitted = expit(found["intercept"][rows["trial"]].to_numpy() + logit(rows["y_score"].to_numpy()))
    information = np.bincount(rows["trial"], rows["w"].to_numpy() * fitted * (1 - fitted))
    plain = (pl.col("intercept") - true["intercept"]).abs() <= pl.Series(1.96 / information**0.5)
    return [100 * share for share in found.select(*covered, plain=plain).mean().row(0)]


def show(trials: int) -> None:
    print("\n| Coverage, % | Observed to expected | Intercept | Slope | A plain fit's intercept |")
    print("|---|--:|--:|--:|--:|")
    for model in MODELS:
        figures = " | ".join(f"{percent:.1f}" for percent in coverage(model, trials))
        print(f"| {model.name} | {figures} |", flush=True)
