"""The tallies that hold every row. The sort kernel is imported late, since it loads NumPy."""

from dataclasses import replace
from functools import partial

import polars as pl

from polars_eval._engines.polars.rows import IN_MEMORY, Rows
from polars_eval._engines.polars.summed_tallies import ForSums, PolarsKind
from polars_eval._inputs.class_scores import LISTS
from polars_eval._inputs.columns import is_list
from polars_eval._inputs.kinds import ByClassScore, ByRow
from polars_eval._tally.cells import class_position
from polars_eval._tally.classes import ClassAreas, ClassCurves
from polars_eval._tally.groups import RankingGroups
from polars_eval._tally.steps import ClassSteps, RankedPairs, Steps
from polars_eval._tally.tally import SIZES, Outcomes, Tally
from polars_eval._versions import OPAQUE, cached


class KernelGroups(RankingGroups):
    """Groups of so many rows that the sort kernel should put them in order."""

    def sort(self, frame: pl.LazyFrame, by: str) -> pl.LazyFrame:
        from polars_eval._engines.polars.frame_sort import in_order

        return frame.map_batches(lambda rows: in_order(rows, self.keys, by), **OPAQUE)

    def placements(self, rows: pl.DataFrame, score: str) -> pl.Series:
        from polars_eval._engines.polars.frame_sort import number_groups
        from polars_eval._engines.polars.ranks import placements

        group = {"group": number_groups(rows.select(self.keys))[0]} if self.keys else {}
        return placements(rows.select("actual", output=score, **group))

    @staticmethod
    def counted_up(rows: pl.DataFrame) -> pl.DataFrame:
        from polars_eval._engines.polars.ranks import counted_up

        return counted_up(rows)


def sorted_tally(kind: PolarsKind, rows: Rows) -> Tally:
    """Make a tally that cannot stream. Its `row_counts` run only if a verb reads them."""
    if isinstance(kind, ForSums):
        return _sums(kind, rows)
    widened = rows.source.with_columns(**rows.columns)
    sizes = rows.groups.agg(widened, rows.sizes)
    counted = rows.frame.filter(rows.counted)
    if isinstance(kind, ByClassScore):
        return _of_each_class(kind, counted, rows, sizes)
    if isinstance(kind, ByRow):
        return Outcomes(counted.rename({"output": "predicted"}), sizes, rows.groups)
    return _steps(widened.filter(rows.counted), rows, sizes)


def _sums(kind: ForSums, rows: Rows) -> Tally:
    from polars_eval._engines.polars.ranked_pairs import ranked_pairs

    reduce = partial(ranked_pairs, keys=rows.groups.keys, names=kind.names)
    schema = rows.frame.select(rows.groups.keys).collect_schema()
    schema.update(dict.fromkeys(SIZES, pl.Int64()))
    for name in kind.names:
        is_count = rows.weight is None and name in (*RankedPairs.AMOUNTS, "rival_wins")
        schema[name] = pl.Int64() if is_count else pl.Float64()
    table = cached(rows.frame.map_batches(reduce, schema=schema, **OPAQUE))
    return kind.tally(table, table, rows.groups)


def _steps(counted: pl.LazyFrame, rows: Rows, sizes: pl.LazyFrame) -> Steps:
    """The amounts come after the sort, which then carries less."""
    from polars_eval._engines.polars.frame_sort import picked_in_bands

    groups = rows.groups
    columns = [*map(pl.col, groups.keys), rows.output.alias("score"), *rows.step_amounts()]
    needed = dict.fromkeys(name for column in columns for name in column.meta.root_names())
    carried = counted.select(list(needed))
    ordered = groups.sort(carried, "output").select(columns)
    may_be_long = isinstance(groups, KernelGroups) and not groups.keys
    tracer = partial(picked_in_bands, carried, columns) if may_be_long else None
    return Steps(counted.select(columns), sizes, groups, presorted=ordered, tracer=tracer)


def _of_each_class(
    kind: ByClassScore, counted: pl.LazyFrame, rows: Rows, sizes: pl.LazyFrame
) -> Tally:
    groups = rows.groups
    if kind.equal_weight:
        amount = rows.amount(rows.kept)
        counted = counted.with_columns(weight=amount / groups.over(amount.sum(), "actual"))
        rows = replace(rows, weight=pl.col("weight"), counter=IN_MEMORY)
    has_sets = is_list(rows.model.columns["y_true"].dtype)
    own_place = class_position(kind.classes, pl.element() if has_sets else rows.actual)
    own_place = own_place.cast(pl.Int64, strict=False)
    counted = counted.with_columns(rows.actual.list.eval(own_place) if has_sets else own_place)

    def steps(table: pl.LazyFrame, place: int) -> Steps:
        is_own = rows.actual.list.contains(place) if has_sets else rows.actual == place
        if LISTS in rows.model.details:
            score = pl.col(LISTS).list.get(place, null_on_oob=True)
        else:
            score = pl.col(list(rows.model.details)[place])
        classes = table.with_columns(actual=is_own, output=score)
        return _steps(classes.select(*groups.keys, *rows.factors, "actual", "output"), rows, sizes)

    if LISTS not in rows.model.details and not kind.whole_curves:
        counted = cached(counted)
        each = tuple(steps(counted, place) for place in range(len(rows.model.details)))
        return ClassSteps(sizes, sizes, groups, of_class=each)

    def of_class(table: pl.LazyFrame, place: int) -> pl.LazyFrame:
        own = steps(table, place)
        return ClassCurves.of_class(own, place) if kind.whole_curves else ClassAreas.of_class(own)

    def of_classes(table: pl.DataFrame) -> pl.DataFrame:
        """Only the rows can tell how many scores a list has."""
        count = len(rows.model.details)
        if LISTS in table:
            count = table.select(pl.col(LISTS).list.len().min()).item() or 1
        parts = (of_class(table.lazy(), place).collect() for place in range(count))
        return pl.concat(parts, how="vertical_relaxed")

    schema = of_classes(counted.collect_schema().to_frame()).schema
    table = counted.map_batches(of_classes, schema=schema, **OPAQUE)
    return (ClassCurves if kind.whole_curves else ClassAreas)(table, sizes, groups)
