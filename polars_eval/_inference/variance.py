"""One variance for every metric: from the observations' influence to a summary of each group.

A *unit* is what is independent of the rest: a cluster, or else one copy of an observation.
"""

import polars as pl

from polars_eval._inference.influence import influence
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import AMOUNT, CLUSTER, COPIES, is_clustered
from polars_eval._metrics.arithmetic import ratio, shared_value
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups
from polars_eval._versions import cached

SHARES = ("share_1", "share_2")
_Z, _RISE, _FALL = map(pl.col, ("z", "rise", "fall"))
_BAD_SCORE = 0.1
"""For a positive row."""
NOISE = 1e-12
"""A spread this small beside the estimate is the rounding of the influence."""


def of_one_model(rows: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give the influence of each observation, with its `rise` and `fall` if the metric is a mean.

    They are how far another row like it could move the mean up, and down. `best` is the least
    that the row could have cost or lost.
    """
    moved = influence(rows, groups, analysis)
    if not analysis.metric.is_amount:
        return moved
    mean, worst, best, amount = map(pl.col, ("mean", "worst", "best", "predicted"))
    totals = {"mean": (AMOUNT * amount).sum() / AMOUNT.sum()}
    if analysis.metric.family == "loss":  # any row might have had the worst loss seen, or a bad one
        bad = analysis.metric.compute(pl.lit(True), pl.lit(_BAD_SCORE))
        totals["worst"], best = pl.max_horizontal(amount.max(), bad), pl.lit(0.0)
    return groups.with_totals(moved, **totals).with_columns(
        rise=_effect(worst - mean), fall=_effect(mean - best), best=best
    )


def of_difference(rows: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Give the same for the prediction minus its `rival`, with `estimate_a` and `estimate_b`."""
    own = {name: f"{name}_a" for name in ("estimate", "z", *SHARES)}
    both = influence(influence(rows, groups, analysis).rename(own), groups, analysis, "rival")
    gap = pl.col("estimate_a") - pl.col("estimate")
    moved = both.with_columns(
        *((pl.col(name) + pl.col(own[name])) / 2 for name in SHARES),
        # Equal sums may round differently, and that must not pass for a difference.
        estimate=pl.when(gap.abs() < NOISE * pl.col("estimate").abs()).then(0.0).otherwise(gap),
        estimate_b="estimate",
        z=pl.col("z_a") - _Z,
    )
    if not analysis.metric.is_amount:
        return moved
    if analysis.metric.family == "loss":
        largest, jump = _gap_in_loss(analysis.metric), _effect(_RISE)
    else:  # a few rows show too little of a long tail of amounts, so take the largest
        largest, jump = _effect(pl.col("worst") - pl.col("best")).max(), _RISE
    return groups.with_totals(moved, rise=largest).with_columns(rise=jump, fall=jump)


def _gap_in_loss(metric: Metric) -> pl.Expr:
    """Give the typical gap between two models' losses on a row.

    A bold model's large losses are rare, so each row also counts with the label that it does not
    have, by the chance that the models gave that label.
    """
    a, b = pl.col("predicted"), pl.col("rival")
    p, q = (1 - (-loss).exp() if metric.name == "log_loss" else loss.sqrt() for loss in (a, b))
    seen, chance = (a - b).abs(), (p * q).sqrt()
    unseen = (metric.compute(pl.lit(True), p) - metric.compute(pl.lit(True), q)).abs()
    cubes, squares = ((AMOUNT * (seen**k + chance * unseen**k)).sum() for k in (3, 2))
    return ratio(cubes, squares).fill_null(0)


def summary(moved: pl.LazyFrame, groups: Groups, analysis: Analysis) -> pl.LazyFrame:
    """Reduce each group's influence to its estimates, `std_error`, and what its limits need.

    - `variance`: the jackknife's, which allows for uneven units; null with too few of them
    - `third`: the third moment of the estimate
    - `degrees`, `test_degrees`: of freedom, from the mean of the shares and from the fewer
    - `row_spread`, `unit_spread`: one over the effective number of rows, and of units
    - `fewest_rows`: the effective rows in the smaller total
    - `rise`, `fall`: the typical jump from one more costly row, or cheap one, for a mean
    - `best`: the least that any row could add to it
    """
    schema, moved = moved.collect_schema(), cached(moved)
    estimates = [name for name in ("estimate", "estimate_a", "estimate_b") if name in schema]
    spread, largest = _spreads()
    of_rows = [
        shared_value(pl.col(estimates)),
        spread.alias("row_spread"),
        largest.alias("fewest_rows"),
    ]
    of_rows += [_typical(jump) for jump in ("rise", "fall") if analysis.metric.is_amount]
    of_rows += [pl.col("best").min()] if "best" in schema else []
    rows = groups.agg(moved, [*of_rows, AMOUNT.sum().alias("total_weight")])
    units = moved.select(*groups.keys, "copies", "z", *SHARES)
    if is_clustered(moved):
        sums = [(pl.col("z", *SHARES) * COPIES).sum()]
        units = groups.agg(moved, sums, CLUSTER).with_columns(copies=1.0)
    if analysis.metric.name == "total_cost":  # every other metric's influence adds up to 0
        units = units.with_columns(_Z - groups.over((_Z * COPIES).sum() / COPIES.sum()))
    return _finished(groups.join(rows, groups.agg(units, _of_units())), estimates, analysis)


def _spreads() -> tuple[pl.Expr, pl.Expr]:
    """Give the mean over both totals of the squared shares, and one over the larger."""
    squares = [(COPIES * pl.col(share) ** 2).sum() for share in SHARES]
    return (squares[0] + squares[1]) / 2, 1 / pl.max_horizontal(squares)


def _of_units() -> list[pl.Expr]:
    share, (spread, fewest) = (pl.col(SHARES[0]) + pl.col(SHARES[1])) / 2, _spreads()
    figures = {
        "units": COPIES.sum(),
        "squares": (COPIES * _Z**2).sum(),
        "variance": (COPIES * (_Z / (1 - share)) ** 2).sum(),
        "third": (COPIES * _Z**3).sum(),
        "degrees": 1 / (COPIES * share**2).sum(),
        "test_degrees": fewest,
        "unit_spread": spread,
        "contributors": pl.min_horizontal((COPIES * (pl.col(s) > 0)).sum() for s in SHARES),
    }
    return [value.alias(name) for name, value in figures.items()]


def _finished(table: pl.LazyFrame, estimates: list[str], analysis: Analysis) -> pl.LazyFrame:
    units, squares = pl.col("units"), pl.col("squares")
    size = pl.sum_horizontal(pl.col(estimates).abs()) + (not analysis.metric.is_amount)
    real = (squares.sqrt() > NOISE * size).cast(pl.Float64)
    enough = pl.when(pl.col("contributors") >= 2, pl.col("estimate").is_not_null())
    return table.with_columns(
        (pl.col("degrees", "test_degrees") - 1).clip(lower_bound=1),
        std_error=enough.then(real * (squares * units / (units - 1)).sqrt()),
        variance=enough.then(real * pl.col("variance") * (units - 1) / units),
        third=real * pl.col("third"),
    )


def _effect(change: pl.Expr) -> pl.Expr:
    return pl.col("share_1") * change.clip(lower_bound=0)


def _typical(name: str) -> pl.Expr:
    """Average the jumps by their squares, as a variance feels them."""
    jump = pl.col(name)
    return ratio((COPIES * jump**3).sum(), (COPIES * jump**2).sum()).fill_null(0).alias(name)
