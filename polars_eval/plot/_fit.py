"""Training and test error against complexity or training size."""

from __future__ import annotations

from typing import Any

import polars as pl

from polars_eval._api import baselines
from polars_eval._api.requests import output_column
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns
from polars_eval._inputs.defaults import Y_PRED
from polars_eval._options import as_list
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, eager, label_of, model_names, opened

_MOST_SETTINGS = 150
_LINES = {"test_error": "test", "train_error": "training", "baseline_error": "baseline"}
_DASHES = {"test": [1, 0], "training": [5, 3], "baseline": [1, 3]}
_TIPS = {
    "legend": ("Model", None),
    "setting": ("At", None),
    "train_error": ("Training error", draw.RATE),
    "test_error": ("Test error", draw.RATE),
    "train_balanced_error": ("Balanced training error", draw.RATE),
    "test_balanced_error": ("Balanced test error", draw.RATE),
    "ci_low": ("Gap, lower limit", draw.RATE),
    "ci_high": ("Gap, upper limit", draw.RATE),
    "n_clusters": ("Clusters", draw.COUNT),
    "verdict": ("Verdict", None),
}


def fit(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    x: IntoColumn | None = None,
    by: IntoColumns | None = None,
    **options: Any,
) -> Chart:
    """Draw training and test error against a model's complexity or its training size.

    Parameters
    ----------
    x
        The column that says which depth, size or other setting made a row's prediction. By
        default the first of `by`.
    y_true, y_pred, by, **options
        As in `fit_check`, whose verdict and limits are in each tooltip, with the balanced errors
        if `details` is set.

    Examples
    --------
    >>> df = pl.DataFrame({"depth": [1, 1, 9, 9], "split": ["train", "test"] * 2})
    >>> df = df.with_columns(y_true=1, y_pred=pl.Series([0, 0, 1, 0]))
    >>> df.eval.plot.fit(x="depth").title
    'Training and test error'
    """
    draw.require("altair")
    specs = as_list(x) + as_list(by)
    if not specs:
        raise refusal("fit needs a column of complexity or training size; name it with {x=}")
    engine = opened(frame)
    y_pred = output_column(engine, y_pred, options.get("threshold"))
    setting, models = Panels.of(specs[0]), model_names("y_pred", y_pred)
    panels = Panels.of(specs[1:])
    keys = [*panels.by, setting.by[0].alias("x")]
    table = eager(baselines.fit_check(engine, y_true, as_list(y_pred), by=keys, **options))
    setting.limit(table.select(by_0="x"), _MOST_SETTINGS)
    settings = pl.Series("setting", [label_of(value) for value in table["x"]], pl.String)
    table = table.with_columns(settings, legend="model")
    along = _axis(table["x"], settings, setting.names[0])
    table = table.cast({"x": pl.Float64}) if _measurable(table["x"]) else table.drop("x")
    drawn = [(title, _layers(part, along, models)) for title, part in panels.split(table)]
    size = (440, 300) if len(drawn) == 1 else (240, 200)
    return draw.arrange(drawn, "Training and test error", size=size, share_y=True)


def _measurable(values: pl.Series) -> bool:
    """Tell whether every setting is a finite number. Null often stands for "no limit"."""
    if not values.dtype.is_numeric() or values.is_empty() or values.has_nulls():
        return False
    return values.cast(pl.Float64).is_finite().all()


def _axis(values: pl.Series, settings: pl.Series, title: str) -> alt.X:
    """Space numbers by size, on a log scale if they span decades, and anything else evenly."""
    if not _measurable(values):
        order = settings.gather(values.arg_sort(nulls_last=True)).unique(maintain_order=True)
        ticks = draw.axis(title=title, labelAngle=0)
        return alt.X(
            "setting:O", title="Setting", scale=alt.Scale(domain=order.to_list()), axis=ticks
        )
    numbers = values.cast(pl.Float64).unique().sort().to_list()
    decades = numbers[0] > 0 and numbers[-1] / numbers[0] >= 50
    scale = alt.Scale(type="log" if decades else "linear", zero=False, nice=False, padding=12)
    spacing: dict[str, Any] = {"values": numbers} if len(numbers) <= 12 else {"tickCount": 6}
    return alt.X("x:Q", title="Setting", scale=scale, axis=draw.number_axis(title=title, **spacing))


def _layers(table: pl.DataFrame, along: alt.X, models: list[str]) -> list[Any]:
    lines = pl.concat(
        table.with_columns(y=name, rows=pl.lit(rows)) for name, rows in _LINES.items()
    )
    y = alt.Y("y:Q", title="Error rate", axis=draw.axis(tickCount=5))
    dash = alt.StrokeDash(
        "rows:N",
        scale=alt.Scale(domain=list(_DASHES), range=list(_DASHES.values())),
        legend=draw.legend(
            orient="bottom",
            symbolStrokeColor="#52606d",
            symbolStrokeWidth=2,
            symbolSize=500,
        ),
    )
    base = alt.Chart(lines).encode(along, y)
    baseline = base.transform_filter("datum.rows == 'baseline'").mark_line(color=draw.GREY)
    own = base.transform_filter("datum.rows != 'baseline'")
    color = draw.colour(models, {model: model for model in models})
    own = own.encode(color if len(models) > 1 else color.legend(None))
    tips = {name: tip for name, tip in _TIPS.items() if name in table}
    return [
        baseline.encode(dash, detail="legend:N"),
        own.mark_line(strokeWidth=2).encode(dash),
        own.mark_circle(size=40, opacity=1).encode(tooltip=draw.tooltips(tips)),
    ]
