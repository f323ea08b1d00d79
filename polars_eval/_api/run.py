"""The one path from a request to a result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import polars as pl

from polars_eval._engines.interface import Engine, Result
from polars_eval._engines.polars.engine import EagerEngine, LazyEngine
from polars_eval._errors import EvalError, listing
from polars_eval._inputs.request import Request

Verb: TypeAlias = Callable[[Any], pl.LazyFrame]
"""From a tally to a table that has its keys."""


def engine_for(frame: Result) -> Engine[Result]:
    """Choose the engine for a public function's first argument, which may be one already."""
    engine: Any = frame
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        engine = EagerEngine(frame) if isinstance(frame, pl.DataFrame) else LazyEngine(frame)
    if not isinstance(engine, Engine):
        raise EvalError(
            "got {got} where a Polars DataFrame or LazyFrame goes",
            fix="convert it, for example with pl.from_pandas",
            got=type(frame).__name__,
        )
    return engine


def run(
    engine: Engine[Result],
    request: Request,
    *verbs: Verb,
    across_models: Callable[[pl.LazyFrame], pl.LazyFrame] = lambda table: table,
) -> Result:
    """Tally, apply one verb to every model or one to each, and deliver the result."""

    def result(tallies: Sequence[Any]) -> pl.LazyFrame:
        each = zip(verbs * len(tallies), tallies, strict=False)
        tables = [verb(tally) for verb, tally in each]
        return _by_keys(across_models(stack(request.names, tables)), request)

    if blanks := engine.blank_tallies(request):
        result(blanks)
    tallies = engine.tally(request)
    return engine.deliver(request, tallies, result(tallies))


def tallies_in_memory(engine: Engine[Any], request: Request) -> Iterator[Any]:
    """Give each model's tally in turn, checked and collected, for several verbs to read."""
    for model in request.models:
        (tally,) = engine.tally(Request(request.kind, request.by, (model,)))
        tally = tally.collected()
        engine.raise_for(tally.findings)
        yield tally


def stack(names: Sequence[str], tables: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Put the models' tables one below the other, under the key `model` if they have names."""
    if not names:
        return tables[0]
    kinds = {
        tuple(t.is_numeric() or t for t in table.collect_schema().dtypes()) for table in tables
    }
    if len(kinds) > 1:
        raise EvalError(
            "the models {models} give classes of different types",
            fix="cast them to one type, or pass {pos_label=}",
            models=listing(names),
        )
    named = zip(names, tables, strict=True)
    keyed = (table.select(pl.lit(name).alias("model"), pl.all()) for name, table in named)
    return pl.concat(keyed, how="vertical_relaxed")


def _by_keys(result: pl.LazyFrame, request: Request) -> pl.LazyFrame:
    """Sort by the keys, keeping the order within groups, and give them the user's names."""
    if not request.by:
        return result
    names = {key: column.name for key, column in request.keys.items()}
    own = [name for name in result.collect_schema() if name not in names]
    for column in request.by:
        if list(names.values()).count(column.name) > 1:
            problem = "{argument} lists {value!r} twice"
            raise EvalError(problem, fix="list each column once", argument="by", value=column.name)
        if column.name in own:
            problem = "{column} is named like a result column"
            raise EvalError(problem, fix="rename it first", column=column)
    ordered = result.sort(list(names), nulls_last=True, maintain_order=True)
    return ordered.select(*names, *own).rename(names)
