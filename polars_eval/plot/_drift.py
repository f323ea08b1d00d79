"""How far each slice lies from its reference."""

from typing import Any

import polars as pl

from polars_eval._api import slices as api
from polars_eval._api.call import engine_for
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumns, Renamed
from polars_eval._options import as_list
from polars_eval.plot import _drawing as draw
from polars_eval.plot._drawing import COUNT, RATE, Chart, alt
from polars_eval.plot._panels import AnyFrame, Panels, caption, eager, label_of, model_names

MOST_SLICES = 1000
_TIPS = {
    "slice": ("Slice", None),
    "legend": ("Column", None),
    "ks": ("Distance", RATE),
    "psi": ("PSI", RATE),
    "p_adjusted": ("Adjusted p-value", ".2~g"),
    "drifted": ("Drifted", None),
    "n": ("Count", COUNT),
    "n_dropped": ("Missing", COUNT),
}


@described(like=api.drift)
def drift(
    frame: AnyFrame,
    y_score: IntoColumns = "y_score",
    *,
    slice: IntoColumns,
    by: IntoColumns | None = None,
    tolerance: float = 0.02,
    **options: Any,
) -> Chart:
    """Draw the distance of each slice from its reference, with a triangle where it has drifted.

    It draws up to 1,000 slices. The distance is `ks`, and a dashed line marks the tolerance. A
    slice that drifted by losing all its scores has its triangle at 0.

    Examples
    --------
    >>> df = pl.DataFrame({"week": [1] * 50 + [2] * 50, "y_score": [*range(50), *range(25, 75)]})
    >>> df.eval.plot.drift(slice="week", reference=1).title
    'Drift, with a triangle where it is significant and large'
    """
    panels, models = Panels.of(by), model_names("y_score", y_score)
    title = ", ".join(caption("slice", spec) for spec in as_list(slice))
    renamed: list[Any] = [Renamed(spec, f"slice_{i}") for i, spec in enumerate(as_list(slice))]
    keys = [each.name for each in renamed]
    engine: Any = engine_for(frame)
    options |= {"slice": renamed, "by": panels.by, "tolerance": tolerance}
    table = eager(api.drift(engine, as_list(y_score), **options))
    slices = table.select(keys).unique().sort(keys, nulls_last=True)
    if slices.height > MOST_SLICES:
        text = f"{{argument}} makes {slices.height:,} slices and this plot shows {MOST_SLICES:,}; "
        raise refusal(text + "use longer periods, or filter the table", argument="slice")
    order = [", ".join(map(label_of, row)) for row in slices.rows()]
    named = slices.with_columns(slice=pl.Series(order, dtype=pl.String))
    data = table.join(named, keys, nulls_equal=True, maintain_order="left").drop(keys)
    ticks = draw.axis(labelAngle=0, labelOverlap=True, labelSeparation=8)
    x = alt.X("slice:O", title=title, scale=alt.Scale(domain=order), axis=ticks)
    parts = panels.split(data.with_columns(legend="model", height=pl.col("ks").fill_null(0)))
    return draw.arrange(
        [(name, _layers(part, x, models, tolerance)) for name, part in parts],
        "Drift, with a triangle where it is significant and large",
        draw.WIDE,
    )


def _layers(data: pl.DataFrame, x: alt.X, models: list[str], tolerance: float) -> list[Any]:
    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="Distance from the reference", axis=draw.number_axis())

    limit = alt.Chart(pl.DataFrame({"ks": [float(tolerance)]}))
    rule = limit.mark_rule(color=draw.GREY, strokeDash=[4, 4], tooltip="Tolerance").encode(y("ks"))
    base = alt.Chart(data).encode(x, y("ks"), draw.colour(models))
    points = base.encode(tooltip=draw.tooltips(_TIPS, data))
    drifted = points.transform_filter("datum.drifted").encode(y("height"))
    return [
        rule,
        base.mark_line(strokeWidth=2),
        points.mark_circle(size=24, opacity=1),
        drifted.mark_point(shape="triangle-up", filled=True, size=170, opacity=1),
    ]
