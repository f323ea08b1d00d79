"""The AUC: the headline case, and the shapes of data on which we must not lose."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polarbearings as pb
import polars as pl
import polars_ds as pds
import rapidstats
import scors
from harness import Job
from sklearn.metrics import roc_auc_score
from tables import predictions

import polars_eval as pe


def whole(name: str, df: pl.DataFrame, target: float = 1, pos_label: str | None = None) -> Job:
    y = pl.col("y") if pos_label is None else pl.col("y") == pos_label
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(df.select(y)["y"], df["p"]),
        "polarbearings": lambda: df.select(pb.roc_auc(y, "p")).item(),
        "polars-ds": lambda: df.select(pds.query_roc_auc(y, "p")).item(),
        "scors": lambda: scors.roc_auc(df.select(y)["y"].to_numpy(), df["p"].to_numpy()),
        "scikit-learn": lambda: roc_auc_score(df.select(y)["y"], df["p"]),
    }
    return Job(name, lambda: df.eval.auc("y", "p", pos_label=pos_label)["auc"][0], peers, target)


def grouped(df: pl.DataFrame, groups: int, target: float = 1, *, aggregate: bool = False) -> Job:
    key = f"g{groups}"

    def per_group(metric: pl.Expr) -> pl.Series:
        return df.group_by(key).agg(auc=metric).sort(key)["auc"]

    peers = {
        "polarbearings": lambda: per_group(pb.roc_auc("y", "p")),
        "polars-ds": lambda: per_group(pds.query_roc_auc("y", "p")),
    }
    if aggregate:
        name = f"`expr.auc` in `group_by`, {groups:,} groups"
        return Job(name, lambda: per_group(pe.expr.auc("y", "p")), peers, target)
    name = f"`auc` by {groups:,} groups"
    return Job(name, lambda: df.eval.auc("y", "p", by=key)["auc"], peers, target)


def weighted(df: pl.DataFrame) -> Job:
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(df["y"], df["p"], df["w"]),
        "polarbearings": lambda: df.select(pb.roc_auc("y", "p", weight="w")).item(),
        "scikit-learn": lambda: roc_auc_score(df["y"], df["p"], sample_weight=df["w"]),
    }
    return Job("`auc`, weighted", lambda: df.eval.auc("y", "p", weight="w")["auc"][0], peers, 3.5)


def from_parquet(path: Path) -> Job:
    scan = pl.scan_parquet(path)
    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(*scan.select("y", "p").collect()),
        "polarbearings": lambda: scan.select(pb.roc_auc("y", "p")).collect().item(),
        "polars-ds": lambda: scan.select(pds.query_roc_auc("y", "p")).collect().item(),
    }
    return Job(
        "`auc`, lazy Parquet scan", lambda: scan.eval.auc("y", "p").collect()["auc"][0], peers
    )


def jobs(rows: int) -> Iterator[Job]:
    df, p = predictions(rows), pl.col("p")
    headline = whole("`auc`", df, 8)
    yield headline
    sort = {"sort": lambda: df["p"].sort()}
    yield Job("`auc` beside a bare sort of the scores", headline.ours, sort, None, lambda *_: True)
    yield weighted(df)
    yield from (grouped(df, 10), grouped(df, 1_000, 4.5), grouped(df, 100_000))
    yield from (grouped(df, 1_000, 2, aggregate=True), grouped(df, 100_000, aggregate=True))
    for digits, target in ((1, 1.2), (2, 1), (4, 1)):
        rounded = df.with_columns(p.round(digits))
        yield whole(f"`auc`, scores rounded to {10**-digits:g}", rounded, target)
    yield whole("`auc`, Float32", df.with_columns(p.cast(pl.Float32)))
    yield whole("`auc`, negative scores", df.with_columns((p / (1 - p)).log()), 7)
    yield whole("`auc`, sorted input", df.select("y", "p").sort("p"))
    text = pl.col("y").replace_strict({0: "ok", 1: "fraud"})
    yield whole("`auc`, text labels", df.with_columns(text), pos_label="fraud")
    for share in (0.001, 0.5):
        yield whole(f"`auc`, {share:.1%} positives", predictions(rows, share))
    with tempfile.TemporaryDirectory() as folder:
        df.write_parquet(path := Path(folder) / "predictions.parquet")
        yield from_parquet(path)
