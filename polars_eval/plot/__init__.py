"""Draw an evaluation with Altair. Each function is also a method of `df.eval.plot`."""

# May import `_cross_validation` and below.

from polars_eval.plot._calibration import calibration
from polars_eval.plot._confusion import confusion
from polars_eval.plot._cost import cost
from polars_eval.plot._curves import gains, pr, roc
from polars_eval.plot._decision_curve import decision_curve
from polars_eval.plot._drift import drift
from polars_eval.plot._fit import fit
from polars_eval.plot._intervals import intervals
from polars_eval.plot._monitor import monitor

__all__ = [
    "calibration",
    "confusion",
    "cost",
    "decision_curve",
    "drift",
    "fit",
    "gains",
    "intervals",
    "monitor",
    "pr",
    "roc",
]
