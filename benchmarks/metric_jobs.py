"""Metrics at a threshold, the ROC curve, and every score metric."""

from collections.abc import Iterator

import polarbearings as pb
import polars as pl
import polars_ds as pds
import scors
from harness import Job, close
from rapidstats import metrics as rs
from sklearn import metrics as sk
from tables import predictions

import polars_eval as pe

# The glossary metrics that polarbearings has. F1 comes first, and is the one compared.
PB_METRICS = (
    *(pb.f1_score, pb.accuracy, pb.balanced_accuracy, pb.precision, pb.recall, pb.specificity),
    *(pb.jaccard_score, pb.matthews_corrcoef, pb.cohens_kappa),
)


def at_threshold(name: str, df: pl.DataFrame, target: float, pos_label: str | None = None) -> Job:
    y = pl.col("y") if pos_label is None else pl.col("y") == pos_label

    def polars_ds() -> float:
        found = df.select(pds.query_confusion_matrix(y, "p", 0.5, all_metrics=True))
        return found.item()["f1"]

    peers = {
        "polars-ds": polars_ds,
        "polarbearings": lambda: df.select(metric(y, "p") for metric in PB_METRICS).item(0, 0),
        "rapidstats": lambda: rs.confusion_matrix(df.select(y)["y"], df["p"] >= 0.5).fbeta,
        "scikit-learn": lambda: sk.f1_score(df.select(y)["y"], df["p"] >= 0.5),
    }
    options = {"threshold": 0.5, "pos_label": pos_label}
    return Job(name, lambda: df.eval.metrics("y", "p", **options)["f1"][0], peers, target)


def confusion(df: pl.DataFrame) -> Job:
    def polarbearings() -> list[int]:
        cells = df.select(pb.confusion_matrix("y", "p")).item()
        return [cells[cell] for cell in ("tn", "fp", "fn", "tp")]

    return Job(
        "`confusion` at a threshold",
        lambda: df.eval.confusion("y", "p", threshold=0.5)["count"],
        {"polarbearings": polarbearings},
    )


def roc(df: pl.DataFrame) -> Job:
    def sklearn() -> tuple:
        return sk.roc_curve(df["y"], df["p"], drop_intermediate=False)[:2]

    def ours() -> list[pl.Series]:
        return df.eval.roc("y", "p").select("fpr", "tpr").get_columns()

    def polarbearings() -> list[pl.Series]:
        return pb.roc_curve(df, "y", "p").lazy().select("fpr", "tpr").collect().get_columns()

    def polars_ds() -> list[pl.Series]:
        curve = df.select(pds.query_tpr_fpr("y", "p").struct.unnest())
        return curve.select("fpr", "tpr").get_columns()

    def same_area(a: list, b: list) -> bool:
        return close(sk.auc(*a), sk.auc(*b))

    peers = {"polarbearings": polarbearings, "polars-ds": polars_ds, "scikit-learn": sklearn}
    return Job("`roc`", ours, peers, 4, same_area)


def average_precision(df: pl.DataFrame) -> Job:
    y, p, name = df["y"], df["p"], "average_precision"
    peers = {
        "scors": lambda: scors.average_precision(y.to_numpy(), p.to_numpy()),
        "rapidstats": lambda: rs.average_precision(y, p),
        "polarbearings": lambda: df.select(pb.average_precision("y", "p")).item(),
        "scikit-learn": lambda: sk.average_precision_score(y, p),
    }
    return Job(
        "Average precision", lambda: pe.score_metrics(df, "y", "p", select=name).item(), peers, 7
    )


def score_metrics(df: pl.DataFrame) -> Job:
    """Each peer computes those of our metrics that it has; all have the two that are compared."""
    y, p = df["y"], df["p"]
    of_pb = (pb.roc_auc, pb.average_precision, pb.log_loss, pb.brier_score)
    of_pb += (pb.expected_calibration_error,)
    of_rs = (rs.roc_auc, rs.average_precision, rs.max_ks, rs.brier_loss)
    of_sk = (sk.roc_auc_score, sk.average_precision_score, sk.log_loss, sk.brier_score_loss)
    peers = {
        "polarbearings": lambda: df.select(metric("y", "p") for metric in of_pb).row(0)[:2],
        "rapidstats": lambda: [metric(y, p) for metric in of_rs][:2],
        "scikit-learn": lambda: [metric(y, p) for metric in of_sk][:2],
    }
    compared = ("auc", "average_precision")
    return Job(
        "`score_metrics`", lambda: df.eval.score_metrics("y", "p")[compared].row(0), peers, 2.5
    )


def in_group_by(df: pl.DataFrame, groups: int) -> Iterator[Job]:
    def per_group(metric: pl.Expr):
        return lambda: df.group_by(f"g{groups}").agg(value=metric).sort(f"g{groups}")["value"]

    for name, options, peer in (
        ("f1", {"threshold": 0.5}, pb.f1_score),
        ("log_loss", {}, pb.log_loss),
        ("average_precision", {}, pb.average_precision),
    ):
        yield Job(
            f"`expr.{name}` in `group_by`, {groups:,} groups",
            per_group(getattr(pe.expr, name)("y", "p", **options)),
            {"polarbearings": per_group(peer("y", "p"))},
        )


def jobs(rows: int) -> Iterator[Job]:
    df = predictions(rows)
    yield at_threshold("`metrics` at a threshold", df, 2.5)
    text = df.with_columns(pl.col("y").replace_strict({0: "ok", 1: "fraud"}))
    yield at_threshold("`metrics` at a threshold, text labels", text, 1, "fraud")
    yield from (confusion(df), roc(df), average_precision(df), score_metrics(df))
    yield from in_group_by(df, 1_000)
    yield from in_group_by(df, 100_000)
