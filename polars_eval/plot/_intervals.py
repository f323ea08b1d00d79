"""Estimates with their error bars."""

from typing import Any

import polars as pl

from polars_eval._api.call import engine_for
from polars_eval._api.intervals import interval
from polars_eval._api.requests import output_column
from polars_eval._docstrings import described
from polars_eval._inputs.columns import IntoColumn, IntoColumns
from polars_eval._inputs.scores import Y_PRED
from polars_eval._metrics.registry import canonical
from polars_eval._options import as_list
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import COUNT, Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names

MOST_GROUPS = 200
_NUMBER = ",.5~r"
_ACRONYMS = ("auc", "ks", "mcc", "npv", "fpr", "fnr", "fdr")
_TIPS = {
    "row": ("Rows", None),
    "legend": ("Model", None),
    "estimate": ("Estimate", _NUMBER),
    "ci_low": ("Lower limit", _NUMBER),
    "ci_high": ("Upper limit", _NUMBER),
    "n": ("Count", COUNT),
    "method": ("Method", None),
    "n_clusters": ("Clusters", COUNT),
    "threshold": ("Threshold", None),
}


@described(like=interval)
def intervals(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    metric: str = "error_rate",
    level: float = 0.95,
    by: IntoColumns | None = None,
    **options: Any,
) -> Chart:
    """Draw a metric and its confidence interval, a row for each group or model.

    It draws up to 200 groups. Two models' bars may overlap although `compare`, which pairs their
    rows, finds a difference.

    Parameters
    ----------
    metric
        One metric: of predictions such as `"f1"`, of scores such as `"auc"`, or a cost.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1] * 40, "y_pred": [1] * 34 + [0] * 6})
    >>> df.eval.plot.intervals(metric="recall").title
    'Recall, with 95% confidence intervals'
    """
    canonical("metric", metric)  # which refuses a list
    engine: Any = engine_for(frame)
    cuts = (options.get(name) for name in ("threshold", "at_least", "at_most"))
    cut = next((each for each in cuts if each is not None), None)
    y_pred = output_column(engine, y_pred, cut, metric)
    panels, models = Panels.of(by), model_names("y_pred", y_pred)
    table = interval(
        engine, y_true, as_list(y_pred), metric=metric, level=level, by=panels.by, **options
    )
    return draw_intervals(eager(table), panels, models, measure_of(metric), level)


def measure_of(metric: str) -> str:
    """Name a metric for a reader."""
    return metric.upper() if metric in _ACRONYMS else metric.replace("_", " ").capitalize()


def draw_intervals(
    table: pl.DataFrame,
    panels: Panels,
    models: list[str],
    measure: str,
    level: float,
    mark: float | None = None,
) -> Chart:
    """Draw a result of `interval` that has the panels' keys and `model`, and a line at `mark`."""
    panels.limit(table, MOST_GROUPS)
    grouped = bool(panels.keys)
    rows = map(panels.title, table[panels.keys].rows()) if grouped else table["model"]
    data = table.drop(panels.keys).with_columns(
        pl.selectors.by_name("threshold", require_all=False).cast(pl.String),
        row=pl.Series(list(rows), dtype=pl.String),
        legend="model",
    )
    order = data["row"].unique(maintain_order=True).to_list()
    bands = alt.Scale(domain=order, paddingInner=0.35, paddingOuter=0.2)
    y = alt.Y("row:N", title=None, scale=bands, axis=draw.axis(ticks=False, labelPadding=8))
    color = draw.colour(models) if grouped else draw.colour(models).legend(None)
    base = alt.Chart(data).encode(y, color, tooltip=draw.tooltips(_TIPS, data))
    if grouped:
        base = base.encode(alt.YOffset("legend:N", scale=alt.Scale(domain=models)))
    ticks = draw.number_axis(title=measure, tickCount=6)
    scale = alt.Scale(zero=False, padding=12, nice=False)
    estimate = alt.X("estimate:Q", title="position", scale=scale, axis=ticks)
    low = alt.X("ci_low:Q", title="position", axis=ticks)
    bars = base.mark_rule(strokeWidth=2).encode(low, x2="ci_high:Q")
    layers = [bars, base.mark_circle(size=70, opacity=1).encode(estimate)]
    if mark is not None:
        line = alt.Chart(pl.DataFrame({"estimate": [mark]})).mark_rule(color=draw.GREY, aria=False)
        layers.insert(0, line.encode(estimate))
    height = max(len(order), 1) * (16 + 14 * len(models) if grouped else 34)
    title = f"{measure}, with {level * 100:g}% confidence intervals"
    return draw.arrange([("", layers)], title, [(420, height)])
