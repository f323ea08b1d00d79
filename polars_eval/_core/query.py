"""One call of a verb: from the user's frame and arguments to the finished result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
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
from polars_eval._core.errors import EvalError, listing
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs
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

        def inspect(
            aggregate: Callable[[pl.LazyFrame, list[pl.Expr]], pl.LazyFrame],
        ) -> pl.LazyFrame:
            checks, self._checks = self._checks, []
            beside = {alias: pl.col(alias) for alias in self._inputs} if checks else {}
            return self._inspect(
                checks, aggregate(self.select(**beside, **columns), findings(checks))
            )

        frame = self.select(**columns)
        named = (pl.col("actual"), pl.col("output"), inputs.dtype, weight)
        return Rows(*named, [], frame, self.groups, Scan(frame, inspect))

    def per_model(self, evaluate: Callable[[Columns], pl.LazyFrame], **specs: Any) -> pl.LazyFrame:
        """Evaluate each model in `y_pred` or `y_score`; a list of them adds `model`."""
        role = "y_pred" if "y_pred" in specs else "y_score"
        models, threshold = specs[role], specs.get("threshold")
        several = isinstance(models, list | tuple)
        if isinstance(threshold, list | tuple) and not (several and len(threshold) == len(models)):
            raise EvalError(
                f"threshold lists {len(threshold)} values for {len(as_list(models))} model(s); "
                f"pass one threshold, or lists of equal length for {role} and threshold"
            )
        if not several:
            return evaluate(self.columns(**specs))
        if not models:
            raise EvalError(f"{role} is an empty list; pass at least one column")
        thresholds = threshold if isinstance(threshold, list | tuple) else [threshold] * len(models)
        results: dict[str, pl.LazyFrame] = {}
        for model, limit in zip(models, thresholds, strict=True):
            columns = self.columns(**{**specs, role: model, "threshold": limit})
            if (name := columns[role].name) in results:
                raise EvalError(f"{role} lists {name!r} twice; tell the models apart with .alias()")
            results[name] = evaluate(columns).select(pl.lit(name).alias("model"), pl.all())
        return _stack(results)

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


def _stack(results: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    kinds = {
        tuple(dtype.is_numeric() or dtype for dtype in result.collect_schema().dtypes())
        for result in results.values()
    }
    if len(kinds) > 1:
        raise EvalError(
            f"the models {listing(results)} give classes of different types; "
            "cast them to one type, or pass pos_label="
        )
    return pl.concat(results.values(), how="vertical_relaxed")


def _refuse_clashes(by: list[str], own: list[str]) -> None:
    for name in by:
        if by.count(name) > 1:
            raise EvalError(f"by lists {name!r} twice; list each column once")
        if name in own:
            raise EvalError(f"by column {name!r} is named like a result column; rename it first")
