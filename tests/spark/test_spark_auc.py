"""The exact AUC, when every score is distinct and when nearly all are tied."""

import numpy as np
import polars as pl
import pytest
from engines import assert_same

import polars_eval as pe
import polars_eval.spark
from polars_eval.spark import _query


def scored(rows=20_000):
    rng = np.random.default_rng(1)
    y = rng.random(rows) < 0.2
    score = rng.normal(size=rows) + y
    return pl.DataFrame(
        {
            "y_true": y,
            "y_score": score,
            "tied": np.where(score < 1.5, np.copysign(0.0, score), score.round(1)),
            "w": rng.exponential(size=rows),
            "g": rng.integers(0, 3, rows),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "w", "by": "g", "y_score": ["y_score", "tied"]},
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


def test_buckets_share_out_skewed_scores(engine):
    from polars_eval.spark._ranks import _quantiles

    rows = engine.table(scored().select(output=pl.col("y_score").exp() ** 20))
    sizes = _quantiles(rows).climb(rows, "output", "bucket").groupBy("bucket").count().collect()
    assert len(sizes) == 64
    assert max(size for _, size in sizes) < 2 * 20_000 / 64
