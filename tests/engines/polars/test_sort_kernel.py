"""The sort kernel against the slow oracles, with parts and bands of only a few rows."""

import os
import subprocess
import sys
import zlib
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from support import oracles
from support.engines import assert_same

import polars_eval as pe
from polars_eval._engines.polars import engine, frame_sort, ranks, sort_kernel


@pytest.fixture(autouse=True, scope="module")
def short_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "SMALL_FRAME", -1)
        patch.setattr(frame_sort, "MOST_ROWS_AT_ONCE", 24)
        patch.setattr(frame_sort, "_BANDS", 5)
        patch.setattr(ranks, "_GROUP_BANDS", 4)
        patch.setattr(sort_kernel, "PART_ROWS", 5)
        patch.setattr(sort_kernel, "thread_count", lambda: 3)
        yield


def neighbours(dtype, *centres):
    """Give some floats, and the three on each side of each."""
    values = np.array(centres, dtype)
    for _ in range(3):
        values = np.r_[values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)]
    return values.tolist()


def floats(dtype):
    most, least = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
    return {
        "ties": [0.25, 0.5, 0.75],
        "near ties": neighbours(dtype, 1e-30, 0.5, 1),
        "zeros": [0.0, -0.0],
        "around zero": [0.0, -0.0, least, -least, 0.5],
        "negative": neighbours(dtype, -0.5, -300),
        "both signs": [0.0, -0.0, *neighbours(dtype, -3, -1e-9, 1e-9, 40)],
        "infinities": [np.inf, -np.inf, most, -most, least, -0.0, *neighbours(dtype, -1, 1)],
    }


SCORES = {
    f"{name}, {dtype}": pl.Series([float(value) for value in values], dtype=dtype)
    for dtype, width in ((pl.Float64, np.float64), (pl.Float32, np.float32))
    for name, values in floats(width).items()
} | {
    "Int8": pl.Series([-128, -1, 0, 127], dtype=pl.Int8),
    "Int64": pl.Series([-(2**63), 1 - 2**63, 0, 1, 2**63 - 2, 2**63 - 1]),
    "UInt64": pl.Series([0, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1], dtype=pl.UInt64),
    "Int128": pl.Series([-(2**100), 2**100, 2**100 + 1], dtype=pl.Int128),
    "Decimal": pl.Series([Decimal(f"{whole}.{part:020}") for whole in (-1, 7) for part in (1, 2)]),
}
KEYS = [[-3, 0, 5], [-(2**62), 0, 2**62], ["a", "b", None], [7, 7, 7]]
EVERY_SHAPE = pytest.mark.parametrize("values", SCORES.values(), ids=SCORES)


@pytest.fixture
def seed(request):
    """Every case has its own table."""
    return zlib.crc32(request.node.name.encode())


