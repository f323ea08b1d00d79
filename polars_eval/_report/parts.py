"""The pieces of a page, and how numbers read in them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from polars_eval.plot._drawing import Chart

Topic = Literal["baseline", "challenger", "cost", "weakest", "rows"]
QUESTIONS: Mapping[Topic, str] = {
    "baseline": "Better than guessing?",
    "challenger": "Which model is better?",
    "cost": "What is cheapest?",
    "weakest": "Where is it weakest?",
    "rows": "What was left out?",
}
Tone = Literal["good", "bad", "plain"]
Format = Callable[[float | None], str]
UNDEFINED = "undefined"
METHODS = {
    "wilson": "Wilson's method",
    "delong": "DeLong's method",
    "mcnemar": "McNemar's exact test",
    "paired": "a paired t-test",
    "bootstrap": "the bootstrap",
}


@dataclass(frozen=True)
class Finding:
    """One conclusion in plain words, and the numbers behind it."""

    topic: Topic
    tone: Tone
    headline: str
    detail: str


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """How many columns lead with words. The rest hold numbers."""


@dataclass
class Section:
    heading: str
    findings: list[Finding] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def fixed(value: float | None) -> str:
    """Write a metric such as the AUC, without rounding a near miss to 0 or 1."""
    return UNDEFINED if value is None else _telling(value, 3, 1)


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{_telling(100 * value, 1, 100)}%"


def points(value: float | None) -> str:
    """Write a difference of two percentages."""
    return UNDEFINED if value is None else f"{_telling(100 * value, 2, 100)} points"


def _telling(value: float, digits: int, perfect: float) -> str:
    while digits < 7 and round(value, digits) in (0, perfect) and value not in (0, perfect):
        digits += 1
    return f"{value:.{digits}f}"


def amount(value: float | None) -> str:
    """Write a count or a cost."""
    if value is None:
        return UNDEFINED
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value + 0.0:.4g}"


def p_value(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    return "< 0.001" if value < 0.001 else "> 0.999" if value > 0.999 else f"{value:.3f}"


def p_clause(value: float | None) -> str:
    text = p_value(value)
    return f"p {text}" if text[0] in "<>u" else f"p = {text}"


def limits(row: Mapping[str, Any], form: Format) -> str:
    if row["ci_low"] is None or row["ci_high"] is None:
        return UNDEFINED
    return f"{form(row['ci_low']).removesuffix(' points')} to {form(row['ci_high'])}"


def estimate(row: Mapping[str, Any], form: Format) -> str:
    """Write a row of `interval` as `0.912 (0.901 to 0.923)`."""
    value = form(row["estimate"])
    return value if row["ci_low"] is None else f"{value} ({limits(row, form)})"
