"""A year of daily tallies beside its rows: `python benchmarks/tallies.py [--rows N]`.

Both are Parquet files, scanned lazily. 100 million rows take 1.3 GB of disk and 6 GB of memory.
"""

import argparse
import statistics
import tempfile
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from harness import timed
from tables import predictions

import polars_eval as pe

DAYS = 365
VERBS = {
    "`auc`": lambda frame: pe.auc(frame),
    "`auc` by month": lambda frame: pe.auc(frame, by=pl.col("day").dt.month()),
    "`roc`": lambda frame: pe.roc(frame),
    "`score_metrics`": lambda frame: pe.score_metrics(frame),
    "`best_threshold`": lambda frame: pe.best_threshold(frame, metric="f1"),
}


def one_day(number: int, rows: int) -> pl.DataFrame:
    return predictions(rows, seed=number).select(
        day=date(2025, 1, 1) + timedelta(number), segment="g10", y_true="y", y_score="p"
    )


def write_year(path: Path, rows: int) -> None:
    with pq.ParquetWriter(path, one_day(0, 1).to_arrow().schema) as writer:
        for number in range(DAYS):
            writer.write_table(one_day(number, rows // DAYS).to_arrow(), row_group_size=122_880)


def seconds(path: Path, rounds: int) -> list[float]:
    def once(verb) -> float:
        return timed(lambda: verb(pl.scan_parquet(path)).collect())[0]

    return [statistics.median(once(verb) for _ in range(rounds)) for verb in VERBS.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--digits", type=int, nargs="+", default=[1, 2, 3, 4, 5, 6])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        year, small = Path(folder) / "year.parquet", Path(folder) / "tally.parquet"
        write_year(year, options.rows)
        exact, slow = pe.auc(pl.scan_parquet(year)).collect()["auc"][0], seconds(year, 1)
        names = ["`digits`", "Rows", "MB", "AUC's error", "Width of its bounds", *VERBS]
        print("|", " | ".join(names), "|\n" + "|---" * len(names) + "|")
        times = " | ".join(f"{each:.1f} s" for each in slow)
        print(f"| The rows | {options.rows:,} | {year.stat().st_size / 1e6:,.0f} | | | {times} |")
        for digits in options.digits:
            days = (one_day(number, options.rows // DAYS) for number in range(DAYS))
            daily = pl.concat(pe.tally(day, digits=digits, by=["day", "segment"]) for day in days)
            daily.write_parquet(small)
            _, _, area, low, high = pe.auc(daily, bounds=True).row(0)
            if not low <= exact <= high:
                raise SystemExit(f"the AUC {exact} is outside the bounds {low} and {high}")
            cells = [f"{daily.height:,}", f"{small.stat().st_size / 1e6:,.1f}"]
            cells += [f"{abs(area - exact):.0e}", f"{high - low:.0e}"]
            fast = seconds(small, 3 if daily.height < 10**7 else 1)
            cells += [f"{a / b:.1f}" for a, b in zip(slow, fast, strict=True)]
            print(f"| {digits} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
