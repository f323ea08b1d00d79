"""DeLong's standard error of one AUC, or of the difference of two on the same rows.

A row's *placement* is twice the rows of the other class that rank below it, plus those that tie.
"""

import polars as pl

from polars_eval._inference.moments import Moments
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.ranking import STEPS, around_tie, gini
from polars_eval._tally.groups import Groups
from polars_eval._tally.outcomes import Outcomes
from polars_eval._tally.placements import Placements
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Tally

_WINS, _RIVAL_WINS = pl.col("wins").sum(), pl.col("rival_wins").sum()


def one_area(steps: Steps | Placements, metric: str) -> pl.LazyFrame:
    """Give the sizes, `estimate` and `std_error`, from steps that count rows."""
    if isinstance(steps, Placements):
        areas = _of_sums(steps, metric, {"estimate": _WINS}, {})
    else:
        areas = _of_steps(steps, metric)
    area = pl.col("estimate") if metric == "auc" else (pl.col("estimate") + 1) / 2
    return areas.with_columns(events=pl.col("fewest_rows") * pl.min_horizontal(area, 1 - area))


def _of_steps(steps: Steps, metric: str) -> pl.LazyFrame:
    def variance(rows: pl.Expr, place: pl.Expr) -> pl.Expr:
        # In whole numbers, so that equal placements leave exactly no spread.
        total = rows.sum()
        squares = (rows * (place * total - (rows * place).sum()) ** 2).sum()
        return ratio(squares, total * total * (total - 1))

    of_positives = variance(STEPS.pos, 2 * STEPS.fp - STEPS.neg)
    of_negatives = variance(STEPS.neg, 2 * STEPS.tp - STEPS.pos)
    spreads = {
        "std_error": _std_error(of_positives, of_negatives, STEPS.positives, STEPS.negatives)
    }
    fewer = pl.min_horizontal(STEPS.positives, STEPS.negatives)
    return _estimates(steps, steps.running(), metric, {"estimate": STEPS.auc()}, spreads, fewer)


def two_areas(rows: Outcomes | Placements, metric: str) -> pl.LazyFrame:
    """Give the sizes, the estimates of the prediction and its `rival`, and how they differ."""
    if isinstance(rows, Placements):
        wins = {"estimate_a": _WINS, "estimate_b": _RIVAL_WINS}
        return _of_sums(rows, metric, wins, {"difference": _WINS - _RIVAL_WINS})
    placed = _placements(_placements(rows.table, rows.groups, "predicted"), rows.groups, "rival")
    actual, a, b = map(pl.col, ("actual", "predicted", "rival"))
    every = Moments.of(rows.table)
    positives, negatives = (every.total(each).cast(pl.Float64) for each in (actual, ~actual))
    of_positives, of_negatives = (every._replace(where=each) for each in (actual, ~actual))

    def area(place: pl.Expr) -> pl.Expr:
        return ratio(of_positives.total(place), 2 * positives * negatives)

    variances = of_positives.variance(a - b), of_negatives.variance(a - b)
    spreads = {"difference": area(a - b), "std_error": _std_error(*variances, positives, negatives)}
    areas = {"estimate_a": area(a), "estimate_b": area(b)}
    return _estimates(rows, placed, metric, areas, spreads, pl.min_horizontal(positives, negatives))


def _of_sums(
    sums: Placements, metric: str, wins: dict[str, pl.Expr], leads: dict[str, pl.Expr]
) -> pl.LazyFrame:
    positives, negatives = pl.col("positives").sum(), pl.col("negatives").sum()
    areas, spreads = (
        {name: ratio(value, 2 * positives * negatives) for name, value in each.items()}
        for each in (wins, leads)
    )
    of_positives = ratio(pl.col("pos_squares").sum(), positives - 1)
    of_negatives = ratio(pl.col("neg_squares").sum(), negatives - 1)
    spreads["std_error"] = _std_error(of_positives, of_negatives, positives, negatives)
    fewer = pl.min_horizontal(positives, negatives)
    return _estimates(sums, sums.table, metric, areas, spreads, fewer)


def _std_error(
    of_positives: pl.Expr, of_negatives: pl.Expr, positives: pl.Expr, negatives: pl.Expr
) -> pl.Expr:
    """Join the variance of each class's placements."""
    variance = ratio(of_positives, negatives) + ratio(of_negatives, positives)
    return ratio(variance, 4 * positives * negatives).sqrt()


def _estimates(
    tally: Tally,
    table: pl.LazyFrame,
    metric: str,
    areas: dict[str, pl.Expr],
    spreads: dict[str, pl.Expr],
    fewest_rows: pl.Expr,
) -> pl.LazyFrame:
    if metric == "gini":
        areas = {name: gini(value) for name, value in areas.items()}
        spreads = {name: 2 * value for name, value in spreads.items()}
    named = [value.alias(name) for name, value in (areas | spreads).items()]
    return tally.with_sizes(tally.groups.agg(table, [*named, fewest_rows.alias("fewest_rows")]))


def _placements(frame: pl.LazyFrame, groups: Groups, score: str) -> pl.LazyFrame:
    """Replace a score by its row's placement."""
    value, actual = pl.col(score), pl.col("actual")
    copies = Moments.of(frame).copies

    def among(member: pl.Expr) -> pl.Expr:
        rows = (member if copies is None else member * copies).cast(pl.Int64)
        above, through = around_tie(value, rows)
        return 2 * rows.sum() - above - through

    place = pl.when(actual).then(among(~actual)).otherwise(among(actual))
    ordered = groups.sort(frame, score)
    return ordered.with_columns(groups.over(place).alias(score))
