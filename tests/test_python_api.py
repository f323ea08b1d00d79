"""What only Python has: several models, expressions, namespaces and a light import."""

import gc
import inspect
import subprocess
import sys
import weakref

import polars as pl
import pytest
from engines import assert_same
from test_parity import CALLS, TABLE

import polars_eval as pe

SEVERAL = [call for call in CALLS if call[1][1] == "p" and call[0] != "roc_hull"]


@pytest.mark.parametrize(("verb", "columns", "options"), SEVERAL)
def test_several_models_equal_each_alone(verb, columns, options):
    table, function = TABLE.with_columns(pl.col("other").cast(pl.Float32)), getattr(pe, verb)
    together = function(table, columns[0], ["p", "other"], **options, by="h")
    assert together.columns[:2] == ["h", "model"]
    order = together.select("h", "model").unique(maintain_order=True).rows()
    assert order == [(0, "p"), (0, "other"), (1, "p"), (1, "other")]
    for model in ("p", "other"):
        alone = function(table, columns[0], model, **options, by="h")
        assert_same(together.filter(model=model).drop("model"), alone)


def test_each_model_may_have_its_own_threshold():
    result = TABLE.eval.metrics("y", ["pred", "p"], threshold=[None, 0.7])
    alone = [TABLE.eval.metrics("y", "pred"), TABLE.eval.metrics("y", "p", threshold=0.7)]
    assert_same(result.drop("model"), pl.concat(alone))


def test_columns_may_be_expressions():
    y, p = pl.col("kind") == "a", pl.col("p") * pl.col("other")
    limit, key = p.median().over("h"), (pl.col("amount") > 9).alias("large")
    direct = TABLE.eval.metrics(y, p, threshold=limit, weight=pl.lit(2), by=key)
    columns = TABLE.select(key, y=y, p=p, t=limit, w=2)
    assert_same(direct, columns.eval.metrics("y", "p", threshold="t", weight="w", by="large"))


@pytest.mark.parametrize("name", ["f1", "accuracy", "total_cost", "auc", "ks", "brier"])
def test_aggregates_broadcast_literals(name):
    metric, columns = getattr(pe.expr, name), TABLE.with_columns(one=1, two=2)
    found = columns.group_by("h").agg(
        metric("y", pl.lit(1), weight=pl.lit(2)), plain=metric("y", pl.lit(1))
    )
    wanted = columns.group_by("h").agg(metric("y", "one", weight="two"), plain=metric("y", "one"))
    assert_same(found.sort("h"), wanted.sort("h"))


@pytest.mark.parametrize("engine_name", ["streaming", "in-memory"])
@pytest.mark.parametrize("by", [None, "g"])
def test_many_row_groups_give_the_same_curve(tmp_path, engine_name, by):
    table = pl.concat([TABLE] * 300).with_columns(other=pl.int_range(pl.len()).hash() % 9_000)
    table.write_parquet(tmp_path / "t.parquet", row_group_size=500)
    options = {"by": by, "fp_cost": 1, "fn_cost": "amount"}
    lazy = pl.scan_parquet(tmp_path / "t.parquet").eval.thresholds("y", "other", **options)
    assert_same(lazy.collect(engine=engine_name), table.eval.thresholds("y", "other", **options))


def test_the_namespace_keeps_signatures_and_docstrings():
    method = TABLE.lazy().eval.auc
    assert method.__doc__ == pe.auc.__doc__
    assert (
        list(inspect.signature(method).parameters) == list(inspect.signature(pe.auc).parameters)[1:]
    )


def test_the_namespace_does_not_keep_a_frame_alive():
    gc.disable()
    try:
        frame = TABLE.clone()
        frame.eval.auc("y", "p")
        alive = weakref.ref(frame)
        del frame
        assert alive() is None
    finally:
        gc.enable()


def test_importing_loads_polars_only():
    heavy = "{'duckdb', 'numpy', 'scipy', 'pyarrow', 'altair', 'sklearn', 'tqdm', 'click'}"
    code = f"import sys, polars_eval; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize(("verb", "columns", "options"), CALLS)
def test_a_long_eager_frame_equals_a_lazy_one(verb, columns, options):
    """Eager frames run with less planning when they, or their tallies, are small."""
    table, function = pl.concat([TABLE] * 110), getattr(pe, verb)
    lazy = function(table.lazy(), *columns, **options, by="g").collect()
    assert_same(function(table, *columns, **options, by="g"), lazy)
