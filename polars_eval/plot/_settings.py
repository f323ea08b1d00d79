"""Lines over a setting, such as depth or training size, dashed by the rows that they judge."""

from __future__ import annotations

from typing import Any

import polars as pl

from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import alt
from polars_eval.plot._panels import Panels, label_of

_MOST_SETTINGS = 150
_DASHES = {"test": [1, 0], "validation": [9, 3, 2, 3], "training": [5, 3], "baseline": [1, 3]}


def placed(table: pl.DataFrame, setting: Panels) -> tuple[pl.DataFrame, alt.X]:
    """Make the column `x` drawable, add its text as `setting`, and give its axis."""
    setting.limit(table.select(by_0="x"), _MOST_SETTINGS)
    texts = pl.Series("setting", [label_of(value) for value in table["x"]], pl.String)
    along = _axis(table["x"], texts, setting.names[0])
    table = table.cast({"x": pl.Float64}) if _measurable(table["x"]) else table.drop("x")
    return table.with_columns(texts), along


def dashes(lines: pl.DataFrame) -> alt.StrokeDash:
    """Dash each line by its column `rows`."""
    shown = {rows: dash for rows, dash in _DASHES.items() if rows in lines["rows"]}
    return alt.StrokeDash(
        "rows:N",
        scale=alt.Scale(domain=list(shown), range=list(shown.values())),
        legend=draw.legend(
            orient="bottom", symbolStrokeColor="#52606d", symbolStrokeWidth=2, symbolSize=500
        ),
    )


def coloured(base: alt.Chart, models: list[str]) -> alt.Chart:
    """Colour by the column `legend`, with no legend for one model."""
    color = draw.colour(models, {model: model for model in models})
    return base.encode(color if len(models) > 1 else color.legend(None))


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
