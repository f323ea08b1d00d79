"""sql/metrics/names.sql: what options need to know about each metric."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping

from generators.facts import AREAS, proportion_cells
from generators.sql_text import WIDTH, file, items, literal, macro
from polars_eval._metrics.cells import has_fixed_denominator
from polars_eval._metrics.registry import METRICS, SYNONYMS, Metric, of_family

# The families that each verb computes, whether or not it shows every metric of them.
_COMPUTED = {
    **dict.fromkeys(("metrics", "class_metrics", "thresholds", "best_threshold"), ("cells",)),
    "score_metrics": ("ranking", "loss"),
}
# Errors offer these metrics first and in this order, and then any others.
_OFFERED_FOR_INTERVAL = (
    "auc gini accuracy error_rate recall specificity fpr fnr precision npv fdr "
    "false_omission_rate jaccard"
)
_OFFERED_FOR_COMPARE = "error_rate accuracy recall specificity fpr fnr auc gini mean_cost"


def _where(condition: Callable[[Metric], object]) -> list[str]:
    return [name for name, metric in METRICS.items() if condition(metric)]


def _among(names: Iterable[str], subject: str = "name") -> str:
    return f"{subject} IN ({', '.join(map(literal, names))})"


def _map(entries: Mapping[str, str]) -> str:
    return "MAP " + items((f"{literal(key)}: {value}" for key, value in entries.items()), "{}")


def _case(branches: Mapping[str, str], otherwise: str = "") -> str:
    lines = [f"    WHEN {test} THEN {value}" for test, value in branches.items()]
    lines += [f"    ELSE {otherwise}"] if otherwise else []
    wrapped = (textwrap.fill(line, WIDTH, subsequent_indent=" " * 8) for line in lines)
    return "\n".join(["CASE", *wrapped, "END"])


def _end_of_range(end: Callable[[Metric], float], usual: float) -> str:
    ends: dict[float, list[str]] = {}
    for name in _where(lambda metric: end(metric) != usual):
        ends.setdefault(end(METRICS[name]), []).append(name)
    return _case({_among(names): literal(value) for value, names in ends.items()}, literal(usual))


def _offer(names: list[str], first: str) -> str:
    ordered = dict.fromkeys([*(name for name in first.split() if name in names), *names])
    return f"array_to_string({items(map(literal, ordered), '[]')}, ', ')"


def _kinds() -> list[str]:
    unbounded = _where(lambda metric: metric.family == "cells" and metric.high == math.inf)
    kinds = {
        "is_area": AREAS,
        "is_loss": of_family("loss"),
        "is_cost": of_family("cost"),
        "is_unbounded": unbounded,
        "takes_any_classes": _where(lambda metric: not metric.needs_positive_class),
    }
    return [macro(f"__eval_{kind}(name)", _among(names)) for kind, names in kinds.items()]


def _hidden() -> str:
    def hidden(verb: str) -> str:
        names = [name for name in of_family(*_COMPUTED[verb]) if verb not in METRICS[name].shown_in]
        return f"[{', '.join(map(literal, names))}]"

    return macro(
        "__eval_hidden_in(verb)",
        _map({verb: hidden(verb) for verb in _COMPUTED}) + "[verb]::VARCHAR[]",
        "The metrics that a verb can compute, but that are no column of its result.",
    )


def _inference() -> list[str]:
    proportions = _where(lambda metric: metric.is_proportion)
    cells = {
        name: literal(" / ".join(map(" ".join, proportion_cells(METRICS[name]))))
        for name in proportions
    }
    # McNemar's test pairs the rows of a denominator that both models share, and names a winner.
    mcnemar = _where(lambda metric: has_fixed_denominator(metric.name) and metric.better)
    paired = of_family("cost", "loss")
    methods = {
        _among(AREAS): "'delong'",
        _among(paired): "'paired'",
        _among(mcnemar, "__eval_canonical(name)"): "'mcnemar'",
    }
    offer = "The metrics that an error of {} offers."
    return [
        macro("__eval_proportions()", _map(cells), "The cells above and below each fraction."),
        macro("__eval_compare_method(name)", _case(methods)),
        macro(
            "__eval_interval_metrics()",
            _offer([*AREAS, *proportions], _OFFERED_FOR_INTERVAL),
            offer.format("eval_interval"),
        ),
        macro(
            "__eval_compare_metrics()",
            _offer([*mcnemar, *AREAS, *paired], _OFFERED_FOR_COMPARE),
            offer.format("eval_compare"),
        ),
    ]


def text() -> str:
    synonyms = _map({synonym: literal(name) for synonym, name in SYNONYMS.items()})
    directions = {
        _among(_where(lambda metric: metric.better == "lower")): "-1",
        "NOT " + _among(_where(lambda metric: metric.better is None)): "1",
    }
    macros = [
        macro("__eval_cell_metric_names()", items(map(literal, of_family("cells")), "[]")),
        macro("__eval_canonical(name)", f"coalesce({synonyms}[name::VARCHAR], name::VARCHAR)"),
        macro(
            "__eval_direction(name)",
            _case(directions),
            "1 if higher is better, -1 if lower is, NULL if neither. Takes a canonical name.",
        ),
        macro("__eval_lowest(name)", _end_of_range(lambda metric: metric.low, 0)),
        macro("__eval_highest(name)", _end_of_range(lambda metric: metric.high, 1)),
        *_kinds(),
        _hidden(),
        *_inference(),
    ]
    return file("The names, synonyms, directions, ranges and kinds of the metrics.", macros)
