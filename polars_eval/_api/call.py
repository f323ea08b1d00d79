"""The one path from a request to a result.

Every public function checks its options, gets a `Call` from `requests.py`, and runs a verb on it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, cast

import polars as pl

from polars_eval._engines.database.table import (
    DatabaseTable,
    engine_of,
    ibis_query,
    of_ibis,
    of_relation,
)
from polars_eval._engines.interface import Engine, Result, Verb
from polars_eval._engines.polars.engine import ConvertingEngine, EagerEngine, LazyEngine
from polars_eval._errors import listing, refusal
from polars_eval._inputs.columns import Frame
from polars_eval._inputs.foreign_frames import Convertible, ForeignFrame, ibis_backend, is_a
from polars_eval._inputs.kinds import Kind
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request, read_by
from polars_eval._inputs.sampling import never_missing, whole_weights
from polars_eval._tally.tally import Tally
from polars_eval._versions import cached_source


class SparkFrame(Protocol):
    """Type checkers know one by this, whether or not PySpark is installed."""

    @property
    def sparkSession(self) -> Any: ...


IntoFrame: TypeAlias = Result | Engine[Result] | Convertible | SparkFrame | DatabaseTable
"""A public function's first argument. A LazyFrame gives a LazyFrame, and all else a DataFrame."""
AcrossModels: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]
"""A last step that sees the rows of all the models, such as a correction for many tests."""


def engine_for(frame: IntoFrame[Frame]) -> Engine[Frame]:
    """Choose the engine for a public function's first argument, which may be one already.

    That may read a stream, so call it once and pass on the engine.
    """
    table: Any = frame
    if isinstance(table, Engine):
        return table
    engine: Any
    if isinstance(table, pl.DataFrame):
        engine = EagerEngine(table)
    elif isinstance(table, pl.LazyFrame):
        engine = LazyEngine(table)
    elif is_a(table, "pyspark.sql", "DataFrame"):
        from polars_eval._engines.spark.engine import SparkEngine

        engine = SparkEngine(table)
    elif isinstance(table, DatabaseTable):
        engine = engine_of(table)
    elif (backend := ibis_backend(table)) == "pyspark":
        engine = engine_for(table.get_backend().raw_sql(ibis_query(table)))
    elif backend is not None:
        engine = engine_of(of_ibis(table))
    elif is_a(table, "duckdb", "DuckDBPyRelation"):
        engine = engine_of(of_relation(table))
    else:
        engine = ConvertingEngine(ForeignFrame(table))
    return cast("Engine[Frame]", engine)


