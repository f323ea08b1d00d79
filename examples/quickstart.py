"""Evaluate a real model's out-of-fold predictions, in Polars and again in SQL."""

from pathlib import Path

import polars as pl

import polars_eval as pe

path = Path(__file__).parent.parent / "data" / "breast_cancer.parquet"
df = pl.read_parquet(path)
con = pe.sql.connect()
con.read_parquet(str(path)).create_view("preds")
pl.Config.set_tbl_rows(6)


def show(title: str, in_polars: pl.DataFrame, query: str) -> None:
    print(f"\n== {title}\nPolars:", in_polars, f"SQL: {query}", con.sql(query).pl(), sep="\n")


show(
    "Which mistakes does it make?",
    df.eval.confusion("diagnosis", "logistic", threshold=0.5, pos_label="malignant"),
    "FROM eval_confusion('preds', diagnosis, logistic, threshold := 0.5, pos_label := 'malignant')",
)
show(
    "How well does it rank?",
    df.eval.roc("diagnosis", "logistic", pos_label="malignant"),
    "FROM eval_roc('preds', diagnosis, logistic, pos_label := 'malignant')",
)
show(
    "What do its mistakes cost, if a miss is 20 times a false alarm?",
    df.eval.cost(
        "diagnosis", "logistic", threshold=0.5, pos_label="malignant", fp_cost=1, fn_cost=20
    ),
    "FROM eval_cost('preds', diagnosis, logistic, threshold := 0.5, pos_label := 'malignant',"
    " fp_cost := 1, fn_cost := 20)",
)
show(
    "Five stratified folds, the same in both engines",
    df.eval.kfold(5, stratify="diagnosis", key="id"),
    "FROM eval_kfold('preds', k := 5, stratify := diagnosis, key := ['id'])",
)
