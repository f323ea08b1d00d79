"""One model's normalised rows, and the single pass that tallies and checks them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs


@dataclass
class Scan:
    """Lets the first aggregation of some rows count and check them as well.

    A stream with two consumers is buffered for the slower one, so memory stays flat only if
    one aggregation does everything.
    """

    frame: pl.LazyFrame
    checked: Callable[[list[pl.Expr], dict[str, pl.Expr]], pl.LazyFrame]
    """Gives some aggregates per group and further keys, and checks the rows in the same pass."""
    tally: pl.LazyFrame | None = None


@dataclass(frozen=True)
class Rows(Inputs):
    """Inputs that are the columns `actual`, `output` and `weight` of a frame, beside its keys."""

    frame: pl.LazyFrame
    groups: Groups
    scan: Scan | None = None

    def tally(self, exprs: Iterable[pl.Expr], **also: pl.Expr) -> pl.LazyFrame:
        """Give `n`, `n_dropped` and the aggregates per group, and per value of `also`."""
        aggregates, scan = [*self.sizes(), *exprs], self._scan()
        if scan is None or scan.tally is not None:
            keyed = self.frame.with_columns(**also) if also else self.frame
            return self.groups.agg(keyed, aggregates, *also)
        scan.tally = scan.checked(aggregates, also)
        return scan.tally

    def summary(self, *exprs: pl.Expr) -> pl.LazyFrame:
        """Give one row per group: `n`, `n_dropped` and the aggregates."""
        return self.tally(exprs)

    def with_sizes(self, per_group: pl.LazyFrame) -> pl.LazyFrame:
        """Put `n` and `n_dropped` before a result, with nulls for the groups it lacks."""
        scan = self._scan()
        if scan is None or scan.tally is None:
            return self.groups.join(self.summary(), per_group)
        sizes = self.groups.agg(scan.tally, [pl.col("n", "n_dropped").sum()])
        return self.groups.join(sizes, per_group)

    def _scan(self) -> Scan | None:
        """Rows whose frame was replaced are no longer the ones that the checks are about."""
        return self.scan if self.scan is not None and self.scan.frame is self.frame else None
