"""`best_threshold(cross_fit=)` against a loop over folds and thresholds."""

import math

import numpy as np
import polars as pl
import pytest
from polars.io.plugins import register_io_source
from support.calls import COSTS, TABLE
from support.engines import assert_same
from support.tables import scored

import polars_eval as pe


def with_folds(rows, k, seed):
    """Shuffle each class from the order of its values, and deal negatives and then positives."""
    luck, dealt = np.random.default_rng(seed).random(2 * len(rows)), []
    for y in (0, 1):
        ordered = sorted((row for row in rows if row["y"] == y), key=lambda row: row["order"])[::-1]
        dealt += [ordered[i] for i in np.argsort(luck[y::2][: len(ordered)])]
    return [row | {"fold": turn % k} for turn, row in enumerate(dealt)]


def figures(rows, flags, scale=1):
    cells, cost = dict.fromkeys(("tp", "fp", "fn", "tn"), 0), 0
    for row, flagged in zip(rows, flags, strict=True):
        cell = [["tn", "fp"], ["fn", "tp"]][row["y"]][flagged]
        cells[cell] += row["w"] * scale
        cost += row["w"] * scale * {"tp": -0.5, "fp": 5, "fn": row["amount"], "tn": 0}[cell]
    tp, fp, fn, _ = cells.values()
    f1 = 2 * tp / (2 * tp + fp + fn) if tp + fp + fn else None
    return cells | {"predicted_positives": tp + fp, "total_cost": cost, "f1": f1}


def oracle(table, metric, at_most, cross_fit, seed=0, resolution=None, weight=None, **costs):
    costs.pop("weight_kind", None)
    table = table.drop_nulls(["y", "p"]).with_columns(w=weight or 1.0).filter(pl.col("w") > 0)
    charge = pl.when(y=1).then("amount").otherwise(0) if costs else pl.lit(0)
    rows = table.with_columns(order=pl.concat_list("p", "w", charge)).to_dicts()
    rows, thresholds = with_folds(rows, cross_fit, seed), {}
    for fold in {row["fold"] for row in rows}:
        if not (training := [row for row in rows if row["fold"] != fold]):
            return None
        scale = sum(row["w"] for row in rows) / sum(row["w"] for row in training)
        scores = sorted((row["p"] for row in training), reverse=True)
        pools = {math.floor(p * resolution) if resolution else p: p for p in scores}
        gains = {}
        for threshold in (math.inf, *pools.values()):
            found = figures(training, [row["p"] >= threshold for row in training], scale)
            if found[metric] is not None and all(found[k] <= v + 1e-9 for k, v in at_most.items()):
                gains[threshold] = round(found[metric] * (1 if metric == "f1" else -1), 9)
        if not gains:
            return None
        thresholds[fold] = max(gains, key=gains.get)
    return (
        figures(rows, [row["p"] >= thresholds[row["fold"]] for row in rows])[metric]
        if rows
        else None
    )


@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "f1", "at_most": {}, "cross_fit": 5},
        {
            "metric": "f1",
            "at_most": {"fp": 4},
            "cross_fit": 2,
            "seed": 7,
            "weight": "w",
            "weight_kind": "importance",
        },
        {"metric": "total_cost", "at_most": {"predicted_positives": 14}, "cross_fit": 3, **COSTS},
        {
            "metric": "total_cost",
            "at_most": {},
            "cross_fit": 4,
            "resolution": 4,
            "weight": "w",
            "weight_kind": "importance",
            **COSTS,
        },
    ],
)
def test_each_fold_is_judged_at_the_threshold_of_the_others(options, by):
    found = pe.best_threshold(TABLE, "y", "p", by=by, **options)
    parts = [TABLE.filter(pl.col(by).eq_missing(key)) for key in found[by]] if by else [TABLE]
    assert found["cross_fitted"].to_list() == pytest.approx([oracle(t, **options) for t in parts])
    plain = {name: value for name, value in options.items() if name != "cross_fit"}
    assert found.columns[-1] == "cross_fitted"
    assert_same(found.drop("cross_fitted"), pe.best_threshold(TABLE, "y", "p", by=by, **plain))


