"""The flags for a proxy, for classes that drift, and for several metrics or slices."""

import polars as pl
import pytest
from support.engines import assert_same
from support.tables import scored

import polars_eval as pe

TABLE = scored(400).with_columns(
    shop=pl.row_index().cast(pl.Int64) % 3,
    half=pl.when(pl.row_index() < 200).then(pl.lit("old")).otherwise(pl.lit("new")),
    few=pl.when(pl.row_index() < 150).then("y"),
    judge=(pl.col("b") > 0.5).cast(pl.Int64),
    grade=(pl.col("a") * 3).cast(pl.Int64),
)
MODEL = "--y-true y --y-score a --threshold 0.5"
CASES = {
    f"interval {MODEL} --metric f1 --metric auc": lambda: pe.interval(
        TABLE, "y", "a", threshold=0.5, metric=["f1", "auc"]
    ),
    "compare --y-true few --a a --b b --threshold 0.5 --proxy judge": lambda: pe.compare(
        TABLE, "few", "a", "b", threshold=0.5, proxy="judge"
    ),
    f"compare-slices {MODEL} --slice half --slice shop --reference old --reference 1": (
        lambda: pe.compare_slices(
            TABLE, "y", "a", threshold=0.5, slice=["half", "shop"], reference=("old", 1)
        )
    ),
    "drift --y-score a --y-pred grade --y-pred half --slice shop": lambda: pe.drift(
        TABLE, ["a", pl.col("grade").cast(pl.String), "half"], slice="shop"
    ),
    "interval --y-true shop --y-pred grade --metric kappa --average macro --kappa-weights linear": (
        lambda: pe.interval(
            TABLE, "shop", "grade", metric="kappa", average="macro", kappa_weights="linear"
        )
    ),
}


@pytest.mark.parametrize("line", CASES)
def test_a_command_equals_its_verb(run, line):
    TABLE.write_csv("rows.csv")
    outcome = run(line, "rows.csv", "-o", "found.parquet")
    assert outcome.code == 0, outcome.err
    assert_same(pl.read_parquet("found.parquet"), CASES[line]())


def test_a_file_of_labels_would_lose_the_unlabelled_rows(run):
    TABLE.select("a", "judge").write_csv("judged.csv")
    TABLE.select("y").write_csv("gold.csv")
    outcome = run(f"interval judged.csv {MODEL} --truth gold.csv --row-order --proxy judge")
    assert "--proxy needs the others too" in outcome.error


@pytest.mark.parametrize("flags", ["--metric f1 --metric auc", "--proxy judge"])
def test_unanswered_rows_cannot_be_made_wrong(run, flags):
    TABLE.write_csv("rows.csv")
    assert "has no meaning" in run(f"interval rows.csv {MODEL} {flags} --unanswered wrong").error
