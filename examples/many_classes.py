"""Ten classes' probabilities for handwritten digits, and shortlists made from them."""

from pathlib import Path

import polars as pl

import polars_eval as pe

digits = pl.read_parquet(Path(__file__).parents[1] / "data" / "digits.parquet")
df = digits.select("digit", p=pl.concat_list(f"p_{digit}" for digit in range(10)))

overall = pe.multiclass_metrics(df, "digit", "p", top_k=3)
print("How often is the digit first, or among the first three?", overall, sep="\n")

hardest = pe.multiclass_metrics(df, "digit", "p", by="digit").top_k(3, by="log_loss")
print("Which digits are hardest?", hardest.select("digit", "accuracy", "log_loss"), sep="\n")

ranked = pe.multiclass_auc(df, "digit", "p", per_class=True).bottom_k(3, by="average_precision")
print("Which are ranked worst? `pe.plot.pr(df, 'digit', 'p')` draws all ten.", ranked, sep="\n")

# A shortlist of every digit that is likely enough is a set of labels.
cuts = {f"over {cut:.0%}": pl.element() > cut for cut in (0.5, 0.1, 0.01)}
lists = [pl.col("p").list.eval(kept.arg_true()).alias(name) for name, kept in cuts.items()]
shortlists = pe.multilabel_metrics(df, pl.concat_list("digit"), lists)
print("What does a longer shortlist buy?", shortlists["model", "precision", "recall"], sep="\n")
