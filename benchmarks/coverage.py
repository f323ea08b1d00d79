"""Simulate how often each interval covers the truth and each test raises a false alarm.

Run `python benchmarks/coverage.py [--trials N]`. Each trial is a fresh test set, scored by two
equally good models.
"""

import argparse
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import integrate, special, stats

import polars_eval as pe

SIZES = (30, 300, 30_000)
PREVALENCE, SEPARATION, RARE = 0.3, 1.5, 0.02
COSTS = {"fn_cost": "amount", "fp_cost": 5}
CUT = {"threshold": 0.5}
ROWS_AT_ONCE = 1_500_000

# A model sees a unit normal, shifted by SEPARATION for positives, and reports the true probability.
BOUNDARY = SEPARATION / 2 - special.logit(PREVALENCE) / SEPARATION


def flagged(cut: float) -> tuple[float, float]:
    """Give the true and false positives above a cut, as shares of all rows."""
    return PREVALENCE * stats.norm.sf(cut - SEPARATION), (1 - PREVALENCE) * stats.norm.sf(cut)


TP, FP = flagged(BOUNDARY)
FN = PREVALENCE - TP
TRUTH = {
    "error_rate": FP + FN,
    "recall": TP / PREVALENCE,
    "f1": 2 * TP / (2 * TP + FP + FN),
    "auc": stats.norm.cdf(SEPARATION / math.sqrt(2)),
    "mean_cost": FN * math.exp(3.5) + FP * COSTS["fp_cost"],
    "average_precision": integrate.quad(
        lambda cut: flagged(cut)[0] / sum(flagged(cut)) * stats.norm.pdf(cut - SEPARATION), -9, 12
    )[0],
}


def draw(rows: int, trials: int, seed: int) -> pl.DataFrame:
    rng, size = np.random.default_rng([rows, seed]), rows * trials
    y, shared = rng.random(size) < PREVALENCE, rng.normal(size=size)
    a, b = (SEPARATION * y + (shared + rng.normal(size=size)) / math.sqrt(2) for _ in "ab")
    columns = {
        "trial": np.arange(trials).repeat(rows),
        "y": y,
        "a": special.expit(SEPARATION * (a - BOUNDARY)),
        "b": special.expit(SEPARATION * (b - BOUNDARY)),
        "amount": rng.lognormal(3, 1, size),
        "rarely_wrong": y ^ (rng.random(size) < RARE),
        # Half of the rows it flags are positive, so it is exactly as accurate as the majority.
        "no_better": rng.random(size) < 0.1 / np.where(y, PREVALENCE, 1 - PREVALENCE),
    }
    return pl.DataFrame(columns)


@dataclass(frozen=True)
class Study:
    name: str
    run: Callable[[pl.DataFrame], pl.Series]
    """Says for each trial whether the event happened, or null if the method gave no answer."""
    slow: bool = False
    """Whether the largest size gets a tenth of the trials."""


def covers(metric: str, method: str, **options) -> Callable[[pl.DataFrame], pl.Series]:
    model, truth = options.pop("model", "a"), options.pop("truth", TRUTH[metric])

    def run(table: pl.DataFrame) -> pl.Series:
        found = pe.interval(
            table, "y", model, metric=metric, method=method, by="trial", progress=False, **options
        )
        return (found["ci_low"] <= truth) & (found["ci_high"] >= truth)

    return run


def differs(metric: str, method: str, **options) -> Callable[[pl.DataFrame], pl.Series]:
    options |= {"metric": metric, "method": method, "by": "trial", "progress": False}
    return lambda table: pe.compare(table, "y", "a", "b", **options)["p_value"] < 0.05


def rates_differ(method: str) -> Callable[[pl.DataFrame], pl.Series]:
    """Set a 10% error rate on the trial's rows against the same rate on 5,000 other rows."""

    @functools.cache
    def alarm(errors: int, rows: int, others: int) -> bool:
        found = pe.compare_rates(errors / rows, rows, others / 5000, 5000, method=method)
        return found["p_value"][0] < 0.05

    def run(table: pl.DataFrame) -> pl.Series:
        large = pl.col("amount") > stats.lognorm.isf(0.1, 1, scale=math.exp(3))
        counts = table.group_by("trial", maintain_order=True).agg(large.sum(), pl.len())
        rng = np.random.default_rng(counts["amount"].to_numpy())
        return pl.Series([alarm(k, n, rng.binomial(5000, 0.1)) for _, k, n in counts.rows()])

    return run


