"""One model's rows as Polars expressions, and how they add up."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from polars_eval._engines.polars.dialect import ON_ALIASES, on_aliases
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._tally.cells import cell_masks
from polars_eval._tally.groups import Groups
from polars_eval._versions import cached


@dataclass(frozen=True, eq=False)
class RowCounter:
    """How to count rows, as Int64: `every` one, or those `where` a condition holds."""

    every: pl.Expr
    where: Callable[[pl.Expr], pl.Expr]
    columns: Mapping[str, pl.Expr] = field(default_factory=dict)
    """What the rows must have for that."""
    copies: pl.Expr | None = None
    """How many rows each stands for, if not one."""


def _by_share(where: pl.Expr) -> pl.Expr:
    return (where.fill_null(False).mean() * IN_STREAM.every).round().cast(pl.Int64).fill_null(0)


IN_MEMORY = RowCounter(pl.len().cast(pl.Int64), lambda where: where.sum().cast(pl.Int64))
"""For rows that are held in memory, which Polars' own counts can number."""
IN_STREAM = RowCounter(pl.col("one").sum(), _by_share, {"one": pl.lit(1, pl.Int64)})
"""For a stream. A sum of Booleans wraps at 2^32; their mean does not, and is as fast."""
_COUNT = pl.col("count")
BY_COUNT = RowCounter(_COUNT.sum(), lambda where: (_COUNT * where).sum(), copies=_COUNT)
"""For a model with a `count`."""


@dataclass(frozen=True)
class RowValues:
    """Each row's class, output and weight."""

    actual: pl.Expr
    output: pl.Expr
    weight: pl.Expr | None
    counter: RowCounter = field(default=IN_MEMORY, kw_only=True)

    @property
    def kept(self) -> pl.Expr:
        """Whether a row is in `n` rather than in `n_dropped`."""
        return self.actual.is_not_null() & self.output.is_not_null()

    @property
    def counted(self) -> pl.Expr:
        """Whether a row affects the result."""
        return self.kept if self.weight is None else self.kept & (self.weight > 0)

    @property
    def factors(self) -> list[pl.Expr]:
        """The weight and the count, as far as the rows have them."""
        return [each for each in (self.weight, self.counter.copies) if each is not None]

    def amount(self, where: pl.Expr) -> pl.Expr:
        """Give each row its weight times its count where the condition holds, and 0 elsewhere."""
        return self._scaled(where.cast(pl.Int64) if self.weight is None else where)

    def _scaled(self, value: pl.Expr) -> pl.Expr:
        for factor in self.factors:
            value = factor * value
        return value

    def total(self, where: pl.Expr) -> pl.Expr:
        """Count the rows where the condition holds: Int64, or in the type of the weights."""
        return self.counter.where(where) if self.weight is None else self.amount(where).sum()

    def sum(self, value: pl.Expr) -> pl.Expr:
        """Add up a weighted value over the rows that count."""
        return pl.when(self.counted).then(self._scaled(value)).sum()

    def cells(self) -> dict[str, pl.Expr]:
        """Aggregate the four cells as masked sums, several times faster than grouping by class."""
        masks = cell_masks(self.actual, self.output)
        return {cell: self.total(mask).alias(cell) for cell, mask in masks.items()}


@dataclass(frozen=True)
class Rows(RowValues):
    """The keys and a model's terms, as `columns` to compute from a `source`."""

    source: pl.LazyFrame
    columns: Mapping[str, pl.Expr]
    model: Model
    groups: Groups
    sizes: Sequence[pl.Expr]
    """The aggregates `n` and `n_dropped`."""
    findings: Sequence[pl.Expr] = ()
    """The aggregates of the checks."""
    run_once: Callable[[pl.LazyFrame], pl.LazyFrame] = cached
    """Makes a query run once, however many read it."""
    late_charges: Mapping[str, pl.Expr] = field(default_factory=dict)
    """The charges again, from the other columns, so that a sort need not carry them."""
    pool: pl.Expr | None = None
    """Each score's pool, if it was found before the score changed its type."""

    @classmethod
    def of(
        cls,
        source: pl.LazyFrame,
        request: Request,
        model: Model,
        counter: RowCounter,
        groups: type[Groups] = Groups,
    ) -> Self:
        """Read one model of a request from a frame `with_sources`."""
        terms = {key: column.term for key, column in request.keys.items()} | model.terms
        counter = counter if model.count is None else BY_COUNT
        known = {term: pl.col(name) for name, term in terms.items() if name not in model.charges}
        late = {name: term.translate(ON_ALIASES, known) for name, term in model.charges.items()}
        return cls(
            actual=pl.col("actual"),
            output=pl.col("output"),
            weight=None if model.weight is None else pl.col("weight"),
            counter=counter,
            source=source,
            columns=on_aliases(terms),
            model=model,
            groups=groups(tuple(request.keys)),
            sizes=row_sizes(counter, ignoring=model.ignored is not None),
            late_charges=late,
        )

    @property
    def frame(self) -> pl.LazyFrame:
        return self.source.select(**self.columns)

    def step_amounts(self) -> list[pl.Expr]:
        """Give what each row adds to a tally of steps."""
        weights = [self.amount(self.actual).alias("pos"), self.amount(~self.actual).alias("neg")]
        charges = [self.late_charges.get(k, pl.col(k)).alias(k) for k in self.model.charges]
        return weights + charges

    def aggregate(self, sums: Iterable[pl.Expr], **also: pl.Expr) -> pl.LazyFrame:
        """Give the sizes, the sums and the findings per group, and per value of `also`.

        A stream with two consumers is buffered for the slower one, so memory stays flat only if
        one aggregation does everything.
        """
        rows = self.source.with_columns(**self.columns, **self.counter.columns)
        keyed = rows.with_columns(**also) if also else rows
        return self.run_once(self.groups.agg(keyed, [*self.sizes, *sums, *self.findings], *also))


def with_sources(frame: pl.LazyFrame, request: Request) -> pl.LazyFrame:
    """Evaluate the user's columns under their aliases, for the rows that are present."""
    source = frame.with_columns(**request.sources).select(list(request.sources))
    present = request.present
    return source if present is None else source.filter(present.translate(ON_ALIASES))


@functools.cache
def row_sizes(counter: RowCounter, *, ignoring: bool) -> tuple[pl.Expr, pl.Expr]:
    """Aggregate `n` and `n_dropped`. If the model is `ignoring` some rows, they are in neither."""
    kept, seen = RowValues(pl.col("actual"), pl.col("output"), None).kept, counter.every
    if ignoring:
        kept &= ~pl.col("ignored")
        seen -= counter.where(pl.col("ignored"))
    n = counter.where(kept)
    return n.alias("n"), (seen - n).alias("n_dropped")
