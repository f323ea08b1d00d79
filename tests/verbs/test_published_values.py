"""Values that others published, read from the folder that POLARS_EVAL_REFERENCE names."""

import json

import numpy as np
import polars as pl
import pytest

from polars_eval._metrics.registry import of_family

# Each data set's labels, predictions, scores and positive class.
DATA = {
    "two_class_example": ("truth", "predicted", "Class1", "Class1"),
    "pathology": ("pathology", "scan", None, "abnorm"),
    "hpc_cv": ("obs", "pred", {name: name for name in ("VF", "F", "M", "L")}, None),
    "german_credit": ("class", None, None, "bad"),
}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def computed(engine, table, data, metric, options):
    y, predicted, score, pos_label = DATA[data]
    score, options = options.pop("score", score), {"pos_label": pos_label} | options
    if metric in of_family("cells"):
        average = {} if pos_label else {"average": "macro"}
        return engine.verb("metrics", table, y, predicted, **average | options)[metric][0]
    if isinstance(score, dict):
        return engine.verb("multiclass_auc", table, y, score, average=options["average"])["auc"][0]
    if metric == "partial_auc_fpr_0_0.1":
        row = engine.verb("auc", table, y, score, max_fpr=0.1, **options).row(0)
        return {"raw": row[3], "mcclish": row[4]}
    if metric == "min_mean_cost_fp1_fn5":
        options |= {"metric": "mean_cost", "fp_cost": 1, "fn_cost": 5}
        best = engine.verb("best_threshold", table, y, score, **options)
        return {"cost": best["mean_cost"][0], "threshold": best["threshold"][0]}
    return engine.verb("score_metrics", table, y, score, **options)[metric][0]


@pytest.mark.parametrize("data", DATA)
def test_published_values(engine, reference, data):
    table = pl.read_csv(reference / f"{data}.csv")
    published = [case for case in lines(reference / "expected.jsonl") if case["data"] == data]
    # DeLong's values are with the tests of intervals and comparisons.
    published = [case for case in published if not case["metric"].startswith("delong")]
    assert published
    for case in published:
        value = computed(engine, table, data, case["metric"], dict(case["options"]))
        assert value == pytest.approx(case["value"], rel=0, abs=case["tolerance"]), case


def test_the_official_cost_matrix(engine, reference):
    loans, costs = (pl.read_csv(reference / f"german_credit{end}.csv") for end in ("", "_costs"))
    options = {"costs": costs, "threshold": 9, "pos_label": "bad"}
    result = engine.verb("cost", loans, "class", "duration_months", **options)
    assert result.select("total_cost", "baseline_cost").row(0) == (666, 700)


def test_pitfalls(engine, reference):
    asks = {
        "roc_auc": ("auc", "score", "auc", {}),
        "average_precision": ("score_metrics", "score", "average_precision", {}),
        "mcc": ("metrics", "pred", "mcc", {}),
        "f1": ("metrics", "pred", "f1", {}),
        "macro_f1": ("metrics", "pred", "f1", {"average": "macro"}),
        "confusion": ("confusion", "pred", "count", {}),
        "error": ("auc", "score", "auc", {}),
    }
    met = set()
    for case in lines(reference / "pitfalls.jsonl"):
        given = case["input"]
        for name in asks.keys() & case["expected"].keys():
            met.add(name)
            verb, column, result, options = asks[name]
            table = pl.DataFrame(
                {k: given[k] for k in ("y", "pred", "weight", "group") if k in given}
            )
            if "score" in given:
                table = table.with_columns(score=np.array(given["score"], dtype=float))
            table = table[np.repeat(np.arange(table.height), given.get("repeat", 1))]
            options = options | {"pos_label": given.get("positive")}
            options |= {o: c for o, c in (("by", "group"), ("weight", "weight")) if c in given}
            if name == "error":
                with pytest.raises(engine.error, match=r"NaN|weight"):
                    engine.verb(verb, table, "y", column, **options)
                continue
            wanted = case["expected"][name]
            wanted = (
                list(wanted.values()) if isinstance(wanted, dict) else np.ravel(wanted).tolist()
            )
            found = engine.verb(verb, table, "y", column, **options)[result].to_list()
            assert found == pytest.approx(wanted), case["id"]
    assert met == set(asks)
