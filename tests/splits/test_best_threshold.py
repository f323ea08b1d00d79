"""Thresholds chosen inside the loop or by a scorer, and the loop's test rows side by side."""

import math
import pickle

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from support.engines import assert_same

import polars_eval as pe

RNG = np.random.default_rng(0)
X = RNG.normal(size=300)
ROWS = pl.DataFrame(
    {
        "id": range(300),
        "x": X,
        "y_true": (RNG.random(300) < expit(2 * X - 1)).astype(int),
        "amount": RNG.integers(1, 20, 300),
        "w": RNG.integers(1, 4, 300),
        "customer": RNG.integers(0, 60, 300),
        "day": RNG.integers(0, 50, 300),
    }
)
COSTS = {"fp_cost": 1, "fn_cost": "amount"}
MODELS = {"linear": LogisticRegression(), "bayes": GaussianNB()}


def test_each_fold_takes_the_cheapest_threshold_of_its_validation_rows():
    split = ROWS.eval.kfold(3, validation=0.3)
    result = split.eval.cross_validate(
        LogisticRegression(), ["x"], threshold="best", weight="w", **COSTS
    )
    assert result.predictions.columns[-3:] == ["y_pred", "y_score", "threshold"]
    for (fold,), tested in result.predictions.group_by("fold"):
        others = split.filter(pl.col("fold") != fold)
        train, held = others.filter(~pl.col("is_validation")), others.filter("is_validation")
        model = LogisticRegression().fit(train[["x"]], train["y_true"], train["w"].to_numpy())

        def cost(rows, limit, model=model):
            flagged = model.predict_proba(rows[["x"]])[:, 1] >= limit - 1e-12
            y, amount, w = rows["y_true", "amount", "w"].to_numpy().T
            return w @ np.where(y, amount * ~flagged, flagged)

        limits = sorted(model.predict_proba(held[["x"]])[:, 1], reverse=True)
        best = min(limits, key=lambda limit, held=held, cost=cost: cost(held, limit))
        assert tested["threshold"].unique().item() == pytest.approx(best)
        priced = result.folds.filter(fold=fold, split="test", metric="total_cost")
        assert priced["value"].item() == cost(tested, best)


SPLITS = {
    "folds": (ROWS, {}),
    "hold-out": (ROWS, {"test": 0.3, "repeats": 2}),
    "groups": (ROWS, {"groups": "customer"}),
    "time": (ROWS, {"time": "day", "k": 2}),
    "own folds": (ROWS.eval.kfold(3), {}),
    "own parts": (ROWS.eval.holdout(validation=0.2), {}),
    "pandas": (ROWS.to_pandas(), {"validation": 0.4}),
}


@pytest.mark.parametrize("name", SPLITS)
def test_the_rows_that_choose_neither_fit_nor_test(name):
    frame, options = SPLITS[name]
    seen = []

    def model(train, validation, test):
        seen.append([set(part["id"]) for part in (train, validation, test)])
        return test["x"]

    result = pe.cross_validate(frame, model, threshold="best", metrics=["auc", "f1"], **options)
    folds = result.predictions.partition_by("repeat", "fold")
    for (train, validation, unseen), tested in zip(seen, folds, strict=True):
        held = ROWS[sorted(unseen - set(tested["id"]))]
        assert not validation | (train & unseen)
        share = len(held) / (len(held) + len(train))
        assert share == pytest.approx(options.get("validation", 0.2), abs=0.1)
        best = held.eval.best_threshold(y_score="x", metric="f1")["threshold"].item()
        assert tested["y_pred"].to_list() == (tested["x"] >= best).to_list()
        if name == "groups":
            assert not set(held["customer"]) & set(ROWS[list(train)]["customer"])
        if name == "time":
            assert ROWS[list(train)]["day"].max() < held["day"].min() < tested["day"].min()


def test_text_labels_and_a_table_of_costs_choose_alike():
    named = ROWS.with_columns(pl.col("y_true").replace_strict({0: "good", 1: "bad"}))
    options = {"threshold": "best", "stratify": False}
    costs = {"bad": {"good": 5}, "good": {"bad": 1}}
    found = named.eval.cross_validate(MODELS, ["x"], pos_label="bad", costs=costs, **options)
    expected = ROWS.eval.cross_validate(MODELS, ["x"], fp_cost=1, fn_cost=5, **options)
    assert_same(found.summary, expected.summary)


def test_on_german_credit_a_chosen_threshold_is_far_cheaper(reference):
    loans = pl.read_csv(reference / "german_credit.csv")
    table = loans.drop("class").to_dummies(pl.selectors.string())
    table = table.select((pl.all() - pl.all().mean()) / pl.all().std())
    options = {"pos_label": "bad", "fp_cost": 1, "fn_cost": 5, "metrics": "mean_cost"}
    rows = table.with_columns(y_true=loans["class"])

    def cost(threshold):
        result = rows.eval.cross_validate(
            LogisticRegression(), table.columns, threshold=threshold, **options
        )
        return result.summary.filter(split="test")["mean"].item()

    assert cost("best") < 0.65 < 0.8 < cost(None)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (ROWS, {"threshold": "auto"}, "pass a number or 'best'"),
        (ROWS, {"metrics": ["auc", "recall"]}, "how the two errors compare"),
        (ROWS, {"metrics": "f1", "average": "macro"}, "how the two errors compare"),
        (ROWS, {"y_true": "w"}, "needs two classes"),
        (ROWS.eval.holdout(), {}, "validation rows of both classes"),
        (ROWS.with_columns(w=pl.col("y_true")), {"weight": "w"}, "validation rows of both"),
    ],
)
def test_a_threshold_that_cannot_be_chosen_is_refused(frame, options, message):
    with pytest.raises(pe.EvalError, match=message):
        frame.eval.cross_validate(lambda *parts: parts[2]["x"], **{"threshold": "best", **options})


