"""Rewrite a query so that no step is read twice.

Trino, BigQuery and ClickHouse compute a CTE again for each reader, so the work of a query that
branches and joins many times grows without bound. Here all the tables that are still needed travel
in the rows of one, where a Boolean column marks the rows of each. An aggregate is a window that
marks one row of each partition, and a join is a window over the rows of both sides. Rows are copied
only where one would have to stand for two.

The query must read one table, besides constant ones on the right of a join. The right side of any
other join has one row for each key, unless it is said to have up to two.
"""

import functools
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from translator import nodes
from translator.expressions import reduced
from translator.frames import CONDITION, Frame, Step
from translator.nodes import NULL, Kind, Node, Window, literal, node, test
from translator.portable import is_first

_UNNAMED = ("column", "range")
"""A range is written where it is exploded, since not every database has a null list."""
_SMALL = 12
"""The operations and operands in a value that may be written again where it is read."""


@dataclass(frozen=True)
class _Table:
    """The rows where `mark` holds, and what its columns are among all of them."""

    mark: Node
    columns: Mapping[str, Node]
    origins: frozenset[int]
    """Tables that share none of these share no row."""

    def only(self, value: Node) -> Node:
        return nodes.case(self.mark, value, NULL)

    def column(self, value: Node) -> Node:
        """Keep a computed value from the other rows, for which a list has just one entry."""
        if value.op == "unnest":
            ends = zip(value.args[0].args, map(literal, (0, 1)), strict=True)
            own = [nodes.case(self.mark, end, other) for end, other in ends]
            return value.with_args([value.args[0].with_args(own)])
        return value if value.op in _UNNAMED else self.only(value)

    def partition(self, keys: Sequence[str]) -> tuple[str, ...]:
        return (*(self.columns[key].detail for key in keys), self.mark.detail)

    def read(self, value: Node, keys: Sequence[str] = ()) -> Node:
        """Give a value of its columns among all the rows. An aggregate has some `keys`."""

        @functools.cache
        def read(part: Node) -> Node:
            if part.op == "column":
                return self.columns[part.detail]
            args, detail = map(read, part.args), part.detail
            if part.op == "aggregate":
                return node("window", part.kind, *args, detail=Window(detail, self.partition(keys)))
            if part.op == "window":
                order = tuple((self.columns[name].detail, falls) for name, falls in detail.order)
                window = detail._replace(partition=self.partition(detail.partition), order=order)
                return node("window", part.kind, *args, detail=window)
            return part.with_args(list(args))

        return read(value)

    def either(self, own: Node, other: Node) -> Node:
        return own if own is other else nodes.case(self.mark, own, other)


def in_one_pass(
    frame: Frame, constant: Collection[str] = (), has_two: Callable[[Step], bool] = lambda _: False
) -> Frame:
    """Take the names of the `constant` tables, and tell which steps may have two rows for a key."""
    steps = list(_in_order(frame.step, {}))
    readers = Counter(each for step in steps for each in step.inputs)
    if max(readers.values(), default=0) < 2:
        return frame
    (source,) = (step for step in steps if step.op == "table" and step.detail not in constant)
    pipeline = _Pipeline(source, readers, has_two)
    for step in steps:
        if step.inputs:
            pipeline.add(step)
    result = pipeline.tables[frame.step].columns
    return Frame(pipeline.select({name: result[name] for name in frame.kinds}), frame.kinds)


def _in_order(step: Step, seen: dict[Step, None]) -> dict[Step, None]:
    if step not in seen:
        for each in step.inputs:
            _in_order(each, seen)
        seen[step] = None
    return seen


