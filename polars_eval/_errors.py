"""The package's error, which keeps its parts so that each front end can word it in its terms."""

from __future__ import annotations

import string
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

_LATEST: deque[tuple[str, dict[str, Any]]] = deque(maxlen=64)
"""The messages and the parts of the last errors made."""


@dataclass(frozen=True, eq=False)
class ColumnName:
    """A column, and the argument that named it."""

    role: str
    name: str

    def __str__(self) -> str:
        return Wording().column(self)


class Wording(string.Formatter):
    """Fills in an error's text, writing arguments as Python does.

    A field is one of the error's parts, or else an argument: `{weight}`, `{pos_label=}`,
    `{method='exact'}`, or `{bins=value}` with a part as its value. `{argument}` is the one at
    fault. Users' text goes in parts, never in the text itself.
    """

    def argument(self, name: str, value: str | None) -> str:
        """Write an argument, with its value if there is one, which may be blank."""
        return name if value is None else f"{name}={value}"

    def column(self, column: ColumnName) -> str:
        return f"{self.argument(column.role, None)} column {column.name!r}"

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        name, sign, value = field_name.partition("=")
        if name in kwargs and name != "argument" and not sign:
            return kwargs[name], name
        shown = repr(kwargs[value]) if value in kwargs else value
        name = kwargs[name] if name == "argument" else name
        return self.argument(name, shown if sign else None), name

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, ColumnName):
            return self.column(value)
        return "null" if value is None else "NaN" if value != value else format(value, format_spec)


class EvalError(ValueError):
    """An argument or a value in the data that cannot be evaluated.

    Attributes
    ----------
    argument, column, value
        The argument at fault, the column that it names and the offending value, or None.
    fix
        What to do about it.
    """

    __module__ = "polars_eval"

    argument: str | None = None
    column: str | None = None
    value: Any = None
    fix: str | None = None
    _texts: tuple[str, ...] = ()
    _parts: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, *problem: object, fix: str | None = None, **parts: Any) -> None:
        """With a `fix`, it and the problem are texts for `Wording`. Without, a plain message."""
        super().__init__(*problem)
        if fix is None:
            # Polars makes an error in an expression anew, from its message and a further paragraph.
            original = str(self).partition("\n\n")
            vars(self).update(dict(_LATEST).get(original[0], {}) if original[1] else {})
            return
        for name, part in parts.items():
            if isinstance(
                part, ColumnName
            ):  # without its engine's expression, which may not pickle
                parts[name] = ColumnName(part.role, part.name)
        if column := parts.get("column"):
            self.column, parts = column.name, {"argument": column.role, **parts}
        self._texts, self._parts = (str(problem[0]), fix), parts
        self.argument, self.value = parts.get("argument"), parts.get("value")
        self.fix, self.args = Wording().vformat(fix, (), parts), (worded(self, Wording()),)
        _LATEST.append((str(self), vars(self)))


def worded(error: EvalError, wording: Wording) -> str:
    """Write an error's message in the terms of a front end."""
    return "; ".join(wording.vformat(text, (), error._parts) for text in error._texts) or str(error)


def part_of(error: EvalError, name: str) -> Any:
    """Give one of the parts that an error was made with, or None."""
    return error._parts.get(name)


def amended(error: EvalError, **changes: Any) -> EvalError:
    """Copy an error, with other parts or another `fix`."""
    problem, fix = error._texts
    return EvalError(problem, **{"fix": fix, **error._parts, **changes})


def listing(values: Iterable[Any], last: str = "and", most: int = 10) -> str:
    """Write values as `'a', 'b' and 'c'`, cut short after `most` of them."""
    shown = [repr(value) for value in values]
    if len(shown) > most:
        shown = [*shown[:most], "more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
