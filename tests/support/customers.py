"""A synthetic table of features, for the tests of the loop."""

import numpy as np
import polars as pl

NUMBERS = ["a", "b"]
_random = np.random.default_rng(0)
_a, _b, _noise = _random.normal(size=(3, 240))
_region = _random.choice(["north", "east", "south"], 240)
_left = 2 * _a + _b / 2 + (_region == "north") + _noise > 1

CUSTOMERS = pl.DataFrame(
    {
        "id": range(240),
        "a": _a,
        "b": _b,
        "region": _region,
        "shop": np.arange(240) % 12,
        "w": _random.integers(1, 5, 240),
        "spend": _random.uniform(1, 50, 240),
        "y_true": _left.astype(np.int64),
        "status": np.where(_left, "left", "stayed"),
        "plan": np.array(["basic", "plus", "top"])[np.digitize(_b + _noise / 2, [-0.5, 0.7])],
    }
)


def values(result, metric, split="test", **keys):
    """A metric's value on each fold of a cross-validation."""
    return result.folds.filter(split=split, metric=metric, **keys)["value"].to_numpy()
