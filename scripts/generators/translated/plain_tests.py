"""The intervals and tests of dbt's plain SQL, from its CTE `__eval_observations`."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from generators.macros import GROUPS, KEY, TableMacro, every, table
from generators.translated import intervals
from generators.translated.intervals import SLICE_KEYS, SqlSlices, analysis_of, of_metrics
from generators.translated.plain_figures import sizes
from generators.translated.shared import LEVEL, output_kinds, with_samples
from polars_eval._inference.methods import Analysis
from polars_eval._inference.observations import AMOUNT, CLUSTER, cluster_count
from polars_eval._metrics.arithmetic import shared_value
from polars_eval._metrics.registry import METRICS
from polars_eval._tally.cells import Cells
from polars_eval._tally.tally import SIZES, Outcomes, Tally
from polars_eval._verbs import baseline, compare, compare_slices, drift, interval
from translator.nodes import Kind
from translator.one_pass import in_one_pass
from translator.stand_in import option

_FLAGS = (False, True)
_FLAGGED, _PASSED, _IS_REFERENCE = map(pl.col, ("flagged", "passed", "is_reference"))
_IDS = {KEY: Kind.COUNT, "group_id": Kind.COUNT, "is_reference": Kind.BOOLEAN}
_SLICE_ID = pl.when(_IS_REFERENCE).then(-pl.col(KEY)).otherwise(KEY).alias("slice_id")


def _rows(is_clustered: bool, name: str = "__eval_observations", /, **kinds: Kind) -> Any:
    kinds |= dict.fromkeys(("copies", "weight"), Kind.FLOAT)
    rows = table(name, **kinds, **{CLUSTER: Kind.COUNT} if is_clustered else {})
    return rows.with_columns(count="copies")


def _observed(analysis: Analysis, is_clustered: bool, *models: str, **ids: Kind) -> Tally:
    """Make each model's output what the metric reads: a class, a score, a loss or a cost."""
    metric, (actual, output) = analysis.metric, output_kinds(analysis)
    charges = dict.fromkeys(("flagged", "passed"), Kind.FLOAT) if metric.family == "cost" else {}
    outputs = dict.fromkeys(models, Kind.BOOLEAN if charges else output)
    rows = _rows(is_clustered, actual=actual, **outputs, **charges, **ids)
    if charges:
        rows = rows.with_columns(
            **{name: pl.when(name).then(_FLAGGED).otherwise(_PASSED) for name in models},
            worst=pl.max_horizontal(_FLAGGED, _PASSED),
            best=pl.min_horizontal(_FLAGGED, _PASSED),
        ).drop(charges)
    elif metric.family == "loss":
        rows = rows.with_columns(**{n: metric.compute(pl.col("actual"), pl.col(n)) for n in models})
    return (Cells if metric.family == "cells" else Outcomes)(rows, sizes(), GROUPS)


def intervals_of(is_clustered: bool, **options: Any) -> pl.LazyFrame | None:
    """Each group's metric with its limits."""
    if (analysis := analysis_of(**options)) is None:
        return None
    return interval.interval(_observed(analysis, is_clustered, "predicted"), analysis)


def comparisons_of(is_clustered: bool, **options: Any) -> pl.LazyFrame | None:
    """Each group's test of the prediction against its rival, with no verdict yet."""
    if (analysis := analysis_of(**options, paired=True)) is None:
        return None
    tally = _observed(analysis, is_clustered, "predicted", "rival")
    return compare.paired_tests(tally, analysis).select(*intervals.TESTS, *cluster_count(tally))


@dataclass(frozen=True)
class _Slices(SqlSlices):
    def sizes(self) -> pl.LazyFrame:
        numbered = sizes(**_IDS).with_columns(_SLICE_ID)
        counted = numbered.with_columns(n_reference=self.of_reference(pl.col("n")))
        tested: pl.LazyFrame = counted.drop(KEY).filter(~self.is_reference)
        return tested


def _in_slices(tally: Tally, has_reference: bool) -> SqlSlices:
    rows = tally.table.with_columns(_SLICE_ID).drop(KEY, "is_reference")
    return _Slices.of(type(tally)(rows, tally.row_counts, SLICE_KEYS), has_reference)


