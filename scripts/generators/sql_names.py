"""sql/generated/names.sql: what options need to know about each metric."""

import json
import math
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping

from generators.sql_text import file, items, literal, macro
from polars_eval._inference.methods import COMPARE_METHODS, INTERVAL_METHODS
from polars_eval._inputs.bounds import TOLERANCE
from polars_eval._metrics.formulas import has_fixed_denominator, is_ratio_of_sums
from polars_eval._metrics.probabilities import SUM_TOLERANCE
from polars_eval._metrics.registry import AREAS, METRICS, SYNONYMS, Metric, of_family
from polars_eval._verbs.monitor import NOT_WATCHED, WATCHED
from polars_eval._verbs.thresholds import BOUNDED

# The families that each verb computes, whether or not it shows every metric of them.
_COMPUTED = {
    **dict.fromkeys(("metrics", "class_metrics", "thresholds", "best_threshold"), ("cells",)),
    "score_metrics": ("ranking", "loss"),
}


def _where(condition: Callable[[Metric], object]) -> list[str]:
    return [name for name, metric in METRICS.items() if condition(metric)]


_FORMULAS = [name for name in of_family("cells") if not is_ratio_of_sums(name)]
SETS = {
    "is_area": AREAS,
    "is_ranking": of_family("ranking"),
    "is_loss": of_family("loss"),
    "is_cost": of_family("cost"),
    "is_amount": _where(lambda metric: metric.is_amount),
    "reads_scores": of_family("ranking", "loss"),
    "is_unbounded": _where(lambda metric: metric.family == "cells" and metric.high == math.inf),
    "is_signed": _where(lambda metric: metric.low == -1),
    "is_proportion": _where(lambda metric: metric.is_proportion),
    "has_fixed_denominator": list(filter(has_fixed_denominator, METRICS)),
    "is_formula": _FORMULAS,
    "rests_on_flagged": [name for name in _FORMULAS if "flagged" in METRICS[name].formula],
    "takes_any_classes": _where(lambda metric: not metric.needs_positive_class),
}
"""Sets of metrics. The macro of each name tells whether a metric is in it."""


def _hidden() -> str:
    def hidden(verb: str) -> str:
        names = [name for name in of_family(*_COMPUTED[verb]) if verb not in METRICS[name].shown_in]
        return f"{literal(verb)}: {_listed(names)}"

    return macro(
        "__eval_hidden_in(verb)",
        f"MAP {items(map(hidden, _COMPUTED), '{}')}[verb]::VARCHAR[]",
        "The metrics that a verb can compute, but that are no column of its result.",
    )


def _methods(verb: str, methods: Mapping[str, Collection[str]]) -> str:
    having: dict[str, list[str]] = {}
    for name in METRICS:
        own = [each for each in methods if name in methods[each] and each != "bootstrap"]
        if len(own) > 1:
            having.setdefault(_listed(own), []).append(name)
    branches = "".join(
        f"WHEN __eval_canonical(metric) IN {_listed(names, '()')} THEN {own}\n"
        for own, names in having.items()
    )
    cases = f"WHEN __eval_is_averaged(metric, average) THEN ['analytic']\n{branches}"
    body = f"CASE\n{textwrap.indent(cases, '    ')}    ELSE ['analytic']\nEND"
    return macro(f"__eval_{verb}_methods(metric, average)", body, f"The methods of eval_{verb}.")


def _why_not_watched() -> str:
    branches = "".join(
        f"WHEN name IN {_listed(names, '()')}\n    THEN {literal(reason)}\n"
        for reason, names in NOT_WATCHED.items()
    )
    return macro("__eval_why_not_watched(name)", f"CASE\n{textwrap.indent(branches, '    ')}END")


def _listed(names: Iterable[str], brackets: str = "[]") -> str:
    return items(map(literal, names), brackets)


def text() -> str:
    # As one text, which binds in a fraction of the time of a MAP. Callers paste this in many times.
    synonyms = f"json_extract_string(\n    '{json.dumps(SYNONYMS, indent=8)}',\n    '/' || name\n)"
    lower = _where(lambda metric: metric.better == "lower")
    neither = _where(lambda metric: metric.better is None)
    macros = [
        macro("__eval_cell_metric_names()", _listed(of_family("cells"))),
        macro("__eval_canonical(name)", f"coalesce({synonyms}, name::VARCHAR)"),
        macro(
            "__eval_direction(name)",
            f"CASE WHEN name IN {_listed(lower, '()')} THEN -1 "
            f"WHEN name NOT IN {_listed(neither, '()')} THEN 1 END",
            "1 if higher is better, -1 if lower is, NULL if neither. Takes a canonical name.",
        ),
        *(macro(f"__eval_{k}(name)", f"name IN {_listed(v, '()')}") for k, v in SETS.items()),
        macro(
            "__eval_is_averaged(metric, average)",
            "average <> 'binary' AND NOT __eval_takes_any_classes(metric)",
        ),
        _methods("interval", INTERVAL_METHODS),
        _methods("compare", COMPARE_METHODS),
        macro("__eval_threshold_columns()", _listed(BOUNDED), "Those of __eval_threshold_table."),
        _hidden(),
        macro(
            "__eval_smooth_metrics()",
            _listed(_where(lambda metric: metric.is_smooth)),
            "The metrics that have a closed form.",
        ),
        macro("__eval_watched_metrics()", _listed(WATCHED), "Those of eval_monitor."),
        _why_not_watched(),
        macro(
            "__eval_slack(bound)",
            f"if(isfinite(bound), {TOLERANCE!r} * abs(bound), 0)",
            "A sum of weights or costs that meets its bound may round to this far beyond it.",
        ),
        macro("__eval_sum_tolerance()", f"'{SUM_TOLERANCE!r}'::DOUBLE"),
    ]
    return file("The names, synonyms, directions, kinds and constants of the metrics.", macros)
