"""What Polars 1 gets wrong unless it is helped. It is one test, so that thinning keeps it."""

import polars as pl
from support.calls import TABLE
from support.engines import assert_same

import polars_eval as pe


def test_a_sink_writes_what_collect_gives_and_aggregates_suit_every_context(tmp_path):
    area = pe.expr.auc("y", "p")
    queries = [
        pe.metrics(TABLE.lazy(), "y", "pred"),
        pe.compare(TABLE.lazy(), "y", "p", "other", metric="auc"),
        TABLE.lazy().select(area, pe.expr.gini("y", "p"), twice=2 * area),
        TABLE.lazy().clear().select(area, twice=2 * area),
    ]
    for query in queries:
        query.sink_parquet(tmp_path / "result.parquet")
        written = pl.read_parquet(tmp_path / "result.parquet")
        assert written.height == 1
        assert_same(written, query.collect())
    expected = pe.auc(TABLE, "y", "p", by="g").select("g", "auc")
    assert_same(TABLE.select("g", area.over("g")).unique().sort("g", nulls_last=True), expected)
    only_x = pe.expr.auc(*(pl.col(name).filter(pl.col("g") == "x") for name in "yp"))
    found = TABLE.group_by("g").agg(only_x).drop_nulls("auc")
    assert_same(found, expected.filter(g="x"))
