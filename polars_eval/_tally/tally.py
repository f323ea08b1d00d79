"""What every tally has, and the tallies that add nothing to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import polars as pl

from polars_eval._errors import refusal
from polars_eval._inputs.checks import Check, failed
from polars_eval._tally.groups import Groups

SIZES = ("n", "n_dropped")


class Findings(NamedTuple):
    """Some checks, and a column for each of their `finding_names`, in any number of rows."""

    checks: Sequence[Check]
    table: pl.LazyFrame
    is_whole: bool = True
    """Whether it covers every row. What only a whole table shows is not judged on a part."""

    def failed(self) -> list[Check]:
        found = self.table.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())
        return failed(self.checks, found, is_whole=self.is_whole)


def refusing(frame: pl.LazyFrame, is_wrong: pl.Expr, text: str, **parts: Any) -> pl.LazyFrame:
    """Give the same frame, which raises when it is read if any row is wrong.

    The parts of the error that are expressions get their least values among the wrong rows.
    """
    computed = {name: part for name, part in parts.items() if isinstance(part, pl.Expr)}

    def checked(table: pl.DataFrame) -> pl.DataFrame:
        wrong = table.select(is_wrong=is_wrong, **computed).filter("is_wrong")
        if wrong.is_empty() or table.is_empty():
            return table
        found = wrong.sort(wrong.columns).row(0, named=True)
        raise refusal(text, **parts | {name: found[name] for name in computed})

    return frame.map_batches(checked)


@dataclass(frozen=True, eq=False, repr=False)
class Tally:
    """One model's rows, reduced to what some verbs need. It is lazy until printed or collected."""

    table: pl.LazyFrame
    row_counts: pl.LazyFrame
    """The keys, `n` and `n_dropped`, in any number of rows for each group."""
    groups: Groups
    findings: tuple[Findings, ...] = ()

    WEIGHTS: ClassVar[tuple[str, ...]] = ()
    """The columns of `table` that together are the weight of its rows."""
    SUMS: ClassVar[tuple[str, ...]] = ()
    """The further columns that add up, where it has them. The rest tell its rows apart."""

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Any]], by: Sequence[str] = ()) -> Self:
        """Build a tally by hand, from counts of rows."""
        table = pl.LazyFrame(dict(columns))
        n = pl.sum_horizontal(cls.WEIGHTS).cast(pl.Int64)
        tally = cls(table, table.select(*by, n=n, n_dropped=n * 0), Groups(tuple(by)))
        return tally.merged()

    def sizes(self) -> pl.LazyFrame:
        """Give `n` and `n_dropped` for each group."""
        return self.groups.agg(self.row_counts, [pl.col(SIZES).sum()])

    def with_sizes(self, per_group: pl.LazyFrame) -> pl.LazyFrame:
        """Put `n` and `n_dropped` before a result, with nulls for the groups it lacks."""
        return self.groups.join(self.sizes(), per_group)

    def merged(self) -> Self:
        """Add up the rows of the table that nothing tells apart."""
        names = self._names()
        sums = [name for name in names if name in (*self.WEIGHTS, *self.SUMS)]
        apart = (name for name in names if name not in sums)
        return replace(self, table=self.groups.agg(self.table, [pl.col(sums).sum()], *apart))

    def collected(self) -> Self:
        """Run the tally, in one pass over its source, so that many verbs can read it."""
        queries = [self.table, self.sizes(), *(each.table for each in self.findings)]
        table, sizes, *found = (frame.lazy() for frame in pl.collect_all(queries))
        findings = tuple(Findings(f.checks, t) for f, t in zip(self.findings, found, strict=True))
        return replace(self, table=table, row_counts=sizes, findings=findings)

    def _names(self) -> list[str]:
        return [name for name in self.table.collect_schema() if name not in self.groups.keys]

    def __add__(self, other: Self) -> Self:
        """Give the tally of both tallies' rows."""
        alike = type(other) is type(self) and other.groups.keys == self.groups.keys
        if not (alike and self.WEIGHTS and self._names() == other._names()):
            return NotImplemented
        table = pl.concat([self.table, other.table], how="vertical_relaxed")
        sizes = pl.concat([self.sizes(), other.sizes()])
        return type(self)(table, sizes, self.groups, self.findings + other.findings).merged()

    def __repr__(self) -> str:
        tally = self.collected()
        n, dropped = tally.row_counts.select(pl.col(SIZES).sum()).collect().row(0)
        failures = [check.column.name for each in tally.findings for check in each.failed()]
        suspect = f", suspect columns {failures}" if failures else ""
        table = tally.table.collect()
        return f"{type(self).__name__} of {n} rows, {dropped} dropped{suspect}\n{table}"


class Outcomes(Tally):
    """The finest: `actual, predicted`, the details and any `weight` of each row that counts.

    `predicted` is the model's output, such as a score or its loss. With a `count`, a row stands
    for that many equal ones.
    """


def unmerged(rows: pl.DataFrame) -> pl.DataFrame:
    """Repeat each row by its `count`."""
    each = pl.row_index().repeat_by("count").explode(empty_as_null=False)
    return rows.select(pl.exclude("count").gather(each))


class CountedRows(Tally):
    """A row for each distinct set of a model's details, with its `count` and summed charges."""


@dataclass(frozen=True, eq=False, repr=False)
class Placements(Tally):
    """A row `positives, negatives, wins, pos_squares, neg_squares` for each group.

    `wins` adds up the positives' placements. The squares are those of each class's placements
    about their mean. With two models there is `rival_wins`, the squares are of differences, and
    `pos_cubes` and `neg_cubes` are their like.
    """

    OF_ONE = ("positives", "negatives", "wins", "pos_squares", "neg_squares")
    OF_TWO = (*OF_ONE, "rival_wins", "pos_cubes", "neg_cubes")
