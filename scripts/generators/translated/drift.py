"""The macro under `eval_drift`."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import polars as pl

from generators.macros import GROUPS, KEY, TableMacro, every, in_place_of, table
from generators.translated.shared import LEVEL
from polars_eval._inference.drift_distances import first_reaching
from polars_eval._inference.drift_means import computed, sides_of_each, streamed, two_sides
from polars_eval._inference.observations import cluster_count
from polars_eval._tally.tally import SIZES, Outcomes
from polars_eval._verbs.drift import FIGURES, compared, judged
from translator.nodes import Kind
from translator.stand_in import option

_TESTS = ("missing", "low", "high", "shift", "spread")


def drifts(is_adjusted: bool, is_clustered: bool) -> pl.LazyFrame:
    """Each slice's distances from its reference, and whether it has drifted."""
    kinds = {"actual": Kind.BOOLEAN, "predicted": Kind.OTHER}
    kinds |= dict.fromkeys(("copies", "weight"), Kind.FLOAT)
    kinds |= {"cluster": Kind.COUNT} if is_clustered else {}
    rows = table("observations", GROUPS, **kinds)
    counts = dict.fromkeys(("slice_id", "group_id", *SIZES, "n_reference"), Kind.COUNT)
    slices = table("slices", GROUPS, **counts, is_reference=Kind.BOOLEAN, scale=Kind.FLOAT)
    found = compared(rows, slices, GROUPS, option("bins", Kind.COUNT), option("tolerance"))
    tests = found.filter(~pl.col("is_reference").fill_null(False)).select(
        KEY, *SIZES, "n_reference", *FIGURES, *cluster_count(Outcomes(rows, slices, GROUPS))
    )
    return judged(tests, "holm" if is_adjusted else None, LEVEL)


_CASES = every(is_adjusted=(False, True), is_clustered=(False, True))
FILES = {"drift": [TableMacro(drifts, _CASES, ["is_clustered"])]}

in_place_of(computed)(lambda frame: frame)
in_place_of(streamed)(lambda frame: frame)


@in_place_of(sides_of_each)
def _stacked(tests: Mapping[str, Any]) -> Any:
    """Stack the tests' rows for one query, each with slices and groups of its own."""
    slice_id, count = pl.col("slice_id"), len(_TESTS)
    renumbered = (
        rows.select(
            pl.selectors.by_name(
                "is_reference", "scale", "copies", "weight", "cluster", require_all=False
            ),
            pl.col("slice_id", "group_id") * count + _TESTS.index(name),
            pl.col("value").cast(pl.Float64()),
        )
        for name, rows in tests.items()
    )
    sides = two_sides(reduce(lambda earlier, rows: pl.concat([earlier, rows]), renumbered))
    original = (slice_id / count).floor().cast(pl.Int64())
    names = pl.LazyFrame({"place": range(count), "test": _TESTS})
    return sides.with_columns(slice_id=original, place=slice_id - original * count).join(
        names, "place"
    )


@in_place_of(first_reaching)
def _reached(wanted: Any, steps: Any, by: str) -> Any:
    """Of the steps that reach a target, the first has the least value in each column.

    DuckDB may plan an ASOF JOIN for this as a nested loop.
    """
    both = pl.concat([wanted.with_columns(is_step=False), steps.with_columns(is_step=True)])
    sums: Any = pl.col(name for name in steps.kinds if name not in (by, "target"))
    least = sums.window("min", "ROWS UNBOUNDED PRECEDING").over(by)
    reached = both.sort("target", "is_step", descending=True).with_columns(least)
    return reached.filter(~pl.col("is_step")).drop("is_step")