def test_a_scorer_gives_precision_at_a_recall():
    features, y, w = ROWS[["x"]], ROWS["y_true"].to_numpy(), ROWS["w"].to_numpy()
    model = LogisticRegression().fit(features, y)
    scores = model.predict_proba(features)[:, 1]
    scoring = pickle.loads(pickle.dumps(pe.scorer("precision", at_least={"recall": 0.9})))
    precision, recall, _ = sk.precision_recall_curve(y, scores, sample_weight=w)
    assert scoring(model, features, y, w) == pytest.approx(precision[recall >= 0.9].max())
    fpr, tpr, _ = sk.roc_curve(y, scores, drop_intermediate=False)
    found = pe.scorer("miss_rate", at_most={"fpr": 0.1})(model, features, y)
    assert found == pytest.approx(tpr[fpr <= 0.1].max() - 1)
    cheapest = pe.scorer("total_cost", at_least={}, fp_cost=1, fn_cost=5)(model, features, y)
    assert cheapest == pytest.approx(-min(fpr * (1 - y).sum() + 5 * (1 - tpr) * y.sum()))
    assert math.isnan(pe.scorer("f1", at_least={"tp": 999})(model, features, y))
    search = GridSearchCV(model, {"C": [0.1, 1]}, scoring=scoring, cv=2).fit(features, y)
    assert y.mean() < search.best_score_ < 1


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("auc", {"at_least": {"recall": 0.9}}, "'auc'"),
        ("f1", {"at_least": {"recal": 0.9}}, "'recal'"),
        ("f1", {"at_most": 0.9}, "pass a mapping"),
        ("f1", {"at_least": {"recall": 0.9}, "threshold": 0.5}, "'threshold' is not an option"),
    ],
)
def test_a_scorer_checks_its_bounds_when_it_is_made(metric, options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.scorer(metric, **options)


def test_wide_has_each_models_scores_beside_their_rows():
    result = ROWS.eval.cross_validate(MODELS, ["x"], repeats=2, train_sizes=[0.5, 1.0])
    keys = ["repeat", "fold", "train_size"]
    assert result.wide().columns == [*ROWS.columns, *keys, "eval_row", *MODELS]
    for values in ("y_score", "y_pred"):
        expected = result.predictions.pivot("model", index=["id", *keys], values=values)
        assert_same(result.wide(values)[expected.columns], expected)
    assert result.wide()["eval_row"].to_list() == result.wide()["id"].to_list()


def test_wide_of_one_model_of_many_classes_and_of_no_scores():
    many = ROWS.eval.cross_validate(GaussianNB(), ["x"], "w", metrics="log_loss")
    loss = many.wide().eval.multiclass_metrics("w", labels=[1, 2, 3], by="fold")["log_loss"]
    assert loss.to_list() == pytest.approx(many.folds.filter(split="test")["value"].to_list())
    rules = ROWS.eval.cross_validate({"x": lambda *parts: parts[2]["x"] > 0})
    assert rules.wide().sort("id")["x"].to_list() == (ROWS["x"] > 0).to_list()
    with pytest.raises(pe.EvalError, match="use 'y_pred'"):
        rules.wide("y_score")
    with pytest.raises(pe.EvalError, match="give it another name"):
        ROWS.eval.cross_validate({"y_true": GaussianNB()}, ["x"]).wide()


@pytest.mark.parametrize(
    ("frame", "options", "cluster"),
    [
        (ROWS, {"repeats": 2, "k": 2}, "id"),
        (ROWS.eval.kfold(2, repeats=2), {}, "id"),
        (ROWS, {"groups": "customer", "k": 2}, "customer"),
        (ROWS, {"k": 2, "train_sizes": [0.5, 1.0]}, None),
    ],
)
def test_the_report_counts_a_rows_repeats_once(monkeypatch, frame, options, cluster):
    def cost_interval(self, path, y_true, y_pred, y_score, **own):
        assert y_score == list(MODELS)
        return self._subject.eval.interval(y_true, y_pred, metric="mean_cost", **own)

    monkeypatch.setattr(type(ROWS.eval), "report", cost_interval)
    result = frame.eval.cross_validate(MODELS, ["x"], threshold="best", **COSTS, **options)
    rows = result.wide("y_pred")
    rows = rows.filter(train_size=1.0) if "train_size" in rows else rows
    expected = rows.eval.interval(y_pred=list(MODELS), metric="mean_cost", cluster=cluster, **COSTS)
    assert_same(pickle.loads(pickle.dumps(result)).report(), expected)


def test_repeats_in_another_order_need_an_id(tmp_path):
    shuffled = ROWS.eval.kfold(2, repeats=2).sample(fraction=1, shuffle=True, seed=0)
    with pytest.raises(pe.EvalError, match="pass a row's id as cluster="):
        shuffled.eval.cross_validate(GaussianNB(), ["x"]).report(tmp_path / "report.html")


@pytest.mark.parametrize(
    ("models", "options", "shown"),
    [
        (MODELS, {"repeats": 2, "threshold": "best", **COSTS}, "bayes"),
        (GaussianNB(), {"y_true": "w"}, "AUC"),
        (MODELS | {"rule": lambda *parts: parts[2]["x"] > 0}, {}, "rule"),
    ],
)
def test_the_report_is_written(tmp_path, models, options, shown):
    result = ROWS.eval.cross_validate(models, ["x"], k=2, **options)
    result.report(tmp_path / "report.html", title="Out of fold")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Out of fold" in page
    assert shown in page
