"""Should the challenger replace the champion, and in which countries?

The transactions are synthetic.
"""

from pathlib import Path

import polars as pl

import polars_eval as pe

path = Path(__file__).parent.parent / "data" / "synthetic_transactions.parquet"
df = pl.read_parquet(path)
pl.Config(tbl_rows=20, tbl_cols=10, float_precision=4)
verdict = ("country", "estimate_a", "estimate_b", "ci_low", "ci_high", "p_adjusted", "better")

areas = df.eval.interval("is_fraud", ["champion", "challenger"], metric="auc", by="country")
print("Each model's AUC:", areas.select("country", "model", "n", "ci_low", "ci_high"), sep="\n")

# Overlapping intervals settle nothing, because both models saw the same payments: test the pairs.
# Each country is another chance of a false alarm, which Holm's correction allows for.
paired = {"a": "challenger", "b": "champion", "by": "country", "adjust": "holm"}
ranking = df.eval.compare("is_fraud", metric="auc", **paired)
print("Challenger (a) minus champion (b), in AUC:", ranking.select(verdict), sep="\n")

# A miss costs the amount and a false alarm 5. The threshold follows from those, not from this data.
costs = {"fn_cost": "amount", "fp_cost": 5, "threshold": 5 / (5 + pl.col("amount"))}
money = df.eval.compare("is_fraud", metric="mean_cost", **costs, **paired)
print("The same in cost per payment:", money.select(verdict), sep="\n")

# No significant difference is not proof of no harm. The interval says how much could be lost.
release = ranking.eval.gate(at_least={"ci_low": -0.01}, by="country")
print("Where the challenger loses at most 0.01 of AUC:", release, sep="\n")

con = pe.sql.connect()
con.read_parquet(str(path)).create_view("transactions")
winners = con.sql("""
    SELECT country, difference, p_adjusted, better
    FROM eval_compare(
        'transactions', is_fraud, challenger, champion,
        metric := 'auc', by := ['country'], adjust := 'holm'
    )
""")
print("The test of the AUC, from SQL:", winners.pl(), sep="\n")
