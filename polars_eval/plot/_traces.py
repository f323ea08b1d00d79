"""From each model's tally to thinned curves, sorted into panels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from polars_eval._api.requests import ask_for_scores, by_score, prices_of
from polars_eval._options import as_list
from polars_eval._tally.steps import PooledSteps, Steps
from polars_eval._verbs.thresholds import Prices
from polars_eval.plot._digits import shortest
from polars_eval.plot._drawing import require
from polars_eval.plot._panels import Panels, model_names
from polars_eval.plot._thinning import Stairs, thin


@dataclass(frozen=True)
class Scores:
    """One model's tally, in memory."""

    model: str
    steps: Steps
    panels: Panels
    prices: Prices

    def rounded(self, thresholds: pl.Series) -> pl.Series:
        """Shorten thresholds for a reader, unless pooling has lost the scores between them."""
        if isinstance(self.steps, PooledSteps):
            return thresholds
        return shortest(thresholds, self._rising)

    @cached_property
    def _rising(self) -> pl.Series:
        return self.steps.table.select("score").collect().to_series().sort()


@dataclass(frozen=True)
class Trace:
    """Some curves: those of one model, or those of one panel."""

    models: list[str]
    """The one model, or all those of the chart, whether or not they have a curve here."""
    panels: Panels
    points: pl.DataFrame
    summary: pl.DataFrame
    """One row for each curve, with its `model` and its `legend`."""

    @property
    def legends(self) -> dict[str, str]:
        return dict(self.summary.select("model", "legend").rows())


def tally_scores(
    frame: Any, y_true: Any, y_score: Any, by: Any, resolution: int | None = None, **options: Any
) -> Iterator[Scores]:
    """Tally each model once, and hold one at a time."""
    require("altair")
    names, panels, kind = model_names("y_score", y_score), Panels.of(by), by_score(resolution)
    costs = options.pop("costs", None)
    call = ask_for_scores(frame, kind, y_true, as_list(y_score), by=panels.by, **options)
    prices = prices_of(call, costs, options.get("pos_label"))
    for name, steps in zip(names, call.tallies_in_memory(), strict=True):
        panels.limit(steps.row_counts.collect())
        yield Scores(name, steps, panels, prices)


def trace(
    scores: Scores,
    curve: pl.LazyFrame,
    summaries: Sequence[pl.Expr],
    describe: Callable[[dict[str, Any]], str],
    *,
    stairs: Stairs = None,
) -> Trace:
    """Thin a model's whole curve, which has `x` and `y`.

    The `summaries` aggregate it before it is thinned, and `describe` words them for the legend.
    """
    whole, groups, model = curve.collect(), scores.panels.groups, pl.lit(scores.model)
    summary = groups.agg(whole.lazy(), summaries).collect(engine="in-memory")
    legends = pl.Series(
        [scores.model + describe(row) for row in summary.rows(named=True)], dtype=pl.String
    )
    points = thin(whole, groups, stairs=stairs).with_columns(model=model)
    points = points.with_columns(scores.rounded(points["threshold"]))
    return Trace(
        [scores.model], scores.panels, points, summary.with_columns(model=model, legend=legends)
    )


def by_panel(traces: Sequence[Trace]) -> Iterator[tuple[str, Trace]]:
    """Give each panel's title and curves."""
    models, panels = [each.models[0] for each in traces], traces[0].panels
    summary, points = pl.concat(each.summary for each in traces), [each.points for each in traces]
    for title, part in panels.split(pl.concat([summary, *points], how="diagonal")):
        own = part.filter(pl.col("reachable").is_null()).select(summary.drop(panels.keys).columns)
        drawn = part.drop_nulls("reachable").select(points[0].drop(panels.keys).columns)
        labelled = drawn.join(own.select("model", "legend"), "model", maintain_order="left")
        yield title, Trace(models, panels, labelled, own)
