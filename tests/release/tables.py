"""The tables that the released calls name. Add tables freely, but change none."""

import functools

import polars as pl
from release.stored import ROOT

# What each release's stored tally counts: the first rows of `cancer`, with these arguments.
TALLIED_ROWS = 300
TALLY = {"y_score": "y_score", "y_pred": "y_pred", "digits": 2, "weight": "copies"}
TALLY |= {"mean": ["share"], "by": ["site"]}


@functools.cache
def tables():
    row = pl.col("id")
    payments, cancer, digits = (
        pl.read_parquet(ROOT / "data" / f"{name}.parquet")
        for name in ("synthetic_transactions", "breast_cancer", "digits")
    )
    payments = payments.with_columns(
        copies=row % 4,
        customer=row % 97,
        half=pl.when(row % 2 == 0).then(pl.lit("even")).otherwise(pl.lit("odd")),
        flagged=pl.col("challenger") >= 0.1,
        gappy=pl.when(row % 11 != 0).then("champion"),
    )
    cancer = cancer.with_columns(
        y_true=(pl.col("diagnosis") == "malignant").cast(pl.Int64),
        y_pred=(pl.col("logistic") >= 0.5).cast(pl.Int64),
        y_score="logistic",
        a=(pl.col("logistic") >= 0.5).cast(pl.Int64),
        b=(pl.col("naive_bayes") >= 0.5).cast(pl.Int64),
        tied=(pl.col("naive_bayes") * 8).floor() / 8,
        copies=row % 4,
        share=(row % 7 + 1) / 8,
        site=pl.when(row % 3 != 0).then(pl.format("site {}", row % 3)),
        split=pl.when(row % 4 == 0).then(pl.lit("test")).otherwise(pl.lit("train")),
    )
    digits = digits.with_columns(
        copies=row % 4, rival=pl.when(row % 23 == 0).then(row % 10).otherwise("predicted")
    )
    prices = [(a, p, float(abs(a - p))) for a in range(10) for p in range(10)]
    return {
        "payments": payments,
        "cancer": cancer,
        "digits": digits,
        "few": cancer.filter(row.is_between(36, 47)),
        "rows": payments.head(400).select(
            "id", "country", "customer", "is_fraud", day=pl.col("day") + pl.duration(days=row // 9)
        ),
        "lists": digits.select(
            "digit",
            "copies",
            scores=pl.concat_list(f"p_{digit}" for digit in range(10)),
            tags=pl.concat_list("digit", row % 3 + 10),
            guessed=pl.concat_list("predicted", row % 4 + 10),
        ),
        "stakes": pl.DataFrame({"actual": [0, 1], "predicted": [1, 0], "cost": [1.0, 4.0]}),
        "prices": pl.DataFrame(prices, ["actual", "predicted", "cost"], orient="row"),
        "results": pl.DataFrame(
            {
                "task": ["x"] * 5 + ["y"] * 5,
                "new": [0.91, 0.88, 0.93, 0.9, 0.92, 0.71, 0.75, 0.69, 0.74, 0.7],
                "old": [0.87, 0.86, 0.88, 0.89, 0.86, 0.72, 0.71, 0.7, 0.75, 0.68],
            }
        ),
    }
