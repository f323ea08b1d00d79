"""Net benefit against the threshold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_eval._api.probabilities import net_benefit
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Label
from polars_eval._inputs.limits import read_at
from polars_eval._options import as_list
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

    Parameters
    ----------
    y_true, y_score, at, pos_label, weight, by, count
        As in `net_benefit`. A model helps where it lies above both grey lines. The axis stops a
        little below 0, since a harmful rule can be endlessly so.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.plot.decision_curve(at=[0.2, 0.5]).layer[1].data["net_benefit"].to_list()
    [0.0, 0.4375]
    """
    draw.require("altair")
    panels, models = Panels.of(by), model_names("y_score", y_score)
    limits = None if at is None else read_at(at, 0, 1)
    if limits and not 2 <= len(limits) <= MOST_POINTS:
        text = f"lists {len(limits):,} threshold(s); a curve takes 2 to {MOST_POINTS:,}"
        raise refusal("{argument} " + text, argument="at")
    source: Any = frame
    options: dict[str, Any] = {"pos_label": pos_label, "weight": weight, "count": count}
    table = net_benefit(source, y_true, as_list(y_score), at=limits, by=panels.by, **options)
    points = eager(table).rename({"model": "legend"}).drop_nulls("net_benefit")
    drawn = [(title, _layers(part, models)) for title, part in panels.split(points)]
    return draw.arrange(drawn, "Decision curve", size=(440, 300) if len(drawn) == 1 else (240, 200))


def _layers(points: pl.DataFrame, models: list[str]) -> list[Any]:
    lowest, highest = (
        points.select(end).item() or 0.0
        for end in (pl.min("net_benefit"), pl.max_horizontal("net_benefit", "treat_all").max())
    )
    size = highest if highest > 0 else abs(lowest) or 1.0
    scale = alt.Scale(
        domain=[-size / 4, size * 1.05] if highest > 0 else [-size, size / 4], nice=False
    )
    ticks = draw.axis(tickCount=5, format="~f")
    x = alt.X("threshold:Q", title="Threshold", scale=alt.Scale(zero=False), axis=ticks)
    y = alt.Y("net_benefit:Q", title="Net benefit", scale=scale, axis=ticks)
    # Models that left out different rows have their own lines for treating all.
    rules = pl.concat(
        points.select("threshold", "legend", net_benefit=benefit, rule=pl.lit(rule))
        for rule, benefit in zip(_DASHES, (pl.col("treat_all"), pl.lit(0.0)), strict=True)
    )
    dashes = alt.StrokeDash(
        "rule:N",
        scale=alt.Scale(domain=list(_DASHES), range=list(_DASHES.values())),
        legend=draw.legend(
            orient="bottom", direction="vertical", symbolStrokeColor=draw.GREY, offset=10
        ),
    )
    guides = alt.Chart(rules).mark_line(color=draw.GREY, strokeWidth=1.2, clip=True)
    base = alt.Chart(points).encode(x, y, draw.colour(models, {model: model for model in models}))
    return [
        guides.encode(x, y, dashes, detail="legend:N"),
        base.mark_line(strokeWidth=2, strokeJoin="round", clip=True),
        base.mark_circle(size=90, fillOpacity=0, clip=True).encode(tooltip=draw.tooltips(_TIPS)),
    ]
