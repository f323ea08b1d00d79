"""Tally a table that lives elsewhere, at the call, with one pass for each model."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import polars as pl

from polars_eval._engines.interface import Assemble, Engine, Verb
from polars_eval._engines.polars.checked_tallies import unchecked_tally
from polars_eval._engines.remote.auc_sums import as_steps
from polars_eval._engines.remote.fetched_tallies import fetched_tally, no_rows
from polars_eval._engines.remote.grouping import (
    Grouping,
    against_the_rest,
    coarsest_grouping,
    exact_grouping,
)
from polars_eval._errors import limitation
from polars_eval._inputs import kinds
from polars_eval._inputs.checks import finding_names
from polars_eval._inputs.models import Model
from polars_eval._inputs.request import Request
from polars_eval._tally.classes import ClassCurves
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import ClassSteps, Steps
from polars_eval._tally.tally import SIZES, Findings, Placements, Tally

MAX_TALLY_ROWS = 1_000_000


class RemoteEngine(Engine[pl.DataFrame]):
    """An engine whose rows must be grouped before they travel."""

    @abstractmethod
    def grouped(self, grouping: Grouping, most: int | None) -> pl.DataFrame:
        """Fetch up to `most` rows of the keys, `count` and the aggregates."""

    @abstractmethod
    def auc_sums(self, grouping: Grouping, kind: kinds.ForArea, most: int) -> pl.DataFrame:
        """Fetch up to `most` rows of `auc_sums`, with their groups' keys, sizes and findings."""

    @abstractmethod
    def placements(self, grouping: Grouping, most: int) -> pl.DataFrame:
        """Fetch up to `most` rows of `Placements`, with their groups' keys, sizes and findings."""

    @abstractmethod
    def limit(self) -> tuple[int, str]:
        """Give the most rows that a tally may have, and the setting that says so."""

    def run(self, request: Request, verbs: Sequence[Verb], assemble: Assemble) -> pl.DataFrame:
        """Plan the result for no rows first, so that a bad `by` raises before the costly work."""
        if request.keys:
            blanks = (unchecked_tally(request.kind, no_rows(request, m)) for m in request.models)
            assemble([verb(blank) for verb, blank in zip(verbs, blanks, strict=True)])
        return super().run(request, verbs, assemble)

    def tally(self, request: Request) -> list[Tally]:
        return [self.tally_one(request, model) for model in request.models]

    def deliver(self, result: pl.LazyFrame, tallies: Sequence[Tally]) -> pl.DataFrame:
        self.raise_for(each for tally in tallies for each in tally.findings)
        return result.collect()

    def tally_one(self, request: Request, model: Model) -> Tally:
        """Give one model's tally."""
        kind = request.kind
        if request.shortcut == "placements":
            return self._placed(request, model)
        if isinstance(kind, kinds.ForArea):
            return self._area(request, model, kind)
        if isinstance(kind, kinds.ByClassScore) and kind.whole_curves:
            return self._curves(request, against_the_rest(kind, model))
        if isinstance(kind, kinds.ByClassScore):
            models = against_the_rest(kind, model)
            steps = tuple(self._area(request, each, kinds.ForArea()) for each in models)
            sizes = steps[0].row_counts
            return ClassSteps(sizes, sizes, steps[0].groups, steps[0].findings, steps)
        most = None if isinstance(kind, kinds.ForStorage) else self.limit()[0] + 1
        table = self.grouped(coarsest_grouping(request, model), most)
        findings = self.findings(table, request, model)
        return replace(fetched_tally(table, request, model), findings=findings)

    def findings(self, table: pl.DataFrame, request: Request, model: Model) -> tuple[Findings]:
        """Give the findings of a fetched table, or refuse it if it is longer than the limit."""
        found = table.lazy().select(finding_names(model.checks))
        most, setting = self.limit()
        if table.height > most and not isinstance(request.kind, kinds.ForStorage):
            self.raise_for([Findings(model.checks, found, is_whole=False)])
            raise limitation(
                f"the tally has more than {most:,} rows, the limit for fetching one; "
                f"{_how_to_shorten(request)}, or raise {setting}"
            )
        return (Findings(model.checks, found),)

    def _placed(self, request: Request, model: Model) -> Placements:
        sums = self.placements(exact_grouping(request, model), self.limit()[0] + 1)
        self.raise_for(self.findings(sums, request, model))
        table = sums.lazy().with_columns(pl.col(SIZES).fill_null(0))
        return Placements(table, table, Groups(tuple(request.keys)))

    def _curves(self, request: Request, models: Sequence[Model]) -> ClassCurves:
        by_score = request._replace(kind=kinds.ByScore())
        each = [cast("Steps", self.tally_one(by_score, model)) for model in models]
        curves = map(ClassCurves.of_class, each, range(len(each)))
        table, first = pl.concat(curves, how="vertical_relaxed"), each[0]
        return ClassCurves(table, first.row_counts, first.groups, first.findings)

    def _area(self, request: Request, model: Model, kind: kinds.ForArea) -> Steps:
        sums = self.auc_sums(exact_grouping(request, model), kind, self.limit()[0] + 1)
        findings = self.findings(sums, request, model)
        return replace(as_steps(sums, Groups(tuple(request.keys))), findings=findings)


def _how_to_shorten(request: Request) -> str:
    if request.cluster is not None:
        return "sample whole values of {cluster}"
    match request.kind:
        case kinds.ByScore(resolution=int()):
            return "lower {resolution} or use fewer groups"
        case kinds.ByScore(at=tuple()):
            return "use fewer thresholds or groups"
        case kinds.ByScore():
            return "round the scores, or pool them with {resolution=} where the verb takes it"
        case kinds.ByBin():
            return "use fewer bins or groups"
        case kinds.ByTopScore():
            return "round the scores, take a sample"
        case kinds.ByClass():
            return "check for an id among the labels or in {by}"
        case kinds.ByOutcome() | kinds.ByRow():
            return "round the scores, weights and costs, use fewer groups, take a sample"
    return "use fewer groups"
