"""From each model's tally to thinned curves with short thresholds, sorted into panels."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from polars_eval._api.call import engine_for
from polars_eval._api.classes import ask_for_classes
from polars_eval._api.requests import ask_for_scores, by_score, prices_of
from polars_eval._engines.interface import Engine
from polars_eval._errors import EvalError, refusal
from polars_eval._inputs.columns import is_list, read_column
from polars_eval._inputs.kinds import ByClassScore
from polars_eval._metrics.arithmetic import as_edges, comparison_width
from polars_eval._options import as_list
from polars_eval._tally.steps import PooledSteps, Steps
from polars_eval._verbs.thresholds import Prices
from polars_eval.plot._panels import MOST_MODELS, Panels, label_of, model_names
from polars_eval.plot._thinning import Stairs, thin

_ROUNDINGS = [
    Context(digits, way) for digits in range(1, 18) for way in (ROUND_HALF_EVEN, ROUND_FLOOR)
]


@dataclass(frozen=True)
class ScoreTally:
    """One model's tally, in memory."""

    model: str
    steps: Steps
    panels: Panels
    prices: Prices
    is_class: bool = False
    """Whether it is one class of a model against the rest, and `model` names the class."""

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
) -> Iterator[ScoreTally]:
    """Tally each model once, and hold one at a time."""
    names, panels, kind = model_names("y_score", y_score), Panels.of(by), by_score(resolution)
    costs = options.pop("costs", None)
    call = ask_for_scores(frame, kind, y_true, as_list(y_score), by=panels.by, **options)
    prices = prices_of(call, costs, options.get("pos_label"))
    for name, steps in zip(names, call.tallies_in_memory(), strict=True):
        panels.limit(steps.row_counts.collect())
        yield ScoreTally(name, steps, panels, prices)


def tally_curves(
    frame: Any, y_true: Any, y_score: Any, by: Any, labels: Any, **options: Any
) -> Iterator[ScoreTally]:
    """Tally each model, or else each class if `y_score` has a score for every one."""
    engine: Any = engine_for(frame)
    if labels is None and not _scores_each_class(engine, y_true, y_score):
        yield from tally_scores(engine, y_true, y_score, by, **options)
        return
    for option in ("pos_label", "resolution"):
        if options.pop(option) is not None:
            raise for_one_score(option)
    if isinstance(y_score, list | tuple):
        text = (
            "{argument} lists models, and a plot takes the class scores of one; draw each in turn"
        )
        raise refusal(text, argument="y_score")
    panels, kind = Panels.of(by), ByClassScore(None, equal_weight=False, whole_curves=True)
    call, classes = ask_for_classes(engine, kind, y_true, y_score, labels, panels.by, **options)
    (curves,) = call.tallies_in_memory()
    panels.limit(curves.row_counts.collect())
    table = curves.table.collect()
    names = list(range(table["place"].n_unique() or 1) if classes is None else classes)
    if len(names) > MOST_MODELS:
        text = f"{{argument}} has {len(names):,} classes and a plot shows {MOST_MODELS}; "
        raise refusal(text + "draw one class's score with {pos_label=}", argument="y_score")
    for place, name in enumerate(names):
        steps = Steps(table.filter(place=place).lazy(), curves.row_counts, curves.groups)
        yield ScoreTally(label_of(name), steps, panels, None, is_class=True)


def for_one_score(option: str) -> EvalError:
    return refusal("{argument} is for one score, not one a class; leave it out", argument=option)


def _scores_each_class(engine: Engine[Any], y_true: Any, y_score: Any) -> bool:
    """An Array of two is the probabilities of two classes, unless a row may have both."""
    if isinstance(y_score, Mapping | list | tuple):
        return isinstance(y_score, Mapping)
    scores = read_column(engine, "y_score", y_score).dtype
    if isinstance(scores, pl.Array) and scores.size <= 2:
        return is_list(read_column(engine, "y_true", y_true).dtype)
    return is_list(scores)


def trace(
    scores: ScoreTally,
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
    legends = [scores.model + describe(row) for row in summary.rows(named=True)]
    summary = summary.with_columns(model=model, legend=pl.Series(legends, dtype=pl.String))
    points = thin(whole, groups, stairs=stairs)
    points = points.with_columns(scores.rounded(points["threshold"]), model=model)
    return Trace([scores.model], scores.panels, points, summary)


def by_panel(traces: Sequence[Trace]) -> Iterator[tuple[str, Trace]]:
    """Give each panel's title and curves."""
    models, panels = [each.models[0] for each in traces], traces[0].panels
    every_point = pl.concat(each.points for each in traces)
    points_in, no_points = dict(panels.split(every_point)), every_point.drop(panels.keys).clear()
    for title, summary in panels.split(pl.concat(each.summary for each in traces)):
        points = points_in.get(title, no_points)
        labelled = points.join(summary["model", "legend"], "model", maintain_order="left")
        yield title, Trace(models, panels, labelled, summary)


def shortest(thresholds: pl.Series, scores: pl.Series) -> pl.Series:
    """Round each threshold to the fewest digits that the same of some rising `scores` reach."""
    rising = scores.cast(comparison_width(scores.dtype)).to_numpy()
    width, limits = rising.dtype.type, thresholds.to_list()
    places = np.searchsorted(rising, as_edges(limits, scores.dtype).to_numpy())

    def rounded(limit: float | None, place: int) -> float | None:
        if limit is None or math.isinf(limit):
            return limit
        below = rising[place - 1] if place else -math.inf
        above = rising[place] if place < len(rising) else math.inf
        choices = (float(way.create_decimal_from_float(limit)) for way in _ROUNDINGS)
        return next((each for each in choices if below < width(each) <= above), limit)

    with np.errstate(over="ignore"):
        return pl.Series(thresholds.name, map(rounded, limits, places), pl.Float64)


def written(threshold: float) -> str:
    return repr(threshold).removesuffix(".0")
