"""An expanding window never trains on the future."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit
from support.engines import DuckDB, assert_same
from support.splits import in_polars, in_sql

import polars_eval as pe

tied_times = st.dictionaries(st.integers(-50, 50), st.sampled_from([1, 1, 2, 40]), min_size=7).map(
    lambda runs: pl.DataFrame({"t": np.repeat(list(runs), list(runs.values()))})
)
DAYS = pl.date_range(date(2024, 1, 1), date(2024, 12, 31), eager=True).shuffle(0).alias("t")


@pytest.mark.parametrize(("rows", "k", "gap"), [(12, 3, 0), (23, 5, 0), (23, 4, 2), (3, 2, 0)])
def test_distinct_times_split_as_in_scikit_learn(engine, rows, k, gap):
    result = engine.verb("time_folds", pl.DataFrame({"t": range(rows)}), "t", k, gap=gap)
    assert result.height == rows * k
    for fold, expected in enumerate(TimeSeriesSplit(k, gap=gap).split(range(rows))):
        for part, times in zip(("train", "test"), expected, strict=True):
            assert result.filter(fold=fold, split=part)["t"].to_list() == times.tolist()


def test_a_long_table_in_no_order():
    times = np.random.default_rng(0).permutation(600_000)
    result = pl.LazyFrame({"t": times}).eval.time_folds("t", 2, gap=1000).collect()
    t, start = pl.col("t"), (pl.col("fold") + 1) * 200_000
    train = pl.when(t < start - 1000).then(pl.lit("train"))
    split = train.when(t.is_between(start, start + 199_999)).then(pl.lit("test"))
    assert_same(result, result.with_columns(split=split))


@settings(max_examples=60)
@given(tied_times, st.integers(2, 6))
def test_no_training_row_is_as_late_as_a_test_row(frame, k):
    result = frame.eval.time_folds("t", k)
    assert_same(result.select("t"), pl.concat([frame] * k))
    assert result.n_unique(["fold", "t"]) == result.n_unique()
    for copy in result.partition_by("fold"):
        train, test = (copy.filter(split=part)["t"] for part in ("train", "test"))
        assert train.max() < test.min()
        assert len(train) == (frame["t"] < test.min()).sum()
    once = result.filter(
        (pl.col("split") == "test") | (pl.col("split") == "train") & (pl.col("fold") == 0)
    )
    assert once["t"].sort().equals(frame["t"].sort())


@pytest.mark.sql
@settings(max_examples=15)
@given(tied_times, st.integers(2, 6))
def test_engines_agree_on_tied_times(frame, k):
    assert_same(in_sql("time_folds", frame, "t", k=k), in_polars("time_folds", frame, "t", k=k))


@pytest.mark.sql
@pytest.mark.parametrize(
    ("times", "gap", "sql_gap"),
    [
        (DAYS, timedelta(days=7), "INTERVAL 7 DAYS"),
        (DAYS, "36h", "INTERVAL 36 HOURS"),
        (DAYS, "1mo", "INTERVAL 1 MONTH"),
        (DAYS.cast(pl.Datetime("ms")), "2d", "INTERVAL 2 DAYS"),
        (DAYS.cast(pl.Datetime("ns")), None, None),
        (DAYS.cast(pl.Datetime("ns")), "2d", "INTERVAL 2 DAYS"),
        (DAYS.cast(pl.Datetime("us", "UTC")), timedelta(hours=50), "INTERVAL 50 HOURS"),
        (pl.Series("t", range(200), pl.UInt8), 2.5, 2.5),
        (pl.Series("t", range(2**62, 2**62 + 60)), 3, 3),
        (pl.Series("t", np.arange(60) / 10), 0.3, 0.3),
        (pl.Series("t", np.arange(60) / 10, pl.Float32), 0.3, 0.3),
        (pl.Series("t", [Decimal(i) / 10 for i in range(60)]), 0.25, 0.25),
    ],
)
def test_engines_agree_on_gaps(times, gap, sql_gap):
    expected = in_polars("time_folds", times.to_frame(), "t", k=3, gap=gap)
    result = in_sql("time_folds", times.to_frame(), "t", k=3, gap=sql_gap)
    assert_same(result.drop("t"), expected.drop("t"))
    assert expected.filter(fold=2)["split"].has_nulls() == (gap is not None)


def test_a_gap_leaves_out_exactly_that_long():
    fold = DAYS.to_frame().eval.time_folds("t", 2, gap="7d").filter(fold=1)
    unused = fold.filter(pl.col("split").is_null())["t"]
    assert len(unused) == 7
    assert unused.max() + timedelta(days=1) == fold.filter(split="test")["t"].min()


def test_a_month_before_a_later_fold_may_be_earlier():
    hours = [(1, 1, 0), (2, 29, 12), (3, 30, 22), (3, 30, 23), (3, 31, 1), (3, 31, 2)]
    frame = pl.DataFrame({"t": [datetime(2024, *hour) for hour in hours]})
    result = frame.eval.time_folds("t", 2, gap="1mo")
    assert result.filter(split="train")["fold"].to_list() == [0, 0, 1]


BAD = pl.DataFrame(
    {
        "n": pl.Series(range(6), dtype=pl.UInt8),
        "day": [datetime(2024, 1, day) for day in range(1, 7)],
        "text": list("abcdef"),
        "gaps": [1, 2, 3, 4, 5, None],
        "real": [1.0, 2, 3, 4, 5, float("nan")],
        "tied": [1, 1, 1, 2, 2, 2],
    }
)


@pytest.mark.parametrize(
    ("time", "options", "message"),
    [
        ("n", {"k": 1}, "k.*out of range"),
        ("n", {"k": 6}, "6 distinct times, too few for 6 folds"),
        ("tied", {"k": 2}, "'tied' has 2 distinct times"),
        ("n", {"gap": 9}, "training part of fold 0 empty"),
        ("n", {"gap": -1}, "gap.*out of range"),
        ("n", {"gap": "2d"}, "does not suit"),
        ("day", {"gap": 2}, "does not suit"),
        ("day", {"gap": "soon"}, "does not suit"),
        ("text", {}, "cast it to a date"),
        ("gaps", {}, "'gaps' holds null"),
        ("real", {}, "'real' holds NaN"),
    ],
)
def test_bad_input(engine, time, options, message):
    with pytest.raises(engine.error, match=message):
        engine.verb("time_folds", BAD, time, **options)


@pytest.mark.parametrize("gap", ["-1d", timedelta(seconds=-1)])
def test_a_negative_duration(gap):
    with pytest.raises(pe.EvalError, match="out of range"):
        BAD.lazy().eval.time_folds("day", gap=gap)


@pytest.mark.sql
def test_a_negative_interval():
    with pytest.raises(DuckDB.error, match="out of range"):
        in_sql("time_folds", BAD, "day", gap="-INTERVAL 1 DAY")
