"""The best operating point under constraints."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from polars_eval._core.cells import CELLS
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._core.costs import COST_OPTIONS
from polars_eval._core.errors import EvalError, number_in
from polars_eval._core.groups import Groups
from polars_eval._core.query import Query
from polars_eval._formulas.catalogue import GLOSSARY, METRICS, canonical
from polars_eval._scores.curves import tally
from polars_eval._scores.thresholds import costed_rows, threshold_table

_COSTS = ("total_cost", "mean_cost")
_GOALS = [name for name in (*GLOSSARY, *_COSTS) if METRICS[name].higher_is_better is not None]
_COLUMNS = ("threshold", *CELLS, "predicted_positives", *GLOSSARY, *_COSTS)
_TIE = 1e-12


def best_threshold(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    metric: str,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    resolution: int | None = None,
    beta: float = 1,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Find the best row of `thresholds` for each group and model.

    Parameters
    ----------
    metric
        What to optimise, in its own direction: a glossary metric, `"total_cost"` or
        `"mean_cost"`. Among equally good thresholds the highest wins.
    at_least, at_most
        Inclusive bounds on any columns of `thresholds`, such as `{"precision": 0.9}`.
    y_true, y_score, resolution, beta, tp_cost, fp_cost, fn_cost, tn_cost, pos_label, weight, by
        As in `thresholds`.

    Returns
    -------
    The columns of `thresholds`, null where nothing qualifies, then `n, n_dropped`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> best = df.eval.best_threshold(metric="total_cost", fp_cost=1, fn_cost=10)
    >>> best.select("threshold", "total_cost").row(0)
    (0.4, 1.0)
    """
    beta, goal = number_in("beta", beta, 0), read_goal(metric, at_least, at_most)
    query = Query(frame, by)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = costed_rows(query, columns, pos_label, resolution)
        best = goal.best(tally(rows, resolution).curve(), rows.groups, columns, beta)
        return rows.with_sizes(best).select(pl.exclude("n", "n_dropped"), "n", "n_dropped")

    costs = dict(zip(COST_OPTIONS, (tp_cost, fp_cost, fn_cost, tn_cost), strict=True))
    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight, **costs)


@dataclass(frozen=True)
class Goal:
    """What to maximise over the columns of `thresholds`, and which rows may compete."""

    gain: pl.Expr
    allowed: list[pl.Expr]

    def best(
        self, curve: pl.LazyFrame, groups: Groups, columns: Columns, beta: float
    ) -> pl.LazyFrame:
        """Pick each group's row. Only the winner's other metrics are ever computed."""
        threshold, gain = pl.col("threshold"), pl.col("gain")
        tallied = [name for name in curve.collect_schema() if name not in groups.keys]
        table = threshold_table(curve, columns, beta)
        if "cost" in tallied:
            table = table.with_columns(cost="total_cost")
        # Where a score is +inf, no threshold flags nothing, so that row cannot be the answer.
        reachable = groups.over(threshold.shift(-1, fill_value=0) < math.inf) | (
            pl.col("predicted_positives") > 0
        )
        candidates = table.filter(reachable, *self.allowed)
        candidates = candidates.select(*groups.keys, *tallied, gain=self.gain)
        top = groups.over(gain.max())
        winners = candidates.filter(gain >= top - _TIE * top.abs())
        return threshold_table(groups.agg(winners, [pl.col(tallied).first()]), columns, beta)


def read_goal(
    metric: str, at_least: Mapping[str, float] | None, at_most: Mapping[str, float] | None
) -> Goal:
    """Check the metric and the constraints."""
    if metric in GLOSSARY and metric not in _GOALS:
        raise EvalError(f"metric={metric!r} has no better direction; bound it with at_most instead")
    name = canonical("metric", metric, _GOALS)
    gain = pl.col(name) if METRICS[name].higher_is_better else -pl.col(name)
    return Goal(gain, _bounds("at_least", at_least, 1) + _bounds("at_most", at_most, -1))


def _bounds(option: str, bounds: Mapping[str, float] | None, sign: int) -> list[pl.Expr]:
    if bounds is not None and not isinstance(bounds, Mapping):
        raise EvalError(f"{option} got {bounds!r}; pass a mapping such as {{'precision': 0.9}}")
    tests = []
    for key, value in (bounds or {}).items():
        name = canonical(option, key, _COLUMNS)
        bound = sign * number_in(f"{option}[{key!r}]", value, -math.inf, math.inf, "[]")
        # A sum of weights or costs that meets its bound may round to just beyond it.
        slack = 0 if name == "threshold" or math.isinf(bound) else _TIE * abs(bound)
        tests.append(sign * pl.col(name) >= bound - slack)
    return tests
