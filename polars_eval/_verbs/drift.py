"""Whether the scores of each slice are distributed as those of its reference.

There are tests of the scores as a whole, of each tail, and of the share that is missing. Each gives
a p-value `p`, and says whether its change `is_large` enough to be drift.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import polars as pl

from polars_eval._inference.distributions import kolmogorov_tail, normal_p, t_p
from polars_eval._inference.drift_counts import counted_steps
from polars_eval._inference.drift_distances import PoolSteps, distances, roles_of, weighed_steps
from polars_eval._inference.drift_means import (
    NUDGE,
    computed,
    sides_of_each,
    streamed,
    with_mean_statistic,
    with_share_statistic,
)
from polars_eval._inference.observations import (
    AMOUNT,
    CLUSTER,
    cluster_count,
    count_as_one,
    is_clustered,
    observations,
)
from polars_eval._inference.significance import adjusted
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.ranking import around_tie
from polars_eval._tally.groups import Groups, RankingGroups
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
        if not table.lazy().select(AMOUNT.sum().is_finite()).collect().item():
            table = table.clear()  # a lazy plan may get here before its check refuses such weights
        numbered = streamed(_numbered(table.lazy(), slices))
        comparison = compare or _of_scores(table, groups)
        found = comparison(table.lazy(), numbered, groups, bins, tolerance)
        return found.select(list(schema)).collect(engine="in-memory")

    tests = groups.join(slices.sizes(), rows.map_batches(in_memory, schema=schema))
    return tests.select(pl.exclude("units"), *cluster_count(slices.tally))


def _of_scores(rows: pl.DataFrame, groups: Groups) -> Comparison:
    can_be_ranked = isinstance(groups, RankingGroups) and CLUSTER not in rows
    return _counted if can_be_ranked and count_as_one(rows) else compared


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
    rows = streamed(_in_slices(rows, slices, groups))
    scored = computed(rows.filter("actual").sort("score"))
    usual = _ranked(scored, AMOUNT * pl.col("is_reference").fill_null(True)).drop_nulls("rank")
    values = {"missing": rows.with_columns(value=~pl.col("actual"))}
    values |= {name: usual.with_columns(value=is_beyond) for name, is_beyond in _tails().items()}
    if is_clustered(rows):
        ranked = _ranked(scored, AMOUNT)
        values["shift"] = ranked.with_columns(value=_RANK)
        values["spread"] = ranked.with_columns(value=(_RANK - 0.5).abs())
    found = _with_figures(slices, values, weighed_steps(scored, slices), bins, tolerance)
    if not is_clustered(rows):
        return found
    units = scored.group_by("slice_id").agg(units=pl.col(CLUSTER).n_unique().cast(pl.Int64))
    return found.join(units, "slice_id", "left")


def _counted(
    rows: pl.LazyFrame, slices: pl.LazyFrame, groups: Groups, bins: int, tolerance: float
) -> pl.LazyFrame:
    """Do the same for independent rows that count as one, which the engine can rank."""
    assert isinstance(groups, RankingGroups)
    in_slices = streamed(_in_slices(rows, slices.select(*groups.keys, "slice_id"), groups))

    def merged(frame: pl.LazyFrame, **apart: pl.Expr) -> pl.LazyFrame:
        alike = frame.with_columns(**apart).group_by("slice_id", *apart)
        counts = alike.agg(copies=pl.len().cast(pl.Float64))
        return streamed(counts.with_columns(weight=1.0).join(slices, "slice_id"))

    missing = merged(in_slices, value=~pl.col("actual"))
    roles = roles_of(missing.filter(~pl.col("value")), slices)
    if roles.filter("tested", pl.col("total") > 0).collect().is_empty():
        return compared(rows, slices, groups, bins, tolerance)
    pools = counted_steps(in_slices.filter("actual"), roles, groups)
    # A slice's last pool is its reference, or else all of its group.
    last = roles.group_by("slice_id").agg(pl.col("pool").max()).collect()["pool"]
    usual = _with_rank(pools.steps.filter(pl.col("pool").is_in(last.implode()))).drop_nulls("rank")
    tails = merged(usual, **_tails())
    values = {"missing": missing} | {name: tails.with_columns(value=name) for name in _tails()}
    return _with_figures(slices, values, pools, bins, tolerance)


def _in_slices(rows: pl.LazyFrame, slices: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    in_slices = rows.join(slices, groups.keys, nulls_equal=True).drop(groups.keys)
    return in_slices.rename({"predicted": "score"})


def _with_figures(
    slices: pl.LazyFrame,
    values: Mapping[str, pl.LazyFrame],
    pools: PoolSteps,
    bins: int,
    tolerance: float,
) -> pl.LazyFrame:
    sides = sides_of_each(values)
    figures = computed(distances(pools, sides.filter(_TEST == "missing"), bins))
    tests = _tests(sides.join(figures, "slice_id", "left"), tolerance, "shift" in values)
    defined = tests.drop_nulls("p")
    p_values = defined.group_by("slice_id").agg(
        p_value=(pl.len() * _P.min()).clip(upper_bound=1),
        p_large=pl.len() * pl.when("is_large").then(_P).otherwise(1).min(),
    )
    return slices.join(figures, "slice_id", "left").join(p_values, "slice_id", "left")


def _tails() -> dict[str, pl.Expr]:
    """The tails lie beyond the low and the high percentile of the reference, or else of all."""
    # Only an outermost score is as near its end as half its own share.
    reach = (pl.col("tied") / 2).clip(_TAIL, WIDEST_TAIL / 2) + NUDGE
    return {"low": reach >= _RANK, "high": reach >= 1 - _RANK}


def _ranked(scored: pl.LazyFrame, amount: pl.Expr) -> pl.LazyFrame:
    """Rank the scores of each group by an amount."""
    below, up_to = (each.over("group_id") for each in around_tie(pl.col("score"), amount))
    summed = scored.with_columns(below=below, up_to=up_to, whole=amount.sum().over("group_id"))
    return computed(_with_rank(summed))


def _with_rank(summed: pl.LazyFrame) -> pl.LazyFrame:
    """Add the share of the `whole` that is `tied` at each score, and the score's `rank`.

    That is the share under it, with half of the share at it.
    """
    below, up_to, whole = map(pl.col, ("below", "up_to", "whole"))
    ranked = summed.with_columns(
        rank=ratio((below + up_to) / 2, whole), tied=ratio(up_to - below, whole)
    )
    return ranked.drop("below", "up_to", "whole")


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
