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
        {"metric": "f1", "at_most": {"fp": 4}, "cross_fit": 2, "seed": 7, "weight": "w"},
        {"metric": "total_cost", "at_most": {"predicted_positives": 14}, "cross_fit": 3, **COSTS},
        {
            "metric": "total_cost",
            "at_most": {},
            "cross_fit": 4,
            "resolution": 4,
            "weight": "w",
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

    options = {"metric": "mean_cost", "cross_fit": 3, "by": "h", "weight": "w", **COSTS}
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
        ({"weight": pl.lit(math.inf)}, "must be finite"),
    ],
)
def test_bad_input_is_refused(options, message):
    valid = {"y_score": "p", "metric": "f1", "cross_fit": 2}
    with pytest.raises(pe.EvalError, match=message):
        pe.best_threshold(TABLE.lazy(), "y", **valid | options).collect()


def test_the_rows_that_a_weight_counts_are_dealt_one_by_one():
    rows = scored(500, ties=True).select("y", "a")
    options = {"metric": "accuracy", "cross_fit": 5}
    expected = pe.best_threshold(rows, "y", "a", **options)["cross_fitted"][0]
    counted, options = rows.group_by("y", "a").len(), options | {"weight": "len"}
    told = pe.best_threshold(counted, "y", "a", weight_kind="counts", **options)
    with pytest.warns(pe.EvalWarning, match="whole number"):
        guessed = pe.best_threshold(counted, "y", "a", **options)
    assert told["cross_fitted"][0] == guessed["cross_fitted"][0] == pytest.approx(expected)
