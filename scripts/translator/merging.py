"""Join the steps of many cases into one query, in which options choose between tables or values."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from translator import nodes
from translator.cases import Cases, union
from translator.frames import ARGUMENT, CONDITION, Frame, Step
from translator.nodes import Kind, Node

_SLOW_TO_BIND = {"exact_low", "exact_high"}
"""A step that calls one of these primitives is kept apart from one that does not."""


@dataclass(eq=False, repr=False)
class Merged:
    """The step that one place in the source made, in the `cases` that reached it."""

    example: Step
    cases: int = 0
    inputs: list[dict["Merged", int]] = field(default_factory=list)
    """For each input, the step that it is in each set of cases."""
    variants: dict[str, dict[Node, int]] = field(default_factory=dict)
    columns: dict[str, Node] = field(default_factory=dict)
    """Those that a later step reads. One that a case lacks is null there."""


def merged_steps(results: Sequence[Frame], cases: Cases) -> list[Merged]:
    """Give the steps in order, from the result of each case. The last has all their columns."""
    steps: dict[object, Merged] = {}
    for place, result in enumerate(results):
        columns = {name: nodes.column(name, kind) for name, kind in result.kinds.items()}
        last = Step("select", "result", (result.step,), columns)
        final = _add(last, 1 << place, steps, {}, Counter())
    ordered = list(_after_its_inputs(final, {}))
    wanted: dict[Merged, set[str]] = defaultdict(set, {final: set(final.variants)})
    for step in reversed(ordered):
        own = {name for name in step.variants if name.startswith((CONDITION, ARGUMENT))}
        listed = [name for name in step.variants if name in wanted[step] | own]
        listed += sorted(wanted[step] - set(step.variants))
        step.columns = {name: _column(step, name, cases) for name in listed}
        for side, choice in zip(("left", "right"), step.inputs, strict=False):
            for each in choice:
                wanted[each].update(columns_read(step, side))
    return ordered


def _add(
    step: Step,
    case: int,
    steps: dict[object, Merged],
    seen: dict[Step, Merged],
    made: Counter[object],
) -> Merged:
    """Add a step of one case. The nth that some calls made meets the nth of the other cases."""
    if step not in seen:
        inputs = [_add(each, case, steps, seen, made) for each in step.inputs]
        key: object = (step.op, step.detail)
        if inputs:
            place = (key, step.calls, CONDITION in step.columns)
            made[place] += 1
            key = (place, made[place], _slow_primitives(step))
        merged = seen[step] = steps.setdefault(key, Merged(step, inputs=[{} for _ in inputs]))
        merged.cases |= case
        for choice, each in zip(merged.inputs, inputs, strict=True):
            choice[each] = choice.get(each, 0) | case
        for name, value in step.columns.items():
            variants = merged.variants.setdefault(name, {})
            variants[value] = variants.get(value, 0) | case
    return seen[step]


def _slow_primitives(step: Step) -> frozenset[str]:
    parts = (part for value in step.columns.values() for part in nodes.parts(value))
    return frozenset(part.detail for part in parts if part.op == "primitive") & _SLOW_TO_BIND


def _after_its_inputs(step: Merged, ordered: dict[Merged, None]) -> dict[Merged, None]:
    if step not in ordered:
        for choice in step.inputs:
            for each in choice:
                _after_its_inputs(each, ordered)
        ordered[step] = None
    return ordered


def _column(step: Merged, name: str, cases: Cases) -> Node:
    variants = step.variants.get(name, {})
    value = merged(variants, cases) if variants else nodes.NULL
    is_passed_on = value.op in ("column", "left", "right")
    return value if is_passed_on else only_in(union(variants.values()), step.cases, value)


def columns_read(step: Merged, side: str = "left") -> Iterable[str]:
    """Name the columns that a step reads of an input."""
    if step.example.op == "call":
        return list(step.example.detail.reads)
    if step.example.op == "join":
        parts = (part for value in step.columns.values() for part in nodes.parts(value))
        return [*step.example.detail[1], *(part.detail for part in parts if part.op == side)]
    keys = step.example.detail if step.example.op == "aggregate" else ()
    return [*keys, *(name for value in step.columns.values() for name in nodes.columns_read(value))]


def only_in(some: int, every: int, value: Node) -> Node:
    """Make a value null in the other cases, in which it may make no sense."""
    if some == every or value is nodes.NULL:
        return value
    options = _options_of(value) if value.op == "choice" else {value: some}
    return _choice(options | {nodes.NULL: every & ~some})


def merged(variants: Mapping[Node, int], cases: Cases) -> Node:
    """Give one node for all the variants, with choices as deep in it as keeps it readable."""
    first, *others = variants
    if not others:
        return first
    kind = max(each.kind for each in variants)
    for option, having in cases.having.items():
        if all(
            isinstance(v.detail, str) and v.op == "literal" and not some & ~having.get(v.detail, 0)
            for v, some in variants.items()
        ):
            return nodes.node("option", kind, detail=option)
    by_shape: dict[object, dict[Node, int]] = defaultdict(dict)
    for value, some in variants.items():
        by_shape[_shape(value)][value] = some
    if len({_head(each) for each in variants}) == 1:
        args: list[dict[Node, int]] = [defaultdict(int) for _ in first.args]
        for value, some in variants.items():
            for arg, part in zip(args, value.args, strict=True):
                arg[part] |= some
        are_few = len(by_shape) == 1 or sum(len(arg) > 1 for arg in args) <= 1
        if are_few and all(map(_fit_one_column, args)):
            return first.with_args([merged(arg, cases) for arg in args])
    if len(by_shape) == 1:
        return _choice(variants)
    return _choice({merged(alike, cases): union(alike.values()) for alike in by_shape.values()})


def _fit_one_column(values: Iterable[Node]) -> bool:
    """Tell whether some values are all numbers, or all of one other kind."""
    kinds = {each.kind for each in values} - {Kind.NULL}
    return len(kinds) <= 1 or kinds.isdisjoint((Kind.BOOLEAN, Kind.OTHER))


def _choice(options: Mapping[Node, int]) -> Node:
    # The last is the default, so it is best the commonest.
    ordered = sorted(options, key=lambda value: (value is nodes.NULL, options[value].bit_count()))
    kind = max(each.kind for each in ordered)
    choice = nodes.node("choice", kind, *ordered, detail=tuple(map(options.get, ordered)))
    choice.site = choice.site or ordered[0].site
    return choice


def _options_of(choice: Node) -> dict[Node, int]:
    return dict(zip(choice.args, choice.detail, strict=True))


def _head(value: Node) -> tuple[object, ...]:
    return value.op, value.detail, len(value.args), value.op == "cast" and value.kind


@functools.cache
def _shape(value: Node) -> object:
    """Give what two nodes share if they differ only in numbers, and in what primitives are told."""
    if value.op == "literal" and Kind.COUNT <= value.kind <= Kind.FLOAT:
        return nodes.NULL.with_args([nodes.NULL])
    args = (arg for arg in value.args if value.op != "primitive" or arg.op != "literal")
    return nodes.node("shape", Kind.NULL, detail=(_head(value), *map(_shape, args)))
