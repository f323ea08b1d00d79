"""What a report is made of, and how numbers and metrics read in it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from polars_eval.plot._drawing import Chart

Topic = Literal["better", "good", "fit", "trust", "cost", "fair", "weak", "trend", "sure"]
QUESTIONS: Mapping[Topic, str] = {
    "better": "Which model is best?",
    "good": "Is it good?",
    "fit": "Does it hold up on new rows?",
    "trust": "Can its probabilities be trusted?",
    "cost": "What does it cost?",
    "fair": "Does it treat groups alike?",
    "weak": "Where is it weak?",
    "trend": "Is it getting worse?",
    "sure": "How sure is this?",
}
"""The questions of the verdict, in its order."""
UNNAMED = "the model"
"""The name of predictions that are made from class scores, and so have no column."""
Row = dict[str, Any]
Status = Literal["good", "warning", "bad", "note"]
NumberFormat = Callable[[float | None], str]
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

    topic: Topic
    status: Status
    headline: str
    detail: str
    model: str | None = None
    """The one model that it is about. The verdict quotes it if that model is in the lead."""
    is_aside: bool = False
    """Whether it stays in its section, because another finding answers the question better."""

    @property
    def sentence(self) -> str:
        """The headline, which may open with a column's name, whose case must stay."""
        if self.headline.startswith(UNNAMED):
            return "T" + self.headline[1:]
        return self.headline


@dataclass
class TextTable:
    caption: str
    header: Sequence[str]
    rows: list[list[str]]
    text_columns: int = 1
    """How many columns lead with words. The rest hold numbers."""


@dataclass
class Section:
    heading: str
    findings: list[Finding] = field(default_factory=list)
    tables: list[TextTable] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


def fixed(value: float | None) -> str:
    """Write a metric such as the AUC, without rounding a near miss to 0 or 1."""
    return UNDEFINED if value is None else telling(value, 3, 0, 1)


def percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{telling(100 * value, 1, 0, 100)}%"


def points(value: float | None) -> str:
    """Write a difference of two percentages."""
    return UNDEFINED if value is None else f"{telling(100 * value, 2, 0, 100)} points"


def telling(value: float, digits: int, *marks: float) -> str:
    """Write more digits where a value would otherwise be rounded to one of some marks."""
    while digits < 7 and round(value, digits) in marks and value not in marks:
        digits += 1
    return f"{value:.{digits}f}"


def amount(value: float | None) -> str:
    """Write a count or a cost."""
    if value is None:
        return UNDEFINED
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.4g}"


def amounts_like(values: Iterable[float | None]) -> NumberFormat:
    """Write some amounts with the same decimals: those that give the largest three digits."""
    largest = max((abs(value) for value in values if value), default=100)
    digits = 0 if largest >= 100 else 2 - math.floor(math.log10(largest))

    def form(value: float | None) -> str:
        if value is None or abs(value) < 10**-digits:
            return amount(value and float(f"{value:.1g}"))
        return f"{value:,.{digits}f}"

    return form


def no_model(is_idle: bool) -> str:
    """Name the cheaper of the two rules that need no model."""
    return "flagging no row" if is_idle else "flagging every row"


def p_value(value: float | None) -> str:
    if value is None:
        return UNDEFINED
    if value < 0.001:
        return "< 0.001"
    return "> 0.999" if value > 0.999 else f"{value:.3f}"


def limits(row: Mapping[str, Any], form: NumberFormat) -> str:
    if row["ci_low"] is None or row["ci_high"] is None:
        return UNDEFINED
    return f"{form(row['ci_low']).removesuffix(' points')} to {form(row['ci_high'])}"


def estimate(row: Mapping[str, Any], form: NumberFormat, column: str = "estimate") -> str:
    """Write a row of `interval` as `0.912 (0.901 to 0.923)`."""
    if form is amount and row["ci_low"] is not None:
        form = amounts_like(row[name] for name in (column, "ci_low", "ci_high"))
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


class MetricWording(NamedTuple):
    """How a metric reads in a sentence."""

    noun: str
    value: NumberFormat
    difference: NumberFormat

    @property
    def title(self) -> str:
        return self.noun[0].upper() + self.noun[1:]


WORDINGS = {
    "auc": MetricWording("AUC", fixed, fixed),
    "error_rate": MetricWording("error rate", percent, points),
    "fpr": MetricWording("false alarm rate", percent, points),
    "accuracy": MetricWording("accuracy", percent, points),
    "balanced_accuracy": MetricWording("balanced accuracy", percent, points),
    "precision": MetricWording("precision", percent, points),
    "recall": MetricWording("recall", percent, points),
    "specificity": MetricWording("specificity", percent, points),
    "f1": MetricWording("F1", fixed, fixed),
    "mcc": MetricWording("Matthews correlation", fixed, fixed),
    "total_cost": MetricWording("total cost", amount, amount),
}
