"""What `import polars_eval` costs."""

import subprocess
import sys


def test_importing_loads_polars_only():
    heavy = "{'duckdb', 'numpy', 'scipy', 'pyarrow', 'altair', 'sklearn', 'tqdm', 'click'}"
    code = f"import sys, polars_eval; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
