"""DeLong's standard error of one AUC, or of the difference of two on the same rows.

A row's *placement* is twice the rows of the other class that rank below it, plus those that tie.
Any tally is first reduced to the sums that `Placements` describes.
"""

import polars as pl

from polars_eval._inference.observations import Moments
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.ranking import STEPS, around_tie, gini
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Placements, Tally

CLASSES = {"pos": pl.col("positives"), "neg": pl.col("negatives")}
_PAIRS = 2 * CLASSES["pos"] * CLASSES["neg"]
_WINS, _RIVAL_WINS = pl.col("wins"), pl.col("rival_wins")


def one_area(tally: Tally, metric: Metric) -> pl.LazyFrame:
    """Give the sizes, the sums, `estimate` and `std_error`, from a tally that counts rows."""
    return tally.with_sizes(_sums(tally, Placements.OF_ONE)).with_columns(
        estimate=_area(_WINS, metric), std_error=_std_error(metric)
    )


def two_areas(tally: Tally, metric: Metric) -> pl.LazyFrame:
    """Give the same for the prediction and its `rival`, with their `difference`."""
    return tally.with_sizes(_sums(tally, Placements.OF_TWO)).with_columns(
        estimate_a=_area(_WINS, metric),
        estimate_b=_area(_RIVAL_WINS, metric),
        difference=in_units_of(metric, _WINS - _RIVAL_WINS),
        std_error=_std_error(metric),
    )


def in_units_of(metric: Metric, placements: pl.Expr) -> pl.Expr:
    """Give how far the metric moves when a class's placements move this far in all."""
    return (metric.high - metric.low) * ratio(placements, _PAIRS)


def _area(wins: pl.Expr, metric: Metric) -> pl.Expr:
    auc = ratio(wins, _PAIRS)
    return gini(auc) if metric.name == "gini" else auc


def _std_error(metric: Metric) -> pl.Expr:
    of_positives, of_negatives = (
        ratio(pl.col(f"{side}_squares") * rows, rows - 1) for side, rows in CLASSES.items()
    )
    return in_units_of(metric, (of_positives + of_negatives).sqrt())


def _sums(tally: Tally, names: tuple[str, ...]) -> pl.LazyFrame:
    if isinstance(tally, Placements):
        return tally.groups.agg(tally.table, [pl.col(names).cast(pl.Float64).sum()])
    return _of_steps(tally) if isinstance(tally, Steps) else _of_rows(tally, names)


def _of_steps(steps: Steps) -> pl.LazyFrame:
    def squares(rows: pl.Expr, place: pl.Expr) -> pl.Expr:
        # In whole numbers, so that equal placements leave exactly no spread.
        total = rows.sum()
        return ratio((rows * (place * total - (rows * place).sum()) ** 2).sum(), total * total)

    positives_above, negatives_above = 2 * STEPS.tp - STEPS.pos, 2 * STEPS.fp - STEPS.neg
    sums = {
        "positives": STEPS.positives,
        "negatives": STEPS.negatives,
        "wins": (STEPS.neg * positives_above).sum(),
        "pos_squares": squares(STEPS.pos, negatives_above),
        "neg_squares": squares(STEPS.neg, positives_above),
    }
    return steps.groups.agg(steps.running(), [value.alias(name) for name, value in sums.items()])


def _of_rows(rows: Tally, names: tuple[str, ...]) -> pl.LazyFrame:
    actual, above, rival_above = map(pl.col, ("actual", "predicted", "rival"))
    placed, moved = _ranked_above(rows.table, rows.groups, "predicted"), -above
    if "rival_wins" in names:
        placed, moved = _ranked_above(placed, rows.groups, "rival"), rival_above - above
    of_class = {"pos": Moments.of(rows.table, actual), "neg": Moments.of(rows.table, ~actual)}
    every = Moments.of(rows.table)
    sums = {"positives": every.total(actual), "negatives": every.total(~actual)}
    sums |= {"wins": of_class["neg"].total(above), "rival_wins": of_class["neg"].total(rival_above)}
    for side, moments in of_class.items():
        sums[f"{side}_squares"] = moments.about_the_mean(moved, 2)
        sums[f"{side}_cubes"] = moments.about_the_mean(moved, 3)
    return rows.groups.agg(placed, [sums[name].cast(pl.Float64).alias(name) for name in names])


def _ranked_above(frame: pl.LazyFrame, groups: Groups, score: str) -> pl.LazyFrame:
    """Replace a score by its row's placement as seen from above, which needs no total."""
    value, actual = pl.col(score), pl.col("actual")
    copies = Moments.of(frame).copies

    def among(member: pl.Expr) -> pl.Expr:
        rows = (member if copies is None else member * copies).cast(pl.Int64)
        before, through = around_tie(value, rows)
        return before + through

    place = pl.when(actual).then(among(~actual)).otherwise(among(actual))
    ordered = groups.sort(frame, score)
    return ordered.with_columns(groups.over(place).alias(score))
