"""Time polars_eval beside its peers: `python benchmarks/run.py [WORD ...]`."""

import argparse
import importlib
import os
import platform
from importlib.metadata import version
from pathlib import Path

from harness import HEADER, measure, table_row

PACKAGES = ("polars", "duckdb", "scikit-learn", "polars-ds", "rapidstats", "polarbearings", "scors")


def main() -> None:
    files = sorted(path.stem for path in Path(__file__).parent.glob("*_jobs.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--files", nargs="+", choices=files, default=files)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"{options.rows:,} rows, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(f"{versions}\n\n{HEADER}")
    for file in options.files:
        for job in importlib.import_module(file).jobs(options.rows):
            if not options.words or any(word in job.name for word in options.words):
                print(table_row(job, measure(job, options.rounds)), flush=True)


if __name__ == "__main__":
    main()
