"""Every verb gives in a database what it gives in Polars, errors included."""

import functools

import polars as pl
import pytest
from support.calls import CALLS, INFERENCE_CALLS, SHAPES
from support.engines import assert_same
from support.errors import IN_THE_CALL, IN_THE_DATA, table

import polars_eval as pe

CALLS = [call for call in CALLS if call[0] != "multiclass_metrics"]
CASES = [(*call, shape) for shape in ("whole", "grouped-weighted") for call in CALLS]
CASES += [(*call, "empty") for call in {call[0]: call for call in reversed(CALLS)}.values()]
CASES += [(*call, "grouped") for call in INFERENCE_CALLS]


@functools.cache
def in_polars(case):
    verb, columns, options, shape = CASES[case]
    rows, common = SHAPES[shape]
    return getattr(pe, verb)(rows, *columns, **options, **common)


@pytest.mark.parametrize("case", range(len(CASES)), ids=[f"{c[0]}-{c[3]}" for c in CASES])
def test_a_database_agrees_with_polars(engine, case):
    verb, columns, options, shape = CASES[case]
    rows, common = SHAPES[shape]
    if engine.name == "sqlite" and shape == "empty":
        rows = rows.cast(pl.Null)  # SQLite's columns have the types of their values
        expected = getattr(pe, verb)(rows, *columns, **options)
    else:
        expected = in_polars(case)
    assert_same(engine.verb(verb, rows, *columns, **options, **common), expected)


def test_errors_are_those_of_polars(engine):
    for verb, _, columns, changes, options, _ in IN_THE_DATA + IN_THE_CALL:
        rows = table(**changes)
        has_nan = any(c.dtype.is_float() and c.is_nan().any() for c in rows)
        if engine.name == "sqlite" and (has_nan or {pl.Boolean, pl.Date} & {*rows.dtypes}):
            continue  # It has none of these.
        with pytest.raises(pe.EvalError) as expected:
            getattr(pe, verb)(rows.lazy(), *columns, **options).collect()
        with pytest.raises(pe.EvalError) as found:
            engine.verb(verb, rows, *columns, **options)
        assert str(found.value) == str(expected.value).splitlines()[0]
