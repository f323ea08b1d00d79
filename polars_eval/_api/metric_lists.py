"""Answer one `metric` or a list of them, from as few tallies as will do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple

import polars as pl

from polars_eval._api.call import AcrossModels, Call, Job, run_together
from polars_eval._api.requests import with_analysis
from polars_eval._engines.interface import Result, Verb
from polars_eval._errors import refusal
from polars_eval._inference.methods import Analysis
from polars_eval._inputs.columns import Label
from polars_eval._inputs.costs import COST_OPTIONS
from polars_eval._inputs.models import Model
from polars_eval._metrics.averages import is_macro
from polars_eval._metrics.registry import canonical, of_family
from polars_eval._options import as_list
from polars_eval._tally.cells import Cells

_THRESHOLDS = ("threshold", "threshold_a", "threshold_b")
_TAKERS = {
    **dict.fromkeys((*_THRESHOLDS, "labels"), of_family("cells", "cost")),
    **dict.fromkeys((*COST_OPTIONS, "costs"), of_family("cost")),
    "kappa_weights": ("kappa",),
}
"""The options that only some metrics take."""
_SHORTCUTS = {"delong": "placements", "analytic": "rows"}
"""What a method can work from, in place of a tally of scores."""


class Question(NamedTuple, Generic[Result]):
    """One metric of a call, and the tally that it would need alone."""

    analysis: Analysis
    call: Call[Result]
    labels: Sequence[Label] | None


def each_metric(metric: Any, **options: Any) -> dict[str, dict[str, Any]]:
    """Give each metric its own options: None in place of one that is meant for another metric.

    An option that no metric takes is left, to be refused. But a list may always have a threshold.
    """
    is_list = isinstance(metric, list | tuple)
    names = [canonical("metric", each) for each in (metric if is_list else [metric])]
    if not names or len(set(names)) < len(names):
        text = "{argument=value} does not list metrics; list at least one, and each once"
        raise refusal(text, argument="metric", value=as_list(metric))
    taken = {option for option, takers in _TAKERS.items() if set(names) & set(takers)}
    taken |= set(_THRESHOLDS if is_list else ())

    def own(name: str, option: str) -> Any:
        return None if option in taken and name not in _TAKERS[option] else options[option]

    return {name: {option: own(name, option) for option in options} for name in names}


def answer(
    questions: Sequence[Question[Result]],
    verb: Callable[..., pl.LazyFrame],
    across: AcrossModels | None = None,
) -> Result:
    """Apply a verb of a tally and an `analysis` to every metric. `across` sees all the rows."""
    sharing: dict[Hashable, list[Question[Result]]] = defaultdict(list)
    for question in questions:
        metric = question.analysis.metric
        # A tally of losses holds each row's loss, and so serves only that one.
        sharing[metric.name if metric.family == "loss" else metric.family].append(question)
    orders = {
        "model": questions[0].call.request.names,
        "metric": [question.analysis.metric.name for question in questions],
    }

    def finish(table: pl.LazyFrame) -> pl.LazyFrame:
        if len(questions) > 1:
            places = [pl.col(key).cast(pl.Enum(order)) for key, order in orders.items() if order]
            table = table.sort(places, maintain_order=True)
        return across(table) if across else table

    return run_together([_one_tally(each, verb) for each in sharing.values()], finish)


def _one_tally(
    questions: Sequence[Question[Result]], verb: Callable[..., pl.LazyFrame]
) -> Job[Result]:
    """Serve metrics of one family from the tally of the one that needs the most."""
    finest = max(questions, key=lambda question: _needs(question.analysis))
    shortcuts = {_SHORTCUTS.get(question.analysis.method) for question in questions}
    shortcut = shortcuts.pop() if len(shortcuts) == 1 else None
    has_classes = finest.analysis.metric.needs_positive_class and finest.analysis.method != "proxy"

    def of_tally(tally: Any, analysis: Analysis) -> pl.LazyFrame:
        counts_hits = has_classes and not analysis.metric.needs_positive_class
        return verb(_as_hits(tally) if counts_hits else tally, analysis=analysis)

    def verb_for(model: Model) -> Verb:
        verbs = [with_analysis(of_tally, each.analysis, each.labels)(model) for each in questions]
        return lambda tally: pl.concat((each(tally) for each in verbs), how="vertical_relaxed")

    return Job(finest.call.changed(shortcut=shortcut), verb_for)


def _needs(analysis: Analysis) -> tuple[bool, bool]:
    """Tell whether a metric needs the classes, and whether it needs them checked for an average."""
    metric = analysis.metric
    return metric.needs_positive_class, is_macro(analysis.average, [metric.name])


def _as_hits(cells: Cells) -> Cells:
    """Do as `Cells.as_hits`, to any `rival` too."""
    rival = pl.selectors.by_name("rival", require_all=False).as_expr()
    pairs = cells.pairs().with_columns(rival == pl.col("actual"))
    return Cells(pairs, cells.row_counts, cells.groups).as_hits()
