"""Net benefit against the threshold."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import polars as pl

from polars_eval._api import probabilities
from polars_eval._api.requests import ask_for_scores, with_thresholds_on_grid
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.bounds import read_at
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Label
from polars_eval._inputs.kinds import ByScore
from polars_eval._options import as_list
from polars_eval._verbs.curves import PERCENTS, net_benefit
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names
from polars_eval.plot._thinning import MOST_POINTS

_TIPS = {
    "legend": ("Model", None),
    "threshold": ("Threshold", draw.RATE),
    "net_benefit": ("Net benefit", ".4~r"),
    "treat_all": ("Of treating all", ".4~r"),
    "tp": draw.CELL_TIPS["tp"],
    "fp": draw.CELL_TIPS["fp"],
}
_DASHES = {"Treat all": [4, 4], "Treat none": [1, 0]}


@described(like=probabilities.net_benefit)
def decision_curve(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    at: Sequence[float] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Chart:
    """Draw the net benefit at each threshold, beside treating all rows and treating none.

    A model helps where it lies above both grey lines. The axis stops a little below 0, since a
    harmful rule can be endlessly so.

    Parameters
    ----------
    at
        ... They get tooltips, and the line is computed between them too.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.plot.decision_curve(at=[0.2, 0.5]).layer[-1].data["net_benefit"].to_list()
    [0.0, 0.4375]
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    limits = PERCENTS if at is None else read_at(at, 0, 1)
    if not 2 <= len(limits) <= MOST_POINTS:
        text = f"lists {len(limits):,} threshold(s); a curve takes 2 to {MOST_POINTS:,}"
        raise refusal("{argument} " + text, argument="at")
    source: Any = frame
    options: dict[str, Any] = {"pos_label": pos_label, "weight": weight, "count": count}
    fine = _subdivided(limits)
    options |= {"by": panels.by, "probabilities_for": "net_benefit"}
    call = ask_for_scores(source, ByScore(at=fine), y_true, as_list(y_score), **options)
    table = eager(with_thresholds_on_grid(call, limits).run(partial(net_benefit, at=fine)))
    points = table.rename({"model": "legend"}).drop_nulls("net_benefit")
    drawn = [(title, _layers(part, models, limits)) for title, part in panels.split(points)]
    return draw.arrange(drawn, "Decision curve", draw.WIDE)


def _subdivided(limits: Sequence[float]) -> tuple[float, ...]:
    """Add thresholds about a pixel apart, since the net benefit bends, and jumps at each score."""
    spare, fine = (MOST_POINTS - len(limits)) / (limits[-1] - limits[0]), set(limits)
    for low, high in pairwise(limits):
        parts = 1 + int(spare * (high - low))
        fine |= {low + (high - low) * part / parts for part in range(parts)}
    return tuple(sorted(fine))


def _layers(points: pl.DataFrame, models: list[str], limits: Sequence[float]) -> list[Any]:
    lowest = points.select(pl.min("net_benefit")).item() or 0.0
    highest = points.select(pl.max_horizontal("net_benefit", "treat_all").max()).item() or 0.0
    depth = abs(lowest) or 1.0
    domain = [-highest / 4, highest * 1.05] if highest > 0 else [-depth, depth / 4]
    scale = alt.Scale(domain=domain, nice=False)
    ticks = draw.axis(tickCount=5, format="~f")
    x = alt.X("threshold:Q", title="Threshold", scale=alt.Scale(zero=False), axis=ticks)
    y = alt.Y("net_benefit:Q", title="Net benefit", scale=scale, axis=ticks)
    # Models that left out different rows have their own lines for treating all.
    treat_all = points.select("threshold", "legend", net_benefit="treat_all")
    treat_all = treat_all.with_columns(rule=pl.lit("Treat all"))
    ends = treat_all.filter(pl.col("threshold").is_in([limits[0], limits[-1]]))
    rules = pl.concat([treat_all, ends.with_columns(net_benefit=0.0, rule=pl.lit("Treat none"))])
    key = draw.legend(orient="bottom", direction="vertical", symbolStrokeColor=draw.GREY, offset=10)
    dashes = alt.StrokeDash("rule:N", scale=draw.fixed_scale(_DASHES), legend=key)
    guides = alt.Chart(rules).mark_line(color=draw.GREY, strokeWidth=1.2, clip=True)
    color, tips = draw.colour(models), draw.tooltips(_TIPS, points)
    line = alt.Chart(points.select("legend", "threshold", "net_benefit"))
    targets = alt.Chart(points.filter(pl.col("threshold").is_in(limits))).encode(x, y, color)
    return [
        guides.encode(x, y, dashes, detail="legend:N"),
        line.mark_line(strokeWidth=2, strokeJoin="round", clip=True).encode(x, y, color),
        targets.mark_circle(size=90, fillOpacity=0, clip=True).encode(tooltip=tips),
    ]
