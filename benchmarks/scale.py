"""Time and peak memory as tables grow, each run in a process of its own.

`python benchmarks/scale.py [WORD ...]` writes about 2 GB of Parquet to a temporary folder.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pyarrow.parquet as pq
from tables import predictions

SIZES = (1_000_000, 10_000_000, 100_000_000)
# Calls on `scan.eval`, with the peak in MB that each may reach on the largest table.
POLARS = {
    'confusion("y", "p", threshold=0.5)': 300,
    'metrics("y", "p", threshold=0.5)': 300,
    'metrics("y", "g10", average="macro", by="g1000")': 300,
    'metrics("y", ["p", "w"], threshold=0.5, by="g10")': 300,
    'metrics("y", ["p", "w"], threshold=[0.5, 0.3], by="g10")': 400,
    'metrics("y", ["p", narrow], threshold=0.5, by="g10")': 400,
    'cost("y", "p", threshold=0.5, fp_cost=1, fn_cost="w")': 300,
    'auc("y", "p", resolution=10_000)': 300,
    'auc("y", ["p", "w"], resolution=10_000)': 300,
    'auc("y", ["p", narrow], resolution=10_000)': 400,
    'auc("y", "p", resolution=10_000, by="g10")': 300,
    'roc("y", "p", resolution=10_000)': 300,
    'best_threshold("y", "p", metric="f1", resolution=10_000)': 300,
    'tally("y", "p")': 300,
    'tally("y", "p", mean="w", by="g10")': 300,
    'class_metrics("y", "g10")': None,
    'thresholds("y", "p", at=[0.3, 0.5])': None,
    'calibration("y", "p")': None,
    'baseline("y", "p", threshold=0.5)': None,
    'fit_check("y", "p", threshold=0.5, split="g10", train=0, test=1)': None,
    'interval("y", "p", threshold=0.5)': None,
    'compare("y", "p", "w", threshold=0.5)': None,
    'auc("y", "p")': 1_300,
    'auc("y", "p", weight="w")': None,
    'auc("y", "p", by="g1000")': 2_000,
    'roc("y", "p")': None,
    'best_threshold("y", "p", metric="total_cost", fp_cost=1, fn_cost="w")': 2_500,
    'best_threshold("y", "p", metric="f1")': 2_500,
    'score_metrics("y", "p")': None,
    'multiclass_auc("y", {0: "w", 1: "p"})': None,
    'roc_hull("y", "p")': None,
    'gains("y", "p")': None,
    'compare("y", "p", "w", metric="auc")': 3_500,
}
# Polars alone sorting the scores, to compare growth with.
SORT = 'select(pl.col("p").sort())'
# Splits, written with `sink_parquet`. The first adds a column by Polars alone: their floor.
SPLITS = {
    'with_columns(fold=pl.col("g10") % 5)': None,
    'eval.kfold(key="id", stable=True)': 300,
    'eval.holdout(key="id", stable=True)': 300,
    'select("id", "y", "p").eval.kfold(key="id", stable=True)': 300,
    'select("id", "y", "p").eval.holdout(key="id", stable=True)': 300,
    'select("y").eval.kfold(stratify="y")': 2_500,
    'select("y").eval.holdout(stratify="y")': None,
    'select("id").eval.time_folds("id", 2)': 4_000,
}
# Macros, and how many of the sizes each runs on.
SQL = {
    "eval_metrics(t, y, p, threshold := 0.5)": 3,
    "eval_auc(t, y, p, resolution := 10000)": 3,
    "eval_tally(t, y, y_score := p)": 3,
    "eval_auc(t, y, p)": 3,
    "eval_best_threshold(t, y, p, metric := 'f1')": 2,
    "eval_score_metrics(t, y, p)": 2,
    "eval_roc_hull(t, y, p)": 2,
    "eval_gains(t, y, p)": 2,
}
CHILD = """
import pathlib, re, sys, time
import polars as pl
path, out = sys.argv[1:]
narrow = pl.col("w").cast(pl.Float32)
{setup}
start = time.perf_counter()
{call}
seconds = time.perf_counter() - start
status = pathlib.Path("/proc/self/status").read_text()
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) * 1024 / 1e6)
"""
IN_POLARS = "import polars_eval as pe"
IN_DUCKDB = """
import polars_eval as pe
con = pe.sql.connect(config={"memory_limit": "1GB", "temp_directory": out + ".spill"})
con.execute("SET enable_progress_bar = false")
con.read_parquet(path).create_view("t")
"""


def write(path: Path, rows: int) -> None:
    part = SIZES[0]
    schema = predictions(1).with_row_index("id").drop("g100000").to_arrow().schema
    with pq.ParquetWriter(path, schema) as writer:
        for i in range(rows // part):
            table = predictions(part, seed=i).with_row_index("id", i * part).drop("g100000")
            writer.write_table(table.to_arrow(), row_group_size=122_880)


def run(setup: str, call: str, path: Path) -> tuple[float, float]:
    code = CHILD.format(setup=setup, call=call)
    out = path.with_name("out.parquet")
    out.unlink(missing_ok=True)  # Overwriting a large file would be timed.
    command = [sys.executable, "-c", code, path, out]
    seconds, megabytes = subprocess.check_output(command, text=True).split()
    return float(seconds), float(megabytes)


def report(name: str, setup: str, code: str, paths: list[Path], limit: int | None) -> None:
    runs = [run(setup, code, path) for path in paths]
    cells = [f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in runs]
    cells.append(f"{runs[-1][0] / runs[-2][0]:.1f}" if len(runs) == len(SIZES) else " | ")
    verdict = "" if limit is None else f"{limit:,}{' **missed**' * (runs[-1][1] > limit)}"
    print("|", " | ".join([f"`{name}`", *cells, verdict]), "|", flush=True)


def start_up(path: Path) -> None:
    steps = {
        "`import polars_eval` after Polars": ("", IN_POLARS),
        "`pe.sql.install`": (f"{IN_POLARS}, duckdb; con = duckdb.connect()", "pe.sql.install(con)"),
    }
    for name, (setup, call) in steps.items():
        seconds = statistics.median(run(setup, call, path)[0] for _ in range(7))
        print(f"{name}: {seconds * 1000:.0f} ms")


def chosen(calls: Iterable[str], words: list[str]) -> list[str]:
    return [call for call in calls if any(word in call for word in words)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="run only calls that hold one")
    words = parser.parse_args().words
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{rows}.parquet" for rows in SIZES]
        start_up(paths[0])
        for path, rows in zip(paths, SIZES, strict=True):
            write(path, rows)
        print(
            "\n| Call | 1M rows | 10M rows | 100M rows | Growth | Limit, MB |\n" + "|---" * 6 + "|"
        )
        scan = "pl.scan_parquet(path)"
        for call in chosen(POLARS, words):
            report(call, IN_POLARS, f"{scan}.eval.{call}.collect()", paths, POLARS[call])
        for call in chosen([SORT], words):
            report(call, "", f"{scan}.{call}.collect()", paths, None)
        for call in chosen(SPLITS, words):
            report(call, IN_POLARS, f"{scan}.{call}.sink_parquet(out)", paths, SPLITS[call])
        for call in chosen(SQL, words):
            report(call, IN_DUCKDB, f'con.sql("FROM {call}").fetchall()', paths[: SQL[call]], None)


if __name__ == "__main__":
    main()
