"""Give a group the closed form where it has too little information for the default method."""

from collections.abc import Sequence

import polars as pl

from polars_eval._inference.links import as_share
from polars_eval._inference.methods import Analysis
from polars_eval._tally.groups import Groups

FEWEST_EVENTS = {"delong": 10, "bootstrap": 10, "paired": 10}
FEWEST_MISPLACED = 5
"""The events that each of two paired rankings must rest on."""
FEWEST_IN_CELLS = {"interval": 5, "test": 3}
"""The bootstrap of a metric of the cells needs fewer events, times its weights' design effect."""
FEWEST_IN_A_CLASS = 30
"""Each is as low as the level allows, in simulations of sizes on both sides of it."""

_JUST_UNDER = 1 - 1e-9
"""A count that is exactly enough stays so, however it was rounded."""
_LOW, _HIGH = pl.col("ci_low"), pl.col("ci_high")


def is_short(analysis: Analysis, *, paired: bool) -> pl.Expr:
    """Judge a group from its closed form."""
    needed = pl.lit(FEWEST_EVENTS[analysis.method])
    if analysis.metric.family == "cells":
        needed = FEWEST_IN_CELLS["test" if paired else "interval"] * pl.col("design_effect")
    few_events = pl.col("events") < needed * _JUST_UNDER
    if not paired or analysis.metric.is_amount:
        return few_events
    few_rows = pl.col("fewest_rows") < FEWEST_IN_A_CLASS * _JUST_UNDER
    if analysis.metric.family == "ranking":
        shares = (as_share(pl.col(name), analysis.metric) for name in ("estimate_a", "estimate_b"))
        rarer = pl.min_horizontal(end for share in shares for end in (share, 1 - share))
        few_events = pl.col("fewest_rows") * rarer < FEWEST_MISPLACED * _JUST_UNDER
    return few_rows | few_events


def is_degenerate(estimate: str) -> pl.Expr:
    """Tell whether an estimate's limits are missing, have no width, or leave it out."""
    value = pl.col(estimate)
    sound = (1e-12 * value.abs() < _HIGH - _LOW) & value.is_between(_LOW, _HIGH)
    return value.is_not_null() & ~sound.fill_null(False)


def switched(
    default: pl.LazyFrame,
    closed_form: pl.LazyFrame,
    groups: Groups,
    analysis: Analysis,
    figures: Sequence[str],
) -> pl.LazyFrame:
    """Take some `figures` from the closed form where it is needed, and say so in `method`."""
    paired = "p_value" in figures
    own = {f"closed_{name}": name for name in figures}
    offered = closed_form.select(*groups.keys, short=is_short(analysis, paired=paired), **own)
    needed = pl.col("short") | is_degenerate(_centre(paired))
    use = pl.when(needed, pl.col("closed_ci_low").is_not_null() | _LOW.is_not_null())
    return groups.join(default, offered).with_columns(
        *(use.then(closed).otherwise(name).alias(name) for closed, name in own.items()),
        method=use.then(pl.lit("analytic")).otherwise(pl.lit(analysis.method)),
    )


def only_groups(table: pl.LazyFrame, wanted: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Keep the rows of the groups that `wanted` has."""
    keys = groups.keys or [pl.lit(0)]
    return table.join(wanted, keys, "semi", nulls_equal=True)


def may_be_short(analysis: Analysis, *, paired: bool) -> pl.Expr:
    """Pick, from DeLong's own figures, the groups whose closed form is worth computing."""
    return is_short(analysis, paired=paired) | is_degenerate(_centre(paired))


def _centre(paired: bool) -> str:
    return "difference" if paired else "estimate"


def made_sound(limits: pl.LazyFrame, estimate: str) -> pl.LazyFrame:
    """For want of a closed form, widen limits to their estimate, and give none with no width."""
    wide, value = pl.when(_LOW < _HIGH), pl.col(estimate)
    return limits.with_columns(
        ci_low=wide.then(_LOW.clip(upper_bound=value)),
        ci_high=wide.then(_HIGH.clip(lower_bound=value)),
    )
