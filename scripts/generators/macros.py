"""Declare the macros that are translated from Python, and the tables that they read."""

import functools
import itertools
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar
from unittest import mock

import polars as pl

from generators.primitives import Labels
from generators.sql_names import SETS
from generators.sql_text import items, macro
from polars_eval._tally.groups import Groups
from translator.cases import Cases, Value
from translator.dialect import indented
from translator.expressions import col, lit
from translator.for_dbt import Dbt
from translator.for_duckdb import DuckDB
from translator.frames import Call, Frame
from translator.merging import Merged, merged, merged_steps
from translator.nodes import Kind, Node
from translator.sites import run
from translator.stand_in import Option, option, primitive
from translator.writing import macros, parameters, query, wrapped

KEY = "__eval_key"
LISTED = "__eval_listed"
"""In dbt, the CTE of the option `labels`."""
Case = dict[str, Value]


class SqlGroups(Groups):
    def sort(self, frame: Any, by: str) -> Any:
        return frame.sort(by, descending=True)

    def with_totals(self, frame: Any, **aggregates: Any) -> Any:
        """Over many rows, a window takes DuckDB twice as long as a join."""
        if not TableMacro.is_for_duckdb:
            return super().with_totals(frame, **aggregates)
        totals = frame.group_by(self.keys).agg(**aggregates)
        return frame.drop(aggregates).join(totals, self.keys, nulls_equal=True)

    def each(self, frame: Any, values: Any) -> Any:
        if not isinstance(values, Labels):
            return super().each(frame, values)
        if not TableMacro.is_for_duckdb:
            classes = table(LISTED, Groups(), label=Kind.OTHER)
            return frame.group_by(self.keys).agg().join(classes, how="cross")
        example = col("actual" if "actual" in frame.kinds else "label").min().alias("label")
        listed = primitive("listed", Kind.OTHER, col("label"), option("labels", Kind.OTHER))
        examples = frame.group_by(self.keys).agg(example)
        return examples.with_columns(label=listed).explode("label", empty_as_null=False)


GROUPS = SqlGroups((KEY,))
"""In SQL there is always one key, even with no `by`."""


def table(name: str, groups: Groups = GROUPS, /, **kinds: Kind) -> Any:
    """Stand for the table that the parameter `name` names, which has the keys and some columns."""
    return Frame.table(
        name, {key: Kind.OTHER if key == KEY else Kind.COUNT for key in groups.keys} | kinds
    )


def every(**values: Iterable[Value]) -> Iterator[Case]:
    """Give a case for each combination of some options' values."""
    return (dict(zip(values, each, strict=True)) for each in itertools.product(*values.values()))


