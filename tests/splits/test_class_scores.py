"""`cross_validate` takes a column for a class's score only if it is one."""

import numpy as np
import polars as pl
import pytest
from sklearn import datasets
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import polars_eval as pe

FEATURES = ["a", "b"]
_iris = datasets.load_iris()
THREE = pl.DataFrame(_iris.data[:, :2], FEATURES).with_columns(y_true=_iris.target)
TWO = THREE.tail(100).with_columns(pl.col("y_true") - 1)
FOUR = THREE.with_columns(y_true=pl.when(pl.col("a") > 6.8).then(3).otherwise("y_true"))
NOISE = pl.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), FEATURES)
LOPSIDED = NOISE.with_columns(y_true=pl.Series([0] * 120 + [1] * 10 + [2] * 20))
RARE = NOISE.with_columns(y_true=(pl.col("a").rank() > 100) & (pl.int_range(150) % 4 == 0))
OVO = SVC(kernel="linear", decision_function_shape="ovo")


class Own:
    """A user's wrapper, which shows nothing of its estimator and may change what that gives."""

    def __init__(self, make, method, scores=lambda s: s, classes=lambda c: c, decide=None):
        self.make, self.method, self.scores, self.classes = make, method, scores, classes
        self.decide = decide

    def fit(self, x, y):
        inner = self.make().fit(x, y)

        def score(x):
            return self.scores(getattr(inner, self.method)(x))

        setattr(self, self.method, score)
        self.labels = lambda x: self.decide(score(x)) if self.decide else inner.predict(x)
        if self.classes:
            self.classes_ = self.classes(inner.classes_)
        return self

    def predict(self, x):
        return self.labels(x)


def probabilities(*changes, **more):
    return Own(GaussianNB, "predict_proba", *changes, **more)


def decisions(*changes, **more):
    return Own(RidgeClassifier, "decision_function", *changes, **more)


def reverse(scores):
    return scores[:, ::-1]


def auc(table, model, **options):
    split = table.eval.holdout(test=0.3, stratify="y_true")
    result = split.eval.cross_validate(model, FEATURES, metrics="auc", **options)
    return result.summary.filter(split="test")["mean"].item()


REFUSED = {
    "pairs": (THREE, OVO, "pairs of classes"),
    "pairs in RFE": (THREE, RFE(OVO), "pairs of classes"),
    "pairs in a pipeline": (THREE, make_pipeline(RFE(OVO)), "pairs of classes"),
    "pairs by a search": (
        *(THREE, GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2)),
        "pairs of classes",
    ),
    "hidden pairs": (THREE, Own(lambda: OVO, "decision_function"), "pairs of classes"),
    "negated pairs": (THREE, Own(lambda: OVO, "decision_function", np.negative), "pairs of"),
    "pairs that always give one class": (LOPSIDED, RFE(OVO), "pairs of classes"),
    "pairs of four": (FOUR, RFE(OVO), r"shape \(105, 6\) for 105 rows and 4 classes"),
    "reversed": (THREE, probabilities(reverse), "predict_proba contradict"),
    "rotated": (FOUR, probabilities(lambda p: np.roll(p, 1, 1)), "contradict"),
    "two reversed": (TWO, probabilities(reverse), "contradict"),
    "reversed and tuned": (TWO, probabilities(reverse, decide=lambda p: p[:, 0] > 0.4), "contra"),
    "reversed with one class predicted": (
        RARE,
        probabilities(reverse, decide=lambda p: p[:, 0] > 1),
        "contradict",
    ),
    "distances": (THREE, decisions(np.negative), "decision_function contradict"),
    "negated margin": (TWO, decisions(np.negative), "contradict"),
    "one probability": (TWO, probabilities(lambda p: p[:, 1]), r"shape \(70,\)"),
    "a column short": (THREE, probabilities(lambda p: p[:, 1:]), r"shape \(105, 2\)"),
    "no classes": (TWO, probabilities(classes=None), "no classes_"),
    "classes as text": (TWO, probabilities(classes=lambda c: c.astype(str)), "are '0' and '1'"),
    "encoded classes": (THREE, probabilities(classes=lambda c: c + 1), "learnt 0, 1 and 2"),
}


