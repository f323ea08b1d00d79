"""The macros that do not tally every score find what Polars finds among all the steps."""

import itertools

import numpy as np
import polars as pl
import pytest
from support.engines import ENGINES, assert_same, fetch

pytestmark = pytest.mark.sql

ROWS = 600
PRICES = {True: {True: -1.5, False: 3}, False: {True: 2, False: 0.25}}


def awkward():
    """Give a group for each kind of score, with some null labels, scores and keys."""
    rng = np.random.default_rng(0)
    y = rng.random(ROWS) < 0.3
    s = rng.normal(y, 1)
    ends = rng.choice([np.inf, -np.inf, 0.0, -0.0], ROWS)
    kinds = {
        None: s,
        "ties": s.round(1),
        "near ties": s.round(1) + rng.integers(0, 3, ROWS) * 1e-15,
        "ends": np.where(rng.random(ROWS) < 0.1, ends, s),
        "negative": -np.exp(-s / 2),
        "reversed": -s,
        "apart": s / 9 + y,
        "equal": np.zeros(ROWS),
    }
    parts = [pl.DataFrame({"y_true": y, "y_score": scores}) for scores in kinds.values()]
    table = pl.concat(
        part.with_columns(g=pl.lit(kind, pl.String))
        for kind, part in zip(kinds, parts, strict=True)
    )
    size, row = table.height, pl.int_range(pl.len())
    return table.with_columns(
        pl.when(row % 41 > 0).then("y_true"),
        pl.when(row % 43 > 0).then("y_score"),
        w=rng.choice([0, 0.1, 0.3, 2.5], size),
        c=rng.integers(0, 4, size),
        amount=rng.normal(2, 3, size),
    )


TABLE = awkward()


@pytest.mark.parametrize(
    ("verb", "width", "options"),
    [
        ("best_threshold", pl.Float64, {"metric": "f1", "by": None}),
        ("best_threshold", pl.Float64, {"metric": "mcc", "weight": "w"}),
        ("best_threshold", pl.Float64, {"metric": "recall", "at_least": {"precision": 0.6}}),
        ("best_threshold", pl.Float32, {"metric": "fpr", "at_most": {"threshold": 0.7, "fn": 99}}),
        ("best_threshold", pl.Float64, {"metric": "mean_cost", "costs": PRICES, "count": "c"}),
        (
            "best_threshold",
            pl.Float64,
            {"metric": "total_cost", "fp_cost": 1, "fn_cost": "amount", "weight": "w"},
        ),
        ("gains", pl.Float64, {"by": None, "count": "c"}),
        ("gains", pl.Float32, {"bins": 4, "weight": "w"}),
    ],
)
def test_pooling_changes_no_result(verb, width, options):
    table, options = TABLE.cast({"y_score": width}), {"by": "g"} | options
    ours, expected = (ENGINES[name].verb(verb, table, **options) for name in ("duckdb", "eager"))
    assert_same(ours, expected)
    assert ours["threshold"].equals(expected["threshold"])


@pytest.mark.parametrize(
    "score",
    [
        pl.col("y_score"),
        pl.col("y_score").cast(pl.Float32),
        pl.col("y_score").round(1),
        pl.col("y_score").rank("dense").cast(pl.Int64) + 2**60,
    ],
    ids=["distinct", "narrow", "few", "beyond a float"],
)
def test_a_whole_curve_is_the_same_from_rows_as_from_a_tally(score):
    table = TABLE.with_columns(score)
    assert_same(*(ENGINES[name].verb("roc", table) for name in ("duckdb", "eager")))


def test_the_table_is_large_enough_to_be_pooled():
    source = ENGINES["duckdb"].table("source", TABLE)
    spans = fetch(f"""
        WITH scored AS (FROM __eval_score_rows('{source}', y_true, y_score, NULL, 'g')),
        estimate AS (FROM __eval_density('scored'))
        SELECT count(DISTINCT span) FROM __eval_with_spans('scored', 'estimate')""")
    assert 10 < spans.item() < ROWS / 10


def test_a_metric_said_to_peak_at_corners_does():
    grid = fetch("""
        WITH cells AS (
            SELECT
                NULL AS __eval_key, 0 AS __eval_order, 0 AS threshold, 0 AS cost,
                tp, fp, 5 - tp AS fn, 7 - fp AS tn
            FROM range(6) a(tp), range(8) b(fp)
        )
        FROM __eval_threshold_table(_curve := 'cells', _beta := 2) ORDER BY tp, fp""")
    names = fetch("""
        SELECT name FROM unnest(__eval_cell_metric_names()) n(name)
        WHERE __eval_peaks_at_corners(name)""")
    values = grid.select(names["name"].to_list()).to_numpy().reshape(6, 8, -1)
    sides = (itertools.combinations_with_replacement(range(n), 2) for n in (6, 8))
    for (a, b), (c, d) in itertools.product(*sides):
        corners = values[[a, a, b, b], [c, d, c, d]]
        box = values[a : b + 1, c : d + 1]
        within = (box >= corners.min(0) - 1e-12) & (box <= corners.max(0) + 1e-12)
        assert (within | np.isnan(corners).any(0)).all()
