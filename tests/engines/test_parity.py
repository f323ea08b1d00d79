"""Every verb gives the same columns, types, row order and values in every engine."""

import numpy as np
import polars as pl
import pytest
from support.calls import NEED_ROWS, SHAPES, TABLE, each_call
from support.engines import ENGINES, assert_same

import polars_eval as pe


@each_call
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("other", ["in-memory", pytest.param("duckdb", marks=pytest.mark.sql)])
def test_engines_agree(verb, columns, options, shape, other):
    if shape == "empty" and verb in NEED_ROWS:
        pytest.skip(f"{verb} refuses an empty table")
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
