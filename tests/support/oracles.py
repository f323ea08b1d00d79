"""Slow, obvious statistics. A metric with an entry in `ORACLES` inherits every law.

An oracle is a function of NumPy labels, model outputs and weights. The order is free.
"""

import inspect
import warnings

import numpy as np
from sklearn import metrics as sk

import polars_eval as pe
from polars_eval._metrics.registry import METRICS

FP_COST, FN_COST, BETA = 2, 7, 2


def share(part, whole, w):
    return w[part & whole].sum() / w[whole].sum()


def recall(y, p, w):
    return share(p, y, w)


def specificity(y, p, w):
    return share(~p, ~y, w)


def precision(y, p, w):
    return share(y, p, w)


def npv(y, p, w):
    return share(~y, ~p, w)


def pair_auc(y, s, w):
    wins = (s[y][:, None] > s[~y]) + 0.5 * (s[y][:, None] == s[~y])
    return w[y] @ wins @ w[~y] / (w[y].sum() * w[~y].sum())


def sklearn(function, needs=lambda y, p: True, **options):
    """Use scikit-learn where the metric is defined; elsewhere it gives 0 or raises."""
    return lambda y, p, w: function(y, p, sample_weight=w, **options) if needs(y, p) else None


def either(y, p):
    return (y | p).any()


def mixed(y):
    return y.any() and not y.all()


def total_cost(y, p, w):
    return FP_COST * w[~y & p].sum() + FN_COST * w[y & ~p].sum()


ORACLES = {
    "accuracy": sklearn(sk.accuracy_score),
    "error_rate": sklearn(sk.zero_one_loss),
    "balanced_accuracy": sklearn(sk.balanced_accuracy_score, lambda y, p: mixed(y)),
    "prevalence": lambda y, p, w: np.average(y, weights=w),
    "precision": sklearn(sk.precision_score, zero_division=np.nan),
    "recall": sklearn(sk.recall_score, zero_division=np.nan),
    "specificity": specificity,
    "npv": npv,
    "fpr": lambda y, p, w: share(p, ~y, w),
    "fnr": lambda y, p, w: share(~p, y, w),
    "fdr": lambda y, p, w: share(~y, p, w),
    "false_omission_rate": lambda y, p, w: share(y, ~p, w),
    "f1": sklearn(sk.f1_score, either),
    "fbeta": sklearn(sk.fbeta_score, either, beta=BETA),
    "jaccard": sklearn(sk.jaccard_score, either),
    "mcc": sklearn(sk.matthews_corrcoef, lambda y, p: mixed(y) and mixed(p)),
    "kappa": sklearn(sk.cohen_kappa_score, lambda y, p: mixed(np.r_[y, p])),
    "informedness": lambda *a: recall(*a) + specificity(*a) - 1,
    "markedness": lambda *a: precision(*a) + npv(*a) - 1,
    "lr_positive": lambda y, p, w: recall(y, p, w) / share(p, ~y, w),
    "lr_negative": lambda y, p, w: share(~p, y, w) / specificity(y, p, w),
    "diagnostic_odds_ratio": lambda y, p, w: (
        w[y & p].sum() * w[~y & ~p].sum() / (w[~y & p].sum() * w[y & ~p].sum())
    ),
    "predicted_positive_rate": lambda y, p, w: np.average(p, weights=w),
    "total_cost": total_cost,
    "mean_cost": lambda y, p, w: total_cost(y, p, w) / w.sum(),
    "auc": pair_auc,
    "gini": lambda *a: 2 * pair_auc(*a) - 1,
    "average_precision": sklearn(sk.average_precision_score, lambda y, s: y.any()),
    "ks": lambda y, s, w: np.max([abs(share(s >= t, y, w) - share(s >= t, ~y, w)) for t in s]),
    "log_loss": sklearn(sk.log_loss, labels=[False, True]),
    "brier": lambda y, s, w: np.average((s - y) ** 2, weights=w),
}


def call_of(name):
    """Give the model's column and the options that a metric's oracle assumes."""
    family = METRICS[name].family
    if family == "cost":
        return "pred", {"fp_cost": FP_COST, "fn_cost": FN_COST}
    options = (
        {"beta": BETA} if "beta" in inspect.signature(getattr(pe.expr, name)).parameters else {}
    )
    return "pred" if family == "cells" else "p", options


def expected(name, table):
    """Ask the oracle about a table of `y`, `pred`, `p` and `w`; None means undefined."""
    column = call_of(name)[0]
    rows = table.drop_nulls(["y", column]).filter(table.drop_nulls(["y", column])["w"] > 0)
    if rows.is_empty():
        return None
    y, output, w = (rows[c].to_numpy() for c in ("y", column, "w"))
    with warnings.catch_warnings(action="ignore"):
        value = ORACLES[name](y == 1, output == 1 if column == "pred" else output, w.astype(float))
    return float(value) if value is not None and np.isfinite(value) else None


def delong(table, *models):
    """Give the AUCs and their covariance, by comparing every positive with every negative."""
    scores, positive = table.select(models).to_numpy().T, table["y"].to_numpy() == 1
    above, below = scores[:, positive, None], scores[:, None, ~positive]
    wins = (above > below) + 0.5 * (above == below)
    covariance = sum(
        np.atleast_2d(np.cov(means)) / means.shape[1] for means in (wins.mean(2), wins.mean(1))
    )
    return wins.mean((1, 2)), covariance
