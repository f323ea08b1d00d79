"""The exact AUC from a few sums for each group, however many distinct scores there are.

A *block* is a run of neighbouring scores, summed up by its `pos` and `neg` weight and its `lead`:
the weight of its own pairs that are ranked rightly, less that of those ranked wrongly. A group is
one block, or for a partial area three: the `part` above, at and below the score where that ends.

A lead is a product of two weights, which could overflow or vanish. So it is kept divided by the
block's `unit`, a power of two near its `neg`, which rounds nothing. So is the weight of the
`tied` pairs, which a block has only if it was asked for.
"""

from dataclasses import replace
from typing import Any

import polars as pl

from polars_eval._inputs.kinds import ByClassScore
from polars_eval._inputs.models import Model
from polars_eval._inputs.terms import Term, as_term, when
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Steps

EQUAL_WITHIN = "class"
"""A detail that tells an engine to scale the weights, so that each of its values totals 1."""


def as_steps(table: pl.DataFrame, groups: Groups) -> Steps:
    """Draw each block as the steps of a curve with the same ends and the same area."""
    pos, neg, lead = map(pl.col, ("pos", "neg", "lead"))

    def height(pairs: pl.Expr) -> pl.Expr:
        return pl.when(neg > 0).then((pairs / (neg / pl.col("unit"))).clip(0, pos)).otherwise(0.0)

    # A rise, a slope and a rise. The tie at a crossing has no lead, and so keeps its true shape.
    slope = height(pl.col("tied")) if "tied" in table else pos - height(lead.abs())
    ahead = height(lead.abs())
    spare = (pos - slope - ahead).clip(0) / 2 if "tied" in table else pl.lit(0.0)
    first, last, flat = spare + ahead * (lead > 0), spare + ahead * (lead < 0), pl.lit(0.0)
    scored = table.lazy().drop_nulls("part")
    amounts = pl.concat(
        scored.select(*groups.keys, score=3 * pl.col("part") - i, pos=up, neg=across)
        for i, (up, across) in enumerate([(first, flat), (slope, neg), (last, flat)])
    )
    return Steps(amounts, table.lazy(), groups)


def against_the_rest(kind: ByClassScore, model: Model) -> list[Model]:
    """Give a model of two classes for each class. The first has the checks of all."""

    assert kind.classes is not None

    def of_class(place: int, label: Any, score: Term) -> Model:
        return replace(
            model,
            actual=model.actual.eq(as_term(label)),
            output=when(model.output, score),
            details={EQUAL_WITHIN: model.actual} if kind.equal_weight else {},
            checks=() if place else model.checks,
        )

    pairs = zip(kind.classes, model.details.values(), strict=True)
    return [of_class(place, *pair) for place, pair in enumerate(pairs)]
