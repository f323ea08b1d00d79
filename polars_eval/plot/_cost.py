"""Cost against the threshold."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_eval._docstrings import described
from polars_eval._inputs.columns import IntoColumn, IntoColumns, IntoNumber, Label
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._metrics.registry import CELLS
from polars_eval._verbs.thresholds import best_threshold, thresholds
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame
from polars_eval.plot._traces import ScoreTally, Trace, by_panel, tally_scores, trace, written

_TIPS = draw.CELL_TIPS | {"total_cost": ("Total cost", draw.COUNT)}
_BEST = ("threshold", *CELLS, "total_cost")
_SPENT = pl.col("total_cost")
_CONSTANT = pl.min_horizontal(_SPENT.first(), _SPENT.last())


@described()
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
    count: IntoColumn | None = None,
    costs: CostTable | None = None,
) -> Chart:
    """Draw the total cost at every threshold, and mark the cheapest.

    With no cost option, every error costs 1. A table of `costs` must have two classes. The dashed
    line is the cost of flagging nothing or everything, whichever is less. The axis stops at about
    twice that.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "y_score: 1 at 0.4" in df.eval.plot.cost(fp_cost=1, fn_cost=10).to_json()
    True
    """
    options = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"weight": weight, "count": count}
    options |= {"costs": costs, "pos_label": pos_label}
    each = tally_scores(frame, y_true, y_score, by, resolution, **options)
    return draw_cost([trace_cost(scores, cheapest(scores)) for scores in each])


def cheapest(scores: ScoreTally) -> pl.DataFrame:
    return best_threshold(scores.steps, scores.prices, "total_cost").collect()


def trace_cost(scores: ScoreTally, best: pl.DataFrame) -> Trace:
    """Trace the cost, with the summary `constant`: that of the cheaper constant rule."""
    keys, groups = scores.panels.keys, scores.panels.groups
    costs = thresholds(scores.steps, scores.prices).select(*keys, *_BEST, x="threshold").collect()
    # Neither thinning nor the axis need spend room on the curve's ends above the top of the chart.
    top, row = groups.over(_ceiling(2)), groups.over(pl.int_range(pl.len()))
    capped = costs.with_columns(y=pl.min_horizontal(_SPENT, top), row=row)
    seen = pl.col("row").filter(pl.col("y") == _SPENT)
    near = pl.col("row").is_between(groups.over(seen.min()) - 1, groups.over(seen.max()) + 1)
    capped = capped.with_columns(x=pl.when(near).then("x")).drop("row")
    marked = best.select(*keys, best="threshold", rounded=scores.rounded(best["threshold"]))
    whole = groups.join(capped.lazy(), marked.lazy())
    at_best = pl.col("threshold") == pl.col("best")
    summaries = [pl.col(name).filter(at_best).last().alias(f"best_{name}") for name in _BEST]
    summaries += [
        pl.col("rounded").first().alias("best_rounded"),
        (_SPENT.first() <= _SPENT.last()).alias("is_idle"),
        _CONSTANT.alias("constant"),
        _ceiling(1).alias("ceiling"),
    ]
    # A threshold flags the same rows as the lowest score that reaches it.
    return trace(scores, whole, summaries, _legend, stairs="to_next")


def draw_cost(traces: Sequence[Trace]) -> Chart:
    drawn = [(title, _layers(own)) for title, own in by_panel(traces)]
    return draw.arrange(drawn, "Cost by threshold, with the cheapest marked", draw.WIDE)


def _ceiling(room: float) -> pl.Expr:
    """Where to cut the axis, since one extreme can cost so much that it flattens the optimum."""
    margin = pl.max_horizontal(_CONSTANT.abs(), _CONSTANT - _SPENT.min())
    return pl.when(margin > 0).then(_CONSTANT + room * margin).otherwise(_SPENT.max())


def _legend(row: dict[str, float | None]) -> str:
    threshold, spent = row["best_rounded"], row["best_total_cost"]
    if threshold is None or spent is None:
        return ""
    where = "flagging nothing" if threshold == math.inf else f"at {written(threshold)}"
    return f": {spent:,.0f} {where}" if abs(spent) >= 1000 else f": {spent:.4g} {where}"


def _layers(own: Trace) -> list[Any]:
    # Under the tooltip's title, the unrounded position would replace it in a mark's description.
    ticks = draw.number_axis(title="Threshold", tickCount=5)
    x = alt.X("x:Q", title="position", scale=alt.Scale(zero=False), axis=ticks)
    top = max(own.summary["ceiling"].drop_nulls(), default=0)
    peak = max(own.points["total_cost"].drop_nulls(), default=0)
    scale = alt.Scale(domainMax=top) if top < peak else alt.Scale()
    y = alt.Y("total_cost:Q", title="Total cost", scale=scale, axis=draw.number_axis(tickCount=5))
    color = draw.colour(own.models, own.legends)
    points = own.points.drop("best", "rounded", "y")
    at_best = {name: f"best_{name}" for name in _BEST}
    best = own.summary.select("model", "legend", "best_rounded", **at_best)
    # An optimum at an infinite threshold is marked at that end of the axis.
    scores = points["x"].to_list()
    best = best.with_columns(
        threshold=pl.col("best_rounded").cast(pl.String),
        x=pl.col("threshold").clip(min(scores, default=None), max(scores, default=None)),
    ).filter(pl.col("x").is_finite())
    marks = alt.Chart(best).mark_point(size=90, fill="white", strokeWidth=2.5, opacity=1)
    tips = draw.tooltips({"model": ("Cheapest for", None), **_TIPS}, best)
    curve = draw.curve(points, x, y, color, _TIPS, clip=top < peak)
    return [*_constant_rule(own.summary, y), *curve, marks.encode(x, y, color, tooltip=tips)]


def _constant_rule(summary: pl.DataFrame, y: alt.Y) -> list[Any]:
    """Draw and name the cost without a model. Models that left out other rows each have one."""
    flagged = pl.when("is_idle").then(pl.lit("nothing")).otherwise(pl.lit("everything"))
    costs = summary.select(total_cost="constant", text="Flagging " + flagged).drop_nulls()
    base = alt.Chart(costs.unique().sort("total_cost", descending=True)).encode(y)
    rule = base.mark_rule(color=draw.GREY, strokeDash=[4, 4]).encode(tooltip="text:N")
    highest = base.transform_window(place="row_number()").transform_filter("datum.place == 1")
    name = highest.mark_text(color="#52606d", dy=-7, aria=False)
    return [rule, name.encode(text="text:N")]