@dataclass(eq=False)
class TableMacro:
    """A function that takes the options of a case, and gives a frame, or None if it is no case.

    The macro has a parameter for each of those options, and for each table and `option` that is
    read. Its result has the columns of all the cases, null where a case lacks them.
    """

    function: Callable[..., Any]
    cases: Iterable[Case] = ({},)
    late: Collection[str] = ()
    """The options that DuckDB knows only from the types of columns."""

    is_for_duckdb: ClassVar[bool] = True
    """Whether the macro being translated is, or else is for dbt."""

    def __post_init__(self) -> None:
        self.cases = list(self.cases)
        self._run = functools.cache(lambda case, _: run(self.function, case))

    def _result(self, case: frozenset[tuple[str, Value]]) -> Any:
        return self._run(case, TableMacro.is_for_duckdb)

    def _translated(self) -> tuple[Cases, list[Merged]]:
        results = [(case, self._result(frozenset(case.items()))) for case in self.cases]
        listed, frames = zip(*(each for each in results if each[1] is not None), strict=True)
        cases = Cases(listed, self.late)
        return cases, merged_steps(frames, cases)

    @property
    def _name(self) -> str:
        return f"__eval_{self.function.__name__}"

    @functools.cached_property
    def _in_duckdb(self) -> tuple[dict[str, str], list[str], Merged | None]:
        """The bodies of the macro and of its parts, its parameters, and the first table read."""
        cases, steps = self._translated()
        bodies = macros(self._name, steps, DuckDB(cases, SETS))
        options = [f"_{name}" for name in cases.having if name not in self.late]
        return bodies, sorted({*options, *parameters(bodies[self._name])}), _first_table(steps)

    def for_duckdb(self) -> str:
        bodies, own_parameters, _ = self._in_duckdb
        texts = []
        for name, body in bodies.items():
            is_own = name == self._name
            signature = name + items(own_parameters if is_own else parameters(body), "()")
            comment = _summary(self.function) if is_own else f"A part of {self._name}."
            texts.append(macro(signature, f"TABLE\n{body}", comment))
        return "\n\n".join(texts)

    @functools.cached_property
    def _in_dbt(self) -> tuple[str, list[str], Merged | None]:
        """The same for dbt, in one body."""
        with mock.patch.object(TableMacro, "is_for_duckdb", False):
            cases, steps = self._translated()
        dialect = Dbt(cases, SETS)
        body = query(steps, dialect)
        return body, sorted({*cases.having, *dialect.parameters}), _first_table(steps)

    def for_dbt(self) -> str:
        body, own_parameters, _ = self._in_dbt
        signature = f"{{% macro _{self.function.__name__}({', '.join(own_parameters)}) -%}}"
        return f"{{# {_summary(self.function)} #}}\n{signature}\n{body}\n{{%- endmacro %}}\n"

    def call(self, frame: Any, groups: Groups, case: Case, **values: Any) -> Any:
        """Call this macro, which reads one table, from another. `values` are its `option`s."""
        _, own_parameters, read = self._in_duckdb if self.is_for_duckdb else self._in_dbt
        assert read is not None
        given = {"given": option("given", Kind.OTHER)} | case | values
        names = [name.removeprefix("_") for name in own_parameters]
        arguments = {name: given[name] for name in names if name != read.example.detail}
        call = Call(self._name, read.example.detail, tuple(read.columns))
        gives = self._result(frozenset(case.items())).kinds
        return frame.call(call, arguments, gives, KEY, groups.keys)


def _first_table(steps: Iterable[Merged]) -> Merged | None:
    return next((step for step in steps if step.example.op == "table"), None)


def in_place_of(
    original: Callable[..., Any], *, in_dbt: bool = True
) -> Callable[[Callable[..., Any]], None]:
    """Have the macros run the decorated function wherever the package calls another."""

    def install(replacement: Callable[..., Any]) -> None:
        def either(*args: Any, **named: Any) -> Any:
            return (replacement if TableMacro.is_for_duckdb or in_dbt else original)(*args, **named)

        for name, module in sys.modules.items():
            if name.startswith("polars_eval") and vars(module).get(original.__name__) is original:
                setattr(module, original.__name__, either)

    return install


def _summary(function: Callable[..., Any]) -> str:
    return (function.__doc__ or "").partition("\n")[0]


@dataclass(eq=False)
class ScalarMacro:
    """A function of expressions, for hand-written macros. The cases' options come first."""

    function: Callable[..., Any]
    parameters: Mapping[str, Kind]
    cases: Iterable[Case] = ({},)

    def call(self, *arguments: Any) -> Any:
        """Call this macro, whose result is a DOUBLE, from another. Numbers become DOUBLEs."""
        floats = (a if isinstance(a, str | Option) else lit(a, pl.Float64()) for a in arguments)
        return primitive(self.function.__name__, Kind.FLOAT, *floats)

    def for_duckdb(self) -> str:
        listed, variants = list(self.cases), dict[Node, int]()
        arguments = {name: option(name, kind) for name, kind in self.parameters.items()}
        for place, case in enumerate(listed):
            result = table("none").select(value=self.function(**case, **arguments))
            value = result.step.columns["value"]
            variants[value] = variants.get(value, 0) | 1 << place
        dialect = DuckDB(Cases(listed), SETS)
        body = wrapped(indented(dialect.expression(merged(variants, dialect.cases)))).rstrip()
        names = items((f"_{name}" for name in [*listed[0], *self.parameters]), "()")
        return macro(f"__eval_{self.function.__name__}{names}", body, _summary(self.function))
