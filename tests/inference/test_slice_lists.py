"""Several columns as `slice` give what one column of their combinations gives."""

from datetime import date

import polars as pl
import pytest
from support.calls import TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

BOTH = pl.concat_str(pl.col("kind").fill_null("z"), "h").alias("both")
ROWS = TABLE.with_columns(BOTH, pl.col("kind").cast(pl.Categorical), user=pl.row_index() % 9)
SAMPLE = {"weight": "w", "weight_kind": "importance", "cluster": "user"}


@pytest.mark.parametrize(
    ("verb", "columns", "options"),
    [
        ("compare_slices", ("y", ["pred", "h"]), {}),
        ("compare_slices", ("y", "p"), {"metric": "auc", "by": "g"}),
        ("compare_slices", ("y", "pred"), {"metric": "mcc", **SAMPLE}),
        ("drift", ("p",), {"by": "g"}),
        ("drift", ("guess",), SAMPLE),
    ],
)
@pytest.mark.parametrize(
    ("engine", "combinations", "joined"),
    [("eager", None, None), ("streaming", [("a", 1), (None, 0)], ["a1", "z0"])],
)
def test_each_combination_is_a_slice(verb, columns, options, engine, combinations, joined):
    both = {"slice": ["kind", "h"], "reference": combinations}
    found = ENGINES[engine].verb(verb, ROWS, *columns, **both, **options)
    expected = getattr(pe, verb)(ROWS, *columns, slice="both", reference=joined, **options)
    place = expected.columns.index("both")
    assert found.columns[place : place + 2] == ["kind", "h"]
    assert_same(found.with_columns(BOTH).select(expected.columns), expected)


def test_one_reference_is_a_tuple_whose_text_may_spell_a_date():
    rows = pl.DataFrame({"day": [date(2026, 1, 1), date(2026, 1, 2)] * 2, "shop": [1, 1, 2, 2]})
    found = pe.drift(
        rows, pl.col("shop").alias("s"), slice=["day", "shop"], reference=("2026-01-01", 2)
    )
    assert found["shop"].to_list() == [1, 1, 2]


def test_a_list_of_one_column_is_that_column():
    listed = pe.drift(ROWS, "p", slice=["kind"], reference=["a", "b"])
    assert_same(listed, pe.drift(ROWS, "p", slice="kind", reference=["a", "b"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slice": []}, "name it"),
        ({"slice": ["h", "h"]}, "slice lists 'h' twice"),
        ({"by": "h"}, "is in by as well"),
        ({"reference": "a"}, "pass a tuple of 2"),
        ({"reference": [("a", 1), ("b",)]}, "pass a tuple of 2"),
        ({"reference": (1, "a")}, "cannot be a value of slice column"),
        ({"reference": ("a", 5)}, r"reference=\('a', 5\) does not occur .* one of .*\('a', 0\)"),
    ],
)
def test_what_is_refused(options, message):
    with pytest.raises(pe.EvalError, match=message):
        pe.compare_slices(ROWS, "y", "pred", **{"slice": ["kind", "h"], **options})
