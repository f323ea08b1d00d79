"""How `leaderboard` grows with its models, and `cross_fit` with the counts of a tally.

`python benchmarks/models_and_counts.py` runs each call in a process of its own, on Linux, which
may take at most 1 GB of memory.
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import polars as pl

import polars_eval as pe

MOST_BYTES = 10**9
ROWS = 1_000


def leaderboard(models: int, **options: object) -> Callable[[], pl.DataFrame]:
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, ROWS)
    scores = {f"m{i}": y + rng.normal(size=ROWS) for i in range(models)}
    return partial(pe.leaderboard, pl.DataFrame({"y": y, **scores}), "y", list(scores), **options)


def cross_fit(rows: int) -> Callable[[], pl.DataFrame]:
    counts = [rows * percent // 100 for percent in (60, 15, 5, 2, 6, 12)]
    tally = pl.DataFrame({"y_true": [0] * 3 + [1] * 3, "y_score": [1, 2, 3] * 2, "n": counts})
    return partial(pe.best_threshold, tally, metric="f1", cross_fit=10, count="n")


JOBS = {
    "`leaderboard` of the error rate, models": (partial(leaderboard, threshold=0.5), (100, 1000)),
    "`leaderboard` of the AUC, models": (partial(leaderboard, metric="auc"), (100, 1000)),
    "`cross_fit=10` on six rows, rows counted": (cross_fit, (10**7, 10**8, 10**12)),
}


def measured(prepare: Callable[[int], Callable[[], pl.DataFrame]], size: int) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    prepare(2)()  # which loads the libraries
    call, start = prepare(size), time.process_time()
    call()
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds:.2f} | {peak * 1024 / 1e6:,.0f}"


def main() -> None:
    print("| Job | Size | CPU seconds | Peak, MB |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, (prepare, sizes) in JOBS.items():
            for size in sizes:
                figures = pool.submit(measured, prepare, size).result()
                print(f"| {name} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
