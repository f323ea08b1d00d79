"""Every verb and split takes the DataFrame of a Spark Connect session."""

import polars as pl
import pytest
from support.calls import CALLS, TABLE
from support.engines import assert_same

import polars_eval as pe
import polars_eval.spark

ROWS = TABLE.with_columns(id=pl.int_range(pl.len()), name=pl.format("é{}", "amount"))
SHAPE = {"by": "g", "weight": "w"}
CALL_OF = {verb: (columns, options | SHAPE) for verb, columns, options in reversed(CALLS)} | {
    "auc": (("y", "p"), {"max_fpr": 0.3, **SHAPE}),
    "thresholds": (("y", "p"), {"at": [0.3, 0.7], **SHAPE}),
    "baseline": (("kind", "guess"), {}),
    "interval": (("y", "p"), {"metric": "auc"}),
    "compare": (("y", "pred", "p"), {"threshold_b": 0.5}),
    "compare_slices": (("y", "pred"), {"slice": "g"}),
    "drift": (("p",), {"slice": "g"}),
    "leaderboard": (("y", ["p", "other"]), {"metric": "auc"}),
    "calibration_fit": (("y", "other"), {}),
    "tally": (("y", "other"), {"mean": "amount", **SHAPE}),
    "kfold": ((), {"groups": "name", "stable": True, "validation": 0.3}),
    "holdout": ((), {"key": "id", "stable": True, "repeats": 2, "replace": True}),
}


@pytest.mark.parametrize("verb", pe.spark.__all__)
def test_connect_agrees_with_polars(remote, verb):
    columns, options = CALL_OF[verb]
    found = remote.verb(verb, ROWS, *columns, **options)
    found = found.sort("repeat", "id") if verb == "holdout" else found
    assert_same(found, getattr(pe, verb)(ROWS, *columns, **options))


def test_columns_may_be_expressions(remote):
    from pyspark.sql import functions as F

    table = remote.table(ROWS)
    assert type(table).__module__ == "pyspark.sql.connect.dataframe"
    found = pe.spark.auc(table, table["kind"] == "a", 1 - F.col("p"))
    assert_same(found, pe.auc(ROWS, pl.col("kind") == "a", 1 - pl.col("p")))
    with pytest.raises(pe.EvalError, match=r"(?s)y_true does not fit the table.*absent"):
        pe.spark.auc(table, F.col("absent") > 0, "p")


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (("y", "amount"), {}, "holds 29.0, outside"),
        (("kind", "p"), {"pos_label": "z"}, "pass one of 'a', 'b' or 'c'"),
    ],
)
def test_bad_data_is_named(remote, columns, options, message):
    with pytest.raises(pe.EvalError, match=message):
        remote.verb("calibration", ROWS, *columns, **options)
