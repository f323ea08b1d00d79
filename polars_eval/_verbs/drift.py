"""Whether the scores of each slice are distributed as those of its reference.

There are tests of the scores as a whole, of each tail, and of the share that is missing. Each gives
a p-value `p`, and says whether its change `is_large` enough to be drift.
"""

from collections.abc import Callable
from typing import TypeAlias

import polars as pl

from polars_eval._inference.distributions import kolmogorov_tail, normal_p, t_p
from polars_eval._inference.drift_distances import distances
from polars_eval._inference.drift_means import (
    NUDGE,
    computed,
    sides_of_each,
    with_mean_statistic,
    with_share_statistic,
)
from polars_eval._inference.observations import (
    AMOUNT,
    CLUSTER,
    cluster_count,
    is_clustered,
    observations,
)
from polars_eval._inference.significance import adjusted
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.ranking import around_tie
from polars_eval._tally.groups import Groups
from polars_eval._tally.sliced import Slices

FIGURES = ("psi", "ks", "p_value", "p_large")
_TAIL = 0.01
WIDEST_TAIL = 0.05
"""An outermost score, such as the 1 of an indicator, is a tail up to this share. Beyond it, a
halving is large by `ks`."""
FEWEST_IN_A_TAIL = 5
"""Effective rows, of both sides. A test of fewer would only weaken the other tests."""
_P, _TEST, _RANK = map(pl.col, ("p", "test", "rank"))
Comparison: TypeAlias = Callable[[pl.LazyFrame, pl.LazyFrame, Groups, int, float], pl.LazyFrame]
"""What stands in for `compared`, where the rows have classes and no scores."""


def drift(
    slices: Slices,
    bins: int,
    tolerance: float,
    weight_kind: str | None,
    compare: Comparison | None = None,
) -> pl.LazyFrame:
    """Give the sizes, the `FIGURES` and any `n_clusters` of each slice.

    In the tally, `actual` says whether a row has a score. `p_large` is like `p_value`, but takes
    the least only of the tests whose change is large.
    """
    groups, rows = slices.tally.groups, observations(slices.tally, weight_kind)
    schema = {key: rows.collect_schema()[key] for key in groups.keys}
    schema |= dict.fromkeys(FIGURES, pl.Float64())
    schema |= {"units": pl.Int64()} if is_clustered(rows) else {}

    def in_memory(table: pl.DataFrame) -> pl.DataFrame:
        if not table.select(AMOUNT.sum().is_finite()).item():
            table = table.clear()  # a lazy plan may get here before its check refuses such weights
        numbered = computed(_numbered(table.lazy(), slices))
        found = (compare or compared)(table.lazy(), numbered, groups, bins, tolerance)
        return found.select(list(schema)).collect(engine="in-memory")

    tests = groups.join(slices.sizes(), rows.map_batches(in_memory, schema=schema))
    return tests.select(pl.exclude("units"), *cluster_count(slices.tally))


def judged(tests: pl.LazyFrame, adjust: str | None, level: float) -> pl.LazyFrame:
    """Put `p_adjusted` and `drifted` in the place of `p_large`, for every model."""
    # Holm's method rejects just the p-values below 1 - level over the number that it retains.
    retained = (pl.col("p_adjusted") >= 1 - level).sum().clip(1) if adjust else 1
    drifted = (pl.col("p_large") * retained < 1 - level).alias("drifted")
    clusters = pl.selectors.by_name("n_clusters", require_all=False)
    return adjusted(tests, adjust).select(pl.exclude("p_large", "n_clusters"), drifted, clusters)


def _numbered(rows: pl.LazyFrame, slices: Slices) -> pl.LazyFrame:
    """Give each slice a `slice_id` and a `group_id`, `is_reference`, and its weight as `scale`."""
    weighed = slices.tally.groups.agg(rows, [AMOUNT.sum().alias("scale")])
    return weighed.with_row_index("slice_id").with_columns(
        group_id=slices.outer.over(pl.col("slice_id").min()),
        is_reference=pl.lit(None, pl.Boolean) if slices.reference is None else slices.is_reference,
    )


