"""A model's true figures, from the normal distributions of its evidence and not from a sample."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

COSTS = {"fn_cost": "amount", "fp_cost": 5}
MEAN_AMOUNT = math.exp(3.5)
WEAK, FAIR, STRONG = 1.2, 1.8, 2.33
"""Separations of the classes, for AUCs of 0.80, 0.90 and 0.95."""
CUT = 1.35
_GRID, _STEP = np.linspace(-8, 11, 1901, retstep=True)


@dataclass(frozen=True)
class Model:
    """It sees a unit normal, shifted for positives, and flags the rows above a cut."""

    prevalence: float
    separation: float = FAIR
    cut: float | np.ndarray = CUT
    boldness: float = 1
    """The factor on its log odds. With 1 it is calibrated."""

    def log_odds(self, evidence: np.ndarray) -> np.ndarray:
        true = self.separation * (evidence - self.separation / 2) + special.logit(self.prevalence)
        return self.boldness * true

    def output(self, evidence: np.ndarray, metric: str) -> np.ndarray:
        """Give probabilities or classes, whichever the metric reads."""
        if metric in ("auc", "average_precision", "ks", "log_loss"):
            return special.expit(self.log_odds(evidence))
        return evidence > self.cut

    def cells(self) -> tuple[float, float, float, float]:
        """Give tp, fp, fn and tn as shares of all rows."""
        tp = self.prevalence * special.ndtr(self.separation - self.cut)
        fp = (1 - self.prevalence) * special.ndtr(-self.cut)
        return tp, fp, self.prevalence - tp, 1 - self.prevalence - fp

    def truth(self, metric: str) -> float:
        tp, fp, fn, tn = self.cells()
        figures = {
            "error_rate": lambda: fp + fn,
            "recall": lambda: tp / (tp + fn),
            "precision": lambda: tp / (tp + fp),
            "f1": lambda: 2 * tp / (2 * tp + fp + fn),
            "mcc": lambda: (
                (tp * tn - fp * fn) / math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
            ),
            "mean_cost": lambda: fn * MEAN_AMOUNT + fp * COSTS["fp_cost"],
            "auc": lambda: special.ndtr(self.separation / math.sqrt(2)),
            "ks": lambda: 2 * special.ndtr(self.separation / 2) - 1,
            "average_precision": self._average_precision,
            "log_loss": self._log_loss,
        }
        return figures[metric]()

    def _average_precision(self) -> float:
        precision = Model(self.prevalence, self.separation, _GRID).truth("precision")
        return _mean(precision, self.separation)

    def _log_loss(self) -> float:
        odds = self.log_odds(_GRID)
        positive = _mean(np.logaddexp(0, -odds), self.separation)
        negative = _mean(np.logaddexp(0, odds), 0)
        return self.prevalence * positive + (1 - self.prevalence) * negative


def _mean(values: np.ndarray, centre: float) -> float:
    return (values * stats.norm.pdf(_GRID - centre)).sum() * _STEP


def opposites(prevalence: float, metric: str) -> tuple[Model, Model]:
    """Give two equally good models, on either side of the best cut or of the right boldness."""
    if metric == "log_loss":
        return _either_side(lambda x: Model(prevalence, boldness=x), metric, 0, 1, 1.8)
    losses = Model(prevalence, cut=_GRID).truth(metric) * (-1 if metric == "f1" else 1)
    best = _GRID[losses.argmin()]
    return _either_side(lambda x: Model(prevalence, cut=x), metric, -8, best, best + 0.7)


def _either_side(
    model: Callable[[float], Model], metric: str, lowest: float, best: float, high: float
) -> tuple[Model, Model]:
    target = model(high).truth(metric)
    low = optimize.brentq(lambda x: model(x).truth(metric) - target, lowest, best)
    return model(low), model(high)
