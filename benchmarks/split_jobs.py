"""Splits. The peers shuffle differently, so two splits agree when they are as well balanced."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from harness import Job
from sklearn import model_selection as sk
from tables import predictions

import polars_eval as pe


def folds(name: str, df: pl.DataFrame, peer, target: float, **options: str) -> Job:
    y = df[options.get("stratify", "y")].to_numpy()
    groups = df[options["groups"]].to_numpy() if "groups" in options else None
    strata = np.unique(y, return_inverse=True)[1] * ("stratify" in options)
    unit = 1 if groups is None else np.bincount(groups).max()

    def imbalance(tests: list[np.ndarray]) -> int:
        counts = [np.bincount(strata[test], minlength=strata.max() + 1) for test in tests]
        return np.ptp(counts, axis=0).max()

    def as_balanced(ours: pl.DataFrame, theirs: list) -> bool:
        tests = [test for _, test in pe.cv(ours)]
        whole = groups is None or ours.n_unique([options["groups"], "fold"]) == len(set(groups))
        limit = max(unit, imbalance([test for _, test in theirs]))
        return whole and len(tests) == len(theirs) and imbalance(tests) <= limit

    peers = {"scikit-learn": lambda: list(peer.split(y, y, groups))}
    return Job(name, lambda: df.eval.kfold(**options), peers, target, as_balanced)


def holdout(name: str, df: pl.DataFrame) -> Job:
    y, peer = df["y"].to_numpy(), sk.StratifiedShuffleSplit(1, test_size=0.2, random_state=0)

    def same_sizes(ours: pl.DataFrame, theirs: tuple) -> bool:
        a, b = np.bincount(ours.filter(split="test")["y"]), np.bincount(y[theirs[1]])
        return np.abs(a - b).max() <= 1

    peers = {"scikit-learn": lambda: next(peer.split(y, y))}
    return Job(name, lambda: df.eval.holdout(stratify="y"), peers, 1, same_sizes)


def time_folds(name: str, rows: int) -> Job:
    """The peer reads no times: it takes the rows to be sorted, and without ties."""
    df = pl.DataFrame({"t": range(rows)})
    times = df["t"].to_numpy()

    def same_rows(ours: pl.DataFrame, theirs: list) -> bool:
        pairs = zip(pe.cv(ours), theirs, strict=True)
        return all(np.array_equal(a[i] % rows, b[i]) for a, b in pairs for i in (0, 1))

    peers = {"scikit-learn": lambda: list(sk.TimeSeriesSplit().split(times))}
    return Job(name, lambda: df.eval.time_folds("t"), peers, 1, same_rows)


def jobs(rows: int) -> Iterator[Job]:
    shuffled = {"shuffle": True, "random_state": 0}
    stratified, plain = sk.StratifiedKFold(**shuffled), sk.KFold(**shuffled)
    both = {"stratify": "y", "groups": "g"}

    df = predictions(rows)
    yield folds("stratified `kfold`", df, stratified, 2, stratify="y")
    yield folds("`kfold`", df, plain, 1)
    yield holdout("stratified `holdout`", df)
    df = df.head(rows // 10).with_columns(g=pl.col("g100000") % (rows // 100))
    name = f"stratified `kfold`, {df.height:,} rows in {rows // 100:,} groups"
    yield folds(name, df, sk.StratifiedGroupKFold(), 20, **both)

    df = predictions(1_000).with_columns(g=pl.col("g1000") % 100)
    yield folds("stratified `kfold`, 1,000 rows", df, stratified, 1, stratify="y")
    yield folds("`kfold`, 1,000 rows", df, plain, 1)
    yield folds("`kfold` of 100 groups, 1,000 rows", df, sk.GroupKFold(), 1, groups="g")
    name = "stratified `kfold` of 100 groups, 1,000 rows"
    yield folds(name, df, sk.StratifiedGroupKFold(), 1, **both)
    yield holdout("stratified `holdout`, 1,000 rows", df)
    yield time_folds("`time_folds`, 1,000 rows", 1_000)
