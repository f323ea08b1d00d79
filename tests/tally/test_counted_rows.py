"""A row with a count is that many identical rows, in every verb."""

import math

import numpy as np
import polars as pl
import pytest
from support.calls import BEYOND_SQL, CALLS, INFERENCE_CALLS, PRICES, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

ABSENT = TABLE.head(2).with_columns(g=pl.lit("absent"), y=7, p=math.nan, w=-1.0, copies=0)
COUNTED = pl.concat(
    [TABLE.with_columns(copies=np.random.default_rng(1).integers(0, 6, TABLE.height)), ABSENT],
    how="vertical_relaxed",
).with_columns(oracle="kind")
FEW = {"resamples": 30}
FLAT_COSTS = {"fp_cost": 5, "fn_cost": 2}
TESTS = [
    ("interval", ("y", "pred"), {"metric": "recall", "method": "exact"}),
    ("interval", ("y", "p"), {"metric": "gini", "method": "delong"}),
    ("interval", ("y", "p"), {"metric": "average_precision", "method": "analytic"}),
    ("interval", ("y", "p"), {"metric": "log_loss", "method": "analytic"}),
    ("compare", ("y", "pred", "h"), {}),
    ("compare", ("y", "pred", "h"), {"metric": "total_cost", **FLAT_COSTS}),
    ("compare", ("kind", "guess", "oracle"), {"metric": "mean_cost", "costs": PRICES}),
    ("drift", ("p",), {"slice": "kind", "reference": "a"}),
    ("baseline", ("y", "pred"), {"details": True}),
    ("fit_check", ("y", "pred"), {"split": "kind", "train": "a", "test": "b"}),
]
PYTHON_ONLY = [
    ("interval", ("y", "pred"), {"metric": "f1", "method": "bootstrap", **FEW}),
    ("interval", ("y", "p"), {"metric": "ks", "method": "bootstrap", "cluster": "amount", **FEW}),
    ("interval", ("y", "p"), {"metric": "recall", "at_least": {"specificity": 0.7}, **FEW}),
    ("compare", ("y", "p", "other"), {"metric": "ks", "resamples": 40, "adjust": None}),
    ("best_threshold", ("y", "p"), {"metric": "f1", "cross_fit": 3}),
    ("leaderboard", ("y", ["pred", "h"]), {}),
    ("metrics", ("y", ["p", "other"]), {"threshold": 0.5}),
    ("roc", ("y", ["p", "other"]), {}),
    ("auc", ("y", ["p", "other"]), {}),
]


@pytest.fixture(params=["eager", "streaming", "duckdb"])
def engine(request):
    return ENGINES[request.param]


@pytest.fixture(scope="module")
def check():
    """Compare an engine's result with that of the expanded rows, which is computed once for all."""
    expanded, known = COUNTED[np.repeat(np.arange(COUNTED.height), COUNTED["copies"])], {}

    def compare(engine, verb, columns, options, **tolerance):
        if (call := repr((verb, columns, options))) not in known:
            known[call] = getattr(pe, verb)(expanded, *columns, **options)
        result = engine.verb(verb, COUNTED, *columns, count="copies", **options)
        assert_same(result, known[call], **tolerance)

    return compare


def cases(calls):
    ids = [f"{call[0]}-{i}" for i, call in enumerate(calls)]
    return pytest.mark.parametrize(("verb", "columns", "options"), calls, ids=ids)


@cases(CALLS)
@pytest.mark.parametrize("shape", [{}, {"by": "g", "weight": "w"}], ids=["whole", "grouped"])
def test_counted_rows_equal_expanded_rows(check, engine, verb, columns, options, shape):
    check(engine, verb, columns, options | shape)


@cases(INFERENCE_CALLS + TESTS)
def test_intervals_and_tests_of_counted_rows_are_those_of_expanded_rows(
    check, engine, verb, columns, options
):
    python_only = ("leaderboard", "calibration_fit", "multiclass_auc", "weak_slices", "fairness")
    if engine is ENGINES["duckdb"] and verb in (*python_only, "best_threshold"):
        pytest.skip(f"{verb} is Python only")
    options = options | FLAT_COSTS if "fn_cost" in options else options
    tolerance = {"rel_tol": 1e-5} if engine is ENGINES["duckdb"] else {}
    check(
        engine,
        verb,
        columns,
        options | ({} if engine is ENGINES["streaming"] else {"by": "g"}),
        **tolerance,
    )


@pytest.mark.parametrize("engine", ["eager", "streaming"], indirect=True)
@cases(PYTHON_ONLY + BEYOND_SQL)
def test_resamples_and_several_models_are_those_of_expanded_rows(
    check, engine, verb, columns, options
):
    check(engine, verb, columns, options | {"by": "h" if "other" in str(columns) else "g"})


def test_a_table_with_eval_count_is_read_as_counted_rows(engine):
    table = pl.DataFrame({"y_true": [1, 1, 0], "y_pred": [1, 0, 0], "eval_count": [6, 2, 2**40]})
    result = engine.verb("metrics", table.with_columns(other=1))
    assert result.select("n", "tp", "tn", "recall").row(0) == (2**40 + 8, 6, 2**40, 0.75)
    assert engine.verb("metrics", table.with_columns(other=1), count="other")["n"][0] == 3


@pytest.mark.parametrize("dtype", [pl.UInt8, pl.Float32, pl.Decimal(38, 0)])
def test_a_count_may_have_any_numeric_type(engine, dtype):
    table = pl.DataFrame(
        {"y_true": [1, 1], "y_pred": [1, 1], "c": pl.Series([200, 100]).cast(dtype)}
    )
    result = engine.verb("confusion", table, count="c")
    assert (result["count"].to_list(), result["count"].dtype) == ([300], pl.Int64)


@pytest.mark.parametrize("verb", ["auc", "tally"])
@pytest.mark.parametrize(
    ("bad", "shown"),
    [(None, "null"), (-2, "-2"), (1.5, "1.5"), (math.nan, "nan"), (math.inf, ""), (2**63 - 1, "")],
)
def test_a_count_that_is_no_number_of_rows_is_an_error(engine, verb, bad, shown):
    counts = pl.Series([bad, type(bad or 1)(1)])
    table = pl.DataFrame({"y_true": [0, 1], "y_score": [None, 0.5], "copies": counts})
    with pytest.raises(engine.error, match=f"(?is)count.*{shown}"):
        engine.verb(verb, table, "y_true", "y_score", count="copies")


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("interval", ("y", "pred"), {"metric": "mean_cost"}),
        ("compare", ("y", "pred", "h"), {"metric": "mean_cost"}),
        ("compare_slices", ("y", "pred"), {"metric": "mean_cost", "slice": "g"}),
        ("baseline", ("y", "pred"), {}),
    ],
)
def test_a_test_refuses_counted_rows_with_a_cost_column(engine, verb, columns, options):
    costs = {"fn_cost": "amount", "fp_cost": 1, "count": "copies"}
    with pytest.raises(engine.error, match="may be a mean"):
        engine.verb(verb, COUNTED, *columns, **costs, **options)


@pytest.mark.parametrize("verb", ["auc", "tally"])
def test_the_count_of_a_tally_is_not_also_its_weight(engine, verb):
    table = pl.DataFrame({"y_true": [0, 1], "y_score": [0.2, 0.5], "eval_count": [3, 2]})
    with pytest.raises(engine.error, match="would count twice"):
        engine.verb(verb, table, "y_true", "y_score", weight="eval_count")
