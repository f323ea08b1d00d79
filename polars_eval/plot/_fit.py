"""Training and test error against complexity or training size, and the learning curve."""

from functools import partial
from typing import Any

import polars as pl

from polars_eval._api import baselines
from polars_eval._api.call import engine_for
from polars_eval._api.requests import output_column
from polars_eval._cross_validation.result import CrossValidation, computed_metric, summarise
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns, given
from polars_eval._inputs.scores import Y_PRED
from polars_eval._options import as_list
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, eager, label_of, model_names

_MOST_SETTINGS = 150
_DASHES = {"test": [1, 0], "validation": [9, 3, 2, 3], "training": [5, 3], "baseline": [1, 3]}
_FOLDS = ["repeat", "fold", "split", "metric", "value"]
_SUMMARY = ["split", "metric", "mean", "std", "n_folds"]
_LINES = {"test_error": "test", "train_error": "training", "baseline_error": "baseline"}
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
    "rows": ("Rows", None),
    "mean": ("Mean", draw.RATE),
    "std": ("Spread between folds", draw.RATE),
    "n_folds": ("Folds", draw.COUNT),
}


@described(like=baselines.fit_check)
def fit(
    frame: AnyFrame | CrossValidation,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    x: IntoColumn | None = None,
    by: IntoColumns | None = None,
    **options: Any,
) -> Chart:
    """Draw training and test error against a model's complexity or its training size.

    Each tooltip has the verdict and limits of `fit_check`, and with `details` the balanced errors.

    Parameters
    ----------
    frame
        Predictions with a `split` column. Given the result of `cross_validate` with `train_sizes`,
        or its `folds` or `summary`, it draws the learning curve of `metric=`, or else of the first.
    x
        The column that says which depth, size or other setting made a row's prediction. By
        default the first of `by`.

    Examples
    --------
    >>> df = pl.DataFrame({"depth": [1, 1, 9, 9], "split": ["train", "test"] * 2})
    >>> df = df.with_columns(y_true=1, y_pred=pl.Series([0, 0, 1, 0]))
    >>> df.eval.plot.fit(x="depth").title
    'Training and test error'
    """
    if (summary := _summary_of(frame)) is not None:
        return _learning_curve(summary, x, **options, **given({"by": by}))
    specs = as_list(x) + as_list(by)
    if not specs:
        raise refusal("fit needs a column of complexity or training size; name it with {x=}")
    engine: Any = engine_for(frame)
    y_pred = output_column(engine, y_pred, options.get("threshold"))
    setting, models = Panels.of(specs[0]), model_names("y_pred", y_pred)
    panels = Panels.of(specs[1:])
    keys = [*panels.by, setting.by[0].alias("x")]
    table = eager(baselines.fit_check(engine, y_true, as_list(y_pred), by=keys, **options))
    table, along = _placed(table.with_columns(legend="model"), setting)
    drawn = [(title, _layers(part, along, models)) for title, part in panels.split(table)]
    chart = draw.arrange(drawn, "Training and test error", draw.WIDE)
    return chart.resolve_scale(y="shared") if isinstance(chart, alt.ConcatChart) else chart


def _layers(table: pl.DataFrame, along: alt.X, models: list[str]) -> list[Any]:
    lines = pl.concat(
        table.with_columns(y=name, rows=pl.lit(rows)) for name, rows in _LINES.items()
    )
    y = alt.Y("y:Q", title="Error rate", axis=draw.axis(tickCount=5))
    dash = _dashes(lines)
    base = alt.Chart(lines).encode(along, y)
    baseline = base.transform_filter("datum.rows == 'baseline'").mark_line(color=draw.GREY)
    own = _coloured(base.transform_filter("datum.rows != 'baseline'"), models)
    return [
        baseline.encode(dash, detail="legend:N"),
        own.mark_line(strokeWidth=2).encode(dash),
        own.mark_circle(size=40, opacity=1).encode(tooltip=draw.tooltips(_TIPS, table)),
    ]


def _summary_of(frame: Any) -> pl.DataFrame | None:
    """Give the `summary` of a result of `cross_validate` or of its tables, and else None."""
    if isinstance(frame, CrossValidation):
        return frame.summary
    if not isinstance(frame, pl.DataFrame):
        return None
    if frame.columns[: len(_FOLDS)] == _FOLDS:
        return summarise(frame, *frame.columns[len(_FOLDS) :])
    return frame if frame.columns[: len(_SUMMARY)] == _SUMMARY else None


