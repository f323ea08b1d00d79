"""The pieces of a page, and how numbers read in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from polars_eval._metrics.registry import METRICS

if TYPE_CHECKING:
    from polars_eval.plot._drawing import Chart

Topic = Literal["good", "better", "cost", "weak", "sure"]
QUESTIONS: Mapping[Topic, tuple[str, str]] = {
    "good": ("Is it good?", ""),
    "better": ("Is it better?", "There is no second model to compare."),
    "cost": ("What does it cost?", "No costs were given."),
    "weak": ("Where is it weak?", "No groups were given to compare."),
    "sure": ("How sure is this?", ""),
}
"""Each question of the verdict, and why it may have no answer."""
Row = dict[str, Any]
Tone = Literal["good", "bad", "plain"]
Format = Callable[[float | None], str]
UNDEFINED = "undefined"
METHODS = {
    "wilson": "Wilson's method",
    "delong": "DeLong's method",
    "mcnemar": "McNemar's exact test",
    "fisher": "Fisher's exact test",
    "analytic": "the analytic method",
}


@dataclass(frozen=True)
class Finding:
    """One conclusion in plain words, and the numbers behind it."""

    topic: Topic | None
    """The question that it answers. With none, it stays in its section."""
    tone: Tone
    headline: str
    detail: str
    model: str | None = None
    """The one model that it is about. The verdict quotes it if that model is in the lead."""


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
    return (f"p {text}" if text[0] in "<>u" else f"p = {text}").replace(" ", "\u00a0")


def limits(row: Mapping[str, Any], form: Format) -> str:
    if row["ci_low"] is None or row["ci_high"] is None:
        return UNDEFINED
    return f"{form(row['ci_low']).removesuffix(' points')} to {form(row['ci_high'])}"


def estimate(row: Mapping[str, Any], form: Format, column: str = "estimate") -> str:
    """Write a row of `interval` as `0.912 (0.901 to 0.923)`."""
    value = form(row[column])
    return value if row["ci_low"] is None else f"{value} ({limits(row, form)})"


def in_words(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def methods(used: Iterable[tuple[str, str | None]]) -> str:
    """Name the method that some things got, or each method with the things that got it."""
    users: dict[str, list[str]] = {}
    for thing, method in used:
        if method is not None:
            users.setdefault(METHODS[method], []).append(thing)
    if len(users) == 1:
        return next(iter(users))
    return "; ".join(f"{method} for {in_words(things)}" for method, things in users.items())


@dataclass(frozen=True)
class Measure:
    """How a metric reads in a sentence."""

    name: str
    noun: str
    value: Format
    difference: Format

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]

    @property
    def direction(self) -> int:
        return METRICS[self.name].direction


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("auc", "AUC", fixed, fixed),
        Measure("accuracy", "accuracy", percent, points),
        Measure("balanced_accuracy", "balanced accuracy", percent, points),
        Measure("precision", "precision", percent, points),
        Measure("recall", "recall", percent, points),
        Measure("specificity", "specificity", percent, points),
        Measure("f1", "F1", fixed, fixed),
        Measure("mcc", "Matthews correlation", fixed, fixed),
        Measure("total_cost", "total cost", amount, amount),
    )
}
