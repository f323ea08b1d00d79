"""Simulate how far the cost at the best threshold flatters it: `python benchmarks/cross_fit.py`."""

import numpy as np
import polars as pl
from scipy.stats import norm

import polars_eval as pe

PREVALENCE, SEPARATION, MISS = 0.1, 1.8, 10
TRIALS = {100: 1500, 300: 1000, 1000: 400}


def draw(rng: np.random.Generator, rows: int, trials: int) -> pl.DataFrame:
    size = rows * trials
    y = rng.random(size) < PREVALENCE
    return pl.DataFrame(
        {"y_true": y, "y_score": SEPARATION * y + rng.normal(size=size)}
    ).with_columns(trial=pl.row_index() // rows, amount=rng.lognormal(np.log(MISS) - 0.5, 1, size))


def errors(table: pl.DataFrame, miss: int | str) -> list[str]:
    """Give how far `mean_cost` and `cross_fitted` are from what the chosen thresholds cost."""
    best = pe.best_threshold(
        table, metric="mean_cost", fp_cost=1, fn_cost=miss, by="trial", cross_fit=10
    )
    cut = best["threshold"].to_numpy()
    truth = MISS * PREVALENCE * norm.cdf(cut - SEPARATION) + (1 - PREVALENCE) * norm.sf(cut)
    return [
        f"{best[name].mean() / truth.mean() - 1:+.0%}" for name in ("mean_cost", "cross_fitted")
    ]


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Rows | `mean_cost`: fixed, log-normal | `cross_fitted`: fixed, log-normal |")
    print("|---|---|---|")
    for rows, trials in TRIALS.items():
        table = draw(rng, rows, trials)
        columns = zip(errors(table, MISS), errors(table, "amount"), strict=True)
        print(f"| {rows:,} | {' | '.join(map(', '.join, columns))} |", flush=True)


if __name__ == "__main__":
    main()
