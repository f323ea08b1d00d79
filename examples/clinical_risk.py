"""Two models rank tumours almost equally well. Can a doctor act on their probabilities?"""

from pathlib import Path

import polars as pl

import polars_eval as pe

df = pl.read_parquet(Path(__file__).parent.parent / "data" / "breast_cancer.parquet")
malignant, models = pl.col("diagnosis") == "malignant", ["logistic", "naive_bayes"]

print(pe.score_metrics(df, malignant, models, select=["auc", "brier"]))

# A slope below 1 means scores that are too extreme. Scores of exactly 0 or 1 are clipped here,
# since a wrong one leaves no slope to find.
clipped = [pl.col(model).clip(1e-6, 1 - 1e-6) for model in models]
fit = pe.calibration_fit(df, malignant, clipped, details=True)
print(fit.select("model", "slope", "slope_low", "slope_high", "miscalibration"))

# Mend the extreme scores on half of the rows, and judge that on the other half.
fitting, judging = df.gather_every(2), df.gather_every(2, offset=1)
curve = pe.calibrator(fitting, malignant, "naive_bayes", method="sigmoid")
mended = ["naive_bayes", curve.expr("naive_bayes").alias("mended")]
print(pe.score_metrics(judging, malignant, mended, select=["auc", "log_loss"]))

bands = pe.calibration(df, malignant, models, edges=[0.01, 0.99], level=0.95)
print(bands.select("model", "bin_low", "bin_high", "mean_score", "ci_low", "ci_high"))

# Who would take a biopsy from a risk of 2% up accepts 49 needless ones for each cancer found.
benefit = pe.net_benefit(df, malignant, models, at=[0.02, 0.1, 0.3])
print(benefit.select("model", "threshold", "net_benefit", "treat_all"))
