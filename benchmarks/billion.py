"""Time and peak memory of the counting verbs on a billion rows: `python benchmarks/billion.py`.

The table is a folder of ten copies of a 100M-row Parquet file, as hard links. That takes about
2 GB of a temporary folder, and the copies share the operating system's cache.
"""

import tempfile
from pathlib import Path

from scale import IN_POLARS, run, write

CALLS = (
    'confusion("y", "p", threshold=0.5)',
    'metrics("y", "p", threshold=0.5)',
    'metrics("y", "p", threshold=0.5, by="g1000")',
    'class_metrics("y", "g10")',
    'cost("y", "p", threshold=0.5, fp_cost=1, fn_cost="w")',
    'calibration("y", "p")',
    'auc("y", "p", resolution=10_000)',
    'tally("y", "p")',
)
ALL_COUNTED = """
assert pl.scan_parquet(path).eval.metrics("y", "p", threshold=0.5).collect()["n"].item() == 10**9
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "parts"
        folder.mkdir()
        write(first := folder / "0.parquet", 100_000_000)
        for part in range(1, 10):
            (folder / f"{part}.parquet").hardlink_to(first)
        run(IN_POLARS, ALL_COUNTED, folder)
        print("| Call | Seconds | Peak, MB |\n|---|---|---|")
        for call in CALLS:
            seconds, peak = run(IN_POLARS, f"pl.scan_parquet(path).eval.{call}.collect()", folder)
            print(f"| `{call}` | {seconds:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
