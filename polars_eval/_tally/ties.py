"""The check of `Ties`, which only a finished tally can settle."""

from dataclasses import replace

import polars as pl

from polars_eval._inputs.checks import condition_name
from polars_eval._inputs.kinds import ForArea
from polars_eval._inputs.outcomes import output_names
from polars_eval._inputs.request import Request
from polars_eval._inputs.rounding import MOST_TIED, Ties
from polars_eval._metrics.arithmetic import unit_of
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Findings, Tally

_POS, _NEG = pl.col("pos"), pl.col("neg")


def keeping_ties(request: Request) -> Request:
    """Forbid the shortcuts that lose the tied pairs, if a check will count them."""
    checks = (check for model in request.models for check in model.checks)
    if not any(isinstance(check, Ties) for check in checks):
        return request
    kind = request.kind._replace(ties=True) if isinstance(request.kind, ForArea) else request.kind
    return request._replace(kind=kind, shortcut=None)


def with_ties_judged(tally: Tally) -> Tally:
    """Clear each check of `Ties` whose scores tie in few enough pairs."""

    def judged(findings: Findings) -> Findings:
        places = [i for i, check in enumerate(findings.checks) if isinstance(check, Ties)]
        found = findings.table
        for place, output in zip(places, output_names(len(places)), strict=False):
            found = found.join(_too_tied(tally, output), how="cross")
            is_broken = pl.col(condition_name(place, "broken")) & pl.col("too_tied")
            found = found.with_columns(is_broken).drop("too_tied")
        return findings._replace(table=found)

    return replace(tally, findings=tuple(map(judged, tally.findings)))


def _amounts(tally: Tally, output: str) -> pl.LazyFrame:
    """Give any tally of scores the columns `score, pos, neg`."""
    if isinstance(tally, Steps):
        return tally.table
    amount, actual = pl.lit(1.0), pl.col("actual")
    for factor in {"weight", "count"} & set(tally.table.collect_schema()):
        amount *= pl.col(factor)
    return tally.table.with_columns(score=output, pos=amount * actual, neg=amount * ~actual)


def _too_tied(tally: Tally, output: str) -> pl.LazyFrame:
    """Set the tied pairs of all the groups against all their pairs, in one row."""
    groups = Groups(tuple(key for key in tally.groups.keys if key != "cluster"))
    sums = pl.col("pos", "neg").sum().cast(pl.Float64)
    steps = groups.agg(_amounts(tally, output), [sums], "score")
    # In this unit, a product of two weights neither overflows nor vanishes.
    steps = steps.with_columns(_NEG / unit_of(_NEG.sum()))
    tied, pairs = (_POS * _NEG).sum(), (_POS * groups.over(_NEG.sum())).sum()
    return Groups().agg(steps, [(tied > MOST_TIED * pairs).alias("too_tied")])
