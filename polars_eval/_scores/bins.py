"""Tables with one row per bin of scores: gains and calibration."""

from __future__ import annotations

from typing import Literal

import polars as pl

from polars_eval._core.cells import CELLS
from polars_eval._core.columns import Columns, Frame, IntoColumn, IntoColumns, Label
from polars_eval._core.errors import one_of, whole_number
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import read_scores
from polars_eval._core.query import Query
from polars_eval._core.rows import Rows
from polars_eval._core.steps import exact
from polars_eval._formulas.glossary import glossary_columns, ratio
from polars_eval._formulas.probabilities import bin_edge, uniform_bin


def gains(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 10,
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Show how many positives each score quantile finds, from the highest scores down.

    Parameters
    ----------
    y_true, y_score, pos_label, weight, by
        As in `roc`.
    bins
        The number of quantiles. Tied scores stay in the bin where they begin.

    Returns
    -------
    `bin, threshold, count, positives` of the bin itself, then `depth, gain, lift, informedness`
    of flagging it and every bin before it.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [1, 0, 0, 0], "y_score": [0.9, 0.6, 0.4, 0.1]})
    >>> df.eval.gains(bins=2).select("bin", "threshold", "depth", "gain", "lift").rows()
    [(0, 0.6, 0.5, 1.0, 2.0), (1, 0.1, 1.0, 1.0, 1.0)]
    """
    bins = whole_number("bins", bins, 1)
    query = Query(frame, by)
    groups, rate = query.groups, glossary_columns()

    def evaluate(columns: Columns) -> pl.LazyFrame:
        steps = exact(query.rows(read_scores(columns, pos_label))).steps()
        above = groups.over((pl.col("tp") + pl.col("fp")).shift(fill_value=0))
        binned = steps.with_columns(bin=_quantile_bin(above, bins))
        ends = groups.agg(binned, [pl.col("threshold", *CELLS).last()], "bin").sort("bin")
        depth, gain = rate["predicted_positive_rate"], rate["recall"]
        return _with_amounts(ends, groups).select(
            *groups.keys,
            "bin",
            "threshold",
            count=pl.col("pos") + pl.col("neg"),
            positives="pos",
            depth=depth,
            gain=gain,
            lift=ratio(gain, depth),
            informedness=rate["informedness"],
        )

    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight)


def calibration(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumns = "y_score",
    *,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Compare predicted probabilities with how often the positives occur, from low to high.

    Parameters
    ----------
    y_true, y_score, pos_label, weight, by
        As in `roc`. Scores must lie in [0, 1].
    bins
        The number of bins. Empty ones are left out.
    strategy
        Bins of equal width, or of equal weight with ties kept together. A quantile bin's edges
        are its lowest and highest score.

    Returns
    -------
    `bin, bin_low, bin_high, count, mean_score, positive_rate`

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 0], "y_score": [0.1, 0.3, 0.6, 0.9]})
    >>> df.eval.calibration(bins=2).rows()
    [(0, 0.0, 0.5, 2, 0.2, 0.0), (1, 0.5, 1.0, 2, 0.75, 0.5)]
    """
    bins = whole_number("bins", bins, 1)
    one_of("strategy", strategy, ("uniform", "quantile"))
    query = Query(frame, by)

    def evaluate(columns: Columns) -> pl.LazyFrame:
        rows = query.rows(read_scores(columns, pos_label, probabilities_for="calibration"))
        return calibration_table(rows, bins, strategy)

    return query.run(evaluate, y_true=y_true, y_score=y_score, weight=weight)


def calibration_table(rows: Rows, bins: int, strategy: str) -> pl.LazyFrame:
    groups, index, count = rows.groups, pl.col("bin"), pl.col("count")
    if strategy == "uniform":
        sums = [
            rows.total(rows.kept).alias("count"),
            rows.total(rows.kept & rows.actual).alias("pos"),
            rows.sum(rows.output.cast(pl.Float64)).alias("score"),
        ]
        pooled = rows.tally(sums, bin=uniform_bin(rows.output, bins)).filter(count > 0)
        edges = [bin_edge(index, bins), bin_edge(index + 1, bins)]
    else:
        score, amount = pl.col("threshold"), pl.col("pos") + pl.col("neg")
        sums = [
            amount.sum().alias("count"),
            pl.col("pos").sum(),
            (amount * score).sum().alias("score"),
            score.min().alias("lowest"),
            score.max().alias("highest"),
        ]
        steps = _with_amounts(exact(rows).steps(), groups)
        binned = steps.with_columns(bin=_quantile_bin(pl.col("fn") + pl.col("tn"), bins))
        pooled = groups.agg(binned, sums, "bin")
        edges = [pl.col("lowest"), pl.col("highest")]
    return pooled.sort("bin").select(
        *groups.keys,
        "bin",
        bin_low=edges[0],
        bin_high=edges[1],
        count=count,
        mean_score=ratio(pl.col("score"), count),
        positive_rate=ratio(pl.col("pos"), count),
    )


def _with_amounts(steps: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Add what each step adds to the one before it."""
    pos, neg = (groups.over(pl.col(c) - pl.col(c).shift(fill_value=0)) for c in ("tp", "fp"))
    return steps.with_columns(pos=pos, neg=neg)


def _quantile_bin(before: pl.Expr, bins: int) -> pl.Expr:
    """Bin a step by the weight that comes before it."""
    # The nudge keeps a step that begins exactly on an edge from rounding into the bin before.
    index = bins * (before / pl.sum_horizontal(CELLS) + 1e-12)
    return index.floor().clip(0, bins - 1).cast(pl.Int64, strict=False)
