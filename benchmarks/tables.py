"""The seeded predictions that every benchmark uses."""

import numpy as np
import polars as pl


def predictions(rows: int, positives: float = 0.3, seed: int = 0) -> pl.DataFrame:
    """Int64 labels `y`, distinct Float64 scores `p`, weights `w`, and groups `g10` to `g100000`."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < positives).astype(np.int64)
    p = 1 / (1 + np.exp(0.5 - rng.normal(y, 1)))
    groups = {f"g{n}": rng.integers(0, n, rows) for n in (10, 1_000, 100_000)}
    return pl.DataFrame({"y": y, "p": p, "w": rng.random(rows), **groups})


def class_scores(rows: int, classes: int, seed: int = 0) -> pl.DataFrame:
    """Int64 labels `y`, and an Array `p` of Float64 probabilities that favours them."""
    rng = np.random.default_rng(seed)
    y, p = rng.integers(0, classes, rows), rng.standard_exponential((rows, classes))
    p[np.arange(rows), y] *= 5
    p /= p.sum(1, keepdims=True)
    return pl.DataFrame({"y": y, "p": p})
