"""One call of a verb: from the user's frame and arguments to the finished result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Generic

import polars as pl

from polars_eval._core.checks import FINDINGS, Check, Inspection, findings, judge
from polars_eval._core.columns import (
    Column,
    Columns,
    Frame,
    IntoColumns,
    as_constant,
    as_list,
    resolve,
)
from polars_eval._core.errors import EvalError
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs
from polars_eval._core.models import Grouping, Lineup, read_thresholds, stack
from polars_eval._core.rows import Rows, Scan

_SMALL = 10_000
_UNPLANNED = pl.QueryOptFlags.none()


class Query(Generic[Frame]):
    """Resolves a verb's columns, collects their checks and assembles its result.

    Users' columns are aliased on the way in and the keys renamed on the way out, so no name
    of theirs can meet one of ours.
    """

    def __init__(self, frame: Frame, by: IntoColumns | None, *, tallied: bool = False) -> None:
        """Set `tallied` if the result reads the rows only through `Rows.tally`."""
        if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
            raise EvalError(
                f"got {type(frame).__name__} where a Polars DataFrame or LazyFrame goes; "
                "convert it, for example with pl.from_pandas"
            )
        self._frame: Frame = frame
        self._few: bool = isinstance(frame, pl.DataFrame) and frame.height <= _SMALL
        self._tallied = tallied
        self._schema = frame.collect_schema()
        # The cache lets the checks, the tallies and every model share one scan.
        self._source = frame.cache() if isinstance(frame, pl.LazyFrame) else frame.lazy()
        self._inputs: dict[str, pl.Expr] = {}
        self._checks: list[Check] = []
        self._inspections: list[Inspection] = []
        self._shared: Callable[[pl.LazyFrame, Grouping], pl.LazyFrame] | None = None
        self._by = {f"by_{i}": self.column("by", spec) for i, spec in enumerate(as_list(by))}
        self.groups: Groups = Groups(tuple(self._by), self._few)

    def column(self, role: str, spec: Any) -> Column:
        """Resolve a name or an expression, or a number where the role takes one."""
        if constant := as_constant(role, spec):
            return constant
        column = resolve(self._frame, self._schema, role, spec)
        alias = f"__eval_{len(self._inputs)}"
        self._inputs[alias] = column.expr
        values = None
        if self._few and isinstance(self._frame, pl.DataFrame) and isinstance(spec, str):
            values = self._frame.get_column(spec)
        return replace(column, expr=pl.col(alias), given=column.expr, values=values)

    def columns(self, **specs: Any) -> dict[str, Column]:
        """Resolve each column that was given, by role."""
        given = {role: spec for role, spec in specs.items() if spec is not None or "y_" in role}
        return {role: self.column(role, spec) for role, spec in given.items()}

    def require(self, *checks: Check) -> None:
        """Make the result raise unless the user's frame passes the checks."""
        self._checks += checks

    def select(self, **exprs: pl.Expr) -> pl.LazyFrame:
        """Evaluate expressions over the user's frame, beside the keys."""
        return self._aliased().select(**{k: by.expr for k, by in self._by.items()}, **exprs)

    def rows(self, inputs: Inputs, **extra: pl.Expr) -> Rows:
        """Evaluate the inputs and any `extra` columns, and require their checks."""
        self.require(*inputs.checks)
        weight = None
        if inputs.weight is not None:
            extra["weight"], weight = inputs.weight, pl.col("weight")
        columns = {"actual": inputs.actual, "output": inputs.output, **extra}

        frame = self.select(**columns)
        named = (pl.col("actual"), pl.col("output"), inputs.dtype, weight)
        return Rows(*named, [], frame, self.groups, Scan(frame, partial(self._tally, columns)))

    def per_model(self, evaluate: Callable[[Columns], pl.LazyFrame], **specs: Any) -> pl.LazyFrame:
        """Evaluate each model in `y_pred` or `y_score`; a list of them adds `model`."""
        role = "y_pred" if "y_pred" in specs else "y_score"
        given = specs.get("threshold")
        thresholds = read_thresholds(role, specs[role], given)
        if not isinstance(specs[role], list | tuple):
            return evaluate(self.columns(**specs))
        shared = self.columns(**{k: v for k, v in specs.items() if k not in (role, "threshold")})
        models = [self.column(role, model) for model in specs[role]]
        aliases = [model.expr.meta.output_name() for model in models]
        alike = len({model.dtype for model in models}) == 1 and not isinstance(given, list | tuple)
        lineup = Lineup(aliases) if alike and isinstance(self._frame, pl.LazyFrame) else None
        results: dict[str, pl.LazyFrame] = {}
        for model, alias, threshold in zip(models, aliases, thresholds, strict=True):
            if (name := model.name) in results:
                raise EvalError(f"{role} lists {name!r} twice; tell the models apart with .alias()")
            # Checks left from before would make this model's tally unlike the others'.
            self._shared = partial(lineup.tally, alias) if lineup and not self._checks else None
            results[name] = evaluate({**shared, role: model, **self.columns(threshold=threshold)})
        return stack(results)

    def finish(self, result: pl.LazyFrame) -> Frame:
        """Sort by the keys, keeping the order within groups, and run the query if it is eager."""
        keys = self.groups.keys
        if keys:
            names = {key: by.name for key, by in self._by.items()}
            own = [name for name in result.collect_schema() if name not in keys]
            _refuse_clashes(list(names.values()), own)
            ordered = result.sort(keys, nulls_last=True, maintain_order=True)
            result = ordered.select(*keys, *own).rename(names)
        if self._checks:
            self._inspect(self._checks, self._aliased().select(findings(self._checks)))
        if isinstance(self._frame, pl.DataFrame):
            return self._collect(result, small=self._tallied)
        for inspection in reversed(self._inspections):
            result = inspection.guard(result)
        return result

    def run(self, evaluate: Callable[[Columns], pl.LazyFrame], **specs: Any) -> Frame:
        """Evaluate each model and finish."""
        return self.finish(self.per_model(evaluate, **specs))

    def _aliased(self) -> pl.LazyFrame:
        return self._source.with_columns(**self._inputs)

    def _tally(
        self, columns: dict[str, pl.Expr], exprs: list[pl.Expr], also: dict[str, pl.Expr]
    ) -> pl.LazyFrame:
        """Aggregate the normalised rows, and with them the findings of the checks so far."""
        checks: list[Check] = self._checks.copy()
        self._checks.clear()
        keys = {key: by.expr for key, by in self._by.items()}

        def group(inputs: pl.LazyFrame, more_keys: list[str]) -> pl.LazyFrame:
            rows = inputs.with_columns(**keys, **columns)
            keyed = rows.with_columns(**also) if also else rows
            return self.groups.agg(keyed, [*exprs, *findings(checks)], *also, *more_keys)

        if self._shared and (keys or also):
            return self._inspect(checks, self._shared(self._aliased().select(*self._inputs), group))
        return self._inspect(checks, group(self._aliased(), []))

    def _inspect(self, checks: list[Check], tally: pl.LazyFrame) -> pl.LazyFrame:
        """Judge the findings in a tally, now if the call is eager, and give its other columns."""
        if self._few and not checks:
            return tally.cache()
        if isinstance(self._frame, pl.DataFrame):
            collected = self._collect(tally)
            judge(checks, collected)
            return collected.lazy().drop(FINDINGS)
        tally = tally.cache()
        self._inspections.append(Inspection(checks, tally.select(FINDINGS)))
        return tally.drop(FINDINGS)

    def _collect(self, query: pl.LazyFrame, *, small: bool = False) -> pl.DataFrame:
        """Run part of an eager call. On a few rows, planning would take most of the time."""
        if small or self._few:
            return query.collect(engine="in-memory", optimizations=_UNPLANNED)
        return query.collect()


def _refuse_clashes(by: list[str], own: list[str]) -> None:
    for name in by:
        if by.count(name) > 1:
            raise EvalError(f"by lists {name!r} twice; list each column once")
        if name in own:
            raise EvalError(f"by column {name!r} is named like a result column; rename it first")
