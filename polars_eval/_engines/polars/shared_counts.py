"""Count several models in one pass over a stream, in flat memory.

Polars runs one grouping at a time, and buffers a shared scan for the others. So the models pass
through the same grouping, as rows, with the model as one more key.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import replace

import polars as pl

from polars_eval._engines.polars import counting
from polars_eval._engines.polars.rows import LONG, Rows
from polars_eval._engines.polars.tallying import (
    as_findings,
    conditions_of,
    kind_of,
    rows_of,
    told_apart,
    with_findings,
)
from polars_eval._inputs.checks import finer_keys
from polars_eval._inputs.kinds import ByBin, ByClass, ByScore
from polars_eval._inputs.request import Request
from polars_eval._metrics.arithmetic import comparison_width
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Tally

_MODEL = "__eval_model"


class SharedCounts:
    """The `query` for every model's counts, and the way from its result to their tallies."""

    def __init__(self, source: pl.LazyFrame, request: Request) -> None:
        self._kind, groups = kind_of(request), Groups(tuple(request.keys))
        self.models = len(request.models)
        self._is_pooled = isinstance(self._kind, ByScore | ByBin)
        # A short text is much the faster to group by.
        self._rows = {
            str(place): rows_of(source, request, model, groups, LONG)
            for place, model in enumerate(request.models)
        }
        families: dict[Hashable, dict[str, Rows]] = defaultdict(dict)
        for name, rows in self._rows.items():
            finer = told_apart(rows, rows.model.checks)
            families[self._family(finer)][name] = finer
        # Each family's counts travel as one struct, since their types differ.
        self._column = {name: next(iter(each)) for each in families.values() for name in each}
        packed = (
            self._counts(each).select(_MODEL, pl.struct(pl.exclude(_MODEL)).alias(next(iter(each))))
            for each in families.values()
        )
        self.query = pl.concat(packed, how="diagonal")

    def tallies(self, result: pl.DataFrame) -> list[Tally]:
        parts = result.partition_by(_MODEL, as_dict=True)
        return [self._tally(name, parts.get((name,), result.clear())) for name in self._rows]

    def _tally(self, name: str, part: pl.DataFrame) -> Tally:
        rows, counts = self._rows[name], part[self._column[name]].struct.unnest()
        if self._is_pooled and "score" in counts:
            counts = counts.cast({"score": comparison_width(rows.model.dtype)})
        is_found = pl.selectors.starts_with("check_")
        sums, checks = counts.drop(is_found).lazy(), rows.model.checks
        finer = replace(told_apart(rows, checks), run_once=lambda _: sums)
        tally = counting.tally(self._kind, finer)
        return with_findings(tally, counts.lazy(), rows, checks) if checks else tally

    def _family(self, rows: Rows) -> Hashable:
        """Models can share a grouping if their rows have the same columns and types."""
        model = rows.model
        if self._is_pooled or (model.dtype == pl.Boolean and not finer_keys(model.checks)):
            return tuple(rows.columns), self._is_pooled
        return tuple(rows.columns), *(column.dtype for column in model.columns.values())

    def _counts(self, family: Mapping[str, Rows]) -> pl.LazyFrame:
        first = next(iter(family.values()))
        is_plain_sums = isinstance(self._kind, ByClass) and first.model.dtype == pl.Boolean
        if first.groups.keys or not is_plain_sums:
            return self._query(self._stacked(family))
        # Sums over a whole table need no grouping, and Polars runs them side by side.
        each = (
            self._query(
                replace(rows, findings=as_findings(conditions_of(rows.model.checks)))
            ).with_columns(pl.lit(name).alias(_MODEL))
            for name, rows in family.items()
        )
        return pl.concat(each, how="diagonal")

    def _query(self, rows: Rows) -> pl.LazyFrame:
        return counting.tally(self._kind, replace(rows, run_once=lambda query: query)).row_counts

    def _stacked(self, family: Mapping[str, Rows]) -> Rows:
        """Put the models' rows one below the other. What they have in common is computed once."""
        first = next(iter(family.values()))
        found = [conditions_of(rows.model.checks) for rows in family.values()]
        unmet = dict.fromkeys(sorted({name for each in found for name in each}), pl.lit(False))
        values = [
            self._values(rows) | unmet | each
            for rows, each in zip(family.values(), found, strict=True)
        ]
        private = {name: f"__eval_stacked_{name}" for name in values[0]}
        alike = (k for k, v in values[0].items() if all(v.meta.eq(each[k]) for each in values))
        same = [name for name in alike if name != "output"]
        own = (
            pl.struct(v.alias(private[k]) for k, v in each.items() if k not in same).alias(name)
            for name, each in zip(family, values, strict=True)
        )
        wide = first.source.select(*(values[0][k].alias(private[k]) for k in same), *own)
        long = wide.unpivot(list(family), index=[private[k] for k in same], variable_name=_MODEL)
        return replace(
            first,
            source=long.unnest("value"),
            columns={name: pl.col(private[name]) for name in first.columns},
            groups=Groups((*first.groups.keys, _MODEL)),
            findings=as_findings({name: pl.col(private[name]) for name in unmet}),
            late_charges={},
            pool=pl.col(private["pool"]) if self._is_pooled else None,
        )

    def _values(self, rows: Rows) -> dict[str, pl.Expr]:
        """A score meets the edges of its pool in its own width, and only then is widened."""
        if not isinstance(self._kind, ByScore | ByBin):
            return dict(rows.columns)
        score = rows.columns["output"]
        pool = counting.pool_of(self._kind, score, rows.model.dtype)
        return {**rows.columns, "output": score.cast(pl.Float64), "pool": pool}
