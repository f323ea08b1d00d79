"""Many models in a LazyFrame, which may take 1.5 times as long as in a DataFrame."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from harness import Job

import polars_eval as pe

CALLS = {
    "`auc`": lambda df, models: pe.auc(df, "y", models).select("auc"),
    "`metrics`": lambda df, models: pe.metrics(df, "y", models, threshold=0.5).select("f1"),
    "`metrics` by 10 groups": lambda df, models: pe.metrics(
        df, "y", models, threshold=0.5, by="g"
    ).select("f1"),
    "`score_metrics`": lambda df, models: pe.score_metrics(df, "y", models).select("ks"),
}


def collected(call, frame: pl.DataFrame | pl.LazyFrame, models: list[str]) -> pl.Series:
    return call(frame, models).lazy().collect().to_series()


def jobs(rows: int) -> Iterator[Job]:
    rng, rows = np.random.default_rng(0), rows // 100
    scores = {f"m{i}": rng.random(rows) for i in range(200)}
    df = pl.DataFrame({"y": rng.integers(0, 2, rows), "g": rng.integers(0, 10, rows), **scores})
    for name, call in CALLS.items():
        for count in (50, 200):
            models = list(scores)[:count]
            lazy, eager = (partial(collected, call, each, models) for each in (df.lazy(), df))
            title = f"{name}, {count} lazy models of {rows:,} rows"
            yield Job(title, lazy, {"eager": eager}, round(1 / 1.5, 3))
