"""Compute one thinned curve for each model and group."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from polars_eval._core.columns import IntoColumn, IntoColumns, as_list
from polars_eval.plot._drawing import require
from polars_eval.plot._panels import AnyFrame, Panels, eager, model_names
from polars_eval.plot._thinning import thin


@dataclass(frozen=True)
class Trace:
    """One panel's curves."""

    title: str
    points: pl.DataFrame
    summary: pl.DataFrame
    """One row for each model, with its `model` and its `legend`."""

    @property
    def legends(self) -> dict[str, str]:
        return dict(self.summary.select("model", "legend").rows())


def traces(
    y_score: IntoColumns,
    panels: Panels,
    compute: Callable[[IntoColumn], AnyFrame],
    summaries: list[pl.Expr],
    describe: Callable[[dict[str, float | None]], str],
    *,
    stairs: bool = False,
) -> Iterator[Trace]:
    """Give each panel's curves.

    `compute` gives a model's whole curve, with `x` and `y`. The `summaries` aggregate it before
    it is thinned, and `describe` words them for the legend. One whole curve is held at a time.
    """
    require("altair")
    points, rows = [], []
    for name, spec in zip(model_names("y_score", y_score), as_list(y_score), strict=True):
        whole, model = eager(compute(spec)), pl.lit(name).alias("model")
        panels.limit(whole)
        points.append(thin(whole, panels.groups, stairs=stairs).with_columns(model))
        summary = panels.groups.agg(whole.lazy(), summaries).collect(engine="in-memory")
        rows.append(summary.with_columns(model))
        del whole
    summary = pl.concat(rows)
    legends = [f"{row['model']}{describe(row)}" for row in summary.iter_rows(named=True)]
    summary = summary.with_columns(legend=pl.Series(legends, dtype=pl.String))
    both = pl.concat([summary, *points], how="diagonal")
    for title, part in panels.split(both):
        own = part.filter(pl.col("reachable").is_null()).select(summary.drop(panels.keys).columns)
        drawn = part.drop_nulls("reachable").select(points[0].drop(panels.keys).columns)
        labelled = drawn.join(own.select("model", "legend"), "model", maintain_order="left")
        yield Trace(title, labelled, own)
