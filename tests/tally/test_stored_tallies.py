"""`tally`: its frozen grid, how tallies add up, and what verbs make of them."""

import math
from decimal import ROUND_FLOOR, Decimal

import numpy as np
import polars as pl
import pytest
from support import grid
from support.calls import COSTS, TABLE
from support.engines import ENGINES, assert_same

import polars_eval as pe

WHOLE = {"y_score": "other", "y_pred": "pred", "weight": "w", "mean": ["amount", "p"]}


@pytest.fixture(params=["eager", "streaming", "duckdb"])
def engine(request):
    return ENGINES[request.param]


def lowered(engine, scores, digits):
    table = pl.DataFrame({"y_true": 1, "y_score": scores}).with_row_index("row")
    result = engine.verb("tally", table, "y_true", "y_score", digits=digits, by="row")
    assert result["y_score"].dtype == pl.Float64
    return result["y_score"].to_list()


def slowly_lowered(score, digits):
    """The grid in decimal arithmetic, from the shortest decimal that names the score."""
    exact = Decimal(str(score))
    near_1 = Decimal("0.9") <= exact < Decimal("1.1")
    size = abs(1 - exact if near_1 else exact)
    most = 7 if near_1 and isinstance(score, np.float32) else 15
    places = min(max(digits - 1 - size.adjusted(), 0), most)
    point = float(exact.quantize(Decimal(10) ** -places, ROUND_FLOOR))
    return max(point, 1.1) if exact >= Decimal("1.1") else point


@pytest.mark.parametrize("digits", range(1, 7))
def test_the_grid_is_frozen(engine, digits):
    for vectors, dtype in ((grid.FLOAT64, pl.Float64), (grid.FLOAT32, pl.Float32)):
        found = lowered(engine, pl.Series([score for score, _ in vectors], dtype=dtype), digits)
        assert list(map(repr, found)) == [repr(points[digits - 1]) for _, points in vectors]


@pytest.mark.parametrize("digits", [1, 3, 6])
def test_a_score_is_lowered_to_the_largest_decimal_that_it_reaches(engine, digits):
    rng = np.random.default_rng(digits)
    sizes = rng.choice([-1, 1], 1500) * 10 ** rng.uniform(-17, 7, 1500)
    on_grid = np.array([slowly_lowered(score, digits) for score in [*sizes, *(1 + sizes)]])
    scores = np.concatenate([sizes, 1 + sizes, on_grid, np.nextafter(on_grid, -math.inf)])
    assert lowered(engine, scores, digits) == [slowly_lowered(s, digits) for s in scores]


def test_other_scores_become_float64(engine):
    assert lowered(engine, [123456, -7, None], 1) == [123456.0, -7.0, None]
    assert lowered(engine, [True, False], 3) == [1.0, 0.0]
    assert lowered(engine, [Decimal("0.290"), Decimal("0.299")], 2) == [0.29, 0.29]
    assert list(map(repr, lowered(engine, [0.123456789, -0.0], None))) == ["0.123456789", "0.0"]


def test_a_tally_keeps_labels_and_null_rows_and_averages_by_count(engine):
    table = pl.DataFrame(
        {
            "kind": ["b", "b", "a", "a", None, "a"],
            "y_score": [0.51, 0.59, 0.3, 0.3, 0.3, None],
            "it's": [10, 20, 1, None, 5, 7],
            "copies": [3, 1, 1, 1, 2, 0],
        }
    )
    options = {"y_score": "y_score", "digits": 1, "mean": "it's", "count": "copies"}
    result = engine.verb("tally", table, "kind", **options)
    assert result.columns == ["y_true", "y_score", "eval_count", "it's", "eval_digits"]
    assert result.drop("eval_digits").rows() == [
        ("a", 0.3, 2, None),
        ("b", 0.5, 4, 12.5),
        (None, 0.3, 2, 5.0),
    ]


