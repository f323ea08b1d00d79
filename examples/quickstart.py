"""Should a new fraud model replace the old one, and at which threshold?"""

from pathlib import Path

import polars as pl

import polars_eval as pe

df = pl.read_parquet(Path(__file__).parent.parent / "data" / "synthetic_transactions.parquet")
costs = {"fn_cost": "amount", "fp_cost": 5}  # a miss loses the payment, and a review costs 5

test = df.eval.compare("is_fraud", "challenger", "champion", metric="auc")
best = df.eval.best_threshold(
    "is_fraud",
    ["champion", "challenger"],
    metric="total_cost",
    select=["recall", "precision", "total_cost"],
    **costs,
)
cut = best["threshold"][1]
matrix = df.eval.confusion("is_fraud", "challenger", threshold=cut, wide=True)
with pe.sql.connect() as con:
    in_sql = con.sql(
        "SELECT country, n, recall, precision "
        f"FROM eval_metrics('df', is_fraud, challenger, threshold := {cut}, by := ['country'])"
    ).pl()

with pl.Config(
    tbl_formatting="NOTHING",
    tbl_hide_dataframe_shape=True,
    tbl_hide_column_data_types=True,
    float_precision=3,
):
    print("Does the challenger rank fraud better? (AUC, by a paired test)")
    print(test.select("estimate_a", "estimate_b", "ci_low", "ci_high", "better"))
    print("\nWhere should each threshold go, and what will the mistakes cost?")
    print(best)
    print("\nWhich mistakes does the challenger make there?")
    print(matrix)
    print("\nIs it as good in every country? (the same verbs, in SQL)")
    print(in_sql)
