"""The parts that every chart shares: colours, axes, tooltips and the layout of panels."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl


def require(module: str) -> Any:
    """Import a library of the `plot` extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"plots and reports need {module}; install the plot extra, "
            'with pip install ".[plot]" in a clone of polars-eval, or run '
            "pip install altair vl-convert-python jinja2"
        ) from error


class _Altair:
    """Stands in for the module, which takes a second to load and may not be installed."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # doctest and other tools probe every global
            raise AttributeError(name)
        return getattr(require("altair"), name)


if TYPE_CHECKING:
    import altair as alt
else:
    alt = _Altair()

__all__ = ["alt"]

Chart: TypeAlias = "alt.LayerChart | alt.ConcatChart"

# Okabe and Ito's colours, which stay distinct to colour-blind readers, then four darker ones.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#5b3a91", "#7a4b1d", "#222222", "#8a8a00"),
)
INK, GREY = "#1f2933", "#8a929c"
_AXIS: dict[str, Any] = {
    "domain": False,
    "gridColor": "#e8ebef",
    "tickColor": "#cdd3da",
    "labelColor": "#52606d",
    "labelFontSize": 11,
    "labelLimit": 220,
    "titleColor": INK,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
    "titlePadding": 8,
}
_WITH_LEGEND = ("color", "fill", "strokeDash")
COUNT, RATE = ",.10~r", ".4~f"
CELL_TIPS = {
    "threshold": ("Threshold", None),
    "tp": ("True positives", COUNT),
    "fp": ("False positives", COUNT),
    "fn": ("False negatives", COUNT),
    "tn": ("True negatives", COUNT),
}
Tips: TypeAlias = Mapping[str, tuple[str, str | None]]
"""For each field of a tooltip, its title and its number format, or None for text."""


def tooltips(tips: Tips) -> list[alt.Tooltip]:
    return [
        alt.Tooltip(f"{field}:Q", title=title, format=form)
        if form
        else alt.Tooltip(f"{field}:N", title=title)
        for field, (title, form) in tips.items()
    ]


def axis(**own: Any) -> alt.Axis:
    """Style an axis itself: Altair will not combine charts that are styled through `config`."""
    return alt.Axis(**_AXIS, **own)


def number_axis(**own: Any) -> alt.Axis:
    """Style an axis of any size of number: in full, and leaving out labels that would touch."""
    return axis(format=COUNT, labelOverlap=True, labelSeparation=6, **own)


def legend(**own: Any) -> alt.Legend:
    return alt.Legend(title=None, labelFontSize=12, labelColor=INK, labelLimit=420, **own)


def unit_axes(x: str, y: str) -> tuple[alt.X, alt.Y]:
    """Encode the fields `x` and `y` from 0 to 1, under the given titles."""
    scale, ticks = alt.Scale(domain=[0, 1]), axis(tickCount=5, format=".1~f")
    return (
        alt.X("x:Q", title=x, scale=scale, axis=ticks),
        alt.Y("y:Q", title=y, scale=scale, axis=ticks),
    )


def colour(models: Sequence[str], legends: Mapping[str, str], orient: Any = "bottom") -> alt.Color:
    """Colour the field `legend` by model, so that a model has one colour in every panel."""
    shown = [model for model in models if model in legends]
    return alt.Color(
        "legend:N",
        scale=alt.Scale(
            domain=[legends[model] for model in shown],
            range=[COLOURS[models.index(model)] for model in shown],
        ),
        legend=legend(
            orient=orient, direction="vertical", symbolType="stroke", symbolStrokeWidth=3, offset=10
        ),
    )


def guide(points: Sequence[tuple[float, float]], x: alt.X, y: alt.Y, meaning: str) -> Any:
    """Draw a dashed line of reference, such as chance."""
    data = pl.DataFrame(points, {"x": pl.Float64, "y": pl.Float64}, orient="row")
    line = alt.Chart(data).mark_line(color=GREY, strokeDash=[4, 4], strokeWidth=1, tooltip=meaning)
    return line.encode(x, y, description=alt.value(meaning))


def curve(
    points: pl.DataFrame, x: alt.X, y: alt.Y, color: alt.Color, tips: Tips, *, clip: bool = False
) -> list[Any]:
    """Draw thinned curves, with an unseen target for the pointer on each threshold."""
    # JSON has no infinity, and a number format could round a threshold past a score.
    data = points.with_columns(pl.col("threshold").cast(pl.String)).with_row_index("order")
    base = alt.Chart(data).encode(x, y, color)
    line = base.mark_line(strokeWidth=2, strokeJoin="round", clip=clip).encode(order="order:Q")
    targets = base.transform_filter("datum.reachable").mark_circle(
        size=90, fillOpacity=0, clip=clip
    )
    return [line, targets.encode(tooltip=tooltips({"model": ("Model", None), **tips}))]


def arrange(
    panels: Sequence[tuple[str, Sequence[Any]]],
    title: str,
    *,
    size: tuple[int, int] | None = None,
    share_y: bool = False,
) -> Chart:
    """Layer each panel's parts and lay the panels out three to a row."""
    width, height = size or ((340, 340) if len(panels) == 1 else (240, 240))
    layered = [_layered(layers).properties(width=width, height=height) for _, layers in panels]
    chart: Chart = layered[0]
    if any(name for name, _ in panels):
        for each, (name, _) in zip(layered, panels, strict=True):
            each.title = alt.Title(name, fontSize=12, anchor="middle", frame="group", limit=width)
        chart = alt.ConcatChart(concat=layered, columns=2 if len(panels) == 4 else 3, spacing=24)
        chart = chart.resolve_scale(y="shared" if share_y else "independent")
    chart.title = title
    return chart


def _layered(layers: Sequence[Any]) -> alt.LayerChart:
    """Layer some parts, with scales and legends that stay theirs beside any other chart.

    Vega-Lite merges the scales of neighbouring charts, unless each chart's layers keep their own.
    So they do, and only the first layer that has a legend shows it.
    """
    own = [layer.copy(deep=["encoding"]) for layer in layers]
    for channel in _WITH_LEGEND:
        for layer in [each for each in own if each.encoding[channel] is not alt.Undefined][1:]:
            layer.encoding[channel] = layer.encoding[channel].legend(None)
    apart = dict.fromkeys((*_WITH_LEGEND, "yOffset"), "independent")
    return alt.LayerChart(layer=own, resolve={"scale": apart})
