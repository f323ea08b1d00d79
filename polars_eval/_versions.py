"""How to plan in Polars, with all that differs between its versions 1 and 2."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import polars as pl

IS_POLARS_1 = pl.__version__.startswith("1.")
Build: TypeAlias = Callable[[list[tuple[pl.Expr, pl.DataType]]], pl.Expr]
OPAQUE: dict[str, Any] = {
    f"{part}_pushdown": False for part in ("predicate", "projection", "slice")
}
"""The options of `map_batches` for a function that changes the rows and the columns."""
_BARE_CACHE = re.compile(r"(?<!OPAQUE_PYTHON)\n *CACHE\[")


def typed_aggregate(inputs: Sequence[pl.Expr], build: Build) -> pl.Expr:
    """Give the Float64 aggregate that `build` writes for the inputs and their types."""
    return _when_run(inputs, build) if IS_POLARS_1 else pl.pipe_with_dtype(list(inputs), build)


def column_of(struct: pl.Expr, name: str) -> pl.Expr:
    """Inside `build`, read a column of the table that an input has as a field."""
    return struct.struct.field(name) if IS_POLARS_1 else pl.col(name)


def one_row(frame: pl.LazyFrame, aggregates: Iterable[pl.Expr]) -> pl.LazyFrame:
    """Aggregate a whole table.

    Where aggregates share a part and a `when` is false, Polars 1 may repeat the row for each row
    read. With no rows it then gives none, so their answer is added as an eager frame has it.
    """
    listed = list(aggregates)
    if not IS_POLARS_1:
        return frame.select(listed)
    of_no_rows = frame.collect_schema().to_frame().select(listed).lazy()
    return pl.concat([frame.select(listed), of_no_rows]).select(pl.all().first())


def cached(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Make a query run once, however many read it.

    Where a filter is the only reader of a cache, Polars 1 may lose the filter or panic. So there a
    step that filters cannot pass stands between them.
    """
    if not IS_POLARS_1:
        return frame.cache()
    return frame.cache().map_batches(
        lambda rows: rows, predicate_pushdown=False, projection_pushdown=True, streamable=True
    )


def cached_source(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Do as `cached` for the user's frame, which runs apart if a cache in it has no such step."""
    if IS_POLARS_1 and _BARE_CACHE.search(frame.explain(optimized=False)):
        frame = for_any_sink(frame)
    return cached(frame)


def for_any_sink(plan: pl.LazyFrame) -> pl.LazyFrame:
    """Give a lazy result that streams its source, and is right however the caller runs it.

    A sink of Polars 1 repeats, for each row read, a `select` that mentions one aggregate twice.
    So there the plan runs as a query of its own, which the caller's optimiser cannot see into.
    """
    if not IS_POLARS_1:
        return plan
    schema = plan.collect_schema()
    return pl.LazyFrame().map_batches(lambda _: plan.collect(engine="streaming"), schema=schema)


def of_all_groups(
    inputs: Mapping[str, pl.Expr], values: Callable[[pl.DataFrame, int], pl.Series]
) -> pl.Expr:
    """Give the Float64 aggregate whose `values` come from one call for many groups.

    That gets their rows, each with its `group` numbered from 0, and how many groups there are.
    """

    def aggregate(groups: pl.Series) -> pl.Series:
        lists = groups.alias("rows").to_frame().with_row_index("group")
        return values(lists.explode("rows", empty_as_null=False).unnest("rows"), len(groups))

    def of_columns(groups: pl.Series) -> pl.Series:
        lists = groups.struct.unnest().with_row_index("group")
        return values(lists.explode(list(inputs), empty_as_null=False), len(groups))

    if not IS_POLARS_1 and all(each.meta.is_column() for each in inputs.values()):
        # They have one length, and Polars gathers them faster apart than as a struct.
        apart = pl.struct(each.implode().alias(name) for name, each in inputs.items())
        return apart.map_batches(of_columns, pl.Float64, is_elementwise=True)
    packed = pl.struct(each.alias(name) for name, each in inputs.items())
    if IS_POLARS_1:
        # It shares no expression that has this step, so the fault of its sinks cannot arise.
        packed = packed.struct.with_fields(pl.field(next(iter(inputs))))
    return packed.implode().map_batches(aggregate, pl.Float64, is_elementwise=True)


def _when_run(inputs: Sequence[pl.Expr], build: Build) -> pl.Expr:
    """Where types show only with the data, build the aggregate when the rows arrive."""

    def values(rows: pl.DataFrame, groups: int) -> pl.Series:
        typed = [(pl.col(name), dtype) for name, dtype in rows.drop("group").schema.items()]
        value = build(typed).cast(pl.Float64).alias("value")
        if groups == 1:
            return rows.select(value).to_series()
        found, of_none = rows.group_by("group").agg(value), rows.clear().select(value).to_series()
        return of_none.new_from_index(0, groups).scatter(found["group"], found["value"])

    return of_all_groups({str(place): each for place, each in enumerate(inputs)}, values)
