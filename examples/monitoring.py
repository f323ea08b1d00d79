"""Has this week got worse, and for whom?

A churn model scores the same customers again and again. The data is simulated: in week 9 a new
mobile app starts to mislead the model.
"""

import numpy as np
import polars as pl

import polars_eval as pe

rng, customers, visits = np.random.default_rng(2), 1_500, 30_000
activity = rng.lognormal(size=customers)
customer = rng.choice(customers, visits, p=activity / activity.sum())
week = rng.integers(1, 10, visits)
channel = rng.choice(["branch", "mobile", "phone", "web"], customers)[customer]
risk = rng.normal(-1, 1, customers)[customer] + rng.normal(size=visits)
misled = (week == 9) & (channel == "mobile")
seen = risk + rng.normal(0, 0.8, customers)[customer] + misled * rng.normal(2.5, 2, visits)
df = pl.DataFrame({"customer": customer, "week": week, "channel": channel}).with_columns(
    churned=rng.random(visits) < 1 / (1 + np.exp(-2 * risk)), score=1 / (1 + np.exp(-seen))
)
pl.Config(tbl_rows=20, tbl_cols=10, float_precision=3, tbl_hide_dataframe_shape=True)
model = {"y_true": "churned", "y_pred": "score", "threshold": 0.5}
shown = ("n_clusters", "estimate", "estimate_reference", "ci_low", "ci_high", "verdict")

# A customer whom the model misjudges is misjudged at every visit, so visits are not independent.
as_rows = df.eval.interval(**model).row(0, named=True)
as_customers = df.eval.interval(**model, cluster="customer").row(0, named=True)
for name, row in (("Taking visits as independent", as_rows), ("By customer", as_customers)):
    print(f"{name}, the error rate is from {row['ci_low']:.3f} to {row['ci_high']:.3f}.")

# Scores come at once, and labels later. The first four weeks are what the model was signed off on.
weeks = {"slice": "week", "reference": [1, 2, 3, 4], "cluster": "customer"}
moved = pe.drift(df, "score", **weeks)
print("Have the scores moved?", moved.select("week", "psi", "ks", "drifted"), sep="\n")

worse = df.eval.compare_slices(**model, **weeks)
print("Has any week got worse?", worse.select("week", *shown), sep="\n")

# Each channel is set against its own past, as some are always harder than others.
latest = df.filter(pl.col("week").is_in([1, 2, 3, 4, 9]))
whom = latest.eval.compare_slices(**model, **weeks, by="channel")
print("For whom?", whom.select("channel", *shown), sep="\n")
