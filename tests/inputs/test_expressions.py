"""Expressions and literals where columns go."""

import polars as pl
import pytest
from support.calls import TABLE
from support.engines import assert_same

import polars_eval as pe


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
