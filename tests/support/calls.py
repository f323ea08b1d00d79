"""A call of every verb, and the awkward table that they all read."""

import numpy as np
import polars as pl
import pytest

COSTS = {"fp_cost": 5, "fn_cost": "amount", "tp_cost": -0.5}
PRICES = {
    "a": {"b": 1.0, "c": 4.0},
    "b": {"a": 2.0, "c": 1.5},
    "c": {"a": 9.0, "b": 3.0, "c": -1.0},
}
CALLS = [
    ("confusion", ("y", "pred"), {}),
    ("confusion", ("y", "p"), {"threshold": 0.5, "normalize": "actual"}),
    ("confusion", ("kind", "guess"), {"normalize": "predicted"}),
    ("confusion", ("kind", "guess"), {"labels": ["c", "z", "a"]}),
    ("metrics", ("y", "pred"), {"beta": 2}),
    ("metrics", ("kind", "guess"), {"pos_label": "b"}),
    ("metrics", ("y", "p"), {"threshold": "other"}),
    ("metrics", ("kind", "guess"), {"average": "macro", "zero_division": None}),
    ("metrics", ("kind", "guess"), {"average": "micro", "labels": ["a", "z"]}),
    ("metrics", ("kind", "guess"), {"average": "weighted", "zero_division": 1}),
    ("metrics", ("amount", "h"), {"average": "macro", "kappa_weights": "linear"}),
    ("class_metrics", ("kind", "guess"), {}),
    ("class_metrics", ("y", "pred"), {"labels": [1, 7]}),
    ("cost", ("kind", "guess"), {}),
    ("cost", ("kind", "guess"), {"costs": PRICES}),
    ("cost", ("y", "p"), {"threshold": 0.4, **COSTS}),
    ("roc", ("y", "p"), {}),
    ("roc", ("kind", "p"), {"pos_label": "a", "resolution": 4}),
    ("pr", ("y", "amount"), {}),
    ("thresholds", ("y", "p"), COSTS),
    ("thresholds", ("y", "p"), {"at": [0.3, 2, 0.75, 0.7501, -1], **COSTS}),
    ("best_threshold", ("y", "p"), {"metric": "youden"}),
    ("best_threshold", ("y", "p"), {"metric": "total_cost", "at_most": {"fp": 3}, **COSTS}),
    ("best_threshold", ("y", "p"), {"metric": "f1", "at_least": {"ppv": 0.9}, "resolution": 5}),
    ("roc_hull", ("y", "p"), {}),
    ("auc", ("y", "p"), {}),
    ("auc", ("kind", "amount"), {"pos_label": "c"}),
    ("auc", ("y", "p"), {"max_fpr": 0.3}),
    ("auc", ("y", "p"), {"min_tpr": 0.6, "resolution": 7}),
    ("score_metrics", ("y", "p"), {}),
    ("score_metrics", ("y", "amount"), {}),
    ("multiclass_auc", ("kind", {"a": "p", "b": "other", "c": "amount"}), {"average": "hand_till"}),
    ("multiclass_auc", ("y", {0: "other", 1: "p"}), {"average": "weighted"}),
    ("multiclass_metrics", ("kind", {"a": "p", "b": "other", "c": "h"}), {"top_k": 2}),
    ("gains", ("y", "p"), {"bins": 4}),
    ("calibration", ("y", "p"), {}),
    ("calibration", ("y", "p"), {"strategy": "quantile", "bins": 3}),
    ("calibration", ("y", "p"), {"edges": [0.3, 0.35, 0.9]}),
    ("net_benefit", ("y", "p"), {"at": [0, 0.3, 0.75, 1]}),
]
_SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "h"}
_LIMITS = {"level": 0.9, "weight": "w", "weight_kind": "importance"}
_LOOSE = {"metric": "prevalence", "min_rows": 3, "level": 0.1, "adjust": None}
# These need `weight_kind` with a weight, so they stand apart from the laws that add one to CALLS.
INFERENCE_CALLS = [
    ("interval", ("y", "p"), {"metric": "auc"}),
    ("interval", ("kind", "guess"), {"metric": "f1", "average": "macro", **_SAMPLE}),
    ("compare", ("y", "p", "other"), {"metric": "auc"}),
    ("compare", ("y", "p", "other"), {"metric": "brier"}),
    ("compare_slices", ("y", "pred"), {"slice": "kind"}),
    ("compare_slices", ("y", "p"), {"slice": "kind", "metric": "auc", **_SAMPLE}),
    ("compare_slices", ("y", "pred"), {"slice": "kind", "reference": "a", "metric": "mcc"}),
    ("calibration", ("y", "p"), _LIMITS),
    ("calibration", ("y", "p"), {"strategy": "quantile", "bins": 3, **_LIMITS}),
    ("calibration", ("y", "p"), {"edges": [0.5], **_LIMITS}),
    ("calibration_fit", ("y", "other"), {}),
    ("calibration_fit", ("y", "other"), {"details": True, **_LIMITS}),
    ("multiclass_auc", ("kind", {"c": "amount", "a": "p", "b": "other"}), {"per_class": True}),
    ("drift", ("p",), {"slice": "kind", **_SAMPLE}),
    ("leaderboard", ("y", ["p", "other"]), {"metric": "auc"}),
    ("monitor", ("y", "pred"), {"period": "amount", "since": 12, "tolerance": 0, "max_dropped": 1}),
    ("baseline", ("y", "pred"), {**COSTS, **_SAMPLE, "details": True}),
    ("baseline", ("kind", "guess"), {"costs": PRICES}),
    ("weak_slices", ("y", "pred"), {"features": ["kind", "p", "amount"], **_LOOSE}),
    ("weak_slices", ("y", "pred"), {"features": "p", **_LOOSE, **_SAMPLE, "cluster": "amount"}),
    ("best_threshold", ("y", "p"), {"metric": "recall", "at_least": {"ppv": 0.5}, "level": 0.8}),
    ("fairness", ("y", "pred"), {"groups": ["kind", "h"]}),
    ("fairness", ("y", "p"), {"groups": "kind", "threshold": 0.5, **_SAMPLE}),
    ("fit_check", ("y", "pred"), {"split": "kind", "train": "a", "test": "b", **_SAMPLE}),
]
# These have options that the macros lack.
_KAPPA = {"metric": "kappa", "average": "macro", "kappa_weights": "linear"}
BEYOND_SQL = [
    ("drift", (["guess", "p"],), {"slice": ["kind", "h"]}),
    ("drift", ("guess",), {"slice": "kind", **_SAMPLE}),
    ("compare_slices", ("y", "pred"), {"slice": ["kind", "h"], "metric": ["recall", "mcc"]}),
    ("interval", ("y", "p"), {"metric": ["f1", "auc", "accuracy"], "threshold": 0.5}),
    ("interval", ("y", "pred"), {"metric": "f1", "proxy": "h"}),
    ("compare", ("y", "p", "other"), {"threshold": 0.5, "proxy": "pred"}),
    ("interval", ("amount", "h"), _KAPPA),
]
each_call = pytest.mark.parametrize(
    ("verb", "columns", "options"), CALLS, ids=[f"{c[0]}-{i}" for i, c in enumerate(CALLS)]
)


