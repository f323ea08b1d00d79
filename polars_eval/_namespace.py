"""The `.eval` namespaces, which only forward to the typed functions."""

import functools
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, Concatenate, ParamSpec, TypeVar

import polars as pl

from polars_eval._engines.database.table import Table

P = ParamSpec("P")
R = TypeVar("R")


class Namespace:
    """Functions as methods of the frame or expression that is their first argument."""

    def __init__(self, subject: Any) -> None:
        self._subject = subject


def _forward(namespace: type[Namespace], functions: Iterable[Callable[..., Any]]) -> None:
    """Add each function as a method, with its signature and docstring."""
    for function in functions:
        setattr(namespace, function.__name__, _as_method(function))


def _as_method(function: Callable[Concatenate[Any, P], R]) -> Callable[..., R]:
    @functools.wraps(function)
    def method(self: Namespace, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return function(self._subject, *args, **kwargs)

    return method


class FrameNamespace(Namespace):
    """Evaluate the predictions in this frame."""

    @property
    def plot(self) -> Namespace:
        """Draw the evaluation with Altair."""
        return _plot_namespace()(self._subject)


class ExprNamespace(Namespace):
    """Evaluate predictions against the labels in this expression."""


@functools.cache
def _plot_namespace() -> type[Namespace]:
    from polars_eval import plot

    class PlotNamespace(Namespace):
        """Draw the evaluation of this frame with Altair."""

    _forward(PlotNamespace, (getattr(plot, name) for name in plot.__all__))
    return PlotNamespace


class _Accessor:
    """Build the namespace on each access.

    Polars would cache it on the frame, a cycle that keeps a deleted frame in memory until the
    garbage collector runs.
    """

    def __init__(self, namespace: type[Namespace]) -> None:
        self._namespace = namespace

    def __get__(self, subject: object, owner: type) -> Namespace | type[Namespace]:
        return self._namespace if subject is None else self._namespace(subject)


def is_verb(export: object) -> bool:
    """Tell whether an export is a function of a frame."""
    return isinstance(export, FunctionType) and export.__code__.co_varnames[0] == "frame"


def register(verbs: Iterable[Callable[..., Any]], aggregates: Iterable[Callable[..., Any]]) -> None:
    """Put `.eval` on DataFrame, LazyFrame, Expr and Table."""
    Table.eval = _Accessor(FrameNamespace)
    _forward(FrameNamespace, verbs)
    _forward(ExprNamespace, aggregates)
    for owner, namespace, declare in (
        (pl.DataFrame, FrameNamespace, pl.api.register_dataframe_namespace),
        (pl.LazyFrame, FrameNamespace, pl.api.register_lazyframe_namespace),
        (pl.Expr, ExprNamespace, pl.api.register_expr_namespace),
    ):
        declare("eval")(namespace)
        setattr(owner, "eval", _Accessor(namespace))  # noqa: B010
