"""The same call on a pandas frame and on a Polars one. pandas may take 1.2 times as long."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from harness import Job
from tables import predictions

import polars_eval as pe

CALLS = {
    "`auc`": lambda df: pe.auc(df, "y", "p")["auc"],
    "`auc`, weighted": lambda df: pe.auc(df, "y", "p", weight="w")["auc"],
    "`metrics`": lambda df: pe.metrics(df, "y", "pred")["f1"],
    "`metrics` at a threshold": lambda df: pe.metrics(df, "y", "p", threshold=0.5)["f1"],
    "`metrics`, 1,000 groups": lambda df: pe.metrics(df, "y", "pred", by="g1000")["f1"],
    "`calibration`": lambda df: pe.calibration(df, "y", "p")["positive_rate"],
}


def jobs(rows: int) -> Iterator[Job]:
    ours = predictions(rows).with_columns(pred=(pl.col("p") >= 0.5).cast(pl.Int64))
    theirs = ours.to_pandas()
    for name, call in CALLS.items():
        peers = {"Polars input": partial(call, ours)}
        yield Job(f"{name}, from pandas", partial(call, theirs), peers, round(1 / 1.2, 3))
