"""Spark refuses what Polars refuses, in the same words, and never floods the driver."""

import subprocess
import sys

import polars as pl
import pytest
from engines import assert_same

import polars_eval as pe
import polars_eval.spark

NAN, INF = float("nan"), float("inf")
GOOD = {
    "y_true": [1, 0, 1, 0],
    "y_pred": [1, 0, 0, 1],
    "y_score": [0.9, 0.2, 0.4, 0.6],
    "x": [1.0, 2.0, 3.0, 4.0],
    "id": [1, 2, 3, 4],
}
STABLE = {"stable": True, "key": "id"}
LIMIT = "spark.polars_eval.maxTallyRows"
BAD = [
    ("auc", {"y_score": [0.9, NAN, 0.4, 0.6], "y_true": [1, None, 1, 0]}, {}),
    ("auc", {"y_score": ["a", "b", "c", "d"]}, {}),
    ("auc", {"y_true": [1, 2, 3, 0]}, {}),
    ("auc", {"y_true": [1, -1, 1, 0]}, {"by": "id"}),
    ("auc", {"y_true": [1.0, 0.5, 0.25, 0.0]}, {}),
    ("auc", {"y_true": ["a", "b", "c", None]}, {"pos_label": "A"}),
    (
        "auc",
        {"y_true": ["a", "b", "c", None], "x": [1, None, 1, 1]},
        {"pos_label": "c", "weight": "x"},
    ),
    ("auc", {"x": [1.0, -2.0, -3.0, 1.0]}, {"weight": "x"}),
    ("auc", {}, {"y_score": "y_scor"}),
    ("auc", {}, {"max_fpr": 2}),
    ("auc", {"auc": [1, 1, 2, 2]}, {"by": "auc"}),
    ("roc", {"x": [1.0, INF, 1.0, 1.0]}, {"weight": "x"}),
    ("roc", {"y_score": [INF, 0.2, -3.0, 0.5]}, {"resolution": 10}),
    ("roc", {"y_score": [NAN, 0.2, 0.3, 0.5]}, {"resolution": 10}),
    ("metrics", {"y_pred": [1, -1, 1, -1]}, {}),
    ("metrics", {"y_pred": ["a", "b", "c", "d"]}, {}),
    ("metrics", {"x": [0.5, None, 0.5, 0.5]}, {"y_pred": "y_score", "threshold": "x"}),
    ("metrics", {"x": [0.5, NAN, 0.5, 0.5]}, {"y_pred": "y_score", "threshold": "x"}),
    ("confusion", {}, {"y_pred": "y_score"}),
    ("confusion", {"y_pred": [1.0, INF, 0.0, 0.0]}, {}),
    ("class_metrics", {"y_true": [True] * 4, "y_pred": [0, 1, 2, 1]}, {}),
    ("cost", {"x": [None, None, 1.0, 1.0]}, {"fp_cost": 1, "fn_cost": "x"}),
    ("cost", {}, {"costs": {0: {1: 5}}}),
    ("cost", {}, {"fp_cost": 1}),
    ("thresholds", {"x": [1.0, -INF, 1.0, 1.0]}, {"fp_cost": "x", "fn_cost": 1, "at": 0.5}),
    ("best_threshold", {}, {"metric": "f1", "at_least": {"precison": 0.5}}),
    ("interval", {}, {"y_pred": "y_score"}),
    ("compare", {"x": [0.5, NAN, 0.5, 0.5]}, {"a": "y_pred", "b": "x", "threshold_b": 0.5}),
    ("compare", {"x": [1, -1, 1, -1]}, {"a": "y_pred", "b": "x", "metric": "recall"}),
    ("kfold", {"id": [1, None, 3, 4]}, STABLE),
    ("kfold", {"id": ["a", "b", "a", "c"]}, STABLE),
    ("kfold", {}, {"stable": True, "key": "x"}),
    ("kfold", {}, {"stable": True}),
    ("holdout", {}, {**STABLE, "stratify": "y_true"}),
]


@pytest.mark.parametrize(("verb", "columns", "options"), BAD)
def test_errors_are_those_of_polars(engine, verb, columns, options):
    table = pl.DataFrame(GOOD | columns)
    with pytest.raises(pe.EvalError) as expected:
        getattr(pe, verb)(table, **options)
    with pytest.raises(pe.EvalError) as found:
        engine.verb(verb, table, **options)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("metrics", {"y_true": ["ok"] * 4, "y_pred": ["ok"] * 4}, {"pos_label": "fraud"}),
        ("metrics", {"y_true": [1, -1, 1, -1], "y_pred": [-1, -1, 1, 1]}, {}),
        ("cost", {"x": [1.0, None, 2.0, INF]}, {"fp_cost": 1, "fn_cost": "x"}),
        (
            "roc",
            {"y_score": [7.0, 0.2, 0.4, 0.6], "x": [0, 1, 1, 1]},
            {"resolution": 9, "weight": "x"},
        ),
    ],
)
def test_what_only_looks_wrong_is_accepted(engine, verb, columns, options):
    table = pl.DataFrame(GOOD | columns)
    assert_same(engine.verb(verb, table, **options), getattr(pe, verb)(table, **options))


def test_a_long_curve_is_refused_and_resolution_shortens_it(spark, setting):
    table = spark.range(1000).selectExpr("id % 2 AS y_true", "id / 1000 AS y_score")
    setting(LIMIT, 999)
    with pytest.raises(pe.EvalError, match=f"more than 999 rows.*resolution=.*{LIMIT}"):
        pe.spark.roc(table)
    assert pe.spark.roc(table, resolution=10).height == 11
    with pytest.raises(pe.EvalError, match="pass threshold="):
        pe.spark.confusion(table, y_pred="y_score")
    setting(LIMIT, 1000)
    assert pe.spark.roc(table).height == 1001
    setting(LIMIT, "many")
    with pytest.raises(pe.EvalError, match="'many' is out of range"):
        pe.spark.roc(table)


def test_a_bad_argument_raises_before_any_row_is_read(spark):
    unreadable = spark.range(1).selectExpr("id AS y_true", "id / id AS y_pred", "id AS tp")
    with pytest.raises(pe.EvalError, match="named like a result column"):
        pe.spark.metrics(unreadable, by="tp")


def test_the_wrong_engine_is_named(spark):
    from pyspark.sql import functions as F

    with pytest.raises(pe.EvalError, match=r"got polars\.DataFrame where a Spark DataFrame goes"):
        pe.spark.auc(pl.DataFrame(GOOD))
    with pytest.raises(pe.EvalError, match="y_true got a Polars expression"):
        pe.spark.auc(spark.range(1), pl.col("id"), "id")
    with pytest.raises(pe.EvalError, match=r"y_true does not fit the table.*absent"):
        pe.spark.auc(spark.range(1), F.col("absent") > 0, "id")


def test_what_spark_lacks_is_refused(spark):
    with pytest.raises(pe.EvalError, match="pass stable=True"):
        pe.spark.kfold(spark.range(9), key="id")
    with pytest.raises(pe.EvalError, match="'auc' by method 'delong' is not available on Spark"):
        pe.spark.interval(spark.range(2), "id", "id", metric="auc")
    with pytest.raises(pe.EvalError, match="'bootstrap' is not available on Spark"):
        pe.spark.compare(spark.range(2), "id", "id", "id", method="bootstrap")


def test_without_pyspark_a_call_names_the_extra():
    code = "import sys; sys.modules['pyspark'] = None; import polars_eval.spark as s; s.auc(None)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: polars_eval.spark needs PySpark; install the `spark` extra" in done.stderr
