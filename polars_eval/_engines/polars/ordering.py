"""Sort rows by score, which is most of the time that any exact score metric takes.

Polars sorts integers faster than floats, and a bare column faster than one that carries others.
So the fast paths pack a row into one integer, exactly, and unpack it after the sort.
"""

import polars as pl

from polars_eval._engines.polars.small import SmallGroups
from polars_eval._tally.groups import Groups

_LOWEST = -(2**63)
_SCORE, _ACTUAL, _WEIGHT, _PACKED = map(pl.col, ("output", "actual", "weight", "packed"))


def by_score(rows: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Order `actual, output` and what they carry, from the highest score down in each group."""
    if (
        not isinstance(groups, SmallGroups)
        and (schema := rows.collect_schema())["output"].is_float()
    ):
        carried = {
            name: schema[name] for name in schema.keys() - {*groups.keys, "output", "actual"}
        }
        if not carried:
            return _with_label(rows, groups)
        if carried == {"weight": pl.Float64}:
            return _with_weight(rows, groups)
    return groups.sort(rows, "output", descending=True)


def ordinal(score: pl.Expr) -> pl.Expr:
    """Give floats as Int64s in the same order, and with the same ties: -0.0 is 0.0."""
    return _mirror(score.cast(pl.Float64).reinterpret(dtype=pl.Int64))


def sort_column(scores: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Sort a whole column; most floats in NumPy, whose vectorised sort is twice as fast."""
    if dtype not in (pl.Float32, pl.Float64):
        return scores.sort()

    def sort(column: pl.Series) -> pl.Series:
        # Polars is the faster on scores that are in order already.
        first = column.head(1_000)
        if first.is_sorted() or first.is_sorted(descending=True):
            return column.sort()
        values = column.to_numpy(writable=True)
        values.sort()
        return pl.Series(values)

    return scores.map_batches(sort, dtype)


def _with_label(counted: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Sort each sign of score apart, which frees the sign's bit for the label."""
    packed = _SCORE.cast(pl.Float64).abs().reinterpret(dtype=pl.UInt64) * 2 + _ACTUAL
    size = (_PACKED // 2).reinterpret(dtype=pl.Float64)

    def part(where: pl.Expr, score: pl.Expr, *, descending: bool) -> pl.LazyFrame:
        ordered = _sort_alone(counted.filter(where), groups, packed, descending=descending)
        return ordered.select(*groups.keys, output=score, actual=_PACKED & 1 == 1)

    return pl.concat(
        [part(_SCORE >= 0, size, descending=True), part(_SCORE < 0, -size, descending=False)]
    )


def _with_weight(counted: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Put the score in the high half of an Int128, and the weight, signed by the label, below."""
    signed = (_WEIGHT * (2 * _ACTUAL.cast(pl.Float64) - 1)).reinterpret(dtype=pl.UInt64)
    packed = ordinal(_SCORE).cast(pl.Int128) * 2**64 + signed.cast(pl.Int128)
    halves = _sort_alone(counted, groups, packed, descending=True).select(
        *groups.keys,
        output=(_PACKED // 2**64).cast(pl.Int64),
        weight=_PACKED.cast(pl.UInt64, wrap_numerical=True).reinterpret(dtype=pl.Float64),
    )
    score = _mirror(_SCORE).reinterpret(dtype=pl.Float64)
    return halves.with_columns(output=score, weight=_WEIGHT.abs(), actual=_WEIGHT > 0)


def _mirror(bits: pl.Expr) -> pl.Expr:
    """Convert between a sign with a magnitude and two's complement, in either direction."""
    return pl.when(bits < 0).then(_LOWEST - bits).otherwise(bits)


def _sort_alone(
    frame: pl.LazyFrame, groups: Groups, value: pl.Expr, *, descending: bool
) -> pl.LazyFrame:
    """Give the keys and one value, named `packed`, in order within each group."""
    frame = frame.select(*groups.keys, packed=value)
    if not groups.keys:
        return frame.select(_PACKED.sort(descending=descending))
    lists = frame.group_by(groups.keys).agg(_PACKED)
    return lists.with_columns(_PACKED.list.sort(descending=descending)).explode(
        "packed", empty_as_null=False
    )
