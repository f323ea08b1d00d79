"""sql/dbt/macros/generated/facts.sql: what the dbt package takes from the Python one, as data."""

import pprint
import textwrap

import polars as pl

from generators import NOTICE
from generators.sql_text import WIDTH
from generators.translated.intervals import analysis_of, analysis_of_slices
from polars_eval._inputs.bounds import TOLERANCE
from polars_eval._metrics.averages import AVERAGES, has_average
from polars_eval._metrics.grid import MOST_DIGITS, bands
from polars_eval._metrics.registry import METRICS, SYNONYMS, shown_in
from polars_eval._options import MAX_ROWS
from polars_eval._verbs.confusion import MAX_CLASSES
from polars_eval._verbs.monitor import NOT_WATCHED, WATCHED
from polars_eval._verbs.thresholds import BOUNDED, GOALS

_FAMILIES = {
    **dict.fromkeys(("metrics", "class_metrics", "thresholds"), ("cells",)),
    "score_metrics": ("ranking", "loss"),
}


def _float(value: float) -> str:
    return repr(value) if "e" in repr(value) else f"{value}e0"


def _bands(digits: int, width: pl.DataType) -> list[str]:
    """Give each band but the first as its `low` in a score's width, and its `scale`."""
    lows, scales = zip(*bands(digits, is_float32=width == pl.Float32)[1:], strict=True)
    rows = zip(pl.Series(lows).cast(width), scales, strict=True)
    return [f"{_float(low)} {scale:.0e}" for low, scale in rows]


def _macro(name: str, comment: str, value: object) -> str:
    # Jinja reads Python's literals.
    literal = pprint.pformat(value, width=WIDTH - 8, sort_dicts=False, compact=True)
    return (
        f"{{# {comment} #}}\n{{% macro {name}() %}}\n"
        f"    {{% do return(\n{textwrap.indent(literal, ' ' * 8)}\n    ) %}}\n{{% endmacro %}}\n"
    )


def text() -> str:
    facts = {
        "_metric_facts": (
            "What each metric is. Its `direction` is the sign of a change for the better, or 0.",
            {
                name: {
                    "name": name,
                    "family": metric.family,
                    "direction": metric.direction,
                    "needs_positive_class": metric.needs_positive_class,
                    "has_average": has_average(name),
                }
                for name, metric in METRICS.items()
            },
        ),
        "_synonyms": ("The metric that each synonym names.", SYNONYMS),
        "_averages": ("The kinds of average over classes.", AVERAGES),
        "_shown_in": (
            "The metrics that are columns of each verb.",
            {verb: list(shown_in(verb, *families)) for verb, families in _FAMILIES.items()},
        ),
        "_tested": (
            "The metrics that each verb has a closed form for.",
            {
                "interval": [name for name in METRICS if analysis_of(name, True)],
                "compare": [name for name in METRICS if analysis_of(name, True, paired=True)],
                "compare_slices": [
                    n for n in METRICS if analysis_of_slices(metric=n, is_plain=True)
                ],
                "monitor": WATCHED,
            },
        ),
        "_not_watched": ("The metrics that `monitor` refuses, by the reason.", NOT_WATCHED),
        "_goals": ("The metrics that a threshold can be chosen for.", GOALS),
        "_bounded": ("The figures that can bound that choice.", BOUNDED),
        "_tolerance": (
            "The share of a limit by which rounding may put a value beyond it.",
            TOLERANCE,
        ),
        "_confusion_limits": (
            "The most classes and cells of a confusion matrix.",
            {"classes": MAX_CLASSES, "cells": MAX_ROWS},
        ),
        "_bands": (
            "For each `digits`, the grid's bands for 32-bit scores and for others. Each is the"
            " least score in it,\n   and its scale.",
            {
                digits: (_bands(digits, pl.Float32()), _bands(digits, pl.Float64()))
                for digits in range(1, MOST_DIGITS + 1)
            },
        ),
    }
    return "\n".join([f"{{# {NOTICE} #}}\n", *(_macro(n, *fact) for n, fact in facts.items())])
