"""Choose between three models on a pandas frame, by AUC and by cost.

The data are scikit-learn's copy of Breast Cancer Wisconsin (Diagnostic), by W. Wolberg, N. Street
and O. Mangasarian (UCI Machine Learning Repository, CC BY 4.0). The costs are made up.
Run it with `python examples/model_selection.py`; it needs scikit-learn and pandas.
"""

import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import polars_eval as pe

pl.Config(float_precision=3, tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True)

data = load_breast_cancer(as_frame=True)
features = list(data.feature_names)
table = data.data.assign(y_true=data.target_names[data.target])
models = {
    "linear": make_pipeline(StandardScaler(), LogisticRegression()),
    "bayes": GaussianNB(),
    "stump": DecisionTreeClassifier(max_depth=1, random_state=0),
}
options = {"pos_label": "malignant", "metrics": "auc"}

# A miss costs ten false alarms, which `predict()` does not know. So each fold chooses a threshold.
priced = {"fp_cost": 1, "fn_cost": 10, "threshold": "best"}
result = pe.cross_validate(table, models, features, repeats=2, **options, **priced)
means = result.summary.filter(split="test").pivot("metric", index="model", values="mean")
print("How does each do on rows that it did not see?", means, sep="\n")

tests = result.compare("total_cost").select("model_a", "model_b", "p_adjusted", "better")
print("Which differences in cost are real?", tests, sep="\n")

curve = pe.cross_validate(table, models["linear"], features, train_sizes=[20, 100, 450], **options)
growth = curve.summary.filter(metric="auc").pivot("split", index="train_size", values="mean")
print("Would more rows help? `pe.plot.fit(curve)` draws this AUC.", growth, sep="\n")