def _learning_curve(
    summary: pl.DataFrame, x: IntoColumn | None, metric: str | None = None, **others: Any
) -> Chart:
    """Draw each model's mean over the folds, with a band of one spread around the test rows'."""
    if others:
        text = "{argument} is for predictions, and this is a result of cross_validate; leave it out"
        raise refusal(text, argument=next(iter(others)))
    if x is None and "train_size" not in summary:
        raise refusal("a learning curve needs sizes; run cross_validate with {train_sizes=}")
    metric, x = computed_metric(summary, metric), "train_size" if x is None else x
    if not isinstance(x, str) or x not in summary.columns[len(_SUMMARY) :]:
        raise refusal("{argument} is no key of this result; leave it out", argument="x")
    table = summary.filter(metric=metric).select(
        "mean",
        "std",
        "n_folds",
        x=x,
        rows=pl.col("split").cast(pl.String).replace("train", "training"),
        legend="model" if "model" in summary and x != "model" else pl.lit("model"),
        low=pl.col("mean") - pl.col("std"),
        high=pl.col("mean") + pl.col("std"),
    )
    models = model_names("model", table["legend"].unique(maintain_order=True).to_list())
    table, along = _placed(table, Panels.of(x))
    ticks = draw.number_axis(tickCount=5)
    y = partial(alt.Y, title=metric, scale=alt.Scale(zero=False), axis=ticks)
    base = _coloured(alt.Chart(table).encode(along), models)
    band = base.transform_filter("datum.rows == 'test'").mark_area(opacity=0.12, aria=False)
    means = base.encode(y("mean:Q"))
    layers = [
        means.mark_line(strokeWidth=2).encode(_dashes(table)),
        band.encode(y("low:Q"), y2="high:Q"),
        means.mark_circle(size=40, opacity=1).encode(tooltip=draw.tooltips(_TIPS, table)),
    ]
    return draw.arrange([("", layers)], "Learning curve", draw.WIDE)


def _placed(table: pl.DataFrame, setting: Panels) -> tuple[pl.DataFrame, alt.X]:
    """Add the text of the column `x` as `setting`, and give the axis.

    Finite numbers are spaced by size, on a log scale if they span decades. Anything else, such as
    numbers with a null for "no limit", is spaced evenly.
    """
    setting.limit(table.select(by_0="x"), _MOST_SETTINGS)
    values, title = table["x"], setting.names[0]
    texts = pl.Series("setting", [label_of(value) for value in values], pl.String)
    table = table.with_columns(texts)
    are_numbers = values.dtype.is_numeric() and not values.is_empty() and not values.has_nulls()
    if not (are_numbers and values.cast(pl.Float64).is_finite().all()):
        order = texts.gather(values.arg_sort(nulls_last=True)).unique(maintain_order=True)
        scale, ticks = alt.Scale(domain=order.to_list()), draw.axis(title=title, labelAngle=0)
        return table.drop("x"), alt.X("setting:O", title="Setting", scale=scale, axis=ticks)
    numbers = values.cast(pl.Float64).unique().sort().to_list()
    spans_decades = numbers[0] > 0 and numbers[-1] / numbers[0] >= 50
    scale = alt.Scale(type="log" if spans_decades else "linear", zero=False, nice=False, padding=12)
    spacing: dict[str, Any] = {"values": numbers} if len(numbers) <= 12 else {"tickCount": 6}
    ticks = draw.number_axis(title=title, **spacing)
    return table.cast({"x": pl.Float64}), alt.X("x:Q", title="Setting", scale=scale, axis=ticks)


def _dashes(lines: pl.DataFrame) -> alt.StrokeDash:
    """Dash each line by its column `rows`."""
    shown = {rows: dash for rows, dash in _DASHES.items() if rows in lines["rows"]}
    key = draw.legend(
        orient="bottom", symbolStrokeColor="#52606d", symbolStrokeWidth=2, symbolSize=500
    )
    return alt.StrokeDash("rows:N", scale=draw.fixed_scale(shown), legend=key)


def _coloured(base: alt.Chart, models: list[str]) -> alt.Chart:
    """Colour by the column `legend`, with no legend for one model."""
    color = draw.colour(models)
    return base.encode(color if len(models) > 1 else color.legend(None))
