"""A Spark Connect session makes every kind of tally, and every split."""

import polars as pl
import pytest
from support.calls import TABLE
from support.engines import assert_same
from support.kinds import each_kind

import polars_eval as pe
import polars_eval.spark

ROWS = TABLE.with_columns(id=pl.int_range(pl.len()), name=pl.format("é{}", "amount"))


@each_kind
def test_connect_agrees_with_polars(remote, kind, verb, columns, options):
    options = options | {"by": "g", "weight": "w"}
    expected = getattr(pe, verb)(ROWS, *columns, **options)
    assert_same(remote.verb(verb, ROWS, *columns, **options), expected)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("kfold", {"groups": "name", "validation": 0.3}),
        ("holdout", {"key": "id", "repeats": 2, "replace": True}),
    ],
    ids=str,
)
def test_connect_splits_as_polars_does(remote, verb, options):
    found = remote.verb(verb, ROWS, stable=True, **options)
    found = found.sort("repeat", "id") if verb == "holdout" else found
    assert_same(found, getattr(pe, verb)(ROWS, stable=True, **options))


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
