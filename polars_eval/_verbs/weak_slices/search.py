"""Take the most surprising candidate, test it, set its rows aside, and look again.

Surprise only chooses what to test. The test is that of `compare_slices`, corrected for every
candidate that could have been chosen.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import xlogy

from polars_eval._inference.observations import (
    AMOUNT,
    CLUSTER,
    COPIES,
    WEIGHT,
    are_plain,
    observations,
)
from polars_eval._inference.two_shares import Shares, as_recall, compare_shares
from polars_eval._inputs.columns import Column
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Tally
from polars_eval._verbs.weak_slices.candidates import Array, Candidates
from polars_eval._verbs.weak_slices.conditions import as_feature

LARGEST_SHARE = 0.75
"""A slice with more of the rows is the rule, and no weak spot."""
_FOUND = {"slice": pl.String, "n": pl.Int64}
_FOUND |= dict.fromkeys(("estimate", "estimate_rest", "p_adjusted"), pl.Float64)
_ACTUAL, _INSIDE, _SCOPE = map(pl.col, ("actual", "inside", "scope"))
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

    opaque = {"predicate_pushdown": False, "projection_pushdown": False, "slice_pushdown": False}
    slices = rows.map_batches(found, schema=schema, **opaque)  # type: ignore[arg-type]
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
    counts = rows["actual"].to_numpy()
    is_bad = rows["predicted"].to_numpy() == (search.sign > 0)
    amounts = _amounts(rows, plain)
    sums, overall = candidates.totals(counts, is_bad, amounts)
    size, whole = sums[0].sum(0), overall[0].sum(0)
    fits = (size >= search.min_rows) & (size <= LARGEST_SHARE * whole)
    if not fits.any():
        return
    tests = _number_of_tests(fits, candidates.depths, search)
    surprise = _surprise(sums, overall, fits)
    is_worse, uncovered = surprise > 0, np.ones(rows.height, bool)
    while (is_open := surprise > 0).any():
        # Rounded, so that the order of the rows cannot decide between equal candidates.
        merit = np.where(is_open, surprise - 2 * np.log(tests), -np.inf).round(6)
        chosen, is_searching = merit.argmax(1), is_open.any(1)
        places = np.where(is_searching, candidates.places(chosen), -1)
        inside = candidates.holds(places)
        marked = rows.with_columns(inside=inside, uncovered=uncovered).lazy()
        tested = _tested(marked.filter(is_searching[group]), search, plain).collect()
        factor = tests[np.arange(len(chosen)), chosen][tested["search"].to_numpy()]
        adjusted = tested.with_columns(p_adjusted=pl.col("p_value") * pl.Series(factor))
        shown = adjusted.filter(pl.col("p_adjusted") < 1 - search.level)
        yield shown.join(candidates.texts(places), "search")
        has_found = np.isin(np.arange(len(chosen)), shown["search"].to_numpy())
        if not has_found.any():
            return
        covered = inside & uncovered & has_found[group]
        uncovered &= ~covered
        removed, removed_overall = candidates.totals(covered & counts, is_bad, amounts)
        sums, overall = sums - removed, overall - removed_overall
        surprise = _surprise(sums, overall, is_worse & has_found[:, None])


def _amounts(rows: pl.DataFrame, plain: bool) -> Array:
    """Give each row's copies and, unless those say it all, its weight and what it adds to the
    variance of a sum: more in a cluster, by how alike the rows of the clusters are."""
    if plain:
        return rows.select(COPIES).to_numpy().T
    own = WEIGHT / WEIGHT.max().over("search")
    table = rows.lazy().with_columns(weight=own * _ACTUAL).with_columns(together=WEIGHT)
    if CLUSTER in rows:
        unit, gap, together = ("search", CLUSTER), pl.col("gap"), pl.col("together")
        mean = ratio((AMOUNT * pl.col("predicted")).sum(), AMOUNT.sum())
        table = table.with_columns(gap=pl.col("predicted") - mean.over("search")).with_columns(
            together=AMOUNT.sum().over(unit), others=(AMOUNT * gap).sum().over(unit) - WEIGHT * gap
        )
        pairs = (AMOUNT * (together - WEIGHT)).sum() * mean * (1 - mean)
        alike = ratio((AMOUNT * gap * pl.col("others")).sum(), pairs).fill_null(0).clip(0, 1)
        table = table.with_columns(together=WEIGHT + alike.over("search") * (together - WEIGHT))
    return (
        table.select(COPIES, amount=AMOUNT, squares=AMOUNT * pl.col("together"))
        .collect()
        .to_numpy()
        .T
    )


def _number_of_tests(fits: Array, depths: Array, search: Search) -> Array:
    """Give Bonferroni's factor for each candidate, where every depth has an equal share of risk."""
    of_depth = np.stack([fits[:, depths == d + 1].sum(1) for d in range(depths.max())], 1)
    tests = of_depth * (of_depth > 0).sum(1, keepdims=True)
    if search.shared_by_models:
        tests *= search.shared_by_models * fits.any(1).sum()
    return tests.clip(1)[:, depths - 1]


def _surprise(sums: Array, overall: Array, wanted: Array) -> Array:
    """Give the likelihood ratio statistic of the candidates that are worse than the rest, else 0."""
    searches, numbers = np.nonzero(wanted)
    own = sums[:, :, searches, numbers]
    sides = np.stack([own, overall[:, :, searches, 0] - own], 1)
    weights = sides[min(1, len(sides) - 1)]
    surprise = np.zeros(wanted.shape)
    with np.errstate(all="ignore"):  # a side may have no rows left
        total = weights.sum(1)
        size, rate = total**2 / sides[-1].sum(1), (weights[:, 1] / total).clip(0, 1)
        pooled = (size * rate).sum(0) / size.sum(0)
        gain = xlogy(rate, rate / pooled) + xlogy(1 - rate, (1 - rate) / (1 - pooled))
        is_worse = (rate[0] > rate[1]) & (sides[0].sum(1) > 0).all(0)
        surprise[wanted] = np.where(is_worse, 2 * (size * gain).sum(0), 0)
    return surprise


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
