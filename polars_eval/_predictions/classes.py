"""The `labels` option, shared by the verbs that list classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from polars_eval._core.columns import Columns, Label
from polars_eval._core.errors import EvalError
from polars_eval._core.inputs import Inputs
from polars_eval._core.labels import as_classes


def read_labels(
    labels: Sequence[Label] | None, columns: Columns, inputs: Inputs
) -> pl.Series | None:
    """Read `labels` as distinct classes of the inputs' type."""
    if labels is None:
        return None
    classes = as_classes("labels", labels, replace(columns["y_true"], dtype=inputs.dtype))
    if classes.is_empty() or classes.is_duplicated().any():
        raise EvalError(f"labels got {list(labels)!r}; list at least one class, and each once")
    return classes


def position(column: str, labels: pl.Series | None) -> pl.Expr:
    """Give the sort key of classes: their place in `labels` (null if absent), or themselves."""
    if labels is None:
        return pl.col(column)
    return pl.col(column).replace_strict(labels, range(len(labels)), default=None)
