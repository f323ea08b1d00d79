"""Whether a model treats groups of people alike."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from polars_eval._inference.observations import AMOUNT, COPIES, are_plain, observations
from polars_eval._inference.significance import adjusted
from polars_eval._inference.two_shares import Shares, as_recall, compare_shares
from polars_eval._inputs.columns import Column
from polars_eval._inputs.features import detail_of
from polars_eval._metrics.arithmetic import ratio
from polars_eval._tally.groups import Groups
from polars_eval._tally.sliced import Slices
from polars_eval._tally.tally import Tally, refusing
from polars_eval._verbs.searchable import refuse_id
from polars_eval._versions import cached

RATES = ("predicted_positive_rate", "recall", "fpr", "precision")
MOST_GROUPS = 1000
_IS_REFERENCE = pl.col("is_reference")


def fairness(
    tally: Tally,
    references: Mapping[Column, pl.Series | None],
    level: float,
    weight_kind: str | None,
) -> pl.LazyFrame:
    """Set each value of each column against its reference. `with_verdicts` finishes the result."""
    tally, keys = replace(tally, table=cached(tally.table)), tally.groups.keys
    rows = cached(observations(tally, weight_kind).filter(AMOUNT > 0))
    sizes, members = [], []
    for column, reference in references.items():
        key = detail_of(column)
        values = cached(_values(tally, rows, column, reference))
        sizes.append(values.drop(key))
        own = Groups((*keys, key)).join(rows, values.drop("n"))
        members.append(own.drop(map(detail_of, references)))
    people = cached(pl.concat(members))
    stacked = (as_recall(people, name).with_columns(rate=i) for i, name in enumerate(RATES))
    rates = cached(pl.concat(stacked))
    outer = Groups((*keys, "attribute", "rate"))
    inner = Groups((*outer.keys, "group"))
    own_side = Shares(rates.filter(~_IS_REFERENCE), inner)
    other_side = Shares(rates.filter(_IS_REFERENCE), outer)
    tests = compare_shares(own_side, other_side, level, are_plain=are_plain(tally, weight_kind))
    names = pl.LazyFrame({"metric": RATES}).with_columns(rate=pl.row_index().cast(pl.Int32))
    compared = Groups().cross(pl.concat(sizes).filter(~_IS_REFERENCE), names)
    estimate, other = pl.col("estimate"), pl.col("other_estimate")
    return inner.join(compared, tests).select(
        *keys,
        *("attribute", "group", "metric", "n", "estimate"),
        other.alias("estimate_reference"),
        (estimate - other).alias("difference"),
        ratio(estimate, other).alias("ratio"),
        *("ratio_low", "ratio_high", "p_value"),
    )


def _values(
    tally: Tally, rows: pl.LazyFrame, column: Column, reference: pl.Series | None
) -> pl.LazyFrame:
    """Give a column's values in order, with `attribute, group, n, is_reference`."""
    key = detail_of(column)
    groups, value = Groups((*tally.groups.keys, key)), pl.col(key)
    counts = tally.table.filter(pl.col("count") > 0).with_columns(n="count", n_dropped=0)
    slices = Slices(Tally(counts, counts, groups), reference, column)

    def without_id(table: pl.DataFrame) -> pl.DataFrame:
        refuse_id(table.select(value=key, size="copies"), column, is_cut=False)
        return table

    amounts = groups.agg(rows, [AMOUNT.sum().alias("amount"), COPIES.sum()])
    # Reading the sizes refuses a reference that does not occur.
    sizes = groups.join(amounts.map_batches(without_id), slices.sizes())
    sizes = groups.join(groups.agg(counts, [pl.len()]), sizes).sort(key, nulls_last=True)
    text = f"{{column}} has over {MOST_GROUPS:,} values; put them into fewer groups"
    sizes = refusing(sizes, value.n_unique() > MOST_GROUPS, text, column=column)
    largest = (pl.col("amount").fill_null(0) * value.is_not_null()).arg_max()
    is_largest = tally.groups.over(pl.int_range(pl.len()) == largest)
    return sizes.select(
        *groups.keys,
        attribute=pl.lit(column.name),
        group=value.cast(pl.String),
        n="n",
        is_reference=is_largest if reference is None else slices.is_reference,
    )


def with_verdicts(tests: pl.LazyFrame, adjust: str | None, level: float) -> pl.LazyFrame:
    """Adjust the p-values of all rates, groups and models together."""
    differs = pl.col("p_adjusted") < 1 - level
    return adjusted(tests, adjust).drop("p_value").with_columns(differs=differs)