def _fused(step: Step) -> Step:
    """Do a step in the one before it if that needs no more layers, since depth is what costs."""
    (earlier,) = step.inputs
    if earlier.op != "select":
        return step
    own = {name: v for name, v in earlier.columns.items() if v.op != "column" and name != CONDITION}
    values = [value for value in step.columns.values() if value.op != "column"]
    windows = [each.detail for each in nodes.windows(values)]
    read = [own[name] for value in values for name in nodes.columns_read(value) if name in own]
    where, earlier_where = step.columns.get(CONDITION), earlier.columns.get(CONDITION)
    if (
        any(name in own for each in windows for name in (*each.partition, *dict(each.order)))
        or any(len(nodes.parts(value)) > _SMALL or nodes.windows([value]) for value in read)
        or any(value.op == "unnest" for value in (*values, *own.values()))
        or (where and nodes.windows(own.values()))
    ):
        return step

    def inlined(value: Node) -> Node | None:
        return own.get(value.detail, value) if value.op == "column" else None

    columns = {name: nodes.rebuilt(value, inlined) for name, value in step.columns.items()}
    if earlier_where:
        conditions = [earlier_where, columns[CONDITION]] if where else [earlier_where]
        columns[CONDITION] = reduce(partial(test, "AND"), conditions)
    return replace(earlier, columns=columns)


