"""How much of a ranking is tied, for the check of rounded scores."""

from dataclasses import replace

import polars as pl

from polars_eval._inputs.checks import clearing, finding_names
from polars_eval._inputs.outcomes import output_names
from polars_eval._inputs.rounding import MOST_TIED, Ties
from polars_eval._metrics.arithmetic import unit_of
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps
from polars_eval._tally.tally import Findings, Tally

_POS, _NEG = pl.col("pos"), pl.col("neg")


def with_ties_judged(tally: Tally) -> Tally:
    """Clear each check of `Ties` whose scores tie in few enough pairs."""

    def judged(findings: Findings) -> Findings:
        places = [i for i, check in enumerate(findings.checks) if isinstance(check, Ties)]
        if not places:
            return findings
        groups = Groups(tuple(key for key in tally.groups.keys if key != "cluster"))
        verdicts = (
            _has_few_ties(_amounts(tally, output), groups, clearing(place))
            for place, output in zip(places, output_names(len(places)), strict=False)
        )
        found = findings.table.select(finding_names(findings.checks))
        return findings._replace(table=pl.concat([found, *verdicts], how="diagonal"))

    return replace(tally, findings=tuple(map(judged, tally.findings)))


def _amounts(tally: Tally, output: str) -> pl.LazyFrame:
    """Give any tally of scores the columns `score, pos, neg`."""
    if isinstance(tally, Steps):
        return tally.table
    amount, actual = pl.lit(1.0), pl.col("actual")
    for factor in {"weight", "count"} & set(tally.table.collect_schema()):
        amount *= pl.col(factor)
    return tally.table.with_columns(score=output, pos=amount * actual, neg=amount * ~actual)


def _has_few_ties(amounts: pl.LazyFrame, groups: Groups, name: str) -> pl.LazyFrame:
    """Set the tied pairs of all the groups against all their pairs."""
    steps = groups.agg(amounts, [pl.col("pos", "neg").sum().cast(pl.Float64)], "score")
    # In this unit, a product of two weights neither overflows nor vanishes.
    steps = steps.with_columns(_NEG / unit_of(_NEG.sum()))
    tied, pairs = (_POS * _NEG).sum(), (_POS * groups.over(_NEG.sum())).sum()
    return Groups().agg(steps, [(tied <= MOST_TIED * pairs).alias(name)])
