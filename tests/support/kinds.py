"""A call for each kind of tally that Spark makes. The verbs run on a tally as in any engine."""

import pytest
from support.calls import COSTS, PRICES

from polars_eval._inputs import kinds

WEIGHTED = {"weight": "w", "weight_kind": "importance"}
CLASS_SCORES = {"a": "p", "b": "other", "c": "h"}
# (kind, verb, columns, options). Each takes `weight`, `count` and `by` as well.
KINDS = {
    "two classes": (kinds.ByClass, "cost", ("y", "p"), {"threshold": "other", **COSTS}),
    "one of many classes": (kinds.ByClass, "metrics", ("kind", "guess"), {"pos_label": "b"}),
    "many classes": (kinds.ByClass, "cost", ("kind", "guess"), {"costs": PRICES}),
    "exact steps": (kinds.ByScore, "thresholds", ("y", "p"), COSTS),
    "buckets": (kinds.ByScore, "roc", ("kind", "p"), {"pos_label": "a", "resolution": 4}),
    "given thresholds": (kinds.ByScore, "thresholds", ("y", "p"), {"at": [0.3, 2, 0.7, -1]}),
    "bins": (kinds.ByBin, "calibration", ("y", "p"), {}),
    "area": (kinds.ForArea, "auc", ("y", "p"), {}),
    "partial area and ties": (kinds.ForArea, "auc", ("y", "p"), {"max_fpr": 0.3, "bounds": True}),
    "areas of classes": (
        kinds.ByClassScore,
        "multiclass_auc",
        ("y", {0: "other", 1: "p"}),
        {"average": "hand_till"},
    ),
    "top scores": (kinds.ByTopScore, "multiclass_metrics", ("kind", CLASS_SCORES), {"top_k": 2}),
    "outcomes": (
        kinds.ByOutcome,
        "compare",
        ("y", "pred", "p"),
        {"metric": "f1", "threshold_b": 0.5, **WEIGHTED},
    ),
    "rows": (kinds.ByRow, "interval", ("y", "p"), {"metric": "brier", **WEIGHTED}),
    "storage": (kinds.ForStorage, "tally", ("y", "other", "pred"), {"digits": 1, "mean": "amount"}),
}
each_kind = pytest.mark.parametrize(
    ("kind", "verb", "columns", "options"), KINDS.values(), ids=list(KINDS)
)
