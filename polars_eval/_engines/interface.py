"""What an engine must do, and how the findings of any engine become an error."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import polars as pl

from polars_eval._errors import listing
from polars_eval._inputs.columns import Column
from polars_eval._inputs.request import Request
from polars_eval._inputs.terms import Term
from polars_eval._tally.tally import Findings, Tally

Result = TypeVar("Result", pl.DataFrame, pl.LazyFrame)
LABELS_LISTED = 11


class Engine(ABC, Generic[Result]):
    """A user's table, and the means to tally it."""

    is_in_memory = False
    """Whether reading the table at the call costs next to nothing."""

    @abstractmethod
    def column(self, role: str, spec: Any, place: int = 0) -> Column:
        """Resolve a name or an expression, without reading a row."""

    @abstractmethod
    def tally(self, request: Request) -> list[Tally]:
        """Give each model's tally, with the findings of its checks."""

    @abstractmethod
    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> Result:
        """Hand over a result, which must raise instead if its tallies failed a check."""

    @abstractmethod
    def example(self, quotes: Mapping[str, Term], where: Term) -> dict[str, Any]:
        """Read the terms in the row, of those that meet a condition, where they are greatest."""

    @abstractmethod
    def labels(self, column: Column) -> list[Any]:
        """Read a column's first `LABELS_LISTED` distinct values, in order."""

    def blank_tallies(self, request: Request) -> list[Tally]:
        """Give tallies of no rows, if `tally` starts costly work that a bad result would waste."""
        return []

    def raise_for(self, findings: Iterable[Findings]) -> None:
        """Raise for the first check that failed. Only then are the rows read for its values."""
        for check in (check for each in findings for check in each.failed()):
            seen = sorted(
                {label for column in check.label_columns for label in self.labels(column)}
            )
            if len(seen) >= check.fewest_labels:
                found = self.example(check.quotes, check.broken) if check.quotes else {}
                raise check.error(seen=listing(seen), choices=listing(seen, "or"), **found)
