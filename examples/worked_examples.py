"""The classroom cases of classifier evaluation, two of which are often printed wrongly.

Run it with `python examples/worked_examples.py`.
"""

import polars as pl

import polars_eval as pe

pl.Config(tbl_rows=20, tbl_cols=12, tbl_width_chars=120, float_precision=6)
pl.Config(tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True)


def show(caption, table):
    print(f"\n{caption}\n{table}")


def predictions(tp=0, fn=0, fp=0, tn=0):
    """Spell a confusion matrix out as rows."""
    rows = [(1, 1)] * tp + [(1, 0)] * fn + [(0, 1)] * fp + [(0, 0)] * tn
    return pl.DataFrame(rows, ["y_true", "y_pred"], orient="row")


print("# Accuracy misleads")
always_zero = predictions(fn=10, tn=9990)
show(
    "A model that always says 0 is 99.9% accurate, and so is guessing the majority:",
    always_zero.eval.baseline().select("accuracy", "baseline_accuracy", "beats_baseline"),
)
show(
    "It finds none of class 1, whose precision is undefined:",
    always_zero.eval.class_metrics().select("label", "support", "precision", "recall", "f1"),
)

print("\n# The more accurate model costs more")
models = pl.concat(
    [
        predictions(tp=150, fn=40, fp=60, tn=250).with_columns(model=pl.lit("M1")),
        predictions(tp=250, fn=45, fp=5, tn=200).with_columns(model=pl.lit("M2")),
    ]
)
costs = models.eval.cost(tp_cost=-1, fn_cost=100, fp_cost=1, by="model")
show("A miss costs 100 and a false alarm 1:", costs.select("model", "accuracy", "total_cost"))

print("\n# A ROC curve with ties")
scored = pl.DataFrame(
    {
        "y_score": [0.95, 0.93, 0.87, 0.85, 0.85, 0.85, 0.76, 0.53, 0.43, 0.25],
        "y_true": [1, 1, 0, 0, 0, 1, 0, 1, 0, 1],
    }
)
show("No threshold can part the three rows at 0.85, so they are one step:", scored.eval.roc())
show("The area under the curve:", scored.eval.auc())
best = scored.eval.best_threshold(metric="informedness")
show("The best point by informedness:", best.select("threshold", "tp", "fp", "informedness"))
chosen = scored.eval.thresholds(at=[0.3, 0.5, 0.75])
show("Three chosen thresholds:", chosen.select("threshold", "tp", "fp"))

print("\n# The error rate and its interval")
show(
    "The errors in 40 tests at a true rate of 0.3 are binomial, with mean 12 and variance 8.4:",
    pe.error_distribution(40, 0.3).filter(pl.col("errors").is_between(9, 15)),
)
tested = predictions(tp=14, fn=6, fp=6, tn=14)
intervals = pl.concat(
    tested.eval.interval(method="normal", level=level).with_columns(level=level)
    for level in (0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99)
)
z = (pl.col("ci_high") - pl.col("estimate")) / pl.col("std_error")
show(
    "With 12 errors in 40, the normal interval is the rate plus or minus z standard errors:",
    intervals.select("level", "estimate", "std_error", "ci_low", "ci_high", z=z),
)

print("\n# Two models on separate test sets")
comparisons = pl.concat(
    pe.compare_rates(0.15, 30, 0.25, 5000, method="normal", level=level).with_columns(level=level)
    for level in (0.95, 0.8)
)
show(
    "An error of 0.15 on 30 rows against 0.25 on 5,000. The 95% interval holds zero, so neither\n"
    "model is better; it only seems so if the factor 1.96 is left out. At 80% it lies below zero:",
    comparisons.select(
        "level", "difference", "std_error", "ci_low", "ci_high", "p_value", "better"
    ),
)

print("\n# The evaluation loop")
# Synthetic rows: the label is x > 60, flipped in every ninth row.
x = pl.col("x")
table = pl.DataFrame({"x": range(120)}).with_columns(y_true=(x > 60) ^ (x % 9 == 0))


def nearest(train, rows, neighbours):
    """Predict the majority label among each row's nearest training rows."""
    pairs = rows.select(at="x").with_row_index().join(train, how="cross")
    votes = pl.col("y_true").bottom_k_by([(x - pl.col("at")).abs(), x], neighbours)
    return pairs.group_by("index").agg(votes.mean() > 0.5).sort("index")["y_true"]


def tuned(train, validation, test):
    """Let the validation rows choose the number of neighbours."""

    def errors(neighbours):
        return (nearest(train, validation, neighbours) != validation["y_true"]).sum()

    return nearest(train, test, min((1, 5, 15), key=errors))


loops = {
    "hold-out": {"test": 0.25},
    "repeated hold-out": {"test": 0.25, "repeats": 10},
    "repeated, with replacement": {"test": 0.25, "repeats": 10, "replace": True},
    "stratified 5-fold": {"k": 5},
    "leave-one-out": {"k": "loo"},
}
estimates = pl.concat(
    table.eval.cross_validate(
        tuned, validation=0.2, metrics="error_rate", **options
    ).summary.select(pl.lit(name).alias("loop"), "metric", "mean", "n_folds")
    for name, options in loops.items()
)
show("Each loop tunes on validation rows and averages over test rows:", estimates)

parts = table.eval.holdout(test=0.5, stratify="y_true")
train = parts.filter(split="train")
fits = pl.concat(
    parts.with_columns(y_pred=nearest(train, parts, neighbours), neighbours=neighbours)
    for neighbours in (1, 9, train.height)
)
show(
    "Overfitting is good on training rows only; underfitting is no better than the baseline:",
    fits.eval.fit_check(by="neighbours").select(
        "neighbours", "baseline_error", "train_error", "test_error", "verdict"
    ),
)
