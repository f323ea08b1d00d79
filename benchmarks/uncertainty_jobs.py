"""DeLong's test and the bootstrap."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import Job
from rapidstats import Bootstrap
from sklearn.metrics import roc_auc_score
from tables import predictions

import polars_eval as pe

RESAMPLES = 1_000


def paired_delong(df: pl.DataFrame) -> Job:
    """Ours is two AUCs and their test; the peer's is the first AUC alone."""
    df = df.with_columns(rival=pl.col("p") + pl.col("w") / 4)
    return Job(
        "`compare` by paired DeLong, against one AUC",
        lambda: pe.compare(df, "y", "p", "rival", metric="auc")["estimate_a"][0],
        {"scikit-learn": lambda: roc_auc_score(df["y"], df["p"])},
    )


def bootstrap(df: pl.DataFrame, model: str, metric: str) -> tuple[float, ...]:
    options = {"method": "bootstrap", "resamples": RESAMPLES, "progress": False}
    found = pe.interval(df, "y", model, metric=metric, **options)
    return found.select("ci_low", "estimate", "ci_high").row(0)


def same_interval(ours: tuple[float, ...], theirs: tuple[float, ...]) -> bool:
    """Different draws move a limit by a few hundredths of the interval's width."""
    return np.allclose(ours, theirs, rtol=0, atol=(ours[2] - ours[0]) / 8)


def against_rapidstats(df: pl.DataFrame) -> Iterator[Job]:
    peer = Bootstrap(RESAMPLES, method="percentile", seed=0)
    yield Job(
        "Bootstrap of F1, 100,000 rows",
        lambda: bootstrap(df, "pred", "f1"),
        {"rapidstats": lambda: peer.confusion_matrix(df["y"], df["pred"]).fbeta},
        50,
        same_interval,
    )
    yield Job(
        "Bootstrap of the AUC, 100,000 rows",
        lambda: bootstrap(df, "p", "auc"),
        {"rapidstats": lambda: peer.roc_auc(df["y"], df["p"])},
        None,
        same_interval,
    )


def jobs(rows: int) -> Iterator[Job]:
    pred = (pl.col("p") >= 0.5).cast(pl.Int64)
    df = predictions(rows).with_columns(pred=pred)
    yield paired_delong(df)
    yield Job(
        "Bootstrap of F1, against F1 alone",
        lambda: bootstrap(df, "pred", "f1")[1],
        {"our `metrics`": lambda: pe.metrics(df, "y", "pred")["f1"][0]},
        0.5,
    )
    yield from against_rapidstats(predictions(100_000).with_columns(pred=pred))
