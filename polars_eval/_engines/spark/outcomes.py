"""The tallies that keep each row's outcome. Rows that agree in all of it travel as one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._engines.polars import dialect as polars_dialect
from polars_eval._engines.spark.dialect import F, row_counts
from polars_eval._inputs.kinds import ByOutcome, ByRow, Kind
from polars_eval._inputs.models import Model
from polars_eval._tally.cells import Cells
from polars_eval._tally.groups import Groups
from polars_eval._tally.merged import unmerged
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.tally import Tally

if TYPE_CHECKING:
    from pyspark import sql


def merged(
    rows: sql.DataFrame, model: Model, keys: Sequence[str], words: Sequence[str]
) -> sql.DataFrame:
    """Give each distinct outcome its `count`. The rows that do not count have no weight."""
    count = F.count_if(F.col("weight") > 0).alias("count")
    return rows.groupBy(*keys, *model.terms).agg(count, *row_counts(words))


def is_one_by_one(kind: Kind, model: Model, groups: Groups) -> bool:
    """Tell whether DeLong's or the paired t-test may read the tally. They know no `count`."""
    plain = model.weight is None and "cluster" not in groups.keys
    return isinstance(kind, ByRow) and plain and "rival" in model.details


def advice(kind: Kind, model: Model, groups: Groups) -> str:
    """Say what would make the tally shorter."""
    if is_one_by_one(kind, model, groups):
        closed_form = "pass {method='analytic'} to compare, " if "worst" in model.details else ""
        return f"this test pairs every row, so {closed_form}take a sample"
    return "round the scores, weights and costs, use fewer groups, take a sample"


def types(model: Model) -> pl.Schema:
    """Give the types that the model's terms have in Polars."""
    sources = pl.LazyFrame(schema={c.alias: c.dtype for c in model.columns.values()})
    terms = {k: term.translate(polars_dialect.ON_ALIASES) for k, term in model.terms.items()}
    return sources.select(**terms).collect_schema()


def with_losses(table: pl.DataFrame, model: Model) -> pl.DataFrame:
    """Compute the losses, which arrive as a class and a score."""
    losses = {k: term.operands[0] for k, term in model.terms.items() if term.operation == "loss"}
    return table.with_columns(
        metric.compute(pl.col(name).struct["actual"], pl.col(name).struct["score"]).alias(name)
        for name, metric in losses.items()
    )


def tally(table: pl.DataFrame, kind: ByOutcome | ByRow, model: Model, groups: Groups) -> Tally:
    """Make the tally from the merged rows."""
    counted = table.filter(pl.col("count") > 0).select(*groups.keys, *model.terms, "count")
    rows = counted.cast(types(model)).rename({"output": "predicted"})
    if is_one_by_one(kind, model, groups):
        rows = unmerged(rows)
    return (Cells if isinstance(kind, ByOutcome) else Outcomes)(rows.lazy(), table.lazy(), groups)
