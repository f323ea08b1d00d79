"""The laws, for the metrics of a score for each class and of sets of labels."""

import math

import numpy as np
import polars as pl
import pytest
from support.calls import SHAPES, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe
from polars_eval._metrics.registry import OF_MANY

P, OTHER = pl.col("p"), pl.col("other")
LISTS = {
    "scores": pl.when(P.is_not_null()).then(
        pl.concat_list(P, (1 - P) * OTHER, (1 - P) * (1 - OTHER))
    ),
    "tags": pl.when(P.is_not_null()).then(pl.concat_list("kind", "g").list.drop_nulls()),
    "guesses": pl.concat_list("guess", pl.when(OTHER > 0.3).then("g")).list.drop_nulls(),
}
CLASSES = ["a", "b", "c"]
CALLS = [
    ("multiclass_metrics", ("kind", "scores"), {"labels": CLASSES, "top_k": 2}),
    ("multilabel_metrics", ("tags", "guesses"), {"average": "macro"}),
    ("multiclass_metrics", ("y", "scores"), {}),
    ("multiclass_auc", ("y", "scores"), {"average": "hand_till"}),
    ("multilabel_metrics", ("tags", "guesses"), {"average": "samples", "labels": ["x", "a", "z"]}),
    ("multilabel_metrics", ("tags", "guesses"), {"per_label": True}),
]
each_call = pytest.mark.parametrize(("verb", "columns", "options"), CALLS)

BASE = TABLE.with_columns(**LISTS, w=pl.col("amount") % 4.0)
ALIKE = {
    "base": BASE,
    "shuffled": BASE.sample(fraction=1, shuffle=True, seed=1),
    "repeated": BASE[np.repeat(np.arange(BASE.height), BASE["w"].cast(int))].with_columns(w=1.0),
    "without zeros": BASE.filter(pl.col("w") > 0),
    "huge": BASE.with_columns(pl.col("w") * 2.0**990),
    "tiny": BASE.with_columns(pl.col("w") * 2.0**-990),
}
CERTAIN = pl.concat_list(pl.col("kind").eq(c).cast(pl.Float64) for c in CLASSES)
PERFECT = BASE.drop_nulls("kind").with_columns(scores=CERTAIN, guesses="tags")
STACK = pl.concat(t.with_columns(law=pl.lit(k)) for k, t in (ALIKE | {"perfect": PERFECT}).items())


@pytest.mark.parametrize(("verb", "columns", "options"), CALLS[:2])
def test_laws(engine, verb, columns, options):
    found = engine.verb(verb, STACK, *columns, **options, weight="w", by="law")
    alone = getattr(pe, verb)(BASE, *columns, **options, weight="w")
    for metric in (metric for metric in OF_MANY if verb in metric.shown_in):
        values, base = dict(found["law", metric.name].iter_rows()), alone[metric.name].item()
        assert [values[law] for law in ALIKE] == pytest.approx([base] * len(ALIKE), rel=1e-9)
        assert metric.low < base < metric.high
        best = metric.high if metric.better == "higher" else metric.low
        assert math.isclose(values["perfect"], best, abs_tol=1e-12)


@each_call
@pytest.mark.parametrize("shape", ["whole", "grouped-weighted", "empty"])
@pytest.mark.parametrize("other", ["in-memory", pytest.param("duckdb", marks=pytest.mark.sql)])
def test_engines_agree(verb, columns, options, shape, other):
    table, common = SHAPES[shape]
    table = table.with_columns(**LISTS)
    expected = ENGINES["eager"].verb(verb, table, *columns, **options, **common)
    assert_same(ENGINES[other].verb(verb, table, *columns, **options, **common), expected)


@each_call
def test_a_stream_is_scanned_once_for_its_own_columns(verb, columns, options):
    scans, table = [], pl.concat([BASE] * 110)

    def scan(with_columns, predicate, n_rows, batch_size):
        scans.append(set(with_columns))
        yield from table.select(with_columns).iter_slices(4_000)

    source = pl.io.plugins.register_io_source(scan, schema=table.schema)
    result = getattr(pe, verb)(source, *columns, **options, by="h")
    assert scans == []
    assert_same(result.collect(), getattr(pe, verb)(table, *columns, **options, by="h"))
    assert scans == [{*columns, "h"}]