@pytest.mark.parametrize("rows", [TABLE.height, 0])
def test_every_engine_gives_the_same_tally(engine, rows):
    options = {**WHOLE, "digits": 1, "by": ["g", "h"]}
    result = engine.verb("tally", TABLE.head(rows), "y", **options)
    assert_same(result, pe.tally(TABLE.head(rows), "y", **options))
    assert result["eval_count"].sum() == rows


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_the_tally_of_stacked_tallies_is_the_tally_of_all_rows(engine, dtype):
    table = TABLE.with_columns(pl.col("other").cast(dtype), pl.col("w").ceil())
    days = pl.concat(pe.tally(day, "y", **WHOLE, by=["g", "h"]) for day in table.iter_slices(25))
    again = {"y_score": "y_score", "y_pred": "y_pred", "weight": "weight", "mean": WHOLE["mean"]}
    result = engine.verb("tally", days, **again, digits=1, by="g")
    assert_same(result, pe.tally(table, "y", **WHOLE, digits=1, by="g"))


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_a_threshold_on_the_grid_gives_the_cells_and_costs_of_the_rows(dtype):
    table = TABLE.with_columns(score=pl.coalesce(pl.when(pl.col("h") == 0).then("other"), "p"))
    table = table.cast({"score": dtype})
    small = table.eval.tally("y", "score", digits=1, weight="w", mean="amount", by="g")
    options = {"at": [0.1, 0.3, 0.7, 0.9, 0.95], "by": "g", **COSTS}
    assert small.height < table.height
    assert_same(
        small.eval.thresholds(weight="weight", **options),
        table.eval.thresholds("y", "score", weight="w", **options),
    )


def test_bounds_count_tied_pairs_as_lost_and_as_won(engine):
    table = pl.DataFrame({"y_true": [1, 1, 0, 0, 0], "y_score": [0.9, 0.5, 0.5, 0.5, 0.1]})
    result = engine.verb("auc", table, bounds=True, max_fpr=1)
    assert result.columns[-4:] == ["partial_auc", "partial_auc_standardized", "auc_min", "auc_max"]
    assert result.select("auc", "auc_min", "auc_max").row(0) == pytest.approx((5 / 6, 4 / 6, 1))


def test_the_bounds_of_a_tally_hold_the_auc_of_the_rows_and_close_in_on_it():
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.1
    table = pl.DataFrame({"y_true": y, "y_score": 1 / (1 + np.exp(3 - 2 * rng.normal(y, 1)))})
    exact, widths = table.eval.auc()["auc"][0], []
    for digits in (1, 2, 3, None):
        _, _, _, low, high = table.eval.tally(digits=digits).eval.auc(bounds=True).row(0)
        assert low - 1e-12 <= exact <= high + 1e-12
        widths.append(high - low)
    assert widths[0] > 5 * widths[1] > 25 * widths[2] > widths[3] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs scores or predictions"),
        ({"y_score": ["p", "other"]}, "a tally holds one"),
        ({"y_score": "p", "digits": 7}, "digits"),
        ({"y_score": "kind"}, "not a number"),
        ({"y_score": pl.col("p").cast(pl.Float16)}, "cast it to Float32"),
        ({"y_score": pl.col("p") * math.nan}, "holds NaN"),
        ({"y_pred": "p"}, "y_score"),
        ({"y_score": "p", "mean": "g"}, "named like|not a number"),
        ({"y_score": "p", "mean": "h", "by": "h"}, "named like another column"),
        ({"y_score": "p", "mean": pl.col("h").alias("eval_count")}, "named like another column"),
        ({"y_score": "p", "by": pl.col("h").alias("y_true")}, "named like a result column"),
        ({"y_score": "p", "weight": -pl.col("amount")}, "weights must be finite"),
    ],
)
def test_what_cannot_be_stored_is_an_error(options, message):
    with pytest.raises(pe.EvalError, match=message):
        TABLE.eval.tally("y", **options)
