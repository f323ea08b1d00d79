"""Intervals and tests that need each row's outcome, which Spark merges within its limit."""

import polars as pl
import pytest
from support.calls import BEYOND_SQL, COSTS, PRICES, TABLE
from support.engines import assert_same

import polars_eval as pe
import polars_eval.spark

pytestmark = pytest.mark.usefixtures("interpreted")

LIMIT = "spark.polars_eval.maxTallyRows"
ROWS = pl.concat([TABLE, TABLE.head(60)]).with_columns(
    id=pl.row_index().cast(pl.Int64) % 30, flag=pl.col("y") == 1
)
WEIGHTED = {"weight": "w", "weight_kind": "importance"}
COUNTED = {"weight": "amount", "weight_kind": "counts"}
BOOTSTRAP = {"method": "bootstrap", "resamples": 50}
BOUNDED = {"metric": "total_cost", "at_most": {"fp": 9}, **COSTS}


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("interval", ("kind", "guess"), {"by": "g"}),
        ("interval", ("flag", "pred"), {"metric": "accuracy", "method": "normal", "level": 0.9}),
        ("interval", ("y", ["p", "other"]), {"threshold": 0.5, "metric": "ppv", "method": "exact"}),
        ("interval", ("y", "p"), {"metric": "auc", "by": "g", "count": "amount"}),
        ("interval", ("y", "pred"), {"metric": "mcc", **BOOTSTRAP}),
        ("interval", ("kind", "guess"), {"metric": "f1", "average": "macro", "by": "g"}),
        ("compare", ("y", "p", "other"), {"threshold": 0.4, "threshold_a": "w", "metric": "tnr"}),
        ("baseline", ("kind", "guess"), {"by": "g"}),
        ("calibration_fit", ("y", "other"), {"details": True, **WEIGHTED}),
        ("multiclass_auc", ("y", {0: "other", 1: "p"}), {"per_class": True, "by": "g"}),
        ("interval", ("y", "pred"), {"metric": "recall", "cluster": "id", "by": "g"}),
        ("interval", ("y", "p"), {"metric": "average_precision", **BOOTSTRAP, **WEIGHTED}),
        ("interval", ("y", "p"), {"metric": "log_loss", "method": "analytic", "by": "g"}),
        ("interval", ("kind", "guess"), {"metric": "mean_cost", "costs": PRICES, "cluster": "id"}),
        ("interval", ("y", "p"), {"resamples": 50, **BOUNDED}),
        ("best_threshold", ("y", "p"), {"cross_fit": 3, "by": "h", **BOUNDED}),
        ("compare", ("y", "p", "other"), {"metric": "auc", "by": "g"}),
        ("compare", ("y", "p", "other"), {"metric": "brier"}),
        (
            "compare",
            ("y", "pred", "h"),
            {"metric": "f1", "average": "macro", "labels": [1], **COUNTED},
        ),
        ("baseline", ("y", "pred"), {"cluster": "id", "details": True, **COSTS, **WEIGHTED}),
        ("compare_slices", ("y", "p"), {"metric": "auc", "slice": "g", "reference": "x"}),
        ("weak_slices", ("y", "h"), {"features": ["kind", "flag", "p"], "metric": "prevalence"}),
        ("fairness", ("y", "pred"), {"groups": ["kind", "g"], "cluster": "id", **WEIGHTED}),
        ("best_threshold", ("y", "p"), {"metric": "f1", "at_least": {"tpr": 0.8}, "level": 0.9}),
        ("drift", ("p",), {"slice": "g"}),
        ("monitor", ("y", "pred"), {"period": "id", "since": 15, "tolerance": 0}),
        ("monitor", ("y", "p"), {"period": "id", "bound": 0.9, "tolerance": 0, "metric": "auc"}),
        ("calibration", ("y", "p"), {"level": 0.9, **WEIGHTED}),
        ("calibration", ("y", "p"), {"level": 0.9, "edges": [0.5], **WEIGHTED}),
        ("leaderboard", ("y", ["p", "other", "amount"]), {"metric": "auc"}),
        *BEYOND_SQL,
    ],
    ids=str,
)
def test_merged_rows_give_what_polars_gives(engine, verb, columns, options):
    expected = getattr(pe, verb)(ROWS, *columns, **options)
    assert_same(engine.verb(verb, ROWS, *columns, **options), expected)


def test_only_distinct_outcomes_count_against_the_limit(spark, setting):
    rows = spark.range(1000).selectExpr("id % 2 AS y", "id % 5 / 5 AS p", "id / 1000 AS q", "id")
    setting(LIMIT, 10)
    found = pe.spark.interval(rows, "y", "p", metric="brier", method="analytic")
    assert found.select("n", "estimate").row(0) == (1000, pytest.approx(0.34))
    assert pe.spark.baseline(rows, "y", "q", threshold=0.5)["n"].item() == 1000
    with pytest.raises(pe.EvalError, match=f"more than 10 rows.*round the scores.*{LIMIT}"):
        pe.spark.interval(rows, "y", "q", metric="brier")
    assert pe.spark.compare(rows, "y", "p", "p", metric="auc")["n"].item() == 1000
    with pytest.raises(pe.EvalError, match="sample whole values of cluster"):
        pe.spark.interval(rows, "y", "p", threshold=0.5, cluster="id")


def test_a_pair_with_no_price_is_named(engine):
    table = pl.DataFrame({"y_true": pl.Series([1, 2], dtype=pl.Int8), "y_pred": [2, 3]})
    with pytest.raises(pe.EvalError, match="no cell for actual 2, predicted 3"):
        engine.verb("interval", table, metric="mean_cost", costs={1: {2: 5}})


def test_the_last_of_many_models_is_checked(engine):
    models = {f"m{i}": [1.0, 0.0] for i in range(11)} | {"last": [1.0, 0.5]}
    table = pl.DataFrame({"y_true": [1, 0], **models})
    with pytest.raises(pe.EvalError, match=r"'last' holds 0\.5"):
        engine.verb("leaderboard", table, y_pred=list(models), metric="f1")
