"""DeLong's test, the bootstrap, clusters and slices."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from harness import Job
from rapidstats import Bootstrap
from tables import predictions

import polars_eval as pe

RESAMPLES = 1_000


def beside_the_auc(df: pl.DataFrame) -> Iterator[Job]:
    """Time each in units of our own `auc`. A target of 1 / 7 allows seven of them."""
    df = df.with_columns(rival=pl.col("p") + pl.col("w") / 4)
    peer = {"our `auc`": lambda: pe.auc(df, "y", "p")["auc"][0]}
    of_auc = {"frame": df, "y_true": "y", "metric": "auc"}
    interval = partial(pe.interval, y_pred="p", **of_auc)
    paired = partial(pe.compare, a="p", b="rival", **of_auc)
    yield Job("DeLong's interval", lambda: interval()["estimate"][0], peer, 1 / 2)
    yield Job("`compare` by paired DeLong", lambda: paired()["estimate_a"][0], peer, 1 / 7)
    name = "`interval` of the AUC in 100,000 clusters"
    yield Job(name, lambda: interval(cluster="g100000")["estimate"][0], peer, 1 / 8)
    for against, reference in (("the rest", None), ("a reference", 0)):
        slices = {"slice": "g1000", "reference": reference}
        for name, call in {
            "`compare_slices` of the AUC": partial(
                pe.compare_slices, y_pred="p", **of_auc, **slices
            ),
            "`drift`": partial(pe.drift, df, "p", **slices),
        }.items():
            yield Job(
                f"{name}, 1,000 slices against {against}", call, peer, 1 / 15, lambda *_: True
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
        12,
        same_interval,
    )


def with_clusters(df: pl.DataFrame) -> Iterator[Job]:
    def estimate(model: str, metric: str, **options: str) -> float:
        return pe.interval(df, "y", model, metric=metric, **options)["estimate"][0]

    def by_hand(formula: pl.Expr) -> float:
        y, pred = pl.col("y") == 1, pl.col("pred") == 1
        sums = {"tp": (y & pred).sum(), "fp": (~y & pred).sum(), "fn": (y & ~pred).sum()}
        totals = df.group_by("g100000").agg(**sums, n=pl.len()).sum()
        return totals.cast(pl.Float64).select(formula).item()

    tp, fp, fn, n = map(pl.col, ("tp", "fp", "fn", "n"))
    margins = (tp + fp) * (tp + fn) * (n - tp - fp) * (n - tp - fn)
    formulas = {
        "error_rate": (fp + fn) / n,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "mcc": (tp * n - (tp + fp) * (tp + fn)) / margins.sqrt(),
    }
    for name, formula in formulas.items():
        yield Job(
            f"`interval` of `{name}` in 100,000 clusters",
            partial(estimate, "pred", name, cluster="g100000"),
            {"one `group_by` of the cells": partial(by_hand, formula)},
            0.5,
        )


def with_slices(df: pl.DataFrame) -> Iterator[Job]:
    def estimates(verb: Callable[..., pl.DataFrame], *model: str, **options: str) -> pl.Series:
        return verb(df, "y", *model, **options)["estimate"]

    for model, name in (("pred", "error_rate"), ("pred", "mcc")):
        yield Job(
            f"`compare_slices` of `{name}`, 1,000 slices",
            partial(estimates, pe.compare_slices, model, metric=name, slice="g1000"),
            {
                "our `interval` by them": partial(
                    estimates, pe.interval, model, metric=name, by="g1000", method="analytic"
                )
            },
            None,
        )


def jobs(rows: int) -> Iterator[Job]:
    pred = (pl.col("p") >= 0.5).cast(pl.Int64)
    df = predictions(rows).with_columns(pred=pred)
    yield from beside_the_auc(df)
    yield Job(
        "Bootstrap of F1, against F1 alone",
        lambda: bootstrap(df, "pred", "f1")[1],
        {"our `metrics`": lambda: pe.metrics(df, "y", "pred")["f1"][0]},
        0.5,
    )
    yield from with_clusters(df)
    yield from with_slices(df)
    yield from against_rapidstats(predictions(100_000).with_columns(pred=pred))
