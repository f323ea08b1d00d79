"""The confusion matrix as a heat map."""

from collections.abc import Sequence
from typing import Any, Literal

import polars as pl

from polars_eval._api import predictions
from polars_eval._api.call import engine_for
from polars_eval._api.requests import output_column
from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns, IntoNumber, Label, read_column
from polars_eval._inputs.scores import Y_PRED
from polars_eval._options import as_list
from polars_eval._verbs.confusion import in_enum_order
from polars_eval.plot._drawing import COUNT, Chart, alt, arrange, axis, tooltips
from polars_eval.plot._panels import AnyFrame, Panels, eager, label_of, model_names

MOST_CLASSES = 60
_MOST_WRITTEN = 20
_SHARE_OF = {"all": "all rows", "actual": "the actual class", "predicted": "the predicted class"}


@described()
def confusion(
    frame: AnyFrame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    labels: Sequence[Label] | None = None,
    normalize: Literal["all", "actual", "predicted"] = "actual",
    threshold: IntoNumber | Sequence[IntoNumber | None] | None = None,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
    count: IntoColumn | None = None,
) -> Chart:
    """Draw the confusion matrix, with a panel for each group and model.

    Parameters
    ----------
    labels
        The classes to show, in order. By default, those in the group, up to 60. Beside `pos_label`
        they are all the classes, and any other prediction is wrong.
    normalize
        Which share shades a cell. By default that of its actual class, so a rare class shows.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.plot.confusion().data["count"].to_list()
    [1, 1, 0, 2]
    """
    engine: Any = engine_for(frame)
    y_pred = output_column(engine, y_pred, threshold)
    panels, models = Panels.of(by), model_names("y_pred", y_pred)
    table = predictions.confusion(
        engine,
        y_true,
        as_list(y_pred),
        labels=labels,
        normalize=normalize,
        threshold=threshold,
        pos_label=pos_label,
        weight=weight,
        count=count,
        by=panels.by,
    )
    cells = eager(table)
    if labels is None:
        cells = in_enum_order(cells, read_column(engine, "y_true", y_true).dtype)
    return draw_confusion(cells, panels, models, normalize, threshold is not None, pos_label)


def draw_confusion(
    cells: pl.DataFrame,
    panels: Panels,
    models: list[str],
    normalize: str,
    cut: bool,
    pos_label: Label | None,
) -> Chart:
    """Draw a result of `confusion`, whose models are scores if they were `cut` at a threshold."""
    classes = cells["actual"].unique(maintain_order=True).to_list()
    if len(classes) > MOST_CLASSES:
        problem = f"there are {len(classes):,} classes and the plot shows {MOST_CLASSES}"
        raise refusal(problem + "; choose some with {labels=}")
    names = {value: label_of(value) for value in classes}
    if cut or pos_label is not None:
        positive = None if pos_label is None else label_of(pos_label)
        names = {True: positive or "positive", False: f"not {positive}" if positive else "negative"}
    sides = pl.col("actual", "predicted")
    named = sides.replace_strict(names, return_dtype=pl.String) if classes else sides.cast(str)
    texts = [f"{n:,.0f}" if n >= 100 else f"{n:.3g}" for n in cells["count"]]
    cells = cells.with_columns(named, text=pl.Series(texts, dtype=pl.String))
    count = max(len(classes), 1)
    text_width = 7 * max(map(len, texts), default=1) + 8
    side = count * (max(220 // count, 34, text_width) if count <= _MOST_WRITTEN else 12)
    drawn = []
    for title, part in panels.split(cells):
        for own in part.partition_by("model") or [part]:
            model = own["model"][0] if len(models) > 1 and own.height else ""
            drawn.append((", ".join(filter(None, [title, model])), _layers(own, normalize, count)))
    heading = f"Confusion matrix, shaded by share of {_SHARE_OF[normalize]}"
    return arrange(drawn, heading, [(side, side)])


def _layers(cells: pl.DataFrame, normalize: str, classes: int) -> list[Any]:
    order = cells["actual"].unique(maintain_order=True).to_list()
    is_crowded = max(map(len, order), default=0) * classes > 34
    angle = -90 if classes > _MOST_WRITTEN else -40 if is_crowded else 0
    scale, across = alt.Scale(domain=order), axis(labelAngle=angle, ticks=False, labelPadding=6)
    tips = {
        "actual": ("Actual", None),
        "predicted": ("Predicted", None),
        "count": ("Count", COUNT),
        "share": (f"Share of {_SHARE_OF[normalize]}", ".2%"),
    }
    base = alt.Chart(cells).encode(
        alt.X("predicted:N", title="Predicted", scale=scale, axis=across),
        alt.Y("actual:N", title="Actual", scale=scale, axis=axis(ticks=False, labelPadding=6)),
        tooltip=tooltips(tips, cells),
    )
    # The square root lifts small shares, which are the errors, off the background.
    shades = alt.Scale(type="sqrt", domain=[0, 1], range=["#f7fafc", "#08519c"], interpolate="hcl")
    shaded = base.transform_calculate(shade="datum.share || 0").mark_rect(stroke="white")
    layers = [shaded.encode(alt.Fill("shade:Q", scale=shades, legend=None))]
    ink = alt.ExprRef("datum.share > 0.35 ? 'white' : datum.count > 0 ? '#1f2933' : '#b8c0c9'")
    if classes <= 4:
        defined = base.transform_filter("isValid(datum.share)")
        shares = defined.mark_text(color=ink, fontSize=11, dy=11)
        layers.append(base.mark_text(color=ink, fontSize=15, dy=-7).encode(text="text:N"))
        layers.append(shares.encode(alt.Text("share:Q", format=".1%")))
    elif classes <= _MOST_WRITTEN:
        layers.append(base.mark_text(color=ink, fontSize=11, dy=0).encode(text="text:N"))
    return layers
