"""Make the prediction tables in this folder: `python data/make.py`."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent


def out_of_fold(model, features, labels) -> np.ndarray:
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return cross_val_predict(model, features, labels, cv=folds, method="predict_proba")


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def breast_cancer() -> pl.DataFrame:
    data = load_breast_cancer()
    malignant = data.target == 0
    return pl.DataFrame(
        {
            "id": range(len(malignant)),
            "diagnosis": data.target_names[data.target],
            "logistic": out_of_fold(logistic(), data.data, malignant)[:, 1],
            "naive_bayes": out_of_fold(GaussianNB(), data.data, malignant)[:, 1],
        }
    )


def digits() -> pl.DataFrame:
    data = load_digits()
    scores = out_of_fold(logistic(), data.data, data.target)
    table = {"id": range(len(scores)), "digit": data.target, "predicted": scores.argmax(axis=1)}
    return pl.DataFrame(table | {f"p_{digit}": scores[:, digit] for digit in range(10)})


def synthetic_transactions(rows: int = 30_000) -> pl.DataFrame:
    """Invent payments and two calibrated fraud models, of which one is better except in Brazil."""
    rng = np.random.default_rng(0)
    rates = {"BR": 0.04, "DE": 0.015, "GB": 0.02, "US": 0.03}
    country = rng.choice(list(rates), rows, p=[0.2, 0.2, 0.2, 0.4])
    rate = pl.Series(country).replace_strict(rates).to_numpy()
    fraud = rng.random(rows) < rate

    def model(separation) -> np.ndarray:
        evidence = rng.normal(separation * fraud, 1)
        log_odds = np.log(rate / (1 - rate)) + separation * evidence - separation**2 / 2
        return 1 / (1 + np.exp(-log_odds))

    return pl.DataFrame(
        {
            "id": range(rows),
            "day": np.datetime64("2026-01-01") + np.sort(rng.integers(0, 30, rows)),
            "country": country,
            "amount": rng.lognormal(4, 1.2, rows).round(2),
            "is_fraud": fraud,
            "champion": model(1.6),
            "challenger": model(np.where(country == "BR", 1.6, 2.2)),
        }
    )


if __name__ == "__main__":
    for make in (breast_cancer, digits, synthetic_transactions):
        make().write_parquet(HERE / f"{make.__name__}.parquet")
