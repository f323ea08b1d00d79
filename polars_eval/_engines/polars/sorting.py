"""The tallies that hold every row, and the fast paths of the exact AUC."""

from dataclasses import replace

import polars as pl

from polars_eval._engines.polars.counting import amounts
from polars_eval._engines.polars.ordering import by_score, ordinal, sort_column
from polars_eval._engines.polars.rows import OPAQUE, SHORT, Rows
from polars_eval._inputs.class_scores import LISTS
from polars_eval._inputs.columns import Column
from polars_eval._inputs.kinds import ByClassScore, ByRow, ForArea, Kind
from polars_eval._tally.cells import class_position
from polars_eval._tally.classes import ClassAreas
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.steps import ClassSteps, RankedPairs, Steps
from polars_eval._tally.tally import Tally


def tally(kind: Kind, rows: Rows) -> Tally:
    """Make a tally that cannot stream. Its `row_counts` run only if a verb reads them."""
    if isinstance(kind, ForArea) and kind == ForArea() and rows.weight is None:
        return _ranked_pairs(rows)
    sizes = rows.groups.agg(rows.source.with_columns(**rows.columns), rows.sizes)
    counted = rows.frame.filter(rows.counted)
    if isinstance(kind, ByClassScore):
        return _of_each_class(kind, counted, rows, sizes)
    if isinstance(kind, ByRow):
        return Outcomes(counted.rename({"output": "predicted"}), sizes, rows.groups)
    return _steps(counted, rows, sizes)


def is_heavily_tied(scores: Column, frame: pl.DataFrame) -> bool:
    """Sample a long column in memory, to see whether it has few distinct scores."""
    # The share of the sample that is seen once estimates the share of rows with unseen scores.
    step = frame.height // 1_000
    if step <= 10 or not scores.source.meta.is_column():
        return False
    return frame.get_column(scores.name).gather_every(step).is_unique().sum() < 20


def _steps(counted: pl.LazyFrame, rows: Rows, sizes: pl.LazyFrame) -> Steps:
    """The amounts come after the sort, which then carries less."""
    columns = [*rows.groups.keys, rows.output.alias("score"), *amounts(rows)]
    ordered = by_score(counted, rows.groups).select(columns)
    return Steps(counted.select(columns), sizes, rows.groups, presorted=ordered)


def _of_each_class(
    kind: ByClassScore, counted: pl.LazyFrame, rows: Rows, sizes: pl.LazyFrame
) -> Tally:
    groups = rows.groups
    if kind.equal_weight:
        amount = rows.amount(rows.kept)
        counted = counted.with_columns(weight=amount / groups.over(amount.sum(), "actual"))
        rows = replace(rows, weight=pl.col("weight"), counter=SHORT)
    factors = (each for each in (rows.weight, rows.counter.copies) if each is not None)
    carried = [*map(pl.col, groups.keys), *factors]
    counted = counted.with_columns(
        class_position(kind.classes, rows.actual).cast(pl.Int64, strict=False)
    )

    def steps(table: pl.LazyFrame, place: int, score: str | pl.Expr) -> Steps:
        return _steps(
            table.select(*carried, actual=rows.actual == place, output=score), rows, sizes
        )

    if LISTS not in rows.model.details:
        counted = counted.cache()
        each = tuple(steps(counted, *score) for score in enumerate(rows.model.details))
        return ClassSteps(sizes, sizes, groups, (), each)

    def area(table: pl.LazyFrame, place: int) -> pl.LazyFrame:
        score = pl.col(LISTS).list.get(place, null_on_oob=True)
        return ClassAreas.of_class(steps(table, place, score))

    def areas(table: pl.DataFrame) -> pl.DataFrame:
        """Only the rows can tell how many classes there are."""
        places = {0, *table.filter(rows.actual < pl.col(LISTS).list.len())["actual"].unique()}
        return pl.concat(area(table.lazy(), place).collect() for place in places)

    schema = area(counted, 0).collect_schema()
    return ClassAreas(counted.map_batches(areas, schema=schema, **OPAQUE), sizes, groups)


def _ranked_pairs(rows: Rows) -> RankedPairs:
    """Sort each class's scores alone, and count pairs by binary search."""
    groups, score, dtype = rows.groups, rows.output, rows.model.dtype
    masks = {"pos": rows.actual & score.is_not_null(), "neg": ~rows.actual & score.is_not_null()}
    everything = pl.len().cast(pl.Int64).alias("rows")
    # Holding each class as one list keeps the streaming engine from searching it piecemeal.
    if groups.keys:
        sortable = ordinal(score) if dtype.is_float() else score
        frame = rows.frame.select(*groups.keys, output=sortable, **masks)
        lists = groups.agg(frame, [everything, *(score.filter(c).alias(c) for c in masks)])
        lists = lists.with_columns(pl.col("pos", "neg").list.sort())
    else:
        ordered = {c: sort_column(score.filter(masks[c]), dtype).implode() for c in masks}
        lists = rows.frame.select(everything, **ordered)
    lists = lists.with_columns(pl.col("pos", "neg").list.len().cast(pl.Int64).name.prefix("n_"))
    # The sort is an earlier step: within one expression Polars drops a sort that feeds a search.
    pos, neg = (pl.col(name).explode(empty_as_null=False) for name in masks)
    below, up_to = neg.search_sorted(pos, "left"), neg.search_sorted(pos, "right")
    wins = below.cast(pl.Int64).sum() + up_to.cast(pl.Int64).sum()
    sums = [pl.col("rows", "n_pos", "n_neg").first(), wins.alias("wins")]
    n = pl.col("n_pos") + pl.col("n_neg")
    table = groups.agg(lists, sums).select(
        *groups.keys,
        n=n,
        n_dropped=pl.col("rows") - n,
        positives="n_pos",
        negatives="n_neg",
        wins="wins",
    )
    return RankedPairs(table, table, groups)
