"""The reliability diagram."""

from collections.abc import Sequence
from typing import Any, Literal

import polars as pl

from polars_eval._api import probabilities
from polars_eval._docstrings import described
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Label
from polars_eval._options import as_list, whole_number
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names
from polars_eval.plot._thinning import MOST_POINTS

_TIPS = {
    "legend": ("Model", None),
    "bin_low": ("Scores from", draw.RATE),
    "bin_high": ("Scores to", draw.RATE),
    "count": ("Count", draw.COUNT),
    "x": ("Mean score", draw.RATE),
    "y": ("Share positive", draw.RATE),
    "ci_low": ("Lower limit", draw.RATE),
    "ci_high": ("Upper limit", draw.RATE),
}


@described(like=probabilities.calibration)
def calibration(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    edges: Sequence[float] | None = None,
    level: float | None = None,
    weight_kind: Literal["counts", "importance"] | None = None,
) -> Chart:
    """Draw how often positives occur against their predicted probability.

    Parameters
    ----------
    bins
        The number of bins. Each is one dot, and a larger dot holds more rows.
    strategy
        `"uniform"` for bins of equal width, or `"quantile"` for bins of equally many rows, which
        suit a rare class.
    by
        Columns whose groups each get a panel.
    edges
        The scores at which bins meet, in place of `bins` and `strategy`.
    level
        A confidence, such as 0.95. Each dot then has a bar between its limits.

    Returns
    -------
    An Altair chart, in which the dashed line is perfect. Where all the dots are low, the axes stop
    short of 1. Where most crowd near 0, both have a square-root scale.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 0], "y_score": [0.1, 0.3, 0.6, 0.9]})
    >>> df.eval.plot.calibration(bins=2).layer[1].data["y"].to_list()
    [0.0, 0.5]
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    source: Any = frame
    table = probabilities.calibration(
        source,
        y_true,
        as_list(y_score),
        bins=whole_number("bins", bins, 1, MOST_POINTS),
        strategy=strategy,
        pos_label=pos_label,
        weight=weight,
        count=count,
        by=panels.by,
        edges=edges,
        level=level,
        weight_kind=weight_kind,
    )
    return draw_calibration(eager(table), panels, models)


def draw_calibration(table: pl.DataFrame, panels: Panels, models: list[str]) -> Chart:
    """Draw a result of `calibration` that has the panels' keys and `model`."""
    points = table.rename({"model": "legend", "mean_score": "x", "positive_rate": "y"})
    # Counts differ a thousandfold between bins, so a dot's area follows their fourth root.
    points = points.with_columns(area=15 + 135 * (pl.col("count") / pl.col("count").max()) ** 0.25)
    x, y, top = _axes(points)
    diagonal = pl.DataFrame({"x": [0.0, top], "y": [0.0, top]})
    color = draw.colour(models)
    tips, drawn = draw.tooltips(_TIPS, points), []
    for title, part in panels.split(points):
        base = alt.Chart(part).encode(x, y, color)
        dots = base.mark_circle(opacity=1).encode(alt.Size("area:Q", scale=None), tooltip=tips)
        perfect = draw.guide(x, y, "Perfect calibration").properties(data=diagonal)
        layers = [perfect, base.mark_line(strokeWidth=2), dots]
        if "ci_low" in part:
            bars = alt.Chart(part.with_columns(y="ci_low")).mark_rule(opacity=0.6)
            layers.insert(1, bars.encode(x, y, color, y2="ci_high:Q"))
        drawn.append((title, layers))
    return draw.arrange(drawn, "Calibration")


def _axes(points: pl.DataFrame) -> tuple[alt.X, alt.Y, float]:
    """Give two equal axes on which the dots of a rare class stay apart, and where they end."""
    figures = points.select(pl.selectors.by_name("x", "y", "ci_high", require_all=False))
    highest = max(figures.unpivot()["value"].drop_nulls(), default=0)
    top = 1.1 * highest if 0 < highest < 0.5 else 1.0
    is_crowded = 2 * (points["x"] < top / 8).sum() > points.height
    scale = alt.Scale(domain=[0, top], nice=False, type="sqrt" if is_crowded else "linear")
    ticks, note = draw.axis(tickCount=5, format=".3~p"), ""
    if is_crowded:
        marks = [0, *(float(f"{top * share:.1g}") for share in (0.025, 0.1, 0.25, 0.5, 0.8))]
        ticks, note = draw.axis(values=marks, format=".3~p"), " (square-root scale)"
    x = alt.X("x:Q", title=f"Predicted probability{note}", scale=scale, axis=ticks)
    return x, alt.Y("y:Q", title="Share that were positive", scale=scale, axis=ticks), top