def test_a_lazy_frame_is_scanned_once_and_its_order_does_not_matter():
    scans = []

    def source(columns, predicate, *_):
        scans.append(columns)
        rows = TABLE.reverse().select(columns or pl.all())
        yield rows if predicate is None else rows.filter(predicate)

    options = {
        "metric": "mean_cost",
        "cross_fit": 3,
        "by": "h",
        "weight": "w",
        "weight_kind": "importance",
        **COSTS,
    }
    lazy = register_io_source(source, schema=TABLE.schema)
    query = pe.best_threshold(lazy, "y", ["p", "other"], **options)
    assert not scans
    found = query.collect().filter(model="other").drop("model")
    assert len(scans) == 1
    assert_same(found, pe.best_threshold(TABLE, "y", "other", **options))


def test_one_fold_with_no_threshold_makes_it_null():
    table = pl.DataFrame({"y_true": [1, 0, 0, 1], "y_score": [0.9, 0.6, 0.4, 0.1]})
    found = pe.best_threshold(table, metric="recall", at_least={"precision": 1}, cross_fit=10**9)
    assert found.select("recall", "cross_fitted").row(0) == (0.5, None)
    empty = pe.best_threshold(table.clear(), metric="total_cost", cross_fit=2)
    assert empty.select("n", "cross_fitted").row(0) == (0, None)


def test_a_score_of_noise_is_not_flattered():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"y_true": np.arange(8000) % 2, "y_score": rng.random(8000)})
    found = pe.best_threshold(table, metric="accuracy", cross_fit=10, by=pl.row_index() // 40)
    assert found["accuracy"].mean() > 0.57
    assert found["cross_fitted"].mean() == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cross_fit": 1}, "cross_fit=1 is out of range"),
        ({"cross_fit": True}, "cross_fit=True is out of range"),
        ({"seed": -1}, "seed=-1 is out of range"),
        ({"y_score": "amount", "resolution": 5}, "resolution needs probabilities"),
        ({"y_score": pl.lit(math.nan), "resolution": 5}, "holds NaN"),
        ({"weight": pl.lit(math.inf), "weight_kind": "counts"}, "must be finite"),
        ({"weight": pl.lit(1e30), "weight_kind": "counts"}, "counts too many rows"),
        ({"weight": "w"}, "needs weight_kind"),
    ],
)
def test_bad_input_is_refused(options, message):
    valid = {"y_score": "p", "metric": "f1", "cross_fit": 2}
    with pytest.raises(pe.EvalError, match=message):
        pe.best_threshold(TABLE.lazy(), "y", **valid | options).collect()


@pytest.mark.parametrize("rows", [50, 5000])
def test_a_tally_gets_the_folds_of_its_rows(rows):
    table = scored(rows, ties=True).select("y", pl.col("a").round(1), g=pl.row_index() % 2)
    counted = table.group_by("y", "a", "g").len()

    def fitted(frame, **options):
        best = pe.best_threshold(frame, "y", "a", metric="f1", cross_fit=5, by="g", **options)
        return best["cross_fitted"].to_list()

    expected = pytest.approx(fitted(table))
    assert fitted(counted, count="len") == expected
    assert fitted(counted, weight="len", weight_kind="counts") == expected
    assert fitted(table.filter(g=0)) + fitted(table.filter(g=1)) == expected


def test_a_tally_of_trillions_is_not_expanded():
    counts = [each * 10**12 for each in (50, 10, 2, 1, 5, 12)]
    tally = pl.DataFrame({"y_true": [0] * 3 + [1] * 3, "y_score": [1, 2, 3] * 2, "n": counts})
    found = pe.best_threshold(tally, metric="accuracy", cross_fit=10, count="n")
    assert found.select("threshold", "cross_fitted").row(0) == pytest.approx((3, 72 / 80))


def test_a_tally_of_noise_is_not_flattered():
    rng = np.random.default_rng(0)
    cells = pl.select(i=pl.int_range(1000)).select(
        y_true=pl.col("i") % 2, y_score=pl.col("i") // 2 % 10, g=pl.col("i") // 20
    )
    tallies = (cells.with_columns(eval_count=rng.poisson(100, cells.height)) for _ in range(15))
    found = pl.concat(
        pe.best_threshold(tally, metric="accuracy", cross_fit=5, by="g", seed=seed)
        for seed, tally in enumerate(tallies)
    )
    assert found["accuracy"].mean() > 0.513
    assert found["cross_fitted"].mean() == pytest.approx(0.5, abs=0.005)