def awkward_table(rows=90):
    """Ties, nulls, zero weights, a null key, and groups with one class or nothing to count."""
    rng = np.random.default_rng(0)

    def holes(values):
        return [None if rng.random() < 0.08 else value for value in values.tolist()]

    y = rng.integers(0, 2, rows)
    table = pl.DataFrame(
        {
            "g": holes(rng.choice(["x", "Y"], rows)),
            "h": rng.integers(0, 2, rows),
            "y": holes(y),
            "pred": holes(np.where(rng.random(rows) < 0.7, y, 1 - y)),
            "p": holes((0.3 * y + 0.7 * rng.random(rows)).round(1)),
            "other": rng.random(rows),
            "kind": holes(rng.choice(["a", "b", "c"], rows)),
            "guess": holes(rng.choice(["a", "b", "c"], rows)),
            "amount": rng.integers(1, 30, rows),
            "w": rng.choice([0, 0.1, 1, 2.7], rows),
        }
    )
    head = table.drop_nulls().head(3)
    odd = [
        head.with_columns(g=pl.lit("one class"), y=1, kind=pl.lit("a")),
        head.with_columns(g=pl.lit("no labels"), y=None, kind=None),
        head.with_columns(g=pl.lit("no weight"), w=0.0),
    ]
    return pl.concat([table, *odd], how="vertical_relaxed")


TABLE = awkward_table()
NEED_ROWS = ("weak_slices", "fairness")
"""These refuse an empty table."""
SHAPES = {
    "whole": (TABLE, {}),
    "grouped-weighted": (TABLE, {"by": ["h", "g"], "weight": "w"}),
    "grouped": (TABLE, {"by": "g"}),
    "empty": (TABLE.clear(), {}),
}
