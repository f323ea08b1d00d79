"""Rewrite the files that are made from the metric registry and from the macros in sql/.

Run `python scripts/generate.py`. With `--check` it writes nothing, and fails if a file is stale.
"""

import argparse
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]


def generated_files() -> dict[str, str]:
    """Give the text of each generated file, by its path from the root."""
    # The package's __init__ imports a generated module, which may be stale or broken. A bare
    # stand-in reaches this checkout's registry without running it.
    package = sys.modules["polars_eval"] = ModuleType("polars_eval")
    package.__path__ = [str(ROOT / "polars_eval")]
    from generators import (
        dbt,
        dbt_facts,
        docs,
        expr,
        sql_aggregates,
        sql_constants,
        sql_formulas,
        sql_grid,
        sql_names,
        sql_script,
    )

    macros = {
        "sql/metrics/names.sql": sql_names.text(),
        "sql/metrics/formulas.sql": sql_formulas.text(),
        "sql/metrics/aggregates.sql": sql_aggregates.text(),
        "sql/inference/constants.sql": sql_constants.text(),
        "sql/tally/grid.sql": sql_grid.text(),
    }
    script = sql_script.text(ROOT, macros)
    for_dbt = {
        "sql/dbt/macros/routing.sql": dbt.routing(),
        "sql/dbt/macros/plain/facts.sql": dbt_facts.text(),
    }
    return (
        macros
        | for_dbt
        | {
            "sql/polars_eval.sql": script,
            "sql/dbt/macros/script.sql": dbt.script(script),
            "sql/dbt/macros/private.yml": dbt.private_docs(ROOT, for_dbt),
            "polars_eval/expr.py": expr.text(),
            "docs/metrics.md": docs.with_tables((ROOT / "docs/metrics.md").read_text("utf-8")),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say what is stale")
    check = parser.parse_args().check
    stale = {
        name: text
        for name, text in generated_files().items()
        if not (ROOT / name).exists() or (ROOT / name).read_text("utf-8") != text
    }
    if check and stale:
        sys.exit(f"stale: {', '.join(stale)}; run `python scripts/generate.py`")
    for name, text in stale.items():
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
        print(f"wrote {name}")


if __name__ == "__main__":
    main()
