"""The exact AUC, when every score is distinct and when nearly all are tied."""

import numpy as np
import polars as pl
import pytest
from support.engines import assert_same

import polars_eval as pe
import polars_eval.spark
from polars_eval.spark import _query, _ranks


def scored(rows=20_000):
    rng = np.random.default_rng(1)
    y = rng.random(rows) < 0.2
    score = rng.normal(size=rows) + y
    return pl.DataFrame(
        {
            "y_true": y,
            "y_score": score,
            "tied": np.where(score < 1.5, np.copysign(0.0, score), score.round(1)),
            "rounded": score.round(4),
            "w": rng.exponential(size=rows),
            "g": rng.integers(0, 3, rows),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "w", "by": "g", "y_score": ["y_score", "tied", "rounded"]},
        {"max_fpr": 0.1, "weight": "w", "by": "g"},
        {"max_fpr": 1, "weight": "w"},
        {"min_tpr": 0.8, "y_score": "tied"},
        {"min_tpr": 0, "by": "g"},
    ],
    ids=str,
)
def test_exact_with_a_few_rows_at_the_driver(engine, setting, options):
    setting(_query.LIMIT_SETTING, 9)
    assert_same(engine.verb("auc", scored(), **options), pe.auc(scored(), **options))


@pytest.mark.parametrize("options", [{}, {"max_fpr": 0.2}], ids=str)
def test_the_plan_has_no_python_and_no_single_partition(engine, monkeypatch, capsys, options):
    collect = _query.to_polars

    def explained(limited):
        limited.explain()
        return collect(limited)

    monkeypatch.setattr(_query, "to_polars", explained)
    engine.verb("auc", scored(500), **options)
    plan = capsys.readouterr().out
    assert "Window" in plan
    assert "Python" not in plan
    # A partial area gathers one candidate for its edge from each partition, and nothing else.
    lines = plan.splitlines()
    gathered = [lines[i + 1] for i, line in enumerate(lines) if "SinglePartition" in line]
    assert all("keys=[], functions=[partial_max" in line for line in gathered)


@pytest.mark.parametrize(
    ("score", "pooled"),
    [
        (pl.col("y_score").exp() ** 20, False),
        (pl.col("y_score").round(4), False),
        (pl.col("y_score").clip(-1), True),
        (pl.when(pl.col("y_score") > -1).then("y_score"), True),
    ],
    ids=["skewed", "light ties", "one heavy tie", "many dropped"],
)
def test_no_bucket_is_left_with_a_large_share_of_the_rows(engine, score, pooled):
    rows = engine.table(scored().select(score=score))
    cuts, tied = _ranks._survey(rows, [])
    assert tied == pooled
    buckets = cuts.climb(rows.distinct() if tied else rows, "score", "bucket")
    assert max(size for _, size in buckets.groupBy("bucket").count().collect()) < 20_000 / 200