class _Pipeline:
    def __init__(self, source: Step, readers: Counter[Step], has_two: Callable[[Step], bool]):
        self.source = self.last = self.origin = source
        self.columns, self.names = dict(source.columns), Counter(list(source.columns))
        self.readers, self.has_two = readers, has_two
        self.tables: dict[Step, _Table] = {}
        """Those that a later step reads."""

    def select(self, columns: Mapping[str, Node]) -> Step:
        return _fused(self._step("select", None, (self.last,), columns))

    def add(self, step: Step) -> None:
        self.origin = step
        if self.last is self.source:
            self.tables[self.source] = _Table(
                self._mark(literal(True)), self.source.columns, frozenset([0])
            )
        before = {table.mark for table in self.tables.values()}
        write = {"union": self._union, "join": self._join}.get(step.op, self._select)
        self.tables[step] = write(step)
        marks = list(dict.fromkeys(table.mark for table in self.tables.values()))
        if not self.readers[step] or (step.op == "aggregate" and before - set(marks)):
            self._set(reduce(partial(test, "OR"), marks))

    def _step(
        self, op: str, detail: object, inputs: tuple[Step, ...], columns: Mapping[str, Node]
    ) -> Step:
        """Two cases' steps merge if they read the same columns, and their originals would."""
        calls = (_Pipeline, self.origin.calls, *self.source.columns)
        return Step(op, detail, inputs, dict(columns), self.origin.site, calls)

    def _set(self, where: Node | None = None, **changed: Node) -> None:
        """Add or replace columns, in the rows that meet a condition."""
        self.last = self.select(self.columns | changed | ({CONDITION: where} if where else {}))
        self.columns |= {name: nodes.column(name, value.kind) for name, value in changed.items()}

    def _fresh(self, stem: str) -> str:
        self.names[stem] += 1
        return stem if self.names[stem] == 1 else self._fresh(f"{stem}_{self.names[stem]}")

    def _named(self, values: Mapping[str, Node]) -> dict[str, Node]:
        """Make a column of each value that is none yet."""
        new = {
            name: self._fresh(name) for name, value in values.items() if value.op not in _UNNAMED
        }
        if new:
            self._set(**{new[name]: values[name] for name in new})
        return {name: self.columns[new[name]] if name in new else values[name] for name in values}

    def _mark(self, condition: Node) -> Node:
        return self._named({"is_in": condition})["is_in"]

    def _where(self, table: _Table, condition: Node) -> _Table:
        return replace(table, mark=self._mark(test("AND", table.mark, condition)))

    def _take(self, step: Step) -> _Table:
        table = self.tables[step]
        self.readers[step] -= 1
        if not self.readers[step]:
            del self.tables[step]
        return table

    def _attach(self, table: _Table, right: Step, on: Mapping[str, Node]) -> dict[str, Node]:
        """Left join a constant to a table's rows, and give its columns."""
        values = {**right.columns, "matched": literal(1)}
        names = {name: self._fresh(name) for name in values}
        keys = {table.mark.detail: literal(True)} | {
            v.detail: values[name] for name, v in on.items()
        }
        added = {names[name]: value for name, value in values.items()}
        columns = {name: node("left", v.kind, detail=name) for name, v in self.columns.items()}
        columns |= {name: node("right", value.kind, detail=name) for name, value in added.items()}
        inputs = (self.last, self._step("select", None, (right,), added | keys))
        self.last = self._step("join", ("left", tuple(keys), False), inputs, columns)
        self.columns = {name: nodes.column(name, value.kind) for name, value in columns.items()}
        return {name: self.columns[new] for name, new in names.items()}

    def _twice(self, table: _Table) -> Node:
        """Double a table's rows, and give the column that numbers them 1 and 2."""
        numbers = {"nth": nodes.column("nth", Kind.COUNT)}
        values = self._step("values", (("nth",), (1,), (2,)), (), numbers)
        return self._attach(table, values, {})["nth"]

    def _apart(self, table: _Table, *others: _Table) -> _Table:
        """Give a table in rows of its own, if it shares any with some others."""
        if not any(other.origins & table.origins for other in others):
            return table
        is_copy = test("=", nodes.one_of("coalesce", self._twice(table), literal(1)), literal(2))
        sharing = (t for t in (*others, *self.tables.values()) if t.origins & table.origins)
        name = self._fresh("is_in")
        cleared = {
            each.mark.detail: test("AND", each.mark, test("NOT", is_copy)) for each in sharing
        }
        self._set(None, **cleared, **{name: is_copy})
        return _Table(self.columns[name], table.columns, frozenset([self.names["is_in"]]))

    def _alone(self, table: _Table, *others: _Table) -> _Table:
        """Give a table whose rows may be multiplied."""
        return self._apart(table, *others, *self.tables.values())

    def _select(self, step: Step) -> _Table:
        table, columns = self._take(step.inputs[0]), dict(step.columns)
        if CONDITION in columns:
            table = self._where(table, table.read(columns.pop(CONDITION)))
        if any(value.op == "unnest" for value in columns.values()):
            table = self._alone(table)
        keys = step.detail if step.op == "aggregate" else ()
        values = {name: table.column(table.read(value, keys)) for name, value in columns.items()}
        result = replace(table, columns=self._named(values))
        return self._where(result, is_first(table.partition(keys))) if keys else result

    def _union(self, step: Step) -> _Table:
        a, b = map(self._take, step.inputs)
        b = self._apart(b, a)
        columns = self._named(
            {name: a.either(a.columns[name], b.columns[name]) for name in step.columns}
        )
        return _Table(self._mark(test("OR", a.mark, b.mark)), columns, a.origins | b.origins)

    def _join(self, step: Step) -> _Table:
        (how, keys, _), (first, second) = step.detail, step.inputs
        left = self._take(first)
        if second not in self.tables:
            left = self._alone(left) if how == "cross" else left
            found = self._attach(left, second, {key: left.columns[key] for key in keys})
        else:
            has_two = how == "inner" and self.has_two(second)
            left, found = self._looked_up(left, self._take(second), keys, has_two)
        sides = {"left": left.columns, "right": found}
        joined = replace(left, columns={n: sides[v.op][v.detail] for n, v in step.columns.items()})
        return (
            self._where(joined, test("is_not_null", found["matched"])) if how == "inner" else joined
        )

    def _looked_up(
        self, left: _Table, right: _Table, keys: Sequence[str], has_two: bool
    ) -> tuple[_Table, dict[str, Node]]:
        """Give the left side of a join, and for its rows the columns of the right."""
        if has_two:
            left = self._alone(left, right)
        elif any(left.columns[key] is not right.columns[key] for key in keys):
            right = self._apart(right, left)
        on = {key: left.either(left.columns[key], right.columns[key]) for key in keys}
        if has_two:
            place = node(
                "window", Kind.COUNT, detail=Window("row_number", tuple(keys), ((keys[0], False),))
            )
            on["nth"] = left.either(self._twice(left), right.read(place))
        partition = tuple(value.detail for value in self._named(on).values())
        over = partial(reduced, "window", Window("max", partition), "max")
        wanted = {**right.columns, "matched": literal(1)}
        return left, self._named({name: over(right.only(value)) for name, value in wanted.items()})
