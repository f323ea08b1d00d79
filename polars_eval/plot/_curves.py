"""The ROC, precision-recall and gains curves."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from polars_eval._docstrings import described
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Label
from polars_eval._metrics.ranking import STEPS, Ranking
from polars_eval._options import whole_number
from polars_eval._verbs import curves, score_bins
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame
from polars_eval.plot._thinning import thin
from polars_eval.plot._traces import (
    ScoreTally,
    Trace,
    by_panel,
    for_one_score,
    tally_curves,
    tally_scores,
    trace,
)

_ROC_PLACE = {"fpr": "x", "tpr": "y"}


@described()
def roc(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns | Mapping[Any, IntoColumn] = "y_score",
    *,
    hull: bool = False,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
) -> Chart:
    """Draw the ROC curve beside the chance line, with each model's AUC in the legend.

    Models overlay, and groups make panels.

    Parameters
    ----------
    y_score
        ... Or one model's score for each class, as a column of lists or a mapping from each class
        to its column, for a curve of each class against the rest.
    hull
        Also draw the convex hull of all the models: the best that mixing them can do.
    labels
        The class of each position, where `y_score` is a column of lists.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "y_score: AUC 0.750" in df.eval.plot.roc().to_json()
    True
    """
    options = {"resolution": resolution, "pos_label": pos_label, "weight": weight, "count": count}
    traces, corners = [], []
    for scores in tally_curves(frame, y_true, y_score, by, labels, **options):
        if hull and scores.is_class:
            raise for_one_score("hull")
        traces.append(trace_roc(scores, resolution))
        if hull:
            corners.append(curves.possible_corners(scores.steps).collect().lazy())
    return draw_roc(traces, corners)


def trace_roc(scores: ScoreTally, resolution: int | None = None) -> Trace:
    whole, area = curves.roc(scores.steps).rename(_ROC_PLACE), STEPS.auc().alias("area")
    return trace(scores, whole, [area], lambda row: _area("AUC", row["area"], resolution))


def draw_roc(traces: Sequence[Trace], corners: Sequence[pl.LazyFrame] = ()) -> Chart:
    """Draw the curves, and the hull of any models' possible `corners`."""
    panels, hulls = traces[0].panels, {}
    if corners:
        hull = curves.roc_hull(pl.concat(corners, how="vertical_relaxed"), panels.groups)
        thinned = thin(hull.collect().rename(_ROC_PLACE), panels.groups)
        hulls = dict(panels.split(thinned.select(*panels.keys, "x", "y")))
    x, y = draw.unit_axes("False positive rate", "True positive rate")
    tips = draw.CELL_TIPS | {
        "y": ("True positive rate", draw.RATE),
        "x": ("False positive rate", draw.RATE),
    }
    drawn = []
    for title, own in by_panel(traces):
        inside = len(traces) <= 4 and max(map(len, own.legends.values()), default=0) <= 28
        color = draw.colour(own.models, own.legends, "bottom-right" if inside else "bottom")
        layers = [draw.guide(x, y, "Chance"), *draw.curve(own.points, x, y, color, tips)]
        if title in hulls:
            outline = alt.Chart(hulls[title].with_row_index("order")).mark_line(
                color=draw.INK, strokeWidth=1, strokeDash=[2, 2], tooltip="Convex hull"
            )
            layers.insert(2, outline.encode(x, y, order="order:Q"))
        drawn.append((title, layers))
    return draw.arrange(drawn, "ROC curve, with its convex hull dotted" if corners else "ROC curve")


@described(like=roc)
def pr(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns | Mapping[Any, IntoColumn] = "y_score",
    *,
    resolution: int | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
    labels: Sequence[Label] | None = None,
) -> Chart:
    """Draw precision against recall, in the steps whose area is the average precision.

    The dashed line is the prevalence, the precision of chance.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> "average precision 0.833" in df.eval.plot.pr().to_json()
    True
    """
    options = {"resolution": resolution, "pos_label": pos_label, "weight": weight, "count": count}
    each = tally_curves(frame, y_true, y_score, by, labels, **options)
    return draw_pr([trace_pr(scores, resolution) for scores in each])


def trace_pr(scores: ScoreTally, resolution: int | None = None) -> Trace:
    # The curve's first point flags nothing, and has no precision to add.
    area = Ranking(*(pl.col(cell).slice(1) for cell in ("tp", "fp"))).average_precision()
    return trace(
        scores,
        curves.pr(scores.steps).rename({"recall": "x", "precision": "y"}),
        [area.alias("area"), pl.col("y").last().alias("prevalence")],
        lambda row: _area("average precision", row["area"], resolution),
        stairs="from_previous",
    )


def draw_pr(traces: Sequence[Trace]) -> Chart:
    x, y = draw.unit_axes("Recall", "Precision")
    tips = draw.CELL_TIPS | {"y": ("Precision", draw.RATE), "x": ("Recall", draw.RATE)}
    drawn = []
    for title, own in by_panel(traces):
        levels = own.summary["prevalence"].drop_nulls().round(3).unique().sort()
        chance = [draw.guide(x, y, "Chance", heights=(level, level)) for level in levels]
        lines = draw.curve(own.points, x, y, draw.colour(own.models, own.legends), tips)
        drawn.append((title, [*chance, *lines]))
    return draw.arrange(drawn, "Precision and recall")


@described()
def gains(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 200,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Chart:
    """Draw the share of positives found against the share of rows flagged.

    The dashed line is chance.

    Parameters
    ----------
    bins
        The number of quantiles of the scores. Tied scores stay in the bin where they begin.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 1, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.plot.gains(bins=4).title
    'Cumulative gains'
    """
    each = tally_scores(frame, y_true, y_score, by, pos_label=pos_label, weight=weight, count=count)
    return draw_gains([trace_gains(scores, whole_number("bins", bins, 1)) for scores in each])


def trace_gains(scores: ScoreTally, bins: int = 200) -> Trace:
    keys, over = scores.panels.keys, scores.panels.groups.over
    running = {"flagged": over(pl.cum_sum("count")), "tp": over(pl.cum_sum("positives"))}
    table = score_bins.gains(scores.steps, bins).collect()
    points = table.select(*keys, "threshold", "lift", x="depth", y="gain", **running)
    first = points.filter(over(pl.int_range(pl.len())) == 0)
    origin = first.with_columns(pl.col("x", "y", *running) * 0, threshold=math.inf, lift=None)
    whole = pl.concat([origin, points], how="vertical_relaxed")
    return trace(scores, whole.lazy(), [pl.len()], lambda _: "")


def draw_gains(traces: Sequence[Trace]) -> Chart:
    x, y = draw.unit_axes("Share of rows flagged, highest scores first", "Share of positives found")
    tips = {
        "threshold": ("Threshold", None),
        "flagged": ("Flagged", draw.COUNT),
        "tp": ("Positives found", draw.COUNT),
        "x": ("Share of rows", draw.RATE),
        "y": ("Share of positives", draw.RATE),
        "lift": ("Lift", draw.RATE),
    }
    drawn = []
    for title, own in by_panel(traces):
        lines = draw.curve(own.points, x, y, draw.colour(own.models, own.legends), tips)
        drawn.append((title, [draw.guide(x, y, "Chance"), *lines]))
    return draw.arrange(drawn, "Cumulative gains")


def _area(name: str, value: float | None, resolution: int | None) -> str:
    if value is None:
        return f": {name} undefined"
    return f": {name} {'' if resolution is None else 'about '}{value:.3f}"
