"""A miss costs the amount, a false alarm costs 5, and each country can review 500 alerts.

Which model, at which threshold? The transactions are synthetic.
"""

from pathlib import Path

import polars as pl

import polars_eval as pe

path = Path(__file__).parent.parent / "data" / "synthetic_transactions.parquet"
df = pl.read_parquet(path)
costs = {"fn_cost": "amount", "fp_cost": 5}

best = df.eval.best_threshold(
    "is_fraud",
    ["champion", "challenger"],
    metric="total_cost",
    at_most={"predicted_positives": 500},
    by="country",
    **costs,
)
print(best.select("country", "model", "threshold", "predicted_positives", "recall", "total_cost"))

con = pe.sql.connect()
con.read_parquet(str(path)).create_view("transactions")
cheapest = con.sql("""
    WITH scored AS (FROM transactions UNPIVOT INCLUDE NULLS (p FOR model IN (champion, challenger)))
    SELECT country, model, threshold, predicted_positives, total_cost
    FROM eval_best_threshold(
        'scored', is_fraud, p, metric := 'total_cost', fn_cost := amount, fp_cost := 5,
        at_most := {'predicted_positives': 500}, by := ['country', 'model']
    )
    QUALIFY total_cost = min(total_cost) OVER (PARTITION BY country)
    ORDER BY country
""")
print("The cheapest model in each country, from SQL:", cheapest.pl(), sep="\n")

# Flagging pays when p * amount >= (1 - p) * 5, so a large payment deserves a lower threshold.
single = df.eval.best_threshold("is_fraud", "challenger", metric="total_cost", **costs)
per_row = df.eval.cost("is_fraud", "challenger", threshold=5 / (5 + pl.col("amount")), **costs)
print(f"The best single threshold, chosen with hindsight, costs {single['total_cost'][0]:,.0f}.")
print(f"The threshold 5 / (5 + amount) costs {per_row['total_cost'][0]:,.0f}.")
