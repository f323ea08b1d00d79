"""Load the synthetic payments as a dbt seed. From this folder: python load.py --target postgres"""

import subprocess
import sys
from pathlib import Path

import polars as pl

seed = Path("seeds", "synthetic_transactions.csv")
seed.parent.mkdir(exist_ok=True)
pl.read_parquet("../../data/synthetic_transactions.parquet").write_csv(seed)
try:
    sys.exit(subprocess.call([str(Path(sys.executable).with_name("dbt")), "seed", *sys.argv[1:]]))
finally:
    seed.unlink()  # or every build would load it again
