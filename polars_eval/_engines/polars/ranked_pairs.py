"""Reduce each group's ranking to a few sums: those of `RankedPairs`, and of `Placements`."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TypeAlias

import numpy as np
import polars as pl

from polars_eval._engines.polars.frame_sort import as_array, in_bands, number_groups
from polars_eval._engines.polars.ranks import RankedPart, Runs, in_ranked_parts, kept, placements
from polars_eval._engines.polars.sort_kernel import (
    Array,
    SortedPart,
    differs_from_last,
    in_sorted_parts,
)
from polars_eval._metrics.arithmetic import unit_of

Sums: TypeAlias = dict[str, Array]
"""Some columns, with a row for each run or group."""
_SIDES = {"pos": "positives", "neg": "negatives"}


def ranked_pairs(rows: pl.DataFrame, keys: Sequence[str], names: Sequence[str]) -> pl.DataFrame:
    """Reduce `actual, output` and any `rival` to the sizes and the named sums.

    With a `weight` there must be no keys, and only the sums of the AUC.
    """
    ranked = rows.drop(keys)
    if keys:
        numbers, keys_of = number_groups(rows[list(keys)])
        ranked = ranked.with_columns(group=numbers)
    sums = _weighed(ranked) if "weight" in rows else _counted(ranked, names)
    is_dropped = rows["actual"].is_null() | rows["output"].is_null()
    if not keys:
        dropped, totals = int(is_dropped.sum()), {k: sums[k].sum(keepdims=True) for k in names}
        return pl.DataFrame({"n": [rows.height - dropped], "n_dropped": [dropped], **totals})
    n = sums["positives"] + sums["negatives"]
    table = pl.DataFrame({"group": sums["group"], "n": n, "n_dropped": 0 * n})
    table = table.hstack(pl.DataFrame({name: sums[name] for name in names}))
    if is_dropped.any():
        counts = numbers.alias("group").filter(is_dropped).value_counts(name="n_dropped")
        both = pl.concat([table, counts.cast(pl.Int64)], how="diagonal_relaxed")
        table = both.group_by("group").sum()
    return keys_of(table["group"]).hstack(table.drop("group"))


def _counted(rows: pl.DataFrame, names: Sequence[str]) -> Sums:
    """A positive row wins two against each negative, less its placement."""
    if "rival" in rows:
        rows = rows.with_columns(rival=placements(rows.drop("output").rename({"rival": "output"})))
    parts = in_ranked_parts(partial(_of_runs, names=names), rows)
    if not parts:
        whole = ("group", "positives", "negatives", "wins", "rival_wins")
        return {k: np.empty(0, np.int64 if k in whole else np.float64) for k in (*whole, *names)}
    of_runs = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    firsts = np.flatnonzero(differs_from_last(group := of_runs.pop("group")))
    groups = Runs(np.diff(firsts, append=len(group)))
    for side in (side for side in _SIDES if f"{side}_squares" in names):
        _move_to_group_means(of_runs, groups, side)
    sums = {name: groups.sums(values) for name, values in of_runs.items()}
    wins = 2 * sums["positives"] * sums["negatives"] - sums["placements"]
    rival_wins = wins - sums.get("pos_total", 0)
    return sums | {"group": group[firsts].astype(np.int64), "wins": wins, "rival_wins": rival_wins}


def _of_runs(part: RankedPart, names: Sequence[str]) -> Sums:
    sums = {"group": part.group, "negatives": part.counts[0], "positives": part.counts[1]}
    positives = part.ranks(True)
    sums["placements"] = positives.placement_sums()
    if "precisions" in names:
        sums["precisions"] = positives.runs.sums(positives.precisions())
    if "pos_squares" not in names:
        return sums
    for side, ranks in zip(_SIDES, (positives, part.ranks(False)), strict=True):
        moved, runs = ranks.placements(), ranks.runs
        if "rival_wins" in names:
            moved = part.carried["rival"].take(ranks.places).astype(np.int64) - moved
        sums[f"{side}_total"] = total = runs.sums(moved)
        off = moved - runs.spread(total / runs.sizes)
        sums[f"{side}_squares"] = runs.sums(squares := off * off)
        if "rival_wins" in names:
            sums[f"{side}_cubes"] = runs.sums(squares * off)
    return sums


def _move_to_group_means(of_runs: Sums, groups: Runs, side: str) -> None:
    """Take a class's powers about each group's mean, from those about each run's."""
    count, total = of_runs[_SIDES[side]], of_runs[f"{side}_total"]
    mean = groups.sums(total) / np.maximum(groups.sums(count), 1)
    off = total / np.maximum(count, 1) - groups.spread(mean)
    if f"{side}_cubes" in of_runs:
        of_runs[f"{side}_cubes"] += 3 * off * of_runs[f"{side}_squares"] + count * off**3
    of_runs[f"{side}_squares"] += count * off**2


def _weighed(rows: pl.DataFrame) -> Sums:
    """Give the sums of each part. The negatives' unit keeps the products in range."""
    is_negative = ~pl.col("actual") & pl.col("output").is_not_null()
    unit = rows.lazy().select(unit_of(pl.when(is_negative).then("weight").sum())).collect().item()
    weigh = partial(_weigh_wins, unit=unit)
    parts = chain.from_iterable(map(weigh, map(kept, in_bands(rows, "output"))))
    positives, negatives, wins = np.array([[0.0] * 3, *parts]).T
    with np.errstate(all="ignore"):  # bad weights are for the input checks to report
        wins[1:] += 2 * positives[:-1].cumsum() * negatives[1:]
        return {"positives": positives, "negatives": negatives, "wins": wins}


def _weigh_wins(rows: pl.DataFrame, unit: float) -> list[list[float]]:
    scores, actual, weights = (as_array(rows[name]) for name in ("output", "actual", "weight"))

    def read(part: SortedPart) -> list[float]:
        neg = weights.take(part.rows, mode="wrap")  # the mode that checks least
        pos = neg * part.flags
        neg -= pos
        neg /= unit
        if not part.starts_step.all():
            starts = np.flatnonzero(part.starts_step)
            pos, neg = np.add.reduceat(pos, starts), np.add.reduceat(neg, starts)
        # neg * (2 * the positives so far - those that tie), with no new arrays
        wins = pos.cumsum()
        wins += wins
        wins -= pos
        wins *= neg
        return [each.sum() for each in (pos, neg, wins)]

    return in_sorted_parts(read, scores, flags=actual, numbered=True)
