"""Whether the classes of each slice have the shares that they have in its reference.

A missing class is one more class. Each is numbered by its `place` in its group, commonest first.
"""

import polars as pl

from polars_eval._errors import ColumnName, refusal
from polars_eval._inference.distributions import normal_p, t_p
from polars_eval._inference.drift_classes import FEWEST_EXPECTED, chi_squared, shares_of_classes
from polars_eval._inference.drift_distances import stability_index
from polars_eval._inference.drift_means import NUDGE, computed
from polars_eval._inference.observations import AMOUNT, CLUSTER, is_clustered
from polars_eval._tally.groups import Groups
from polars_eval._verbs.drift import FEWEST_IN_A_TAIL, WIDEST_TAIL, has_doubled

MOST_CLASSES = 1000
_OWN, _REST, _PLACE, _P = map(pl.col, ("own_mean", "rest_mean", "place", "p"))
_HAS_EVENTS = pl.col("events") > FEWEST_IN_A_TAIL - 0.5


def classes_compared(
    rows: pl.LazyFrame,
    slices: pl.LazyFrame,
    groups: Groups,
    bins: int,
    tolerance: float,
    column: ColumnName,
) -> pl.LazyFrame:
    """Do as `drift.compared`, for observations whose `predicted` is a class."""
    in_slices = rows.join(slices, groups.keys, nulls_equal=True).drop(groups.keys)
    rows, places = _with_places(computed(in_slices), column)
    shares = shares_of_classes(rows.drop(CLUSTER, strict=False))
    figures = shares.group_by("slice_id").agg(
        psi=stability_index(_OWN, _REST), ks=(_OWN - _REST).abs().sum() / 2
    )
    if is_clustered(rows):
        # Every cluster gets a row for every class, so there must be few of them.
        tests = _of_clusters(shares_of_classes(rows.with_columns(_PLACE.clip(0, bins))))
    else:
        tests = _of_rows(shares)
    named = shares.join(places.filter("actual"), ["group_id", "place"], "semi")
    tests = tests.join(named, "slice_id", "semi")
    found = slices.join(figures, "slice_id", "left").join(tests, "slice_id", "left")
    is_far = pl.col("ks") > tolerance + NUDGE
    of_large = pl.when(is_far).then("p_value").otherwise(pl.col("p_doubled").clip("p_value"))
    found = found.with_columns(p_large=pl.when(pl.col("p_value").is_not_null()).then(of_large))
    if not is_clustered(rows):
        return found
    count = pl.col(CLUSTER).n_unique().cast(pl.Int64)
    units = rows.filter("actual").group_by("slice_id").agg(units=count)
    return found.join(units, "slice_id", "left")


def _with_places(rows: pl.LazyFrame, column: ColumnName) -> tuple[pl.LazyFrame, pl.LazyFrame]:
    """Give the rows with their class's `place`, and each group's classes with theirs."""
    keys = ["group_id", "actual", "predicted"]
    # Rounded, so that the order of adding up weights cannot break a tie.
    classes = rows.group_by(keys).agg(amount=AMOUNT.sum().round_sig_figs(9))
    ordered = classes.sort("amount", "actual", "predicted", descending=True)
    places = ordered.select(*keys, place=pl.int_range(pl.len()).over("group_id")).collect()
    if places.select((pl.col("actual").sum().over("group_id") > MOST_CLASSES).any()).item():
        text = f"{{column}} has more than {MOST_CLASSES:,} values, as an id or free text would; "
        raise refusal(text + "put the rare ones together, or cast numbers from text", column=column)
    return computed(rows.join(places.lazy(), keys)), places.lazy()


def _of_rows(shares: pl.LazyFrame) -> pl.LazyFrame:
    """Test the whole table by chi-squared, and alone each class that is too rare for that."""
    tested = shares.with_columns(p=pl.when(_HAS_EVENTS).then(normal_p(pl.col("of_shares"))))
    rare = _P.filter(pl.col("expected") < FEWEST_EXPECTED)
    alone = tested.group_by("slice_id").agg(p_rare=rare.count() * rare.min(), p_doubled=_doubled())
    both = alone.join(chi_squared(shares), "slice_id", "left")
    p_values = pl.col("p_rare", "p_table")
    least = pl.min_horizontal(p_values) * pl.sum_horizontal(p_values.is_not_null())
    return both.select("slice_id", "p_doubled", p_value=least.fill_null(1).clip(upper_bound=1))


def _of_clusters(shares: pl.LazyFrame) -> pl.LazyFrame:
    """Test each class alone, since a cluster's rows may go together in any of them."""
    p = pl.when(_HAS_EVENTS).then(t_p(pl.col("of_shares"), pl.col("degrees")))
    has_two_each = pl.min_horizontal("own_units", "rest_units") >= 2
    # Two classes are one test.
    tests = pl.when(pl.len() == 2).then(1).otherwise(_P.count())
    tested = shares.filter(has_two_each).with_columns(p=p).group_by("slice_id")
    least = (tests * _P.min()).fill_null(1).clip(upper_bound=1)
    return tested.agg(p_value=least, p_doubled=_doubled())


def _doubled() -> pl.Expr:
    """Aggregate the evidence that a small class has doubled or halved, as a tail might."""
    is_small = pl.min_horizontal(_OWN, _REST) <= WIDEST_TAIL
    least = _P.filter(is_small & has_doubled(_OWN, _REST)).min()
    return (_P.filter(is_small).count() * least).fill_null(1)
