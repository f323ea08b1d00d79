"""The studies of proxy labels, of ordered classes, and of classes that drift."""

import itertools
from functools import partial

import numpy as np
import polars as pl
from scipy import special

import polars_eval as pe

from .intervals import covers
from .population import FAIR, Model, opposites
from .samples import SLICES, Sample, Setting
from .study import Study

LABELLED = (
    Setting("50 of 2,000", 50),
    Setting("200 of 8,000", 200),
    Setting("200, 5% positive", 200, 0.05),
    Setting("1,000 of 40,000", 1000),
    Setting("1,000, 2% positive", 1000, 0.02),
)
"""The units are the rows that have a true label."""


def judged(
    sample: Sample,
    models: dict[str, Model],
    miss: tuple[float, float],
    rows_per_label: int = 40,
    focus: float = 1,
) -> pl.DataFrame:
    """Draw each trial's counts of the ways that the label, the judge and the models can fall.

    The judge errs by the chance `miss`: the first where model a is right, the second where it is
    wrong. A row that it flags is `focus` times as likely to get a true label.
    """
    setting, names = sample.setting, ["truth", "judge", *models]
    ways = pl.DataFrame(
        list(itertools.product((False, True), repeat=len(names))), names, orient="row"
    )
    y = ways["truth"].to_numpy()
    chance = np.where(y, setting.prevalence, 1 - setting.prevalence)
    for name, model in models.items():
        flags = special.ndtr(y * model.separation - model.cut)
        chance *= np.where(ways[name], flags, 1 - flags)
    errs = np.where(ways["a"] == ways["truth"], *miss)
    chance *= np.where(ways["judge"] == ways["truth"], 1 - errs, errs)
    rows, trials = setting.units * rows_per_label, sample.trial[-1] + 1
    counts = sample.rng.multinomial(rows, chance, trials)
    effort = np.where(ways["judge"], focus, 1)
    gold = sample.rng.binomial(counts, setting.units / rows * effort / (effort @ chance))
    table = pl.DataFrame({"trial": range(trials)}).join(
        ways, how="cross", maintain_order="left_right"
    )
    labelled = table.with_columns(y="truth", eval_count=gold.ravel())
    return pl.concat([labelled, labelled.with_columns(y=None, eval_count=(counts - gold).ravel())])


def of_proxy(sample: Sample, metric: str, miss=(0.07, 0.07), trusts=False, **how) -> pl.DataFrame:
    """With `trusts`, take the judge's labels for true."""
    model = Model(sample.setting.prevalence)
    table = judged(sample, {"a": model}, miss, **how)
    if trusts:
        return covers(sample, table.with_columns(y="judge"), model.truth(metric), metric=metric)
    return covers(sample, table, model.truth(metric), metric=metric, proxy="judge")


def proxy_test(sample: Sample, metric: str, gain: float = 0) -> pl.DataFrame:
    """The two are equally good but for a `gain`. The judge shares half of a's mistakes."""
    a, b = opposites(sample.setting.prevalence, metric)
    b = Model(b.prevalence, FAIR + gain, b.cut)
    table = judged(sample, {"a": a, "b": b}, (0.03, 0.5))
    tests = pe.compare(table, "y", proxy="judge", metric=metric, by="trial", adjust=None)
    return tests.select(event=pl.col("p_value") < 0.05)


def of_ordered_classes(sample: Sample, kind: str) -> pl.DataFrame:
    """The positives are the top of five grades. A quarter are a grade off, and 1 in 30 random."""
    prevalence, places = sample.setting.prevalence, np.arange(5)
    shares = np.append((1 - prevalence) * np.array([0.4, 0.3, 0.2, 0.1]), prevalence)
    y = np.where(sample.y, 4, sample.rng.choice(4, sample.size, p=shares[:4] / (1 - prevalence)))
    noise, step = sample.noise(), sample.rng.choice([-1, 1], sample.size)
    near = (y + (noise < special.ndtri(1 / 30 + 1 / 4)) * step).clip(0, 4)
    a = np.where(noise < special.ndtri(1 / 30), sample.rng.choice(5, sample.size), near)
    steps = {-1: 1 / 8, 0: 3 / 4 - 1 / 30, 1: 1 / 8}
    slips = sum(chance * np.eye(5)[(places + step).clip(0, 4)] for step, chance in steps.items())
    cells = shares[:, None] * (slips + 1 / 30 / 5)
    distance = abs(places[:, None] - places) ** (1 if kind == "linear" else 2)
    truth = 1 - (cells * distance).sum() / (np.outer(shares, cells.sum(axis=0)) * distance).sum()
    options = {"average": "macro", "kappa_weights": kind, "labels": places.tolist()}
    return covers(sample, sample.table(y=y, a=a), truth, metric="kappa", **options)


def class_drift(sample: Sample, classes: int, shift: float = 0) -> pl.DataFrame:
    """Class k has 1/k² times the rows of class 1. The level is that of Holm's first step."""
    shares = 1 / np.arange(1, classes + 1) ** 2
    edges = special.ndtri(shares.cumsum()[:-1] / shares.sum())
    value = np.searchsorted(edges, sample.noise() + shift * (sample.slice == 0))
    table = sample.table(slice=sample.slice, a=value).cast({"a": pl.String})
    found = pe.drift(
        table, "a", slice="slice", adjust=None, level=1 - 0.05 / SLICES, **sample.options
    )
    found = found.filter(slice=0) if shift else found
    return found.group_by("trial").agg(event=pl.col("drifted").any())


PROXY_INTERVALS = (
    Study("Proxy, error rate", partial(of_proxy, metric="error_rate")),
    Study("Proxy, recall", partial(of_proxy, metric="recall")),
    Study("Proxy, precision", partial(of_proxy, metric="precision")),
    Study("Proxy, F1", partial(of_proxy, metric="f1")),
    Study("Proxy, MCC", partial(of_proxy, metric="mcc")),
    Study("Proxy that is 99% right, F1", partial(of_proxy, metric="f1", miss=(0.01, 0.01))),
    Study("Proxy that is a coin, recall", partial(of_proxy, metric="recall", miss=(0.5, 0.5))),
    Study("Proxy that errs with the model, F1", partial(of_proxy, metric="f1", miss=(0.03, 0.5))),
    Study(
        "Proxy's positives labelled 5 times as often, F1", partial(of_proxy, metric="f1", focus=5)
    ),
    Study(
        "Proxy on only twice the labelled rows, F1",
        partial(of_proxy, metric="f1", rows_per_label=2),
    ),
)
TRUSTED_PROXY = (
    Study("Proxy taken for true, error rate", partial(of_proxy, metric="error_rate", trusts=True)),
    Study("Proxy taken for true, F1", partial(of_proxy, metric="f1", trusts=True)),
)
PROXY_TESTS = tuple(
    Study(f"Proxy, {name}", partial(proxy_test, metric=m), partial(proxy_test, metric=m, gain=1))
    for name, m in (("two error rates", "error_rate"), ("two F1 scores", "f1"))
)
KAPPA_INTERVALS = tuple(
    Study(f"Kappa, {kind} weights", partial(of_ordered_classes, kind=kind))
    for kind in ("linear", "quadratic")
)
CLASS_DRIFT_TESTS = tuple(
    Study(
        f"Drift of {count} classes",
        partial(class_drift, classes=count),
        partial(class_drift, classes=count, shift=1),
    )
    for count in (2, 12)
)