@pytest.mark.parametrize(("table", "model", "reason"), REFUSED.values(), ids=REFUSED)
def test_columns_that_are_not_classes_are_refused(table, model, reason):
    with pytest.raises(pe.EvalError, match=f"no y_score.*'auc' needs; .*{reason}"):
        auc(table, model)


def test_one_test_row_is_no_way_round():
    with pytest.raises(pe.EvalError, match=r"fold 0 .*contradict"):
        THREE.eval.cross_validate(
            probabilities(reverse), FEATURES, k="loo", metrics="auc", score_train=False
        )


def test_a_threshold_needs_the_scores_and_accuracy_does_not():
    with pytest.raises(pe.EvalError, match=r"threshold needs; .*contradict"):
        TWO.eval.cross_validate(probabilities(reverse), FEATURES, threshold=0.5)
    result = THREE.eval.cross_validate(RFE(OVO), FEATURES, test=0.3)
    assert result.predictions.columns[-1] == "y_pred"


KEPT = {
    "votes": (THREE, SVC()),
    "votes in RFE": (THREE, RFE(SVC(kernel="linear"))),
    "votes that always give one class": (LOPSIDED, SVC()),
    "votes with ties": (NOISE.with_columns(y_true=pl.int_range(150) % 3), SVC(kernel="linear")),
    "pairs of two": (TWO, RFE(OVO)),
    "one against the rest": (THREE, OneVsRestClassifier(OVO)),
    "one against one": (LOPSIDED, OneVsOneClassifier(OVO)),
    "a tuned threshold": (TWO, FixedThresholdClassifier(GaussianNB(), threshold=0.05)),
    "a tuned margin": (TWO, FixedThresholdClassifier(RidgeClassifier(), threshold=0.8)),
    "a threshold that all reach": (RARE, FixedThresholdClassifier(GaussianNB(), threshold=1e-30)),
    "costs": (THREE, probabilities(decide=lambda p: (p * [1, 1, 30]).argmax(axis=1))),
    "a constant": (THREE, DummyClassifier()),
    "classes in their own order": (THREE, probabilities(reverse, lambda c: c[::-1])),
}


@pytest.mark.parametrize(("table", "model"), KEPT.values(), ids=KEPT)
def test_columns_that_are_classes_are_kept(table, model):
    found = auc(table, model, score_train=False)
    split = table.eval.holdout(test=0.3, stratify="y_true")
    train, test = (split.filter(split=part) for part in ("train", "test"))
    model.fit(train[FEATURES], train["y_true"].to_numpy())
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    scores = getattr(model, method)(test[FEATURES])
    columns = scores.T if scores.ndim == 2 else [-scores, scores]
    each = [
        roc_auc_score(test["y_true"].to_numpy() == c, s)
        for c, s in zip(model.classes_, columns, strict=True)
    ]
    assert found == pytest.approx(np.mean(each))


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
def test_probabilities_that_are_fitted_apart_from_the_predictions_are_kept():
    # On noise, Platt's scaling often turns the decisions upside down.
    table = NOISE.head(40).with_columns(y_true=pl.int_range(40) % 2)
    model = make_pipeline(SVC(probability=True, random_state=0))
    rows = table.eval.cross_validate(model, FEATURES, metrics="auc").predictions
    assert rows["y_score"].count() == 40
    assert 0.0 in rows.eval.auc("y_pred", "y_score", by="fold")["auc"]


def test_the_margin_of_the_first_class_is_the_opposite():
    assert auc(TWO, SVC(), pos_label=0) == pytest.approx(auc(TWO, SVC(), pos_label=1))
    assert auc(TWO, SVC(), pos_label=0) > 0.7


def test_a_margin_is_no_probability_in_any_fold():
    few = TWO.gather_every(10)
    result = few.eval.cross_validate(RidgeClassifier(), FEATURES, k="loo", metrics=["brier", "f1"])
    assert result.predictions["y_score"].is_between(0, 1).any()
    assert result.folds.filter(metric="brier")["value"].count() == 0
    assert result.folds.filter(metric="f1")["value"].count() > 0
    assert few.eval.cross_validate(RidgeClassifier(), FEATURES).summary["n_folds"].min() == 5
