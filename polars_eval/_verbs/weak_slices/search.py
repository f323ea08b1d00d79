"""Take the most surprising candidate, test it, set its rows aside, and look again.

The test is that of `compare_slices`, corrected for every candidate that could have been chosen.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import chdtrc

from polars_eval._inference.observations import AMOUNT, CLUSTER, are_plain, observations
from polars_eval._inference.two_shares import Shares, as_recall, compare_shares
from polars_eval._inputs.columns import Column
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Tally
from polars_eval._verbs.weak_slices.candidates import Candidates
from polars_eval._verbs.weak_slices.conditions import Array, as_feature
from polars_eval._verbs.weak_slices.surprise import Surprise

LARGEST_SHARE = 0.75
"""A slice with more of the rows is the rule, and no weak spot."""
_FOUND: dict[str, pl.DataType] = {"slice": pl.String(), "n": pl.Int64()}
_FOUND |= dict.fromkeys(("estimate", "estimate_rest", "p_adjusted"), pl.Float64())
_INSIDE, _SCOPE = pl.col("inside"), pl.col("scope")
_ESTIMATE, _REST = pl.col("estimate"), pl.col("estimate_rest")


class Search(NamedTuple):
    """What to look for, and how sure to be."""

    features: Sequence[Column]
    metric: Metric
    depth: int
    min_rows: int
    level: float
    weight_kind: str | None
    shared_by_models: int | None
    """If the groups and models share the risk of a false alarm, how many models there are."""

    @property
    def sign(self) -> int:
        """Of a change for the worse. A metric with no direction is sought where it is high."""
        return -self.metric.direction or 1


def weak_slices(tally: Tally, search: Search) -> pl.LazyFrame:
    """Give each group's slices, the most certain first."""
    groups, plain = tally.groups, are_plain(tally, search.weight_kind)
    n = pl.col("count") if "count" in tally.table.collect_schema() else pl.lit(1, pl.Int64)
    counted = Tally(tally.table.with_columns(n=n), tally.row_counts, groups)
    rows = as_recall(observations(counted, search.weight_kind), search.metric.name)
    schema = {**rows.select(groups.keys).collect_schema(), **_FOUND}

    def found(table: pl.DataFrame) -> pl.DataFrame:
        sound = table.lazy().filter(AMOUNT > 0, AMOUNT.is_finite())  # a check refuses the others
        numbers = groups.agg(sound, [pl.len()]).with_row_index("search").collect().drop("len")
        numbered = groups.join(sound, numbers.lazy()).collect()
        rounds = _rounds(numbered, search, plain) if numbered.height else ()
        keyed = (numbers.join(each, "search").select(list(schema)) for each in rounds)
        return pl.concat([pl.DataFrame(schema=schema), *keyed])

    slices = rows.map_batches(
        found,
        schema=schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )
    return slices.sort("p_adjusted", maintain_order=True).select(
        *groups.keys,
        groups.over(pl.int_range(1, pl.len() + 1)).alias("rank"),
        "slice",
        pl.lit(search.metric.name).alias("metric"),
        *("n", _ESTIMATE, _REST, ratio(_ESTIMATE, _REST).alias("ratio"), "p_adjusted"),
    )


def _rounds(rows: pl.DataFrame, search: Search, plain: bool) -> Iterator[pl.DataFrame]:
    """Give the next slice of every search that has not yet failed to find one."""
    features = [as_feature(rows, column, search.min_rows) for column in search.features]
    group = rows["search"].to_numpy()
    candidates = Candidates(features, group, search.depth)
    surprise = Surprise(rows, candidates, rows["predicted"].to_numpy() == (search.sign > 0), plain)
    size, whole = surprise.rows()
    fits = (size >= search.min_rows) & (size <= LARGEST_SHARE * whole)
    tests = _number_of_tests(fits, candidates.depths, search)
    at_first = now = surprise.of(fits)
    uncovered = np.ones(rows.height, bool)
    while (is_searching := now.max(1, initial=0) > 0).any():
        # Rounded, so that the order of the rows cannot decide between equal candidates.
        chosen = np.where(now > 0, now - 2 * np.log(tests), -np.inf).round(6).argmax(1)
        places = np.where(is_searching, candidates.places(chosen), -1)
        inside = candidates.holds(places)
        marked = rows.with_columns(inside=inside, uncovered=uncovered).lazy()
        tested = _tested(marked.filter(pl.Series(is_searching[group])), search, plain).collect()
        searches, p_value = tested["search"].to_numpy(), tested["p_value"].to_numpy()
        own = searches, chosen[searches]
        if not plain:
            # Among so many slices, some have clusters that agree by chance and so look certain.
            p_value = np.maximum(p_value, chdtrc(1, np.minimum(at_first[own], now[own])))
        adjusted = tested.with_columns(p_adjusted=p_value * tests[own])
        shown = adjusted.filter(pl.col("p_adjusted") < 1 - search.level)
        if shown.is_empty():
            return
        yield shown.join(candidates.texts(places), "search")
        has_found = np.isin(np.arange(len(chosen)), shown["search"].to_numpy())
        surprise.remove(inside & uncovered & has_found[group])
        uncovered &= ~inside
        now = surprise.of((at_first > 0) & has_found[:, None])


def _number_of_tests(fits: Array, depths: Array, search: Search) -> Array:
    """Give Bonferroni's factor for each candidate, where every depth has an equal share of risk."""
    of_depth = np.stack([fits[:, depths == d + 1].sum(1) for d in range(search.depth)], 1)
    tests: Array = of_depth * (of_depth > 0).sum(1, keepdims=True)
    if search.shared_by_models:
        tests *= search.shared_by_models * fits.any(1).sum()
    return np.take(tests.clip(1), depths - 1, axis=1)


def _tested(rows: pl.LazyFrame, search: Search, plain: bool) -> pl.LazyFrame:
    """Test the rows `inside` against the rest, among all rows and among the `uncovered` ones."""
    details = ["inside", "actual", "predicted", "weight"]
    details += [CLUSTER] if CLUSTER in rows.collect_schema() else []
    merged = Groups(("search",)).agg(rows, [pl.col("copies", "n").sum()], "uncovered", *details)
    merged = merged.collect().lazy()
    scopes = [merged.with_columns(scope=0), merged.filter("uncovered").with_columns(scope=1)]
    both, groups = pl.concat(scopes), Groups(("search", "scope"))
    own, rest = Shares(both.filter(_INSIDE), groups), Shares(both.filter(~_INSIDE), groups)
    tests = compare_shares(own, rest, search.level, are_plain=plain)
    is_worse = search.sign * (_ESTIMATE - pl.col("other_estimate")) > 0
    p_value = pl.when(is_worse).then("p_value").fill_null(1).max()
    figures = tests.group_by("search").agg(
        _ESTIMATE.filter(_SCOPE == 0).first(),
        estimate_rest=pl.col("other_estimate").filter(_SCOPE == 0).first(),
        p_value=p_value,
    )
    return figures.join(merged.filter(_INSIDE).group_by("search").agg(pl.col("n").sum()), "search")
