"""Many classes and many labels, on a tenth of the rows. scikit-learn gets its own kind of input."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from harness import Job
from scipy import sparse
from sklearn import metrics as sk
from tables import class_scores

import polars_eval as pe

CLASSES = 100


def multiclass(rows: int) -> Iterator[Job]:
    """scikit-learn has no calibration error, so it computes one number fewer."""
    df = class_scores(rows, CLASSES)
    y, p = df["y"].to_numpy(), df["p"].to_numpy()

    def sklearn() -> list[float]:
        hits = sk.accuracy_score(y, p.argmax(1)), sk.top_k_accuracy_score(y, p, k=3)
        return [*hits, sk.log_loss(y, p), sk.brier_score_loss(y, p)]

    def job(form: str, table: pl.DataFrame, scores: object) -> Job:
        return Job(
            f"`multiclass_metrics`, {rows:,} rows by {CLASSES} classes in {form}",
            lambda: pe.multiclass_metrics(table, "y", scores).row(0)[2:6],
            {"scikit-learn": sklearn},
            3,
        )

    yield job("lists", df.with_columns(pl.col("p").arr.to_list()), "p")
    wide = pl.from_numpy(p, orient="row")
    yield job("columns", wide.with_columns(df["y"]), dict(enumerate(wide.columns)))


def multilabel(rows: int) -> Iterator[Job]:
    """A row has three labels on average. The model finds 70% of them, and adds one at random."""
    rng = np.random.default_rng(0)
    actual = rng.random((rows, CLASSES), np.float32) < 0.03
    predicted = rng.random(actual.shape, np.float32) < np.where(actual, np.float32(0.7), 0.01)
    a, b = (sparse.csr_matrix(each.view(np.int8)) for each in (actual, predicted))
    lists = (pa.ListArray.from_arrays(m.indptr, m.indices.astype(np.int64)) for m in (a, b))
    df = pl.DataFrame(dict(zip(("y_true", "y_pred"), lists, strict=True)))

    def job(form: str, table: pl.DataFrame, average: str) -> Job:
        def sklearn() -> list[float]:
            options = {"average": average, "zero_division": 0}
            rates = sk.precision_recall_fscore_support(a, b, **options)[:3]
            whole = sk.accuracy_score(a, b), sk.hamming_loss(a, b)
            return [*whole, *rates, sk.jaccard_score(a, b, **options)]

        return Job(
            f"`multilabel_metrics`, {average}, {rows:,} rows by {CLASSES} {form} labels",
            lambda: pe.multilabel_metrics(table, average=average).row(0)[2:],
            {"scikit-learn": sklearn},
        )

    yield from (job("integer", df, average) for average in ("micro", "macro", "samples"))
    yield job("text", df.cast(pl.List(pl.String)), "micro")


def jobs(rows: int) -> Iterator[Job]:
    yield from multiclass(rows // 10)
    yield from multilabel(rows // 10)
