"""Grow a decision tree from too simple to too complex, then prune it on validation rows.

The data are scikit-learn's copy of Optical Recognition of Handwritten Digits, by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, CC BY 4.0). The task is to tell a 3 from the rest.
Run it with `python examples/tree_depth.py`; it needs scikit-learn.
"""

import polars as pl
from sklearn.datasets import load_digits
from sklearn.tree import DecisionTreeClassifier

import polars_eval as pe

pl.Config(tbl_rows=20, tbl_cols=12, tbl_width_chars=120, float_precision=3)
pl.Config(tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True)

digits = load_digits()
pixels = digits.feature_names
table = pl.DataFrame(digits.data, pixels).with_columns(y_true=pl.Series(digits.target == 3))


def grow(train, **options):
    return DecisionTreeClassifier(random_state=0, **options).fit(train[pixels], train["y_true"])


def predict(tree, rows):
    return rows.with_columns(y_pred=tree.predict(rows[pixels]))


parts = table.eval.holdout(test=0.25, validation=0.25, stratify="y_true")
train = parts.filter(split="train")
by_depth = pl.concat(
    predict(grow(train, max_depth=depth), parts).with_columns(depth=depth)
    for depth in (1, 2, 3, 4, 6, 8, 12)
)
print("A deeper tree always fits its training rows better, but not new ones:")
checked = pe.fit_check(by_depth, test="validation", by="depth")
print(
    checked.select(
        "depth",
        "baseline_error",
        "train_error",
        pl.col("test_error").alias("validation_error"),
        "ci_low",
        "verdict",
    )
)


def pruned_tree(train, validation, test):
    """Of all prunings of the full tree, keep the smallest with least validation error."""
    path = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(
        train[pixels], train["y_true"]
    )
    trees = [grow(train, ccp_alpha=alpha) for alpha in reversed(path.ccp_alphas)]
    best = min(
        trees, key=lambda tree: predict(tree, validation).select(pe.expr.error_rate()).item()
    )
    print(f"  kept {best.get_n_leaves()} of {trees[-1].get_n_leaves()} leaves")
    return best.predict(test[pixels])


print("\nIn each fold, validation rows choose the pruning and test rows only judge it:")
result = table.eval.cross_validate(pruned_tree, k=5, validation=0.25, metrics="error_rate")
print(result.summary)
print(result.predictions.eval.baseline().select("accuracy", "baseline_accuracy", "beats_baseline"))
