"""Every gate, passing and failing, in a project that installs the package from a git URL."""

import json
import subprocess

# `good` is always right and `bad` is right only in group a.
ROWS = """
SELECT
    if(i < 100, 'a', 'b') AS "the group", i % 2 AS y_true, y_true AS y_pred,
    if(i < 100, y_true, 1 - y_true) AS bad, 0.2 + 0.6 * y_true AS score, 1 - score AS backwards,
    if(y_true = 1, 'it''s fraud', 'ok') AS label, NULL::INTEGER AS missing
FROM range(200) t(i)
"""
BY = {"by": ["the group"]}
AUC = {"metric": "auc", "y_pred": "score"}
COST = {"metric": "total_cost", "y_pred": "bad", "fp_cost": 1, "fn_cost": "10 * score"}
TEXT = {"metric": "tpr", "y_true": "label", "y_pred": "label", "at_least": 1}
PAIR = {"champion": "y_pred", "challenger": "bad"}
SCORES = {"metric": "auc", "champion": "score"}
EMPTY, ONE_CLASS = "false", "y_true = 1"
# name: (gate, arguments, which rows, how many groups fail or "error")
CASES = {
    "bound_is_inclusive": ("metric", {**AUC, "at_least": 1, "at_most": 1}, None, 0),
    "bound_from_a_var": ("metric", {**AUC, "at_most": "{{ var('most', 0.9) }}"}, None, 1),
    "bound_of_zero": ("metric", {"metric": "fpr", "y_pred": "bad", "at_most": 0}, None, 1),
    "per_group": ("metric", {"metric": "f1", "y_pred": "bad", "at_least": 0.4, **BY}, None, 1),
    "pooled": ("metric", {"metric": "f1", "y_pred": "bad", "at_least": 0.4}, None, 0),
    "loss": ("metric", {"metric": "brier", "y_pred": "score", "at_most": 0.041}, None, 0),
    "cost_met": ("metric", {**COST, "at_most": 450}, None, 0),
    "cost_missed": ("metric", {**COST, "at_most": 449}, None, 1),
    "text_label": ("metric", {**TEXT, "pos_label": "it's fraud"}, None, 0),
    "mistyped_label": ("metric", {**TEXT, "pos_label": "Fraud"}, None, "error"),
    "mistyped_metric": ("metric", {"metric": "f2", "at_least": 0}, None, "error"),
    "mistyped_option": ("metric", {**AUC, "at_least": 0, "wieght": "score"}, None, "error"),
    "mistyped_bound": ("metric", {**AUC, "at_least": "high"}, None, "error"),
    "null_metric": ("metric", {**AUC, "at_least": 0, **BY}, ONE_CLASS, 2),
    "empty": ("metric", {**AUC, "at_least": 0}, EMPTY, 1),
    "empty_cells": ("metric", {"metric": "fp", "at_most": 3}, EMPTY, 1),
    "cells": ("metric", {"metric": "fp", "at_most": 3}, None, 0),
    "empty_groups": ("metric", {**AUC, "at_least": 0, **BY}, EMPTY, 1),
    "columns_met": ("gate", {"at_least": {"score": 0.2}, "at_most": {"bad": 1}}, None, 0),
    "columns_missed": ("gate", {"at_most": {"score": 0.5}, **BY}, None, 100),
    "columns_null": ("gate", {"at_most": {"missing": 1}}, None, 200),
    "cells_of_null_rows": ("metric", {"metric": "fp", "y_pred": "missing", "at_most": 3}, None, 1),
    "columns_empty": ("gate", {"at_most": {"score": 1}}, EMPTY, 1),
    "baseline_beaten": ("beats_baseline", {"y_pred": "score", "threshold": 0.5}, None, 0),
    "baseline_per_group": ("beats_baseline", {"y_pred": "bad", **BY}, None, 1),
    "baseline_null": ("beats_baseline", {"y_pred": "missing"}, None, 1),
    "baseline_empty": ("beats_baseline", BY, EMPTY, 1),
    "worse_in_one_group": ("not_worse", {**PAIR, **BY, "adjust": "holm"}, None, 1),
    "better": ("not_worse", {"champion": "bad", "challenger": "y_pred"}, None, 0),
    "identical": ("not_worse", {**SCORES, "challenger": "score"}, None, 0),
    "backwards": ("not_worse", {**SCORES, "challenger": "backwards"}, None, 1),
    "own_threshold": (
        "not_worse",
        {"champion": "y_pred", "challenger": "score", "challenger_threshold": 0.9},
        None,
        1,
    ),
    "challenger_null": ("not_worse", {**PAIR, "challenger": "missing"}, None, 1),
    "comparison_null": ("not_worse", {**SCORES, "challenger": "score"}, ONE_CLASS, 1),
    "comparison_empty": ("not_worse", {**PAIR, **BY}, EMPTY, 1),
}


def test_gates(dbt, checkout, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "sql"], ["commit", "-m", "Add the package"]):
        subprocess.run([*git, *command], cwd=checkout, check=True, capture_output=True)
    tests = [
        {f"polars_eval.{gate}": {"name": name, "arguments": given, "config": {"where": where}}}
        for name, (gate, given, where, _) in CASES.items()
    ]
    package = {"git": checkout.as_uri(), "subdirectory": "sql/dbt", "revision": "v1"}
    subprocess.run([*git, "tag", "v1"], cwd=checkout, check=True)
    target = {"type": "duckdb", "path": "odd-name.duckdb", "schema": "Some Schema"}
    files = {
        "dbt_project.yml": {"name": "gates", "profile": "gates"},
        "packages.yml": {"packages": [package]},
        "profiles.yml": {"gates": {"target": "only", "outputs": {"only": target}}},
        "models/schema.yml": {"models": [{"name": "scored", "data_tests": tests}]},
    }
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "scored.sql").write_text(ROWS)
    for name, content in files.items():
        (tmp_path / name).write_text(json.dumps(content))

    dbt(tmp_path, "deps")
    dbt(tmp_path, "run-operation", "polars_eval.install")
    nodes = dbt(tmp_path, "build", "--vars", "{polars_eval_install: false}", exit_code=1)
    found = {n: "error" if nodes[n]["status"] == "error" else nodes[n]["failures"] for n in CASES}
    assert found == {name: case[-1] for name, case in CASES.items()}
    causes = {"label": "Fraud", "metric": "f2", "option": "supplied arguments", "bound": "high"}
    for name, cause in causes.items():
        assert cause in nodes[f"mistyped_{name}"]["message"]
