"""The ROC, precision-recall and gains curves."""

from __future__ import annotations

import math
from typing import Any

import polars as pl

import polars_eval as pe
from polars_eval._core.columns import IntoColumn, IntoColumns, Label, as_list
from polars_eval._scores.auc import STEPS
from polars_eval.plot._drawing import (
    CELL_TIPS,
    COUNT,
    INK,
    RATE,
    Chart,
    alt,
    arrange,
    colour,
    curve,
    guide,
    unit_axes,
)
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names
from polars_eval.plot._thinning import thin
from polars_eval.plot._traces import traces

_DIAGONAL = ((0, 0), (1, 1))


def roc(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    hull: bool = False,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Chart:
    """Draw the ROC curve beside the chance line, with each model's AUC in the legend.

    Parameters
    ----------
    y_true, y_score, resolution, pos_label, weight, by
        As in the verb `roc`. Models overlay, and groups make panels.
    hull
        Also draw the convex hull of all the models: the best that mixing them can do.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "y_score: AUC 0.750" in df.eval.plot.roc().to_json()
    True
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    options: dict[str, Any] = {"pos_label": pos_label, "weight": weight, "by": panels.by}
    source: Any = frame
    place = {"fpr": "x", "tpr": "y"}
    found = list(
        traces(
            y_score,
            panels,
            lambda model: pe.roc(source, y_true, model, resolution=resolution, **options).rename(
                place
            ),
            [STEPS.auc().alias("area")],
            lambda row: _area("AUC", row["area"], resolution),
        )
    )
    hulls = {}
    if hull:
        corners = eager(pe.roc_hull(source, y_true, as_list(y_score), **options)).rename(place)
        hulls = dict(panels.split(thin(corners, panels.groups).select(*panels.keys, "x", "y")))
    x, y = unit_axes("False positive rate", "True positive rate")
    tips = CELL_TIPS | {"y": ("True positive rate", RATE), "x": ("False positive rate", RATE)}
    drawn = []
    for trace in found:
        inside = len(models) <= 4 and max(map(len, trace.legends.values()), default=0) <= 28
        color = colour(models, trace.legends, "bottom-right" if inside else "bottom")
        layers = [guide(_DIAGONAL, x, y, "Chance"), *curve(trace.points, x, y, color, tips)]
        if trace.title in hulls:
            outline = alt.Chart(hulls[trace.title].with_row_index("order")).mark_line(
                color=INK, strokeWidth=1, strokeDash=[2, 2], tooltip="Convex hull"
            )
            layers.insert(2, outline.encode(x, y, order="order:Q"))
        drawn.append((trace.title, layers))
    return arrange(drawn, "ROC curve, with its convex hull dotted" if hull else "ROC curve")


def pr(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Chart:
    """Draw precision against recall, in the steps whose area is the average precision.

    Parameters
    ----------
    y_true, y_score, resolution, pos_label, weight, by
        As in the verb `pr`. The dashed line is the prevalence, the precision of chance.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "average precision 0.833" in df.eval.plot.pr().to_json()
    True
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    options: dict[str, Any] = {"pos_label": pos_label, "weight": weight, "by": panels.by}
    source: Any = frame

    def compute(model: IntoColumn) -> AnyFrame:
        steps: AnyFrame = pe.pr(source, y_true, model, resolution=resolution, **options)
        return steps.rename({"recall": "x", "precision": "y"})

    area = pl.when(pl.col("x").last() > 0).then((pl.col("x").diff() * pl.col("y")).sum())
    found = traces(
        y_score,
        panels,
        compute,
        [area.alias("area"), pl.col("y").last().alias("prevalence")],
        lambda row: _area("average precision", row["area"], resolution),
        stairs=True,
    )
    x, y = unit_axes("Recall", "Precision")
    tips = CELL_TIPS | {"y": ("Precision", RATE), "x": ("Recall", RATE)}
    drawn = []
    for trace in found:
        levels = trace.summary["prevalence"].drop_nulls().round(3).unique().sort()
        chance = [guide(((0, level), (1, level)), x, y, "Chance") for level in levels]
        lines = curve(trace.points, x, y, colour(models, trace.legends), tips)
        drawn.append((trace.title, [*chance, *lines]))
    return arrange(drawn, "Precision and recall")


def gains(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 200,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Chart:
    """Draw the share of positives found against the share of rows flagged.

    Parameters
    ----------
    y_true, y_score, bins, pos_label, weight, by
        As in the verb `gains`. The dashed line is chance.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.plot.gains(bins=4).title
    'Cumulative gains'
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    keys, over = panels.keys, panels.groups.over
    source: Any = frame

    def compute(model: IntoColumn) -> AnyFrame:
        table = pe.gains(
            source, y_true, model, bins=bins, pos_label=pos_label, weight=weight, by=panels.by
        )
        running = {
            "flagged": over(pl.col("count").cum_sum()),
            "tp": over(pl.col("positives").cum_sum()),
        }
        steps = eager(table).select(*keys, "threshold", "lift", x="depth", y="gain", **running)
        first = steps.filter(over(pl.int_range(pl.len())) == 0)
        origin = first.with_columns(pl.col("x", "y", *running) * 0, threshold=math.inf, lift=None)
        return pl.concat([origin, steps], how="vertical_relaxed")

    x, y = unit_axes("Share of rows flagged, highest scores first", "Share of positives found")
    tips = {
        "threshold": ("Threshold", None),
        "flagged": ("Flagged", COUNT),
        "tp": ("Positives found", COUNT),
        "x": ("Share of rows", RATE),
        "y": ("Share of positives", RATE),
        "lift": ("Lift", RATE),
    }
    drawn = []
    for trace in traces(y_score, panels, compute, [pl.len()], lambda _: ""):
        lines = curve(trace.points, x, y, colour(models, trace.legends), tips)
        drawn.append((trace.title, [guide(_DIAGONAL, x, y, "Chance"), *lines]))
    return arrange(drawn, "Cumulative gains")


def _area(name: str, value: float | None, resolution: int | None) -> str:
    if value is None:
        return f": {name} undefined"
    return f": {name} {'' if resolution is None else 'about '}{value:.3f}"
