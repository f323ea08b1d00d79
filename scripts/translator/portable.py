"""Rewrite the operations that databases read differently as ones that they all read alike."""

import functools
from functools import partial

from translator import nodes
from translator.nodes import Kind, Node, node

_OF_ONE_TYPE = ("case", "coalesce", "least", "greatest", "clip", "at_least", "at_most")
_COUNTING = ("count", "count_distinct", "rank", "dense_rank", "row_number")
_LEAST_EXPONENT = -700
_ONE, _PAIR = nodes.literal(1), nodes.literal(2**26)
"""Two ids travel as one number: the first times `_PAIR`, plus the second, which may be negative."""
_sum, _times = partial(nodes.arithmetic, "+"), partial(nodes.arithmetic, "*")


@functools.cache
def rewritten(value: Node) -> Node:
    args = [rewritten(arg) for arg in value.args]
    # No type in ClickHouse holds a 64-bit integer beside a float, or beside one of its counts.
    if value.op in _OF_ONE_TYPE and value.kind == Kind.FLOAT:
        args = [_as_float(arg) for arg in args]
    if value.op in ("least", "greatest"):
        args = [_or_another(arg, args) for arg in args]
    if value.op == "exp":  # PostgreSQL raises where it would underflow.
        args = [nodes.clip(args[0], nodes.literal(_LEAST_EXPONENT), nodes.NULL)]
    if value.op == "struct_pack":
        return _sum(_times(args[0], _PAIR), args[1]) if args[1:] else args[0]
    if value.op == "field":
        return _unpacked(nodes.column(args[0].detail, Kind.COUNT), *value.detail)
    if value.op == "window" and value.detail.function == "count_distinct":
        return node("cast", Kind.COUNT, _distinct_count(args[0], value.detail.partition))
    function = value.detail.function if value.op == "window" else value.detail
    if value.op in ("window", "aggregate") and function in _COUNTING:
        return node("cast", Kind.COUNT, value.with_args(args))
    return value.with_args(args)


def _unpacked(ids: Node, place: int, count: int) -> Node:
    first = nodes.cast(_sum(nodes.divide(ids, _PAIR), nodes.literal(0.5)), Kind.COUNT)
    return (
        ids if count == 1 else nodes.arithmetic("-", ids, _times(first, _PAIR)) if place else first
    )


def _as_float(value: Node) -> Node:
    is_computed = value.kind == Kind.COUNT and value.op != "literal"
    return nodes.cast(value, Kind.FLOAT) if is_computed else value


def _or_another(value: Node, args: list[Node]) -> Node:
    """Only in some databases do `least` and `greatest` pass over a null."""
    others = [arg for arg in args if arg is not value]
    constants = [arg for arg in others if arg.op == "literal"]
    return (
        value if value.op == "literal" else nodes.one_of("coalesce", value, *(constants or others))
    )


def is_first(partition: tuple[str, ...]) -> Node:
    """Mark one row of each partition."""
    window = nodes.Window("row_number", partition, ((partition[-1], False),))
    return nodes.test("=", node("window", Kind.COUNT, detail=window), _ONE)


def _distinct_count(counted: Node, partition: tuple[str, ...]) -> Node:
    """Count a column's values, or those in the rows that meet a condition. Few windows can."""
    column = counted.args[1] if counted.op == "case" else counted
    over, of_value = partial(node, "window", Kind.COUNT), (*partition, column.detail)
    occurs = nodes.test(">=", over(counted, detail=nodes.Window("count", of_value)), _ONE)
    marked = nodes.case(nodes.test("AND", occurs, is_first(of_value)), _ONE, nodes.NULL)
    return over(marked, detail=nodes.Window("count", partition))