def compared(
    rows: pl.LazyFrame, slices: pl.LazyFrame, groups: Groups, bins: int, tolerance: float
) -> pl.LazyFrame:
    """Add the `FIGURES` and any `units` to the numbered slices of some observations."""
    in_slices = rows.join(slices, groups.keys, nulls_equal=True).drop(groups.keys)
    rows = computed(in_slices.rename({"predicted": "score"}))
    scored = computed(rows.filter("actual").sort("score"))
    sides = sides_of_each(_values(rows, scored))
    figures = computed(distances(scored, slices, sides.filter(_TEST == "missing"), bins))
    tests = _tests(sides.join(figures, "slice_id", "left"), tolerance, is_clustered(rows))
    defined = tests.drop_nulls("p")
    p_values = defined.group_by("slice_id").agg(
        p_value=(pl.len() * _P.min()).clip(upper_bound=1),
        p_large=pl.len() * pl.when("is_large").then(_P).otherwise(1).min(),
    )
    found = slices.join(figures, "slice_id", "left").join(p_values, "slice_id", "left")
    if not is_clustered(rows):
        return found
    units = scored.group_by("slice_id").agg(units=pl.col(CLUSTER).n_unique().cast(pl.Int64))
    return found.join(units, "slice_id", "left")


def _values(rows: pl.LazyFrame, scored: pl.LazyFrame) -> dict[str, pl.LazyFrame]:
    """Give by its name the rows of each test of means, with their `value`."""
    # The tails lie beyond the low and the high percentile of the reference, or else of all.
    usual = _ranked(scored, AMOUNT * pl.col("is_reference").fill_null(True)).drop_nulls("rank")
    # Only an outermost score is as near its end as half its own share.
    reach = (pl.col("tied") / 2).clip(_TAIL, WIDEST_TAIL / 2) + NUDGE
    values = {
        "missing": rows.with_columns(value=~pl.col("actual")),
        "low": usual.with_columns(value=reach >= _RANK),
        "high": usual.with_columns(value=reach >= 1 - _RANK),
    }
    if is_clustered(rows):
        ranked = _ranked(scored, AMOUNT)
        values["shift"] = ranked.with_columns(value=_RANK)
        values["spread"] = ranked.with_columns(value=(_RANK - 0.5).abs())
    return values


def _ranked(scored: pl.LazyFrame, amount: pl.Expr) -> pl.LazyFrame:
    """Add the share of a group's amount that is `tied` at each score, and the score's `rank`.

    That is the share under it, with half of the share at it.
    """
    below, up_to = (each.over("group_id") for each in around_tie(pl.col("score"), amount))
    summed = scored.with_columns(below=below, up_to=up_to, whole=amount.sum().over("group_id"))
    below, up_to, whole = map(pl.col, ("below", "up_to", "whole"))
    ranked = summed.with_columns(
        rank=ratio((below + up_to) / 2, whole), tied=ratio(up_to - below, whole)
    )
    return computed(ranked.drop("below", "up_to", "whole"))


def has_doubled(own: pl.Expr, rest: pl.Expr) -> pl.Expr:
    """Tell whether one share is at least twice the other."""
    return pl.max_horizontal(own, rest) >= 2 * pl.min_horizontal(own, rest) * (1 - NUDGE)


def _tests(sides: pl.LazyFrame, tolerance: float, has_clusters: bool) -> pl.LazyFrame:
    """Give `p` and `is_large` of each test. Without clusters, that of the whole is by `ks`."""
    own, rest, ks = map(pl.col, ("own_mean", "rest_mean", "ks"))
    is_moved = (own - rest).abs() > tolerance + NUDGE
    is_doubled = has_doubled(own, rest)
    is_far = ks > tolerance + NUDGE
    # A tail that has neither doubled nor halved is no evidence.
    has_events = pl.col("events") > FEWEST_IN_A_TAIL - 0.5
    of_tail = pl.when(has_events).then(pl.col("of_shares") * is_doubled)
    is_tail = (_TEST == "low") | (_TEST == "high")

    def by_test(missing: pl.Expr, tail: pl.Expr, whole: pl.Expr) -> pl.Expr:
        return pl.when(_TEST == "missing").then(missing).when(is_tail).then(tail).otherwise(whole)

    measured = with_share_statistic(with_mean_statistic(sides)).with_columns(
        statistic=by_test(pl.col("of_shares"), of_tail, pl.col("of_means")),
        is_large=by_test(is_moved, is_doubled, is_far),
    )
    statistic = pl.col("statistic")
    if has_clusters:
        has_two_each = pl.min_horizontal("own_units", "rest_units") >= 2
        p = pl.when(has_two_each).then(t_p(statistic, pl.col("degrees")))
        return measured.select("slice_id", "is_large", p=p)
    size = 1 / (1 / pl.col("own_size") + 1 / pl.col("rest_size"))
    of_scores = sides.filter(_TEST == "low")  # whose sizes are those of all the scores
    whole = of_scores.select("slice_id", is_large=is_far, p=kolmogorov_tail(size.sqrt() * ks))
    return pl.concat([measured.select("slice_id", "is_large", p=normal_p(statistic)), whole])
