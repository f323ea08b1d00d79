"""Synthetic tables, each with the pattern that a report must not misread."""

import numpy as np
import polars as pl


def chance(logit):
    return 1 / (1 + np.exp(-logit))


def recidivism():
    """Deciles with the error rates of COMPAS, and one group in which they rank less well."""
    rng, parts = np.random.default_rng(0), []
    for race, y, rows, flagged in [
        ("African-American", 0, 1795, 806),
        ("African-American", 1, 1901, 1369),
        ("Caucasian", 0, 1488, 349),
        ("Caucasian", 1, 966, 505),
        ("Hispanic", 0, 405, 87),
        ("Hispanic", 1, 232, 83),
    ]:
        deciles = rng.integers(1, 5, rows) + 4 * (np.arange(rows) < flagged)
        parts.append(pl.DataFrame({"race": race, "y_true": y, "decile": deciles}))
    table = pl.concat(parts)
    others = {
        name: rng.integers(0, n, len(table)) for name, n in [("sex", 2), ("age", 3), ("ward", 4)]
    }
    return table.with_columns(**others)


def rare(rows=20_000):
    """An event of 2%, with its true probability, and one that is three times too low."""
    rng = np.random.default_rng(1)
    logit = rng.normal(-4.4, 1.05, rows)
    true = chance(logit)
    columns = {"true": true, "low": true / 3, "extreme": chance(2 * logit + 3.25)}
    return pl.DataFrame({"y_true": rng.random(rows) < true, **columns})


def rivals(rows=2_000):
    """`ranker` has the higher AUC, and `saver` is the one that finds the costly positives."""
    rng = np.random.default_rng(2)
    y, is_large = rng.random(rows) < 0.3, rng.random(rows) < 0.2
    return pl.DataFrame(
        {
            "y_true": y,
            "amount": np.where(is_large, 30, 1),
            "ranker": chance(rng.normal(y * np.where(is_large, 0.3, 2.0)) - 1.5),
            "saver": chance(rng.normal(y * np.where(is_large, 3.5, 0.9)) - 1.5),
        }
    )


FIVE = ["logistic_regression", "random_forest", "gradient_boosting_tuned", "naive_bayes", "knn"]


def five_models(rows=1_500):
    rng = np.random.default_rng(3)
    y = rng.random(rows) < 0.3
    powers = dict(zip(FIVE, [1.5, 1.55, 1.6, 1.0, 0.7], strict=True))
    scores = {name: chance(d * rng.normal(d * y) - d * d / 2 - 0.85) for name, d in powers.items()}
    return pl.DataFrame({"y_true": y, "region": rng.choice(["north", "south"], rows), **scores})


def scorecard(rows=9_000, decays=True):
    """Points that are overfitted, and that fail online and from the 17th month on."""
    rng = np.random.default_rng(4)
    y, month = rng.random(rows) < 0.35, rng.integers(1, 22, rows)
    split, channel = rng.choice(["train", "test"], rows), rng.choice(["shop", "web", "agent"], rows)
    faults = 0.8 * (split == "train") - 1.0 * (month >= 17) - 0.8 * (channel == "web")
    points = (500 + 40 * rng.normal(y * (1.8 + decays * faults))).round()
    columns = {"points": points, "month": month, "split": split, "channel": channel}
    return pl.DataFrame({"y_true": y, "age": rng.integers(18, 80, rows), **columns})
