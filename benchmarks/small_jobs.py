"""Calls on 1,000 rows, where the fixed cost counts. scikit-learn is handed NumPy arrays."""

from collections.abc import Iterator

import polars as pl
from harness import Call, Job
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from tables import predictions

import polars_eval as pe


def jobs(_: int) -> Iterator[Job]:
    df = predictions(1_000).with_columns(
        pred=(pl.col("p") >= 0.5).cast(pl.Int64), guess=(pl.col("g10") + pl.col("y")) % 10
    )
    y, p, pred, label, guess = (df[name].to_numpy() for name in ("y", "p", "pred", "g10", "guess"))
    of_scores = (sk.roc_auc_score, sk.average_precision_score, sk.log_loss, sk.brier_score_loss)
    calls = {
        "`auc`": (lambda: pe.auc(df, "y", "p")["auc"][0], lambda: sk.roc_auc_score(y, p)),
        "`expr.auc`": (
            lambda: df.select(pe.expr.auc("y", "p")).item(),
            lambda: sk.roc_auc_score(y, p),
        ),
        "`expr.f1`": (
            lambda: df.select(pe.expr.f1("y", "pred")).item(),
            lambda: sk.f1_score(y, pred),
        ),
        "`metrics`": (lambda: pe.metrics(df, "y", "pred")["f1"][0], lambda: sk.f1_score(y, pred)),
        "`metrics`, macro average of 10 classes": (
            lambda: pe.metrics(df, "g10", "guess", average="macro")["f1"][0],
            lambda: sk.f1_score(label, guess, average="macro"),
        ),
        "`class_metrics`, 10 classes": (
            lambda: pe.class_metrics(df, "g10", "guess")["f1"],
            lambda: sk.precision_recall_fscore_support(label, guess)[2],
        ),
        "`confusion`": (
            lambda: pe.confusion(df, "y", "pred")["count"],
            lambda: sk.confusion_matrix(y, pred).ravel(),
        ),
        "`roc`": (
            lambda: pe.roc(df, "y", "p")["tpr"],
            lambda: sk.roc_curve(y, p, drop_intermediate=False)[1],
        ),
        "`pr`": (
            lambda: pe.pr(df, "y", "p")["recall"],
            lambda: sk.precision_recall_curve(y, p)[1][::-1],
        ),
        "`calibration`": (
            lambda: pe.calibration(df, "y", "p")["positive_rate"],
            lambda: calibration_curve(y, p, n_bins=10)[0],
        ),
        "`score_metrics`": (
            lambda: pe.score_metrics(df, "y", "p").row(0, named=True)["log_loss"],
            lambda: [metric(y, p) for metric in of_scores][2],
        ),
    }
    for name, (ours, sklearn) in calls.items():
        yield Job(f"{name}, 1,000 rows", ours, {"scikit-learn": sklearn})
    for name, bare in by_hand(df).items():
        yield Job(f"{name}, 1,000 rows, beside bare Polars", calls[name][0], {"Polars": bare}, None)


def by_hand(df: pl.DataFrame) -> dict[str, Call]:
    """One lazy query each, with no checks and only the compared column: Polars' own fixed cost."""
    y, p, rows = pl.col("y"), pl.col("p"), df.lazy()

    def confusion() -> pl.Series:
        return rows.group_by("y", "pred").len().sort("y", "pred").collect()["len"]

    def roc() -> pl.Series:
        steps = rows.sort(p, descending=True).select(p, y.cum_sum() / y.sum())
        return steps.filter(p.is_last_distinct()).select(pl.lit(0.0).append(y)).collect()[:, 0]

    def calibration() -> pl.Series:
        return rows.group_by(bin=(p * 10).floor()).agg(y.mean()).sort("bin").collect()["y"]

    return {"`confusion`": confusion, "`roc`": roc, "`calibration`": calibration}