@dataclass(frozen=True)
class Call(Generic[Result]):
    """A request, and the engine that has its table."""

    engine: Engine[Result]
    request: Request

    @classmethod
    def of(cls, engine: Engine[Result], kind: Kind, by: Any, model: Model) -> Call[Result]:
        """Ask for a tally of one model that has been read already."""
        return cls(engine, Request(kind, read_by(engine, by), (model,)))

    def run(self, verb: Verb, across_models: AcrossModels | None = None) -> Result:
        """Tally, apply a verb to each model's tally, and deliver the result."""
        return self.run_each(lambda _: verb, across_models)

    def run_each(
        self, verb_for: Callable[[Model], Verb], across_models: AcrossModels | None = None
    ) -> Result:
        """Do as `run`, with a verb made for each model, as one that holds its labels must be.

        Models whose columns have the same types must get tables of the same types.
        """

        def assemble(tables: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
            return _finished(stack(self.request.names, tables), across_models, self.request)

        return self.engine.run(self.request, self.verbs(verb_for), assemble)

    def verbs(self, verb_for: Callable[[Model], Verb]) -> list[Verb]:
        """Make each model's verb, as a function of the tally that the engine gives."""

        def own_verb(model: Model) -> Verb:
            verb = verb_for(model)
            return lambda tally: verb(self._with_cluster_as_detail(tally))

        return [own_verb(model) for model in self.request.models]

    def tallies_in_memory(self) -> Iterator[Any]:
        """Give each model's tally in turn, checked and collected, for several verbs to read."""
        for model in self.request.models:
            (tally,) = self.engine.judged_tallies(self.request._replace(models=(model,)))
            tally = tally.collected()
            self.engine.raise_for(tally.findings)
            yield tally

    def changed(self, **changes: Any) -> Call[Result]:
        """Give the call for a request that differs in some fields."""
        return Call(self.engine, self.request._replace(**changes))

    def with_models(self, change: Callable[[Model], Model]) -> Call[Result]:
        """Give the call in which each model is changed."""
        return self.changed(models=tuple(map(change, self.request.models)))

    def sampled(self, cluster: Any, weight_kind: str | None) -> Call[Result]:
        """Give the call for an interval or a test, which must know how the rows were sampled."""
        call = self
        if cluster is not None:
            column = self.engine.column("cluster", cluster)
            checks = never_missing(column)
            call = call.changed(cluster=column).with_models(lambda m: m.with_checks(*checks))
        weight = self.request.models[0].columns.get("weight")
        if weight is not None and weight_kind == "counts":
            call = call.with_models(lambda m: m.with_checks(whole_weights(weight, m.kept)))
        return call

    def _with_cluster_as_detail(self, tally: Tally) -> Tally:
        if self.request.cluster is None:
            return tally
        return replace(tally, groups=replace(tally.groups, keys=tuple(self.request.group_keys)))


class Job(NamedTuple, Generic[Result]):
    """A call, and what makes the verb for each of its models."""

    call: Call[Result]
    verb_for: Callable[[Model], Verb]


def run_together(jobs: Sequence[Job[Result]], across_models: AcrossModels | None = None) -> Result:
    """Do as `Call.run_each` for several tallies of one table, which have the same keys and models.

    Their results are put one below the other. A LazyFrame is still scanned once.
    """
    first = jobs[0].call
    if len(jobs) == 1:
        return first.run_each(jobs[0].verb_for, across_models)
    engine: Engine[Any] = first.engine
    if isinstance(engine, LazyEngine):
        engine = LazyEngine(cached_source(engine.frame))
    tallies, results = [], []
    for call, verb_for in jobs:
        own = engine.judged_tallies(call.request)
        tables = [verb(tally) for verb, tally in zip(call.verbs(verb_for), own, strict=True)]
        results.append(stack(call.request.names, tables))
        tallies += own
    result = _finished(pl.concat(results, how="vertical_relaxed"), across_models, first.request)
    return cast("Result", engine.deliver(result, tallies))


def stack(names: Sequence[str], tables: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
    """Put the models' tables one below the other, under the key `model` if they have names."""
    if not names:
        return tables[0]
    types = {tuple(map(_kind_of_type, table.collect_schema().dtypes())) for table in tables}
    if len(types) > 1:
        raise refusal(
            "the models {models} give classes of different types; "
            "cast them to one type, or pass {pos_label=}",
            models=listing(names),
        )
    named = zip(names, tables, strict=True)
    keyed = (table.select(pl.lit(name).alias("model"), pl.all()) for name, table in named)
    return pl.concat(keyed, how="vertical_relaxed")


def _kind_of_type(dtype: pl.DataType) -> pl.DataType:
    """Numbers of any types can share a column."""
    return pl.Float64() if dtype.is_numeric() else dtype


def _finished(result: pl.LazyFrame, across: AcrossModels | None, request: Request) -> pl.LazyFrame:
    return _by_keys(across(result) if across else result, request)


def _by_keys(result: pl.LazyFrame, request: Request) -> pl.LazyFrame:
    """Sort by the keys, keeping the order within groups, and give them the user's names."""
    if not request.by:
        return result
    names = {key: column.name for key, column in request.group_keys.items()}
    own = [name for name in result.collect_schema() if name not in names]
    for column in request.by:
        if list(names.values()).count(column.name) > 1:
            text = "{argument} lists {value!r} twice; list each column once"
            raise refusal(text, argument="by", value=column.name)
        if column.name in own:
            raise refusal("{column} is named like a result column; rename it first", column=column)
    ordered = result.sort(list(names), nulls_last=True, maintain_order=True)
    return ordered.select(*names, *own).rename(names)
