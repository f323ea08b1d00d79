"""The macros under `eval_monitor` and dbt's `monitor`."""

from typing import Any

import polars as pl

from generators.macros import GROUPS, SqlGroups, TableMacro, every, table
from generators.translated.intervals import observed
from generators.translated.plain_tests import _observed
from generators.translated.shared import BETA, LEVEL
from polars_eval._inference.methods import Analysis
from polars_eval._metrics.registry import METRICS
from polars_eval._tally.tally import SIZES
from polars_eval._verbs import monitor
from translator.nodes import Kind
from translator.stand_in import option

_PERIODS = dict.fromkeys((*SIZES, "group_id", "place", "n_unlabelled"), Kind.COUNT)
_PERIODS |= {"is_before": Kind.BOOLEAN, "group_name": Kind.OTHER}


def _analysis(metric: str) -> Analysis:
    return Analysis(METRICS[metric], "analytic", LEVEL, beta=BETA)


def _alarms(rows: Any, analysis: Analysis, has_bound: bool) -> pl.LazyFrame:
    bound: Any = pl.lit(option("bound"), pl.Float64()) if has_bound else None
    horizon = option("horizon", Kind.COUNT)
    watch = monitor.Watch(analysis, option("tolerance"), bound, horizon, option("max_dropped"))
    periods, groups = table("periods", **_PERIODS), SqlGroups(("group_id",))
    return monitor.alarms(rows, periods, GROUPS, groups, watch, ["group_name"])


def alarms(metric: str, has_bound: bool, is_clustered: bool) -> pl.LazyFrame:
    """Each period's metric, and the evidence so far that it has got worse."""
    analysis = _analysis(metric)
    return _alarms(observed(analysis, is_clustered).table, analysis, has_bound)


def alarms_of(metric: str, has_bound: bool, is_clustered: bool) -> pl.LazyFrame:
    """Each period's metric and alarm, from the CTE `__eval_observations`."""
    analysis = _analysis(metric)
    return _alarms(_observed(analysis, is_clustered, "predicted").table, analysis, has_bound)


_CASES = list(every(metric=monitor.WATCHED, has_bound=(False, True), is_clustered=(False, True)))
FILES = {"monitor": [TableMacro(alarms, _CASES, ["is_clustered"])]}
DBT_FILES = {"monitor": [TableMacro(alarms_of, _CASES)]}
