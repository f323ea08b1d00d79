"""The SQL that dbt compiles for a model gives Python's columns and values, in every dialect."""

import numpy as np
import polars as pl
import pytest
from support import grid
from support.dbt import DIALECTS, Suite, assert_as_in_python
from support.dbt_tables import COSTS, FRAUD, ODD

import polars_eval as pe

TEXT = {"y_true": "said", "y_pred": "guess"}
THREE = {"y_true": "three", "y_pred": "other"}
NAMED = {"pos_label": "a", "labels": ["b", "a", "c"]}
OWN = {
    "tally": {"y_score": "score", "digits": 1},
    "confusion": {"y_true": "y"},
    "metrics": {},
    "class_metrics": THREE,
    "cost": COSTS,
    "auc": {},
    "score_metrics": {},
    "roc": {},
    "thresholds": COSTS,
    "best_threshold": {"metric": "f1", "at_least": {"tpr": 0.8}},
    "calibration": {},
    "gains": {"bins": 4},
}
WEIGHTED = {"by": ["user", ODD], "weight": "w", "count": "k"}
EVERYWHERE = [
    *((verb, "scored", own | WEIGHTED) for verb, own in OWN.items()),
    ("tally", "scored", {**TEXT, "y_score": "narrow", "digits": None, "mean": ["score", "k"]}),
    ("tally", "scored", {"y_true": "signed", "y_pred": "signed_too"}),
    ("confusion", "scored", {**TEXT, "labels": ["ok", "absent", FRAUD], "normalize": "predicted"}),
    ("metrics", "scored", {"y_true": "signed", "y_pred": "narrow", "threshold": 0.7, "by": "w"}),
    ("metrics", "scored", {**THREE, "average": "macro", "labels": [2, 0, 5], "by": "user"}),
    ("metrics", "stored", {"threshold": 0.3, "by": "user"}),
    ("metrics", "nothing", {}),
    ("cost", "answers", {**NAMED, "y_pred": "sound", "fp_cost": 2, "fn_cost": "g"}),
    ("auc", "rounded", {}),
    ("auc", "scored", {"y_true": "said", "pos_label": FRAUD, "weight": "tiny", "bounds": True}),
]
MORE = [
    *(
        (verb, table, own | by)
        for verb, own in OWN.items()
        for table in ("scored", "nothing")
        for by in ({}, {"by": ["user", ODD], "count": "k"})
    ),
    ("tally", "stored", {"y_score": "y_score", "digits": 1, "mean": "amount"}),
    ("confusion", "scored", {**TEXT, "normalize": "actual", "by": ODD}),
    ("confusion", "scored", {**THREE, "labels": [2, 0]}),
    ("confusion", "scored", {"y_true": "y", "y_pred": "same", "by": ODD}),
    ("confusion", "scored", {**TEXT, "labels": ["ok"]}),
    ("confusion", "stored", {"threshold": 0.7}),
    ("confusion", "faulty", {"y_true": "text", "y_pred": "capitals"}),
    ("metrics", "scored", {**TEXT, "pos_label": FRAUD, "beta": 0.5, "weight": "tiny"}),
    ("metrics", "scored", {**THREE, "pos_label": 2}),
    ("metrics", "scored", {**THREE, "average": "micro", "weight": "tiny"}),
    ("metrics", "scored", {**THREE, "average": "weighted", "zero_division": None, "by": "edge"}),
    ("metrics", "scored", {"threshold": 0.5, "average": "macro", "zero_division": 1}),
    ("metrics", "scored", {"y_true": "y", "y_pred": "narrow", "threshold": "rival"}),
    ("metrics", "unnamed", {"threshold": 0.7}),
    ("metrics", "unnamed", {"threshold": float(np.float32(0.3))}),
    ("metrics", "unnamed", {"threshold": "own"}),
    ("class_metrics", "scored", {**TEXT, "labels": [FRAUD, "absent"], "beta": 2}),
    ("class_metrics", "scored", {"threshold": 0.4, "by": "edge"}),
    ("cost", "scored", {**THREE, "weight": "w", "by": ODD}),
    ("cost", "scored", {"y_true": "signed", "y_pred": "score", "threshold": 1e300}),
    ("cost", "scored", {}),
    ("cost", "stored", {**COSTS, "tp_cost": -1, "tn_cost": "amount", "threshold": 0.2}),
    ("cost", "faulty", {"fp_cost": "gap", "fn_cost": 1}),
    ("auc", "scored", {"y_true": "y", "pos_label": False, "y_score": "k"}),
    ("auc", "stored", {"bounds": True, "by": "user"}),
    *((verb, "faulty", {}) for verb in ("auc", "score_metrics", "roc", "thresholds")),
    ("score_metrics", "scored", {"y_score": "narrow", "weight": "tiny"}),
    ("best_threshold", "faulty", {"metric": "specificity"}),
    ("best_threshold", "scored", {"metric": "total_cost", **COSTS, "at_most": {"fp": 9}}),
    ("best_threshold", "unnamed", {"metric": "recall", "at_least": {"threshold": 0.7}}),
    ("calibration", "scored", {"y_score": "narrow"}),
    ("calibration", "scored", {"strategy": "quantile", "bins": 7, "by": "user"}),
    # Predictions that are no class.
    ("metrics", "answers", {"pos_label": "a", "labels": ["a", "b", "c", "B"], "by": "g"}),
    ("metrics", "answers", {"y_true": "bit", "y_pred": "number", "labels": [0, 1]}),
    ("metrics", "answers", {"y_pred": "sound", "pos_label": "a", "weight": "w", "by": "g"}),
    ("metrics", "answers", {"y_pred": "sound", "pos_label": "d", "labels": list("abcd")}),
    ("metrics", "answers", {**NAMED, "y_pred": "number", "threshold": 1}),
    ("cost", "answers", {"labels": ["b", "B"]}),
    ("cost", "answers", {"y_true": "bit", "y_pred": "number"}),
    ("confusion", "answers", NAMED),
    (
        "confusion",
        "answers",
        {"y_true": "bit", "y_pred": "number", "pos_label": 0, "labels": [1, 0]},
    ),
    ("confusion", "scored", {**TEXT, "pos_label": FRAUD, "labels": [True, False]}),
    # Tallies whose rounding does no harm.
    ("metrics", "rounded", {"threshold": 0.131}),
    ("metrics", "partly_known", {"threshold": "cut"}),
    ("auc", "tied", {"bounds": True}),
    *(("auc", table, {}) for table in ("tied_exactly", "grades")),
    ("auc", "weighted", {"weight": "weight"}),
    ("tally", "mixed", {"y_score": "y_score", "digits": 2}),
    ("tally", "partly_known", {"y_score": "y_score", "digits": None}),
]
CALLS = Suite(EVERYWHERE, MORE, (*DIALECTS, "postgres_unlisted", "duckdb"))
GRID = Suite(
    *(
        [
            ("tally", table, {"y_score": "y_score", "digits": each, "by": "row"}, vectors)
            for table, vectors in (("wide", grid.FLOAT64), ("narrow", grid.FLOAT32))
            for each in digits
        ]
        for digits in ([3], [1, 2, 4, 5, 6])
    )
)


@CALLS.parametrize
def test_a_macro_gives_what_python_does(warehouses, dialect, case):
    (verb, table, options), warehouse = case, warehouses(dialect)
    expected = getattr(pe, verb)(warehouse.frame(table), **options)
    assert_as_in_python(CALLS.run(warehouse, case), expected, dialect)


@GRID.parametrize
def test_the_grid_is_the_frozen_one(warehouses, dialect, case):
    (_, table, options, vectors), warehouse = case, warehouses(dialect)
    if table == "narrow" and not warehouse.database.has_float32:
        pytest.skip("SQLite, BigQuery and Snowflake have no Float32")
    found = GRID.run(warehouse, case).sort(pl.col("row"))["y_score"]
    assert repr(found.to_list()) == repr([row[options["digits"] - 1] for _, row in vectors])
