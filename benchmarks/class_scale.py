"""Time and peak memory of `multiclass_metrics` on Parquet, as the rows of 100 classes grow.

`python benchmarks/class_scale.py` writes 3.2 GB at most to a temporary folder.
"""

import tempfile
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from scale import IN_POLARS, run
from tables import class_scores

GROUP_ROWS = 125_000
SIZES = (1_000_000, 4_000_000, 8_000_000)
CALL = 'pl.scan_parquet(path).eval.multiclass_metrics("y", "p").collect()'


def main() -> None:
    group = class_scores(GROUP_ROWS, 100).cast({"p": pl.List(pl.Float32)}).to_arrow()
    print("| Rows | Seconds | Peak, MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scores.parquet"
        for rows in SIZES:
            with pq.ParquetWriter(path, group.schema, use_dictionary=False) as writer:
                for _ in range(rows // GROUP_ROWS):
                    writer.write_table(group)
            seconds, megabytes = run(IN_POLARS, CALL, path)
            print(f"| {rows:,} | {seconds:.2f} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
