"""Small tables, and slow statistics written straight from their definitions."""

import numpy as np
import polars as pl


def cells(tp=0, fp=0, fn=0, tn=0):
    counts = [tp, fp, fn, tn]
    return pl.DataFrame(
        {"y_true": np.repeat([1, 0, 1, 0], counts), "y_pred": np.repeat([1, 1, 0, 0], counts)}
    )


def scored(rows, *, ties=False, seed=0):
    """Labels `y`, two correlated models' probabilities `a` and `b`, and an `amount`."""
    rng = np.random.default_rng(seed)
    y, shared = (rng.random(rows) < 0.4).astype(int), rng.normal(size=rows)
    a, b = (1 / (1 + np.exp(1 - skill * y - shared - rng.normal(size=rows))) for skill in (2, 1))
    if ties:
        a, b = a.round(1), b.round(1)
    return pl.DataFrame({"y": y, "a": a, "b": b, "amount": rng.integers(1, 50, rows)})


def delong(table, *models):
    """Give the AUCs and their covariance, by comparing every positive with every negative."""
    scores, positive = table.select(models).to_numpy().T, table["y"].to_numpy() == 1
    above, below = scores[:, positive, None], scores[:, None, ~positive]
    wins = (above > below) + 0.5 * (above == below)
    covariance = sum(
        np.atleast_2d(np.cov(means)) / means.shape[1] for means in (wins.mean(2), wins.mean(1))
    )
    return wins.mean((1, 2)), covariance
