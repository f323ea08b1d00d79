"""A stable split puts every id where Polars and DuckDB put it."""

from decimal import Decimal

import polars as pl
import pytest
from support.engines import ENGINES, assert_same

import polars_eval as pe
import polars_eval.spark

TEXTS = ["", "1", "abc", "abcd", "naïve 東京", "a\0", "😀" * 40, " x "]
WIDE = [0, -1, 2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**38 - 1, 1 - 10**38, -(2**32)]
IDS = pl.DataFrame(
    {
        "row": range(200),
        "number": [-(2**63), 2**63 - 1, 2**32, *range(-97, 100)],
        "small": pl.Series(range(-100, 100), dtype=pl.Int8),
        "text": TEXTS + [f"customer-{i * i}" for i in range(200 - len(TEXTS))],
        "wide": pl.Series(map(Decimal, [*WIDE, *range(1, 191)]), dtype=pl.Decimal(38, 0)),
        "shop": [f"shop {i % 23}" for i in range(200)],
    }
)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("kfold", {"key": "number", "k": 2**31 - 1}),
        ("kfold", {"key": "text", "k": 2**31 - 1, "seed": 2**63 - 1}),
        ("kfold", {"key": "wide", "k": 2**31 - 1}),
        ("kfold", {"key": ["shop", "small"], "repeats": 3, "validation": 0.3}),
        ("holdout", {"groups": "shop", "key": "row", "test": 0.4}),
        ("holdout", {"key": "small", "validation": 0.1, "replace": True, "repeats": 2, "seed": 7}),
    ],
    ids=str,
)
def test_assignments_equal_those_of_the_other_engines(engine, verb, options):
    order = ["repeat", "row"] if "repeats" in options else ["row"]
    found = engine.verb(verb, IDS, stable=True, **options).sort(order)
    assert_same(found, getattr(pe, verb)(IDS, stable=True, **options))
    assert_same(found, ENGINES["duckdb"].verb(verb, IDS, stable=True, **options))


def test_a_column_of_the_same_name_is_replaced(engine):
    table = pl.DataFrame({"fold": [5, 6, 7], "a.`b": 1})
    options = {"key": "fold", "stable": True}
    assert_same(engine.verb("kfold", table, **options), table.eval.kfold(**options))


def test_a_tally_is_split_only_by_groups(engine):
    tally = pl.DataFrame({"id": [1, 2], "day": ["a", "b"], "EVAL_COUNT": [5, 7]})
    with pytest.raises(pe.EvalError, match="is a tally"):
        engine.verb("kfold", tally, key="id", stable=True)
    options = {"groups": "day", "stable": True}
    assert_same(engine.verb("holdout", tally, **options), pe.holdout(tally, **options))


@pytest.mark.usefixtures("no_python_workers")
def test_a_split_leaves_rows_in_their_partitions_and_runs_no_python(spark):
    rows = spark.range(30, numPartitions=3)
    split = pe.spark.holdout(rows, key="id", stable=True, repeats=2)
    placed = split.selectExpr("id", "spark_partition_id()").collect()
    assert sorted(map(tuple, placed)) == sorted(2 * [(i, i // 10) for i in range(30)])


def test_a_split_is_lazy(spark):
    rows = spark.range(3).selectExpr("id", "raise_error('was read') AS rest")
    split = pe.spark.holdout(rows, key="id", stable=True)
    assert split.columns == ["id", "rest", "split"]


def test_a_filter_on_the_split_keeps_the_plan_small(engine, capsys):
    options = {"key": ["shop", "text", "number", "wide"], "stable": True}
    tested = pe.spark.holdout(engine.table(IDS).localCheckpoint(), **options).where(
        "split = 'test'"
    )
    tested.explain()
    assert len(capsys.readouterr().out) < 100_000
    expected = IDS.eval.holdout(**options).filter(split="test")
    assert sorted(row for (row,) in tested.select("row").collect()) == expected["row"].to_list()
