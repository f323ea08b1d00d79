"""Intervals and tests from files equal the verbs' own."""

import polars as pl
import pytest
from support.engines import assert_same
from support.tables import scored

import polars_eval as pe

TABLE = scored(400).with_columns(
    customer=pl.format("00{}", pl.row_index() // 8),
    day=pl.date(2026, 1, 1) + pl.duration(days=pl.row_index() % 90),
    shop=pl.int_range(400) % 3,
)
MONTH = pl.col("day").dt.truncate("1mo").alias("month(day)")
WEEK = pl.col("day").dt.truncate("1w").alias("week(day)")
SAMPLE = "--cluster customer --weight amount --weight-kind importance"
SAMPLED = {"cluster": "customer", "weight": "amount", "weight_kind": "importance"}
CASES = {
    f"interval --y-true y --y-score a --metric auc {SAMPLE}": lambda: pe.interval(
        TABLE, "y", "a", metric="auc", **SAMPLED
    ),
    "interval --y-true y --y-score a --metric auc --cluster month(day)": lambda: pe.interval(
        TABLE, "y", "a", metric="auc", cluster=MONTH
    ),
    "interval --y-true y --y-score a --metric recall --at-least specificity=0.9 --resamples 40": (
        lambda: pe.interval(
            TABLE, "y", "a", metric="recall", at_least={"specificity": 0.9}, resamples=40
        )
    ),
    "best-threshold --y-true y --y-score a --metric f1 --cross-fit 4 --seed 3": (
        lambda: pe.best_threshold(TABLE, "y", "a", metric="f1", cross_fit=4, seed=3)
    ),
    "compare --y-true y --a a --b b --metric brier --method analytic": lambda: pe.compare(
        TABLE, "y", "a", "b", metric="brier", method="analytic"
    ),
    "compare --y-true y --a a --b b --metric auc --by shop --adjust none": lambda: pe.compare(
        TABLE, "y", "a", "b", metric="auc", by="shop", adjust=None
    ),
    "drift --y-score a --slice shop --tolerance 0": lambda: pe.drift(
        TABLE, "a", slice="shop", tolerance=0
    ),
    "compare-slices --y-true y --y-score a --threshold 0.5 --slice shop --reference 0 "
    "--adjust none": lambda: pe.compare_slices(
        TABLE, "y", "a", threshold=0.5, slice="shop", reference=0, adjust=None
    ),
    f"drift --y-score a --slice month(day) --reference 2026-01-01 {SAMPLE}": lambda: pe.drift(
        TABLE, "a", slice=MONTH, reference="2026-01-01", **SAMPLED
    ),
    "monitor --y-true y --y-score a --metric brier --period week(day) --since 2026-02-23 "
    "--tolerance 0": lambda: pe.monitor(
        TABLE, "y", "a", metric="brier", period=WEEK, since="2026-02-23", tolerance=0
    ),
    "leaderboard --y-true y --y-score b --y-score a --metric auc": lambda: pe.leaderboard(
        TABLE, "y", ["b", "a"], metric="auc"
    ),
    "baseline --y-true y --y-score a --threshold 0.5 --fn-cost amount --fp-cost 9 --details": (
        lambda: pe.baseline(
            TABLE, "y", "a", threshold=0.5, fn_cost="amount", fp_cost=9, details=True
        )
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_command_gives_its_verbs_result(run, line):
    TABLE.write_csv("t.csv")
    assert run(f"{line} t.csv -o out.parquet").code == 0
    assert_same(pl.read_parquet("out.parquet"), CASES[line]())


def test_mistakes_are_worded_as_flags(run):
    TABLE.write_csv("t.csv")
    line = "compare-slices t.csv --y-true y --y-score a --metric auc"
    assert "--slice" in run(line).error
    assert (
        "--reference 9 does not occur in --slice" in run(f"{line} --slice shop --reference 9").error
    )
    assert "--weight needs --weight-kind" in run(f"{line} --slice shop --weight amount").error