def folds_differ(method: str) -> Callable[[pl.DataFrame], pl.Series]:
    """Cross-validate, 5 times 5-fold, two learners that cut a score at its training mean."""

    def accuracy(score: str) -> pl.Expr:
        def in_training(value: pl.Expr) -> pl.Expr:
            return value.over("trial") - value.over("trial", "fold")

        cut = in_training(pl.col(score).sum()) / in_training(pl.len())
        return (pl.col(score) >= cut) == pl.col("y")

    def run(table: pl.DataFrame) -> pl.Series:
        folds = pl.concat(
            table.with_columns(fold=pl.int_range(pl.len()).shuffle(repeat).over("trial") % 5)
            .with_columns(accuracy("a"), accuracy("b"))
            .group_by("trial", "fold")
            .agg(pl.col("a", "b").mean())
            for repeat in range(5)
        )
        options = {"higher_is_better": True, "test_fraction": 0.2, "method": method}
        return pe.compare_folds(folds, "a", "b", by="trial", **options)["p_value"] < 0.05

    return run


def beats_baseline(table: pl.DataFrame) -> pl.Series:
    return pe.baseline(table, "y", "no_better", by="trial")["beats_baseline"]


PROPORTION_METHODS = ("wilson", "exact", "normal", "bootstrap")
COVERAGE = [
    *(
        Study(f"Error rate of {TRUTH['error_rate']:.0%}, `{m}`", covers("error_rate", m, **CUT))
        for m in PROPORTION_METHODS
    ),
    *(
        Study(f"Error rate of 2%, `{m}`", covers("error_rate", m, model="rarely_wrong", truth=RARE))
        for m in PROPORTION_METHODS
    ),
    Study("Recall, `wilson`", covers("recall", "wilson", **CUT)),
    Study("F1, `bootstrap`", covers("f1", "bootstrap", **CUT)),
    Study("AUC, `delong`", covers("auc", "delong")),
    Study("Average precision, `bootstrap`", covers("average_precision", "bootstrap"), slow=True),
    Study("Skewed mean cost, `bootstrap`", covers("mean_cost", "bootstrap", **CUT, **COSTS), True),
]
FALSE_ALARMS = [
    Study("Error rate, `mcnemar`", differs("error_rate", "mcnemar", **CUT)),
    Study("AUC, `delong`", differs("auc", "delong")),
    Study("Log loss, `paired`", differs("log_loss", "paired")),
    Study("Skewed mean cost, `paired`", differs("mean_cost", "paired", **CUT, **COSTS)),
    Study("F1, `bootstrap`", differs("f1", "bootstrap", **CUT)),
    *(Study(f"`compare_rates`, `{m}`", rates_differ(m)) for m in ("newcombe", "normal")),
    *(Study(f"`compare_folds`, `{m}`", folds_differ(m), True) for m in ("corrected", "paired")),
    Study("`baseline`", beats_baseline),
]


def share(study: Study, rows: int, trials: int) -> float:
    """Give how often the event happened, among the trials that had an answer."""
    step = max(1, ROWS_AT_ONCE // rows)
    tables = (draw(rows, min(step, trials - done), done) for done in range(0, trials, step))
    return pl.concat(study.run(table) for table in tables).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    sizes = " | ".join(f"{rows:,} rows" for rows in SIZES)
    for title, studies in (("Coverage, %", COVERAGE), ("False alarms, %", FALSE_ALARMS)):
        print(f"\n| {title} | {sizes} |\n|---|--:|--:|--:|")
        for study in studies:
            cells = []
            for rows in SIZES:
                fewer = study.slow and rows == SIZES[-1]
                found = share(study, rows, math.ceil(trials / 10) if fewer else trials)
                cells.append(f"{100 * found:.1f}{' †' * fewer}")
            print(f"| {study.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
