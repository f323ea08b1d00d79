"""Every verb gives the same columns, types, row order and values in every engine."""

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, assert_same

import polars_eval as pe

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
    ("gains", ("y", "p"), {"bins": 4}),
    ("calibration", ("y", "p"), {}),
    ("calibration", ("y", "p"), {"strategy": "quantile", "bins": 3}),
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
SHAPES = {
    "whole": (TABLE, {}),
    "grouped-weighted": (TABLE, {"by": ["h", "g"], "weight": "w"}),
    "grouped": (TABLE, {"by": "g"}),
    "empty": (TABLE.clear(), {}),
}


@each_call
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("other", ["in-memory", pytest.param("duckdb", marks=pytest.mark.sql)])
def test_engines_agree(verb, columns, options, shape, other):
    table, common = SHAPES[shape]
    expected = ENGINES["streaming"].verb(verb, table, *columns, **options, **common)
    assert_same(ENGINES[other].verb(verb, table, *columns, **options, **common), expected)


@each_call
def test_by_equals_filtering_each_group(verb, columns, options):
    function = getattr(pe, verb)
    grouped = function(TABLE, *columns, **options, by="g", weight="w")
    for key in ("x", "Y", None) if "pos_label" in options else ("x", None, "no weight"):
        chosen = pl.col("g").eq_missing(key)
        alone = function(TABLE.filter(chosen), *columns, **options, weight="w")
        assert_same(grouped.filter(chosen).drop("g"), alone)


@each_call
def test_integer_weights_equal_repeats(verb, columns, options):
    function, table = getattr(pe, verb), TABLE.with_columns(w=pl.col("amount") % 4)
    repeated = table[np.repeat(np.arange(table.height), table["w"])]
    results = (
        function(table, *columns, **options, weight="w"),
        function(repeated, *columns, **options),
    )
    assert_same(*(r.drop("n", "n_dropped", strict=False) for r in results), check_dtypes=False)


@each_call
def test_a_lazy_call_reads_nothing_and_its_plan_scans_once(verb, columns, options):
    scans = []

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(with_columns)
        rows = TABLE if predicate is None else TABLE.filter(predicate)
        yield rows.select(with_columns or TABLE.columns)

    source = pl.io.plugins.register_io_source(scan, schema=TABLE.schema)
    result = getattr(source.eval, verb)(*columns, **options, by="g")
    schema = result.collect_schema()
    assert scans == []
    assert result.collect().schema == schema
    named = [*columns, *options.values(), "g"]
    named += [name for each in columns if isinstance(each, dict) for name in each.values()]
    assert [set(scan) for scan in scans] == [{name for name in TABLE.columns if name in named}]
