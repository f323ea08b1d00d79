"""Evaluate classifiers where the predictions live: in Polars frames and in DuckDB."""

from polars_eval import _namespace, _splits, sql
from polars_eval._core.errors import EvalError
from polars_eval._splits import *  # noqa: F403

__all__ = ["EvalError", "sql"]

_namespace.register([getattr(_splits, name) for name in _splits.__all__], [])
