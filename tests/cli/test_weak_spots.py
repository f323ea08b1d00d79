"""The commands that look for weak spots, and the guarantee of a threshold."""

import polars as pl
import pytest
from inference.test_weak_slices import FEATURES, ROWS

CASES = {
    "weak-slices --features region --features amount --features mobile --min-rows 50": (
        "weak_slices",
        {"features": FEATURES, "min_rows": 50},
    ),
    "weak-slices --y-score p --threshold 0.5 --features region --depth 1 --metric recall": (
        "weak_slices",
        {"y_pred": "p", "threshold": 0.5, "features": "region", "depth": 1, "metric": "recall"},
    ),
    "fairness --groups region --groups mobile --reference mobile=true --adjust none": (
        "fairness",
        {"groups": ["region", "mobile"], "reference": {"mobile": True}, "adjust": None},
    ),
    "best-threshold --y-score p --metric recall --at-least precision=0.8 --level 0.9": (
        "best_threshold",
        {"y_score": "p", "metric": "recall", "at_least": {"precision": 0.8}, "level": 0.9},
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_command_gives_what_its_verb_gives(run, line):
    table = ROWS.with_columns(p=pl.col("y_pred") / 2 + pl.col("c") / 1000)
    table.write_csv("rows.csv", float_precision=3)
    verb, options = CASES[line]
    expected = getattr(table.eval, verb)(**options).to_dicts()
    assert expected
    assert run(line, "rows.csv", "--format", "json").rows == list(map(pytest.approx, expected))


def test_an_id_is_refused_by_its_flag(run):
    ROWS.with_row_index("id").write_csv("rows.csv")
    assert (
        "--features column 'id' looks like an id" in run("weak-slices rows.csv --features id").error
    )
