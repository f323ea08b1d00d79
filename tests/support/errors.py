"""Bad calls and bad data, with what every engine must say about them."""

import datetime
import math

import polars as pl
import pytest

NAN, INF = math.nan, math.inf
GOOD = {"y": [1, 0, 1], "pred": [1, 0, 0], "p": [0.9, 0.2, 0.4], "w": [1.0, 2, 3], "g": [1, 1, 2]}
TEXT = ["fraud", "ok", "spam"]
# Names and labels that a message could mistake for its own fields, or for an option.
AWKWARD_TEXTS = ["{x}", "{", "{0}", "{column}", "{pos_label=}", "pos_label=", "weight"]
COST = {"fp_cost": 1, "fn_cost": "w"}
HARD, SCORED = ("y", "pred"), ("y", "p")


def table(**changes):
    return pl.DataFrame(GOOD | changes, strict=False)


# (verb, aggregate if one applies, columns, changed data, options, what the message says)
IN_THE_DATA = [
    ("auc", "auc", SCORED, {"p": [0.9, NAN, 0.4]}, {}, "y_score column 'p' holds NaN"),
    ("roc", "ks", SCORED, {"y": [1, NAN, 0]}, {}, "y_true column 'y' holds NaN"),
    ("roc", "brier", SCORED, {"y": [1, None, 0], "p": [0.1, NAN, 1]}, {}, "'p' holds NaN"),
    ("metrics", "f1", SCORED, {"p": [NAN, 0.2, 0.4]}, {"threshold": 0.5}, "'p' holds NaN"),
    ("metrics", "f1", SCORED, {"w": [NAN, 0, 1]}, {"threshold": "w"}, "threshold.*'w' holds NaN"),
    ("metrics", "f1", SCORED, {"w": [None, 0, 1]}, {"threshold": "w"}, "'w' holds null"),
    ("metrics", "f1", SCORED, {}, {}, r"y_pred column 'p' holds 0\.\d.*pass threshold"),
    ("confusion", "accuracy", SCORED, {}, {}, "'p' holds.*pass threshold"),
    ("confusion", "accuracy", HARD, {"pred": [1, INF, 0]}, {}, "'pred' holds inf"),
    ("auc", "auc", SCORED, {"y": [1, 0.5, 0]}, {}, "'y' holds 0.5.*whole"),
    ("auc", "auc", SCORED, {"y": [1, 2, 1]}, {}, "'y' holds.*2.*pos_label"),
    ("auc", "auc", SCORED, {"y": [1, 0, -1]}, {}, "-1.*pos_label"),
    ("metrics", "f1", HARD, {"pred": [1, -1, -1]}, {}, "-1.*pos_label"),
    ("metrics", "f1", HARD, {"pred": [1, 3, 0]}, {}, "'pred' holds.*3.*pos_label"),
    ("confusion", "accuracy", HARD, {"y": [1, 2, 2], "pred": [True] * 3}, {}, "2.*cannot match"),
    ("auc", "auc", SCORED, {"w": [1, -2, 1]}, {"weight": "w"}, "weight column 'w' holds -2"),
    ("metrics", "mcc", HARD, {"w": [1, None, 1]}, {"weight": "w"}, "'w' holds null"),
    ("cost", "mean_cost", HARD, {"w": [1, INF, 1]}, {"weight": "w"}, "'w' holds inf"),
    ("gains", "log_loss", SCORED, {"w": [1, NAN, 1]}, {"weight": "w"}, "'w' holds NaN"),
    ("cost", "total_cost", HARD, {"w": [None, 1, 1]}, COST, "fn_cost column 'w' holds null"),
    ("cost", "total_cost", HARD, {"w": [1, NAN, 1]}, COST, "'w' holds NaN"),
    ("thresholds", None, SCORED, {"w": [INF, 1, 1]}, COST, "'w' holds inf"),
    ("calibration", "brier", SCORED, {"p": [1.5, 0, 1]}, {}, r"'p' holds 1.5, outside \[0, 1\]"),
    ("calibration", "log_loss", SCORED, {"p": [-INF, 0, 1]}, {}, "needs probabilities"),
    ("auc", None, SCORED, {"p": [-0.5, 0, 1]}, {"resolution": 9}, "-0.5.*resolution needs"),
    ("auc", None, SCORED, {"y": TEXT}, {"pos_label": "Fraud"}, "'Fraud'.*'fraud', 'ok'.*'spam'"),
    ("roc", None, SCORED, {"y": TEXT}, {"pos_label": "Fraud"}, "'Fraud'.*'fraud', 'ok'.*'spam'"),
    ("metrics", None, HARD, {"y": [3] * 3, "pred": [4] * 3}, {"pos_label": 1}, "not occur.*3.*4"),
    ("cost", None, HARD, {}, {"costs": {0: {1: 1}}}, "no cell for actual 1, predicted 0"),
    ("multiclass_auc", None, ("y", {0: "p", 2: "w"}), {}, {}, "'y' holds '?1.*no score"),
    ("multiclass_auc", None, ("y", {0: "p", 1: "w"}), {"w": [NAN] * 3}, {}, "holds NaN"),
]
IN_THE_CALL = [
    ("auc", "auc", SCORED, {"p": ["0.9", "0.2", "0.4"]}, {}, "y_score column 'p' has type.*cast"),
    ("metrics", "f1", SCORED, {"p": TEXT}, {"threshold": 0.5}, "'p' has type"),
    ("auc", "auc", SCORED, {"w": TEXT}, {"weight": "w"}, "weight column 'w' has type"),
    ("auc", "auc", SCORED, {"y": TEXT}, {}, "'y' holds.*pos_label"),
    ("confusion", "accuracy", HARD, {"y": TEXT}, {}, "'y' is.*'pred' is.*cannot match"),
    ("auc", "auc", SCORED, {"y": [datetime.date(2026, 1, 1)] * 3}, {}, "'y' has type"),
    ("auc", "auc", SCORED, {}, {"pos_label": "1"}, "pos_label got '1'.*cannot match"),
    ("auc", "auc", SCORED, {"y": TEXT}, {"pos_label": 1}, "pos_label got 1.*cannot match"),
    ("auc", "auc", SCORED, {"y": [True] * 3}, {"pos_label": 2}, "pos_label got 2"),
    ("auc", "auc", SCORED, {}, {"pos_label": 0.6}, "pos_label got 0.6"),
    ("metrics", "f1", SCORED, {}, {"threshold": NAN}, "threshold.*NaN"),
    ("metrics", "fbeta", HARD, {}, {"beta": -1}, "beta.*-1 is out of range"),
    ("metrics", None, HARD, {}, {"average": "mean"}, "'mean' is not known.*'macro'"),
    ("metrics", None, HARD, {}, {"average": "macro", "zero_division": 2}, "zero_division.*range"),
    ("metrics", None, HARD, {}, {"labels": [0]}, "labels.*average"),
    ("confusion", None, HARD, {}, {"normalize": "rows"}, "'rows' is not known.*'actual'"),
    ("confusion", None, HARD, {}, {"labels": [0, 0]}, "each once"),
    ("confusion", None, HARD, {}, {"labels": []}, "at least one"),
    ("class_metrics", None, HARD, {}, {"labels": ["1"]}, "labels got '1'.*cannot match"),
    ("cost", "total_cost", HARD, {}, {"fp_cost": 1}, "fp_cost and fn_cost come together"),
    ("cost", "total_cost", HARD, {}, {"fp_cost": INF, "fn_cost": 1}, "fp_cost.*inf"),
    ("cost", None, HARD, {}, {"costs": {1: {0: 1}}, **COST}, "costs replaces"),
    ("cost", None, HARD, {}, {"costs": {1: {0: NAN}}}, "costs holds NaN"),
    ("cost", None, HARD, {}, {"costs": {1: {0: 1, 2: 1}}, "pos_label": 1}, "more than once"),
    ("auc", None, SCORED, {}, {"max_fpr": 0}, "max_fpr.*out of range"),
    ("auc", None, SCORED, {}, {"min_tpr": 1}, "min_tpr.*out of range"),
    ("auc", None, SCORED, {}, {"max_fpr": 0.1, "min_tpr": 0.1}, "pass one"),
    ("roc", None, SCORED, {}, {"resolution": 0.5}, "resolution.*whole number"),
    ("thresholds", None, SCORED, {}, {"at": [NAN]}, "at.*out of range"),
    ("thresholds", None, SCORED, {}, {"at": [0.5], "resolution": 9}, "pass one"),
    ("best_threshold", None, SCORED, {}, {"metric": "f2"}, "'f2' is not known.*'total_cost'"),
    ("best_threshold", None, SCORED, {}, {"metric": "prevalence"}, "no better direction"),
    ("best_threshold", None, SCORED, {}, {"metric": "f1", "at_most": {"x": 1}}, "'x'.*'tp'"),
    ("best_threshold", None, SCORED, {}, {"metric": "f1", "at_least": 1}, "mapping"),
    ("best_threshold", None, SCORED, {}, {"metric": "f1", "at_least": {"tp": NAN}}, "range"),
    ("gains", None, SCORED, {}, {"bins": 0}, "bins.*out of range"),
    ("calibration", None, SCORED, {}, {"strategy": "even"}, "'even' is not known"),
    ("multiclass_auc", None, ("y", {0: "p"}), {}, {}, "two or more classes"),
    ("auc", None, SCORED, {"n": [1] * 3}, {"by": "n"}, "by column 'n' is named like a result"),
    (
        "pr",
        None,
        SCORED,
        {"precision": [1] * 3},
        {"by": ["g", "precision"]},
        "'precision' is named",
    ),
    ("auc", None, SCORED, {}, {"by": ["g", "g"]}, "twice"),
]


def cases(rows):
    names = ("verb", "aggregate", "columns", "changes", "options", "message")
    return pytest.mark.parametrize(names, rows, ids=[f"{row[0]}: {row[-1]}" for row in rows])
