"""Any tally as the independent observations that it stands for."""

import polars as pl

from polars_eval._tally.cells import Cells
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Tally

COPIES, WEIGHT = pl.col("copies"), pl.col("weight")
AMOUNT = COPIES * WEIGHT
CLUSTER = "cluster"


def observations(tally: Tally, weight_kind: str | None) -> pl.LazyFrame:
    """Give `actual, predicted`, the details, and how many `copies` of one `weight` each row is."""
    rows = _rows(tally)
    schema = rows.collect_schema()
    count = pl.col("count").cast(pl.Float64) if "count" in schema else pl.lit(1.0)
    if "weight" not in schema:
        return rows.with_columns(copies=count, weight=1.0).drop("count", strict=False)
    if weight_kind == "counts":
        return rows.with_columns(copies=count * WEIGHT, weight=1.0).drop("count", strict=False)
    return rows.with_columns(WEIGHT.cast(pl.Float64), copies=count).drop("count", strict=False)


def is_clustered(rows: pl.LazyFrame) -> bool:
    return CLUSTER in rows.collect_schema()


def are_plain(tally: Tally, weight_kind: str | None) -> bool:
    """Tell whether the rows are independent and count alike, as the exact tests need."""
    schema = tally.table.collect_schema()
    return CLUSTER not in schema and ("weight" not in schema or weight_kind == "counts")


def cluster_count(tally: Tally) -> list[pl.Expr]:
    """Select `n_clusters`, if there are clusters, from a table that has the `units` of a group."""
    count = pl.col("units").fill_null(0).cast(pl.Int64).alias("n_clusters")
    return [count] if is_clustered(tally.table) else []


def _rows(tally: Tally) -> pl.LazyFrame:
    if not isinstance(tally, Steps):
        return tally.pairs() if isinstance(tally, Cells) else tally.table
    rest = pl.exclude("score", "pos", "neg")
    long = tally.table.with_columns(predicted="score").select(
        rest,
        actual=pl.lit([True, False]),
        count=pl.concat_list("pos", "neg"),
    )
    return long.explode("actual", "count", empty_as_null=False).filter(pl.col("count") > 0)
