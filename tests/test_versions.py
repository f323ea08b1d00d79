"""What Polars 1 gets wrong unless it is helped."""

import polars as pl
from support.calls import TABLE
from support.engines import assert_same

import polars_eval as pe


def test_an_aggregate_of_the_whole_table_is_one_row_in_every_context(tmp_path):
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
    one_class = pl.DataFrame({"y_true": [1, 1], "y_score": [0.2, 0.7]})
    marks = one_class.eval.plot.cost(fp_cost=1, fn_cost=1).to_dict()["datasets"].values()
    assert [len(rows) for rows in marks if "best_rounded" in rows[0]] == [1]
