"""Match the column names that were asked for to those in a file."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.source import column
from polars_eval._errors import EvalError, listing


def spell_as(file: str, names: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """Say how to rename the columns that differ from a wanted name only in case or spacing."""
    renamed, alike = {}, defaultdict(list)
    for known in names:
        alike[fold(known)].append(known)
    for name in wanted:
        near = alike[fold(name)]
        if name in names or not near:
            continue
        if len(near) > 1:
            choices = listing(near, "or")
            raise EvalError(f"{file}: column {name!r} could be {choices}; spell it exactly")
        if near[0] not in wanted:
            renamed[near[0]] = name
    return renamed


def with_fields(frame: pl.LazyFrame, wanted: Collection[str]) -> pl.LazyFrame:
    """Add the nested fields that are wanted as `out.p`, where no column has that name."""
    schema = frame.collect_schema()
    absent = set(map(fold, wanted)) - set(map(fold, schema))

    def inside(path: str, value: pl.Expr, dtype: object) -> Iterator[pl.Expr]:
        if fold(path) in absent:
            yield value.alias(path)
        for i, field in enumerate(dtype.fields if isinstance(dtype, pl.Struct) else ()):
            yield from inside(f"{path}.{field.name}", value.struct[i], field.dtype)

    return frame.with_columns(
        f for name in schema for f in inside(name, column(name), schema[name])
    )
