"""Counted rows as the plain table that users store."""

import polars as pl

from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._inputs.storage import KEPT_ROLES
from polars_eval._tally.counted_rows import CountedRows


def stored(tally: CountedRows, means: list[str]) -> pl.LazyFrame:
    """Give the details in order, `eval_count`, and the means under some names."""
    schema, count = tally.table.collect_schema(), pl.col("count")
    details = [role for role in KEPT_ROLES if role in schema]
    averages = (
        pl.when(pl.col(f"nulls_{place}") == 0).then(pl.col(f"sum_{place}") / count).alias(name)
        for place, name in enumerate(means)
    )
    ordered = tally.table.sort(details, nulls_last=True)
    return ordered.select(*tally.groups.keys, *details, count.alias(EVAL_COUNT), *averages)