def table_of(values, seed):
    """Give rows whose `rank` has the order and the ties of their scores `p`."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([24, 60, 90])
    picks = rng.integers(len(values), size=rows)
    distinct = sorted(set(values))
    table = pl.DataFrame(
        {
            "y": pl.Series(rng.choice([0, 1, 0, 1, 2], rows)).replace(2, None),
            "p": values[picks],
            "rank": [distinct.index(value) for value in values[picks]],
            "other": rng.integers(9, size=rows),
            "w": rng.choice([0, 0.25, 1, 7.5], rows),
            "g": pl.Series(KEYS[seed % len(KEYS)])[rng.integers(3, size=rows)],
        }
    )
    return table.sort("rank", descending=seed % 2 == 0) if seed % 5 == 0 else table


def as_oracle(table, weight):
    return table.with_columns(p="rank", w=weight or 1)


def groups_of(table):
    return table.sort("g", nulls_last=True).partition_by("g")


def expected_areas(table, weight, metric="auc"):
    return [oracles.expected(metric, as_oracle(part, weight)) for part in groups_of(table)]


@EVERY_SHAPE
@pytest.mark.parametrize("weight", [None, "w"])
def test_the_area_is_the_share_of_pairs(values, seed, weight):
    table = table_of(values, seed)
    whole = pe.auc(table.lazy(), "y", "p", weight=weight).collect().row(0)
    area = oracles.expected("auc", as_oracle(table, weight))
    assert whole == pytest.approx((table["y"].count(), table["y"].null_count(), area), abs=1e-14)
    areas = pytest.approx(expected_areas(table, weight), abs=1e-14)
    grouped = pe.auc(table, "y", "p", weight=weight, by="g")
    assert grouped["auc"].to_list() == areas
    assert grouped["n_dropped"].sum() == table["y"].null_count()
    aggregated = table.group_by("g").agg(pe.expr.auc("y", "p")).sort("g", nulls_last=True)
    assert aggregated["auc"].to_list() == pytest.approx(expected_areas(table, None), abs=1e-14)


@EVERY_SHAPE
def test_average_precision_is_the_mean_precision_at_each_positive(values, seed):
    table, name = table_of(values, seed), "average_precision"
    whole = pe.score_metrics(table.lazy(), "y", "p", select=["prevalence", name]).collect().row(0)
    assert whole == pytest.approx(
        (table["y"].mean(), oracles.expected(name, as_oracle(table, None))), abs=1e-14
    )
    expected = pytest.approx(expected_areas(table, None, name), abs=1e-14)
    assert pe.score_metrics(table, "y", "p", by="g", select=name)[name].to_list() == expected
    aggregated = table.group_by("g").agg(pe.expr.average_precision("y", "p"))
    assert aggregated.sort("g", nulls_last=True)[name].to_list() == expected


@EVERY_SHAPE
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("by", [None, "g"])
def test_a_curve_has_a_step_for_each_distinct_score(values, seed, weight, by):
    table = (
        table_of(values, seed).drop_nulls("y").with_columns(w=weight or 1).filter(pl.col("w") > 0)
    )
    expected = []
    for part in groups_of(table) if by else [table]:
        rows = part.select("p", "y", "w").rows()
        expected.append((np.inf, 0, 0))
        for score in sorted(set(part["p"]), reverse=True):
            flagged = [sum(w for p, y, w in rows if p >= score and y == side) for side in (1, 0)]
            expected.append((float(score), *flagged))
    curve = pe.roc(table, "y", "p", weight=weight, by=by)
    assert curve.select("threshold", "tp", "fp").rows() == expected


@EVERY_SHAPE
def test_delong_and_the_bootstrap_see_only_the_order(values, seed):
    table = table_of(values, seed).drop_nulls("y")
    areas, covariance = oracles.delong(table, "rank", "other")
    test = pe.compare(table, "y", "p", "other", metric="auc", method="delong").row(0, named=True)
    assert [test["estimate_a"], test["estimate_b"]] == pytest.approx(areas)
    assert test["std_error"] ** 2 == pytest.approx([1, -1] @ covariance @ [1, -1], abs=1e-14)
    options = {"metric": "auc", "method": "bootstrap", "resamples": 20}
    drawn = pe.interval(table, "y", "p", **options)
    assert drawn["estimate"].item() == pytest.approx(areas[0])
    assert_same(drawn, pe.interval(table, "y", "rank", **options))


@EVERY_SHAPE
def test_delongs_variance_in_groups_is_that_of_the_placements(values, seed):
    table = pl.concat([table_of(values, seed + 5 * i) for i in range(3)], how="vertical_relaxed")
    table = table.with_columns(g=pl.row_index() % 3)
    options = {"metric": "auc", "method": "delong", "by": "g"}
    one = pe.interval(table, "y", "p", **options)["std_error"]
    two = pe.compare(table.lazy(), "y", "p", "other", **options).collect()["std_error"]
    for part, of_one, of_two in zip(groups_of(table.drop_nulls("y")), one, two, strict=True):
        _, covariance = oracles.delong(part, "rank", "other")
        expected = covariance[0, 0], [1, -1] @ covariance @ [1, -1]
        assert (of_one**2, of_two**2) == pytest.approx(expected, abs=1e-14)


AUC = {"metric": "auc"}
QUESTIONS = {
    "interval": ("interval", ("y", "p"), {**AUC, "method": "analytic"}),
    "clusters": ("interval", ("y", "p"), {"metric": "gini", "cluster": "other", "by": "g"}),
    "weights": ("interval", ("y", "p"), {**AUC, "weight": "w", "weight_kind": "importance"}),
    "few events": ("compare", ("y", "p", "other"), {**AUC, "by": "g"}),
    "paired clusters": ("compare", ("y", "p", "w"), {**AUC, "cluster": "other"}),
    "slices": ("compare_slices", ("y", "p"), {**AUC, "slice": "g"}),
    "slices in clusters": ("compare_slices", ("y", "p"), {**AUC, "slice": "g", "cluster": "w"}),
    "drift": ("drift", ("p",), {"slice": "other", "by": "g", "bins": 3}),
    "drift from a reference": ("drift", ("p",), {"slice": "w", "reference": [1.0, 7.5]}),
}


@pytest.mark.parametrize("shape", ["ties, Float32", "both signs, Float64", "UInt64", "Decimal"])
@pytest.mark.parametrize(("verb", "columns", "options"), QUESTIONS.values(), ids=QUESTIONS)
def test_ranks_give_what_running_sums_give(shape, verb, columns, options, seed, monkeypatch):
    table = table_of(SCORES[shape], seed)
    table = table.with_columns(pl.when(pl.row_index() % 11 > 0).then("p"))
    found = getattr(pe, verb)(table, *columns, **options)
    monkeypatch.setattr(engine, "SMALL_FRAME", 1_000)
    # A count keeps the rows away from the kernel.
    assert_same(found, getattr(pe, verb)(table.with_columns(k=1), *columns, count="k", **options))


@pytest.mark.parametrize("shape", ["near ties, Float64", "infinities, Float32", "Decimal"])
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "f1"},
        {"metric": "recall"},
        {"metric": "specificity"},
        {"metric": "precision", "at_most": {"fn": 0}, "weight": "w"},
        {"metric": "total_cost", "fp_cost": 1, "fn_cost": "other", "tn_cost": "w", "weight": "w"},
    ],
    ids=lambda options: options["metric"],
)
def test_the_best_threshold_is_the_same_in_bands(shape, options, seed):
    table = pl.concat([table_of(SCORES[shape], seed).with_columns(g=0)] * 2)
    in_one_piece = pe.best_threshold(table, "y", "p", by="g", **options).drop("g")
    assert_same(pe.best_threshold(table, "y", "p", **options), in_one_piece)


ON_ONE_THREAD = """
import polars as pl, polars_eval as pe
from polars_eval._engines.polars import frame_sort, sort_kernel
frame_sort.MOST_ROWS_AT_ONCE, sort_kernel.PART_ROWS = 50, 8
rows = pl.LazyFrame({"y": [0, 1] * 50, "a": range(100), "b": range(100), "g": ["x"] * 100})
for engine in ("streaming", "in-memory"):
    for by in (None, "g"):
        areas = pe.auc(rows, "y", ["a", "b"], by=by).collect(engine=engine)
        assert areas["auc"].to_list() == [0.51, 0.51]
        best = pe.best_threshold(rows, "y", ["a", "b"], metric="f1", by=by).collect(engine=engine)
        assert best["threshold"].to_list() == [1, 1]
    for options in ({"method": "bootstrap", "resamples": 20}, {"cluster": "a"}, {}):
        found = pe.interval(rows, "y", "a", metric="auc", **options).collect(engine=engine)
        assert abs(found["estimate"].item() - 0.51) < 1e-12
    assert pe.drift(rows, "a", slice="y").collect(engine=engine)["n"].to_list() == [50, 50]
    assert rows.group_by("g").agg(pe.expr.auc("y", "a")).collect(engine=engine)[0, 1] == 0.51
"""


def test_a_single_thread_does_not_wait_for_itself():
    environment = os.environ | {"POLARS_MAX_THREADS": "1"}
    subprocess.run([sys.executable, "-c", ON_ONE_THREAD], env=environment, check=True, timeout=120)
