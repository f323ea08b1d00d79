"""polars_eval/expr.py: the typed aggregate of each metric, laid out as ruff would."""

from generators import NOTICE
from generators.facts import columns, options
from polars_eval._metrics.registry import METRICS, Metric

_WIDTH = 100
_HEAD = '''\
"""Metrics as aggregates: one number per group, in `select`, `agg`, `over` and windows.

Each is named after its metric, and is also a method of `pl.col(y_true).eval`.

Examples
--------
>>> df = pl.DataFrame({"g": [1, 1, 2, 2], "y": [1, 0, 1, 0], "p": [0.9, 0.2, 0.3, 0.8]})
>>> by_group = df.group_by("g", maintain_order=True)
>>> by_group.agg(pe.expr.auc("y", "p"), pl.col("y").eval.recall("p", threshold=0.5)).rows()
[(1, 1.0, 1.0), (2, 0.0, 0.0)]
"""

from __future__ import annotations

from typing import Literal

import polars as pl

from polars_eval._docstrings import OF_ONE_MODEL, described
from polars_eval._engines.polars.aggregates import aggregate
from polars_eval._inputs.columns import IntoColumn, IntoNumber, Label
from polars_eval._inputs.scores import Y_PRED
'''
_DEFAULTS = {"y_true": '"y_true"', "y_pred": "Y_PRED", "y_score": '"y_score"'}
_TYPES = {
    "beta": "float = 1",
    "kappa_weights": 'Literal["linear", "quadratic"] | None = None',
    "pos_label": "Label | None = None",
    "weight": "IntoColumn | None = None",
}
_ONLY_IN_PYTHON = {"kappa": ("kappa_weights",)}


def _one_a_line(parts: list[str], indent: int) -> str:
    return "\n" + "".join(f"{' ' * (indent + 4)}{part},\n" for part in parts) + " " * indent


def _call(arguments: list[str]) -> str:
    flat = ", ".join(arguments)
    for inside in (flat, f"\n        {flat}\n    "):
        call = f"    return aggregate({inside})"
        if max(map(len, call.splitlines())) <= _WIDTH:
            return call
    return f"    return aggregate({_one_a_line(arguments, 4)})"


def _function(metric: Metric) -> str:
    own = (*options(metric), *_ONLY_IN_PYTHON.get(metric.name, ()))
    parameters = [
        *(f"{name}: IntoColumn = {_DEFAULTS[name]}" for name in columns(metric)),
        "*",
        *(f"{name}: {_TYPES.get(name, 'IntoNumber | None = None')}" for name in own),
    ]
    named = [name for name in (*columns(metric), *own) if name != "pos_label"]
    return (
        "@described(like=OF_ONE_MODEL)\n"
        f"def {metric.name}({_one_a_line(parameters, 0)}) -> pl.Expr:\n"
        f'    """Aggregate {metric.description}."""\n'
        + _call([f'"{metric.name}"', "pos_label", *(f"{name}={name}" for name in named)])
    )


def text() -> str:
    names = _one_a_line([f'"{name}"' for name in sorted(METRICS)], 0)
    head = f"# {NOTICE}\n{_HEAD}\n__all__ = [{names}]"
    return "\n\n\n".join([head, *map(_function, METRICS.values())]) + "\n"
