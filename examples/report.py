"""Write a report on two fraud models, and draw the picture in the README.

    python examples/report.py [FOLDER]

The files go to FOLDER, or else to a new temporary one. The transactions are synthetic.
"""

import sys
import tempfile
from pathlib import Path

import altair as alt
import polars as pl

import polars_eval as pe

folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp())
folder.mkdir(parents=True, exist_ok=True)
payments = pl.read_parquet(Path(__file__).parents[1] / "data" / "synthetic_transactions.parquet")
models = ["champion", "challenger"]
# Reviewing an honest payment costs 5, and a missed fraud costs its amount.
costs = {"fp_cost": 5, "fn_cost": "amount"}

path = pe.report(
    payments,
    "is_fraud",
    models,
    path=folder / "report.html",
    threshold=0.05,
    by="country",
    title="Fraud models on synthetic transactions",
    **costs,
)
print(path)

# A plot is an Altair chart, so Altair can resize it, combine it and save it.
roc = pe.plot.roc(payments, "is_fraud", models).properties(width=300, height=300)
cost = pe.plot.cost(payments, "is_fraud", models, **costs)
cost = cost.properties(width=400, height=300, title=alt.Title("Cheapest threshold", offset=10))
both = alt.hconcat(roc, cost, spacing=36)
both.save(folder / "roc-and-cost.png", scale_factor=1.25)
print(folder / "roc-and-cost.png")
