"""Cost against the threshold."""

from __future__ import annotations

import math
from typing import Any

import polars as pl

import polars_eval as pe
from polars_eval._core.cells import CELLS
from polars_eval._core.columns import IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval.plot._drawing import (
    CELL_TIPS,
    COUNT,
    GREY,
    Chart,
    alt,
    arrange,
    axis,
    colour,
    curve,
    tooltips,
)
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names
from polars_eval.plot._traces import Trace, traces

_TIPS = CELL_TIPS | {"total_cost": ("Total cost", COUNT)}
_BEST = ("threshold", *CELLS, "total_cost")
_SPENT = pl.col("total_cost")


def cost(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Chart:
    """Draw the total cost at every threshold, and mark the cheapest.

    Parameters
    ----------
    y_true, y_score, tp_cost, fp_cost, fn_cost, tn_cost, resolution, pos_label, weight, by
        As in `thresholds`. With no cost option, every error costs 1. The dashed line is the cost
        of flagging nothing. The axis stops at about twice the cost of the cheaper constant rule.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "y_score: 1 at 0.4" in df.eval.plot.cost(fp_cost=1, fn_cost=10).to_json()
    True
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    options: dict[str, Any] = {
        "tp_cost": tp_cost,
        "fp_cost": fp_cost,
        "fn_cost": fn_cost,
        "tn_cost": tn_cost,
        "resolution": resolution,
        "pos_label": pos_label,
        "weight": weight,
        "by": panels.by,
    }
    # Lazily, so that the glossary is never computed.
    source: Any = frame.lazy() if isinstance(frame, pl.DataFrame) else frame

    def compute(model: IntoColumn) -> AnyFrame:
        steps = pe.thresholds(source, y_true, model, **options)
        steps = steps.select(*panels.keys, "threshold", *CELLS, "total_cost", x="threshold")
        best = eager(pe.best_threshold(source, y_true, model, metric="total_cost", **options))
        chosen = best.select(*panels.keys, best="threshold").lazy()
        # Thinning goes by `y`, and need not spend its points above the top of the chart.
        reach = panels.groups.over(_ceiling(2))
        whole = eager(steps).with_columns(y=pl.min_horizontal(_SPENT, reach))
        return panels.groups.join(whole.lazy(), chosen)

    at_best = pl.col("threshold") == pl.col("best")
    summaries = [pl.col(name).filter(at_best).last().alias(f"best_{name}") for name in _BEST]
    summaries += [_SPENT.first().alias("idle"), _ceiling(1).alias("ceiling")]
    found = traces(y_score, panels, compute, summaries, _cheapest, stairs=True)
    drawn = [(trace.title, _layers(trace, models)) for trace in found]
    size = (440, 300) if len(drawn) == 1 else (240, 200)
    return arrange(drawn, "Cost by threshold, with the cheapest marked", size=size)


def _ceiling(room: float) -> pl.Expr:
    """Where to cut the axis, since one extreme can cost so much that it flattens the optimum."""
    constant = pl.min_horizontal(_SPENT.first(), _SPENT.last())
    margin = pl.max_horizontal(constant.abs(), constant - _SPENT.min())
    return pl.when(margin > 0).then(constant + room * margin).otherwise(_SPENT.max())


def _cheapest(row: dict[str, float | None]) -> str:
    threshold, spent = row["best_threshold"], row["best_total_cost"]
    if threshold is None or spent is None:
        return ""
    where = "flagging nothing" if threshold == math.inf else f"at {threshold:.4g}"
    return f": {spent:,.0f} {where}" if abs(spent) >= 1000 else f": {spent:.4g} {where}"


def _layers(trace: Trace, models: list[str]) -> list[Any]:
    x = alt.X("x:Q", title="Threshold", scale=alt.Scale(zero=False), axis=axis(tickCount=5))
    top, peak = (
        max(each.drop_nulls(), default=0)
        for each in (trace.summary["ceiling"], trace.points["total_cost"])
    )
    scale = alt.Scale(domainMax=top) if top < peak else alt.Scale()
    y = alt.Y("total_cost:Q", title="Total cost", scale=scale, axis=axis(tickCount=5))
    color = colour(models, trace.legends)
    points = trace.points.drop("best", "y")
    best = trace.summary.select("model", "legend", **{name: f"best_{name}" for name in _BEST})
    # An optimum at an infinite threshold is marked at that end of the axis.
    scores = points["x"].to_list()
    best = best.with_columns(
        pl.col("threshold").cast(pl.String),
        x=pl.col("threshold").clip(min(scores, default=None), max(scores, default=None)),
    ).filter(pl.col("x").is_finite())
    idle = alt.Chart(trace.summary.select(total_cost=pl.col("idle").drop_nulls().unique().sort()))
    rule = idle.mark_rule(color=GREY, strokeDash=[4, 4], tooltip="Flagging nothing")
    marks = alt.Chart(best).mark_point(size=90, fill="white", strokeWidth=2.5, opacity=1)
    return [
        rule.encode(y),
        *curve(points, x, y, color, _TIPS, clip=top < peak),
        marks.encode(x, y, color, tooltip=tooltips({"model": ("Cheapest for", None), **_TIPS})),
    ]
