"""A metric along time, with its alarms."""

from typing import Any

import polars as pl

from polars_eval._api import monitoring
from polars_eval._api.call import engine_for
from polars_eval._api.requests import output_column
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Renamed
from polars_eval._inputs.scores import Y_PRED
from polars_eval._options import as_list
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import COUNT, RATE, Chart, alt
from polars_eval.plot._intervals import measure_of
from polars_eval.plot._panels import AnyFrame, Panels, caption, eager, model_names

MOST_PERIODS = 5000
"""In one panel, over all its models. Altair takes no more."""
_ALARM = "#b3001b"
_TIPS = {
    "when": ("Period", None),
    "legend": ("Model", None),
    "estimate": ("Estimate", RATE),
    "ci_low": ("Lower limit", RATE),
    "ci_high": ("Upper limit", RATE),
    "bound": ("Bound", RATE),
    "evidence": ("Evidence", ".3~g"),
    "alarm": ("Alarm", None),
    "n": ("Count", COUNT),
    "n_dropped": ("Left out", COUNT),
}


@described(like=monitoring.monitor)
def monitor(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    period: IntoColumn,
    tolerance: float,
    metric: str = "error_rate",
    by: IntoColumns | None = None,
    **options: Any,
) -> Chart:
    """Draw a metric along time, with its limits, its bound and any alarm, a panel for each group.

    The bound is dashed, and a red line marks where an alarm was raised.

    Examples
    --------
    >>> df = pl.DataFrame({"day": range(10), "y_true": 1, "y_pred": 1})
    >>> df.eval.plot.monitor(period="day", since=7, tolerance=0.01).title
    'Error rate, with no alarm'
    """
    engine: Any = engine_for(frame)
    y_pred = output_column(engine, y_pred, options.get("threshold"), metric)
    panels, models = Panels.of(by), model_names("y_pred", y_pred)
    when: Any = Renamed(period, "period")
    options |= {"period": when, "tolerance": tolerance, "metric": metric, "by": panels.by}
    table = eager(monitoring.monitor(engine, y_true, as_list(y_pred), **options))
    x, position = _time_axis(table["period"], caption("period", period))
    data = table.with_columns(x=position, when=pl.col("period").cast(pl.String), legend="model")
    measure, parts = measure_of(metric), panels.split(data.drop("period"))
    layers = [(name, _layers(part, x, measure, models)) for name, part in parts]
    verdict = "an alarm" if table["alarm"].any() else "no alarm"
    return draw.arrange(layers, f"{measure}, with {verdict}", draw.WIDE)


def _time_axis(periods: pl.Series, title: str) -> tuple[alt.X, pl.Expr]:
    """Give the axis of the field `x`, and its values. Times are shown as the column has them."""
    period = pl.col("period")
    if periods.dtype.is_numeric():
        ticks = draw.axis(format=".10~r", labelOverlap=True)
        scale = alt.Scale(zero=False, nice=False, padding=8)
        return alt.X("x:Q", title=title, scale=scale, axis=ticks), period.cast(pl.Float64)
    ticks = draw.axis(labelOverlap=True, labelSeparation=6, labelAngle=0)
    if isinstance(periods.dtype, pl.Date | pl.Datetime):
        local = period.cast(pl.Datetime) if periods.dtype == pl.Date else period
        x = alt.X("x:T", title=title, scale=alt.Scale(type="utc", padding=8), axis=ticks)
        return x, local.dt.replace_time_zone(None).dt.epoch("ms")
    scale = alt.Scale(domain=periods.unique().sort().cast(pl.String).to_list())
    return alt.X("x:O", title=title, scale=scale, axis=ticks), period.cast(pl.String)


def _layers(rows: pl.DataFrame, x: alt.X, measure: str, models: list[str]) -> list[Any]:
    if rows.height > MOST_PERIODS:
        text = f"makes {rows.height:,} points and this plot shows {MOST_PERIODS:,}; "
        raise refusal("{argument} " + text + "use longer periods", argument="period")

    def y(field: str) -> alt.Y:
        scale = alt.Scale(zero=False)
        return alt.Y(f"{field}:Q", title=measure, scale=scale, axis=draw.number_axis())

    base, tips = alt.Chart(rows).encode(x, draw.colour(models)), draw.tooltips(_TIPS, rows)
    raised = rows.filter("alarm").unique("legend", keep="first", maintain_order=True)
    return [
        base.mark_line(strokeWidth=1.5).encode(y("estimate")),
        base.mark_area(opacity=0.15).encode(y("ci_low"), y2="ci_high:Q"),
        base.mark_line(strokeDash=[5, 4], strokeWidth=1.5).encode(y("bound")),
        base.mark_circle(size=16, opacity=1).encode(y("estimate"), tooltip=tips),
        alt.Chart(raised).mark_rule(color=_ALARM, strokeWidth=2).encode(x, tooltip=tips),
    ]