def slice_comparisons_of(
    is_clustered: bool, has_reference: bool, **options: Any
) -> pl.LazyFrame | None:
    """Each slice against its reference, or against the rest of its group."""
    if (analysis := intervals.analysis_of_slices(**options)) is None:
        return None
    slices = _in_slices(_observed(analysis, is_clustered, "predicted", **_IDS), has_reference)
    return compare_slices.of_slices(slices, analysis).rename({"slice_id": KEY})


def baseline_of(has_costs: bool, is_plain: bool, is_clustered: bool) -> pl.LazyFrame:
    """Each group's test against the cheaper constant, or else against its commonest class."""
    kinds = dict.fromkeys(("actual", "predicted"), Kind.BOOLEAN if has_costs else Kind.COUNT)
    kinds |= dict.fromkeys(("flagged", "passed"), Kind.FLOAT) if has_costs else {}
    cells = Cells(_rows(is_clustered, **kinds), sizes(), GROUPS)
    metric = METRICS["mean_cost" if has_costs else "accuracy"]
    kind = "counts" if is_plain else "importance"
    result = baseline.baseline(
        cells, Analysis(metric, "analytic", LEVEL, weight_kind=kind), details=True
    )
    figures = ("estimate", "baseline_estimate", "p_value", "beats_baseline")
    return result.select(KEY, *SIZES, *figures, *["n_clusters"] * is_clustered)


def drift_tests(has_reference: bool, is_clustered: bool, shares_ctes: bool) -> Any:
    """The figures of each slice that has any weight."""
    cells = _rows(is_clustered, "__eval_cells", predicted=Kind.OTHER, kept=Kind.BOOLEAN, **_IDS)
    # Only the order of the scores matters, and BigQuery cannot partition a window by a float.
    ranked = cells.filter(AMOUNT > 0).with_columns(
        pl.col("predicted").rank("dense").over("group_id")
    )
    rows = ranked.rename({"kept": "actual"})
    is_reference = _IS_REFERENCE.any() if has_reference else pl.lit(None, pl.Boolean)
    figures = [shared_value(pl.col("group_id")), AMOUNT.sum().alias("scale")]
    slices = GROUPS.agg(rows, [*figures, is_reference.alias("is_reference")])
    found: Any = drift.compared(
        rows.drop("group_id", "is_reference", "count"),
        slices.with_columns(slice_id=KEY),
        GROUPS,
        option("bins", Kind.COUNT),
        option("tolerance"),
    ).select(KEY, *drift.FIGURES, *["units"] * is_clustered)
    return found if shares_ctes else in_one_pass(found, has_two=lambda s: "in_pool" in s.columns)


def drift_of(is_adjusted: bool, has_reference: bool, is_clustered: bool) -> pl.LazyFrame:
    """Each slice's distances from its reference, and whether it has drifted."""
    figures = dict.fromkeys(drift.FIGURES, Kind.FLOAT)
    tests = table("__eval_tests", **figures, units=Kind.COUNT).rename({KEY: "slice_id"})
    tally = Outcomes(_rows(is_clustered, **_IDS), sizes(), GROUPS)
    found = _in_slices(tally, has_reference).sizes().join(tests, "slice_id", "left")
    key = pl.col("slice_id").alias(KEY)
    named = found.select(key, *SIZES, "n_reference", *figures, *cluster_count(tally))
    return drift.judged(named, "holm" if is_adjusted else None, LEVEL)


_JUDGED = list(every(metric=METRICS, is_adjusted=_FLAGS))
_OF_DRIFT = {"has_reference": _FLAGS, "is_clustered": _FLAGS}
DBT_FILES = {
    "intervals": [TableMacro(intervals_of, of_metrics())],
    "comparisons": [
        TableMacro(comparisons_of, of_metrics()),
        TableMacro(intervals.comparison_verdicts, _JUDGED),
    ],
    "slice_comparisons": [
        TableMacro(slice_comparisons_of, of_metrics(has_reference=_FLAGS)),
        TableMacro(intervals.slice_verdicts, _JUDGED),
    ],
    "baseline": [TableMacro(baseline_of, with_samples(every(has_costs=_FLAGS)))],
    "drift": [
        TableMacro(drift_tests, every(**_OF_DRIFT, shares_ctes=_FLAGS)),
        TableMacro(drift_of, every(is_adjusted=_FLAGS, **_OF_DRIFT)),
    ],
}
