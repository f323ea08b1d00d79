"""Every verb gives in a database what it gives in Polars, errors included."""

import functools
import math

import polars as pl
import pytest
from support.calls import BEYOND_SQL, CALLS, INFERENCE_CALLS, NEED_ROWS, SHAPES
from support.engines import assert_same
from support.errors import IN_THE_CALL, IN_THE_DATA, table
from tally.test_counted_rows import COUNTED, PYTHON_ONLY, TESTS

import polars_eval as pe

TABLES = SHAPES | {
    "counted": (COUNTED, {"count": "copies", "by": "g"}),
    "counted-weighted": (COUNTED, {"count": "copies", "weight": "w"}),
}
ONE_OF_EACH = list({call[0]: call for call in reversed(CALLS)}.values())
FINER = [
    ("auc", ("y", "p"), {"bounds": True, "min_tpr": 0.6}),
    ("thresholds", ("y", "other"), {"at": [i / 99 for i in range(99)]}),
    ("tally", ("y", "other", "pred"), {"digits": None, "mean": ["amount", "p"]}),
]
CASES = [(*call, shape) for shape in ("whole", "grouped-weighted") for call in CALLS + FINER]
CASES += [
    (*call, "empty") for call in ONE_OF_EACH + INFERENCE_CALLS[:1] if call[0] not in NEED_ROWS
]
CASES += [(*call, "grouped") for call in INFERENCE_CALLS + BEYOND_SQL]
CASES += [(*call, "counted") for call in TESTS + PYTHON_ONLY[2:7] + INFERENCE_CALLS[2:3]]
CASES += [(*call, "counted-weighted") for call in ONE_OF_EACH]
BAD = [(row[0], row[2], table(**row[3]), row[4]) for row in IN_THE_DATA + IN_THE_CALL]
BAD += [
    (verb, ("y", "p"), table(g=pl.Series([bad, 1, 1], dtype=dtype)), {"count": "g"})
    for verb, dtype, values in (
        ("auc", pl.Int64, (None, -2, 2**63 - 1)),
        ("tally", pl.Float64, (1.5, math.nan, math.inf, 1e30)),
    )
    for bad in values
]


@functools.cache
def in_polars(case):
    verb, columns, options, shape = CASES[case]
    rows, common = TABLES[shape]
    return getattr(pe, verb)(rows, *columns, **options, **common)


@pytest.mark.parametrize(
    ("verb", "case"),
    [pytest.param(c[0], place, id=f"{c[0]}-{c[3]}") for place, c in enumerate(CASES)],
)
def test_a_database_agrees_with_polars(engine, verb, case):
    _, columns, options, shape = CASES[case]
    rows, common = TABLES[shape]
    if engine.name == "sqlite" and shape == "empty":
        rows = rows.cast(pl.Null)  # SQLite's columns have the types of their values
        expected = getattr(pe, verb)(rows, *columns, **options)
    else:
        expected = in_polars(case)
    assert_same(engine.verb(verb, rows, *columns, **options, **common), expected)


@functools.cache
def error_in_polars(case):
    verb, columns, rows, options = BAD[case]
    with pytest.raises(pe.EvalError) as error:
        getattr(pe, verb)(rows.lazy(), *columns, **options).collect()
    return str(error.value).splitlines()[0]


def test_errors_are_those_of_polars(engine):
    for case, (verb, columns, rows, options) in enumerate(BAD):
        has_nan = any(c.dtype.is_float() and c.is_nan().any() for c in rows)
        if engine.name == "sqlite" and (has_nan or {pl.Boolean, pl.Date} & {*rows.dtypes}):
            continue  # It has none of these.
        with pytest.raises(pe.EvalError) as found:
            engine.verb(verb, rows, *columns, **options)
        assert str(found.value) == error_in_polars(case)
