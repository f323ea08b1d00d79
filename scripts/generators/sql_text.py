"""Write values, lists and macros as SQL."""

import math
import textwrap
from collections.abc import Iterable

from generators import NOTICE

WIDTH = 120


def literal(value: str | float) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return f"'{value}'::DOUBLE" if math.isinf(value) else f"{value:g}"


def items(parts: Iterable[str], brackets: str) -> str:
    """List some parts between brackets, on lines of their own if they are many."""
    unbreakable = ", ".join(part.replace(" ", "\0") for part in parts)
    if len(unbreakable) > WIDTH // 2:
        lines = textwrap.wrap(unbreakable, WIDTH - 4, break_long_words=False)
        unbreakable = "".join(f"\n    {line}" for line in lines) + "\n"
    return brackets[0] + unbreakable.replace("\0", " ") + brackets[1]


def macro(signature: str, body: str, comment: str = "") -> str:
    above = f"-- {comment}\n" if comment else ""
    space = "" if body.startswith("\n") else " "
    return f"{above}CREATE OR REPLACE MACRO {signature} AS{space}{body};"


def file(subject: str, macros: Iterable[str]) -> str:
    return "\n\n".join([f"-- {NOTICE}\n-- {subject}", *macros]) + "\n"
