"""Take the most surprising candidate, test it, set its rows aside, and look again.

The test is that of `compare_slices`, corrected for every candidate that could have been chosen.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import chdtrc

from polars_eval._inference.observations import AMOUNT, CLUSTER, are_plain, observations
from polars_eval._inference.two_shares import Shares, as_recall, compare_shares
from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import detail_of
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.registry import Metric
from polars_eval._tally.groups import Groups
from polars_eval._tally.tally import Tally
from polars_eval._verbs.weak_slices.candidates import Candidates
from polars_eval._verbs.weak_slices.conditions import Array, as_feature
from polars_eval._verbs.weak_slices.surprise import Surprise
from polars_eval._versions import OPAQUE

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
        if numbered.is_empty():
            return pl.DataFrame(schema=schema)
        weightless = groups.join(table.lazy().filter(AMOUNT == 0), numbers.lazy()).collect()
        each = _with_weightless(_Rounds(numbered, search, plain).slices(), weightless, search)
        return numbers.join(each, "search", maintain_order="right").select(list(schema))

    slices = rows.map_batches(found, schema=schema, **OPAQUE)
    return slices.sort("p_adjusted", maintain_order=True).select(
        *groups.keys,
        groups.over(pl.int_range(1, pl.len() + 1)).alias("rank"),
        "slice",
        pl.lit(search.metric.name).alias("metric"),
        *("n", _ESTIMATE, _REST, ratio(_ESTIMATE, _REST).alias("ratio"), "p_adjusted"),
    )


def _with_weightless(slices: pl.DataFrame, rows: pl.DataFrame, search: Search) -> pl.DataFrame:
    """Count the rows of no weight in `n`. They are in no bin, so the conditions are run on them."""
    more = np.zeros(slices.height, np.int64)
    of_search = rows.partition_by("search", as_dict=True)
    for i, (number, condition) in enumerate(slices["search", "slice"].rows()):
        if (own := of_search.get((number,))) is not None:
            named = pl.DataFrame({c.stored or c.name: own[detail_of(c)] for c in search.features})
            more[i] = own["n"].filter(named.select(pl.sql_expr(condition)).to_series()).sum()
    return slices.with_columns(pl.col("n") + more)


class _Rounds:
    """Each round gives the next slice of every search that has not yet failed to find one."""

    def __init__(self, rows: pl.DataFrame, search: Search, plain: bool) -> None:
        self._rows, self._search, self._plain = rows, search, plain
        features = [as_feature(rows, column, search.min_rows) for column in search.features]
        self._candidates = Candidates(features, rows["search"].to_numpy(), search.depth)
        is_bad = rows["predicted"].to_numpy() == (search.sign > 0)
        self._surprise = Surprise(rows, self._candidates, is_bad, plain)
        self._size, whole = self._surprise.rows()
        fits = (self._size >= search.min_rows) & (self._size <= LARGEST_SHARE * whole)
        self._tests = _number_of_tests(fits, self._candidates.depths, search)
        self._at_first = self._surprise.of(fits)
        self._found: list[Array] = []
        self._figures = [pl.DataFrame(schema={"search": rows["search"].dtype, **_FOUND})]

    def slices(self) -> pl.DataFrame:
        """Give each `search` its slices, with their figures."""
        now, uncovered = self._at_first, np.ones(self._rows.height, bool)
        while (is_searching := now.max(1, initial=0) > 0).any():
            # Rounded, so that the order of the rows cannot decide between equal candidates.
            best = np.where(now > 0, now - 2 * np.log(self._tests), -np.inf).round(6).argmax(1)
            chosen = self._shown(np.where(is_searching, best, -1), uncovered, now)
            if (chosen < 0).all():
                break
            for earlier in self._found:
                self._merge(earlier, chosen)
            self._found.append(chosen)
            inside = self._candidates.holds(chosen)
            self._surprise.remove(inside & uncovered)
            uncovered &= ~inside
            now = self._surprise.of((self._at_first > 0) & (chosen >= 0)[:, None])
        keys = ["search", "slice"]
        figures = pl.concat(self._figures).unique(keys, keep="last", maintain_order=True)
        kept = pl.concat([figures[keys].clear(), *map(self._candidates.texts, self._found)])
        return figures.join(kept, keys, "semi", maintain_order="left")

    def _merge(self, earlier: Array, later: Array) -> None:
        """Where two slices are one weak spot, widen the later and drop the earlier, in place.

        They are one if the candidate that spans them has no more rows than their sizes added up.
        """
        wider = self._candidates.spanning(earlier, later)
        size = self._size[np.arange(len(wider)), [wider, earlier, later]]
        is_worse = self._at_first[np.arange(len(wider)), wider] > 0
        wider[~is_worse | (size[0] > size[1] + size[2])] = -1
        if (wider < 0).all():
            return
        uncovered = np.ones(self._rows.height, bool)
        for other in self._found:
            if other is not earlier:
                uncovered &= ~self._candidates.holds(other)
        is_merged = self._shown(wider, uncovered, self._at_first) >= 0
        earlier[is_merged], later[is_merged] = -1, wider[is_merged]

    def _shown(self, chosen: Array, uncovered: Array, surprise: Array) -> Array:
        """Keep the chosen candidates that are significant, and note their figures."""
        marked = self._rows.with_columns(inside=self._candidates.holds(chosen), uncovered=uncovered)
        rows = marked.lazy().filter(pl.Series((chosen >= 0)[self._candidates.search]))
        tested = _tested(rows, self._search, self._plain).collect()
        searches, p_value = tested["search"].to_numpy(), tested["p_value"].to_numpy()
        own = searches, chosen[searches]
        if not self._plain:
            # Among so many slices, some have clusters that agree by chance and so look certain.
            least = np.minimum(self._at_first[own], surprise[own])
            p_value = np.maximum(p_value, chdtrc(1, least))
        adjusted = tested.with_columns(p_adjusted=p_value * self._tests[own])
        shown = adjusted.filter(pl.col("p_adjusted") < 1 - self._search.level)
        named = shown.join(self._candidates.texts(chosen), "search")
        self._figures.append(named.select("search", *_FOUND))
        return np.where(np.isin(np.arange(len(chosen)), shown["search"].to_numpy()), chosen, -1)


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
