"""Every metric and cost at every threshold, and the best of them under constraints."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from polars_eval._inference.guarantee import CERTIFIED, with_certified
from polars_eval._inputs.bounds import TOLERANCE, Bound
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.formulas import of_cells
from polars_eval._metrics.registry import CELLS, METRICS, of_family, shown_in
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import SIZES

Prices = Mapping[str, float] | None
"""The cost of each cell, or None if the tally has added up costs that differ from row to row."""

GOALS = [name for name in of_family("cells", "cost") if METRICS[name].better]
BOUNDED = ("threshold", *CELLS, "predicted_positives", *of_family("cells"), *of_family("cost"))
"""The columns of `with_figures`, in order. SQL finds a bound's column by its place here."""
SHOWN = shown_in("thresholds", "cells")
_GAIN = pl.col("gain")


class Rule(NamedTuple):
    """What makes a threshold the best."""

    prices: Prices
    metric: str
    bounds: Sequence[Bound] = ()
    beta: float = 1.0

    def winners(self, steps: Steps, totals: pl.LazyFrame | None = None) -> pl.LazyFrame:
        """Give the running cells at the best threshold of each group that has one.

        If the steps are a part of each group, `totals` has its `whole` weight. Cells and costs are
        scaled up to it, so that a bound on a count means the same.
        """
        groups = steps.groups

        def near_the_top(candidates: pl.LazyFrame) -> pl.LazyFrame:
            top = groups.over(_GAIN.max())
            return candidates.filter(top - TOLERANCE * top.abs() <= _GAIN)

        def pick(curve: pl.LazyFrame) -> pl.LazyFrame:
            whole = curve if totals is None else _scaled_up(curve, totals, groups)
            return near_the_top(self._candidates(whole, steps))

        winners = near_the_top(steps.picked(pick)).drop("gain")
        return groups.agg(winners, [pl.exclude(groups.keys).first()])

    def _candidates(self, curve: pl.LazyFrame, steps: Steps) -> pl.LazyFrame:
        """Give the points within the bounds, each with its `gain`, which is higher if better."""
        groups = steps.groups
        asked = {self.metric, *(bound.name for bound in self.bounds)}
        names = [name for name in of_family("cells") if name in asked]
        table = with_figures(curve, self.prices, self.beta, names)
        # Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
        below_infinity = groups.over(pl.col("threshold").shift(-1, fill_value=0) < math.inf)
        allowed = (_is_met(bound, steps) for bound in self.bounds)
        return table.filter(below_infinity | (pl.col("predicted_positives") > 0), *allowed).select(
            *groups.keys,
            "threshold",
            *CELLS,
            **({"cost": "total_cost"} if self.prices is None else {}),
            gain=METRICS[self.metric].direction * pl.col(self.metric),
        )

    def with_metric(self, cells: pl.LazyFrame) -> pl.LazyFrame:
        """Add the metric to some cells, which have a `cost` if there are no prices."""
        names = [self.metric] if self.metric in of_family("cells") else []
        return with_figures(cells, self.prices, self.beta, names)


def thresholds(
    steps: Steps,
    prices: Prices,
    beta: float = 1.0,
    at: Sequence[float] | None = None,
    names: Sequence[str] = SHOWN,
) -> pl.LazyFrame:
    return with_figures(steps.curve() if at is None else steps.at(at), prices, beta, names)


def best_threshold(
    steps: Steps,
    prices: Prices,
    metric: str,
    bounds: Sequence[Bound] = (),
    beta: float = 1.0,
    names: Sequence[str] = SHOWN,
) -> pl.LazyFrame:
    """Pick each group's row. Only the winner's other metrics are ever computed."""
    best = with_figures(Rule(prices, metric, bounds, beta).winners(steps), prices, beta, names)
    return steps.with_sizes(best).select(pl.exclude(SIZES), *SIZES)


def certified(steps: Steps, rule: Rule, level: float, names: Sequence[str]) -> pl.LazyFrame:
    """Pick each group's row among those at which the rule's one bound holds on unseen rows."""
    (bound,) = rule.bounds
    curve = with_certified(steps.curve(), steps.groups, bound, level)
    marked = replace(steps, tracer=lambda pick: pick(curve))
    return best_threshold(marked, rule.prices, rule.metric, [bound, CERTIFIED], rule.beta, names)


def _scaled_up(curve: pl.LazyFrame, totals: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    scale = ratio(pl.col("whole"), pl.sum_horizontal(CELLS))
    sums = pl.exclude(*groups.keys, "threshold", "whole")
    return groups.join(curve, totals).with_columns(sums * scale).drop("whole").drop_nulls("tp")


def _is_met(bound: Bound, steps: Steps) -> pl.Expr:
    """A bound on the threshold meets a score as a threshold does."""
    if bound.name != "threshold":
        return bound.is_met(pl.col(bound.name))
    (edge,) = steps.edges([bound.limit])
    return bound._replace(limit=edge).is_met(pl.col("threshold"), exactly=True)


def with_figures(
    curve: pl.LazyFrame, prices: Prices, beta: float, names: Sequence[str]
) -> pl.LazyFrame:
    """Add the named metrics and the costs to running cells."""
    if prices is None:
        spent = pl.col("cost")
    else:
        charges = (pl.col(cell) * price for cell, price in prices.items())
        spent = pl.sum_horizontal(charges, ignore_nulls=False)
    return curve.with_columns(
        (pl.col("tp") + pl.col("fp")).alias("predicted_positives"),
        *(of_cells(name, beta) for name in names),
        total_cost=spent,
        mean_cost=ratio(spent, pl.sum_horizontal(CELLS)),
    ).drop("cost", strict=False)
