"""Whether a value in [0, 1] has the same mean in each slice as in its reference.

A slice is set against a *pool* of slices, which is added up once for all that share it. Where the
pool holds the slice itself, the reference's sums are the pool's less the slice's own. So the time
does not grow with the number of slices.

The rows fall into *units*, and a unit's rows in one slice are a *cell*. A unit is a cluster.
Without clusters the value is 0 or 1, and a unit stands for a slice's rows of one value.
"""

from collections.abc import Mapping

import polars as pl

from polars_eval._inference.observations import AMOUNT, CLUSTER, WEIGHT, is_clustered
from polars_eval._metrics.arithmetic import ratio, shared_value

NUDGE = 1e-12
"""Keeps a share that is exactly at a limit from rounding to either side of it."""
_DOMINANT = 0.9
"""Taking a slice with more than this share away from its pool would leave mostly rounding."""
_MODEL_DEGREES = 10
"""How many degrees of freedom the modelled variance is worth, beside the observed one."""
_AMOUNT, _TOTAL, _MEAN, _SHARE = map(pl.col, ("amount", "total", "mean", "share"))
_ROW_SPREAD, _SPREAD, _IN_POOL = map(pl.col, ("row_spread", "spread", "in_pool"))
_OWN_MEAN, _OWN_SIZE, _OWN_ROWS = map(pl.col, ("own_mean", "own_size", "own_rows"))
_REST_MEAN, _REST_SIZE, _REST_ROWS = map(pl.col, ("rest_mean", "rest_size", "rest_rows"))
_OWN_VARIANCE, _REST_VARIANCE = map(pl.col, ("own_variance", "rest_variance"))
_COVARIANCE, _MODELLED = map(pl.col, ("covariance", "modelled"))


def computed(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Run a step that several others read."""
    return frame.collect(engine="in-memory").lazy()


def streamed(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Do the same for a step that reduces many rows, in any order."""
    return frame.collect(engine="streaming").lazy()


def pool_roles(slices: pl.LazyFrame) -> pl.LazyFrame:
    """Say of each slice and pool whether the slice is `in_pool`, and is `tested` against it.

    Each slice has a `group_id`, a `total` weight and `is_reference`, which is null if no reference
    was named. A group then has a pool of everything, and one of the rest for a dominant slice.
    """
    is_reference, is_apart, pool = map(pl.col, ("is_reference", "is_apart", "pool"))
    is_dominant = _DOMINANT * _TOTAL.sum().over("group_id") < _TOTAL
    marked = computed(
        slices.with_columns(
            is_apart=(~is_reference).fill_null(is_dominant), pool=2 * pl.col("group_id")
        )
    )
    of_the_rest = marked.with_columns(in_pool=~is_apart, tested=is_apart)
    unnamed = marked.filter(is_reference.is_null())
    of_everything = unnamed.with_columns(pool + 1, in_pool=True, tested=~is_apart)
    is_needed = (_IN_POOL.any() & pl.col("tested").any()).over("pool")
    roles = pl.concat([of_the_rest, of_everything]).filter(is_needed)
    pool_total = (_TOTAL * _IN_POOL).sum().over("pool")
    return roles.select("slice_id", "total", "pool", "in_pool", "tested", pool_total=pool_total)


def sides_of_each(tests: Mapping[str, pl.LazyFrame]) -> pl.LazyFrame:
    """Give the `two_sides` of some sets of rows, each under its name as `test`."""
    return pl.concat(
        two_sides(rows).with_columns(test=pl.lit(name)) for name, rows in tests.items()
    )


def two_sides(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Describe the `value` of each tested slice (`own_`) and of its reference (`rest_`).

    - `mean`, and its `variance` over the units; their `covariance`
    - `size`, `rows`: Kish's effective number of independent units, and of rows
    - `units`; `all_units`, on both sides together
    - `modelled`: the variance of the difference, were all units of the group correlated alike
    """
    cells = streamed(_cells(rows))
    covariances = computed(_covariances(cells))
    totals = cells.group_by("slice_id").agg(
        shared_value(pl.col("group_id", "is_reference")), total=_AMOUNT.sum()
    )
    in_pools = computed(_in_pools(cells, pool_roles(totals)))
    sides = _sides(in_pools, computed(_means(in_pools)))
    variance, in_cell, across = map(pl.col, ("variance", "in_cell", "across_cells"))
    modelled = (
        across * (1 / _OWN_SIZE + 1 / _REST_SIZE - 2 * pl.col("overlap"))
        + (in_cell - across) * pl.col("cell_squares")
        + (variance - in_cell) * (1 / _OWN_ROWS + 1 / _REST_ROWS)
    )
    return computed(sides.join(covariances, "group_id").with_columns(modelled=modelled))


def _cells(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Give each cell's `amount`, and the `mean` and `mean_square` of its values.

    The squared weights of its rows add up to `row_spread` times its squared amount, and those of
    its independent parts to `spread` times that.
    """
    value = pl.col("value").cast(pl.Float64)
    unit = pl.col(CLUSTER) if is_clustered(rows) else 2 * pl.col("slice_id") + (value > 0)
    share, weight = AMOUNT / pl.col("scale"), WEIGHT / pl.col("scale")
    in_units = rows.with_columns(unit=unit)
    sums = in_units.group_by("slice_id", "unit").agg(
        shared_value(pl.col("group_id", "is_reference")),
        amount=AMOUNT.sum(),
        mean=(AMOUNT * value).sum() / AMOUNT.sum(),
        mean_square=(AMOUNT * value**2).sum() / AMOUNT.sum(),
        row_spread=ratio((share * weight).sum(), share.sum() ** 2).fill_null(1),
    )
    return sums.with_columns(spread=1.0 if is_clustered(rows) else _ROW_SPREAD)


def _in_pools(cells: pl.LazyFrame, roles: pl.LazyFrame) -> pl.LazyFrame:
    """Add a cell's `share` of its pool, and what its unit `held` and `gave` there.

    The unit's cells in the pool are its `sharers`.
    """
    share = pl.when(_IN_POOL).then(_AMOUNT / pl.col("pool_total")).otherwise(0)
    of_units = {"held": _SHARE, "gave": _SHARE * _MEAN, "sharers": _IN_POOL}
    sums = {name: part.sum().over("pool", "unit") for name, part in of_units.items()}
    return cells.join(roles, "slice_id").with_columns(share=share).with_columns(**sums)


def _means(cells: pl.LazyFrame) -> pl.LazyFrame:
    """Give each tested slice's two means, its pool's sums, and the share of it that is `left`."""
    held, gave = pl.col("held"), pl.col("gave")
    pooled, tested = cells.filter(_IN_POOL), cells.filter("tested")
    pools = pooled.group_by("pool").agg(
        pool_mean=(_SHARE * _MEAN).sum(),
        held_held=(_SPREAD * _SHARE * held).sum(),
        held_gave=(_SPREAD * _SHARE * gave).sum(),
        gave_gave=(_SPREAD * _SHARE * _MEAN * gave).sum(),
        pool_cells=(_SPREAD * _SHARE**2).sum(),
        pool_rows=(_ROW_SPREAD * _SHARE**2).sum(),
        pool_units=pl.col("unit").n_unique(),
    )
    slices = tested.group_by("slice_id").agg(
        shared_value(pl.col("group_id", "pool")),
        own_mean=(_AMOUNT * _MEAN).sum() / _AMOUNT.sum(),
        taken=(_SHARE * _MEAN).sum(),
        left=1 - _SHARE.sum(),
    )
    pool_mean, rest = pl.col("pool_mean"), pl.col("pool_mean") - pl.col("taken")
    # The same terms, added up in another order, would leave dust where the rest has nothing.
    rest_mean = rest * (rest > NUDGE * pool_mean) / pl.col("left")
    return slices.join(pools, "pool").with_columns(rest_mean=rest_mean.clip(0, 1))


def _sides(cells: pl.LazyFrame, means: pl.LazyFrame) -> pl.LazyFrame:
    """Take each tested slice's cells out of the sums of its pool."""
    held, sharers, left = map(pl.col, ("held", "sharers", "left"))
    own = _AMOUNT / _TOTAL
    own_residual = own * (_MEAN - _OWN_MEAN)
    pool_residual = pl.col("gave") - _REST_MEAN * held
    rest_residual = pool_residual - _SHARE * (_MEAN - _REST_MEAN)
    tested = cells.filter("tested").join(
        means.select("slice_id", _OWN_MEAN, _REST_MEAN), "slice_id"
    )
    sums = tested.group_by("slice_id").agg(
        own_variance=(_SPREAD * own_residual**2).sum(),
        own_size=1 / (_SPREAD * own**2).sum(),
        own_rows=1 / (_ROW_SPREAD * own**2).sum(),
        own_units=pl.len(),
        products=(own_residual * rest_residual).sum(),
        shared=(own * (held - _SHARE)).sum(),
        lost_variance=(_SPREAD * (pool_residual**2 - rest_residual**2)).sum(),
        lost_held=(_SPREAD * _SHARE * (2 * held - _SHARE)).sum(),
        lost_rows=(_ROW_SPREAD * _SHARE**2).sum(),
        lost_cells=(_SPREAD * _SHARE**2).sum(),
        lost_units=(_IN_POOL & (sharers == 1)).sum(),
        new_units=(sharers == 0).sum(),
    )
    held_held, held_gave, gave_gave = map(pl.col, ("held_held", "held_gave", "gave_gave"))
    pool_variance = gave_gave - 2 * _REST_MEAN * held_gave + _REST_MEAN**2 * held_held

    def of_rest(of_pool: pl.Expr, lost: str) -> pl.Expr:
        return (of_pool - pl.col(lost)) / left**2

    return means.join(sums, "slice_id").with_columns(
        rest_variance=of_rest(pool_variance, "lost_variance"),
        rest_size=1 / of_rest(held_held, "lost_held"),
        rest_rows=1 / of_rest(pl.col("pool_rows"), "lost_rows"),
        rest_units=pl.col("pool_units") - pl.col("lost_units"),
        all_units=pl.col("pool_units") + pl.col("new_units"),
        covariance=pl.col("products") / left,
        overlap=pl.col("shared") / left,
        cell_squares=1 / _OWN_SIZE + of_rest(pl.col("pool_cells"), "lost_cells"),
    )


def _covariances(cells: pl.LazyFrame) -> pl.LazyFrame:
    """Give each group's `variance`, and the covariance of two rows of a unit.

    They are `in_cell` or `across_cells`. Large and small units count about alike.
    """
    centre, residual, square, part = map(pl.col, ("centre", "residual", "square", "part"))
    centred = cells.with_columns(
        centre=((_AMOUNT * _MEAN).sum() / _AMOUNT.sum()).over("group_id"),
        part=_AMOUNT / _AMOUNT.sum().over("group_id", "unit"),
    ).with_columns(
        residual=_MEAN - centre, square=pl.col("mean_square") - 2 * centre * _MEAN + centre**2
    )
    others = (part * residual).sum().over("group_id", "unit") - part * residual

    def mean_product(products: pl.Expr, pairs: pl.Expr) -> pl.Expr:
        return pl.when(pairs.sum() > 1e-6).then(products.sum() / pairs.sum()).otherwise(0)

    found = (
        centred.with_columns(others=others)
        .group_by("group_id")
        .agg(
            variance=((_AMOUNT * square).sum() / _AMOUNT.sum()).clip(0),
            in_cell=mean_product(residual**2 - _ROW_SPREAD * square, 1 - _ROW_SPREAD),
            across_cells=mean_product(part * residual * pl.col("others"), part * (1 - part)),
        )
    )
    across = pl.col("across_cells").clip(0, "variance")
    return found.with_columns(across, pl.col("in_cell").clip(across, "variance"))


def with_mean_statistic(sides: pl.LazyFrame) -> pl.LazyFrame:
    """Add `of_means`: t for their difference, on a blend of its observed and modelled variances.

    With clusters, this statistic and `of_shares` have a t distribution of so many `degrees`.
    """
    # Residuals from a side's own mean are too small, by the share that each unit has in it.
    own, rest = ((size / (size - 1).clip(NUDGE)).sqrt() for size in (_OWN_SIZE, _REST_SIZE))
    observed = own**2 * _OWN_VARIANCE + rest**2 * _REST_VARIANCE - 2 * own * rest * _COVARIANCE
    observed_degrees = (pl.min_horizontal(_OWN_SIZE, _REST_SIZE) - 1).clip(lower_bound=1)
    degrees = observed_degrees + _MODEL_DEGREES
    variance = (observed_degrees * observed + _MODEL_DEGREES * _MODELLED) / degrees
    return sides.with_columns(
        of_means=(_OWN_MEAN - _REST_MEAN) / variance.clip(NUDGE**2).sqrt(),
        degrees=pl.min_horizontal(degrees, pl.col("all_units") - 1),
    )


def with_share_statistic(sides: pl.LazyFrame) -> pl.LazyFrame:
    """Add `of_shares`: the root of the likelihood ratio statistic, with Yates' correction.

    It counts effective rows, as do the `events` of both sides. It is null where both shares are 0,
    or both are 1.
    """
    own, rest, effect, excess = map(pl.col, ("own", "rest", "effect", "excess"))
    events = own * _OWN_MEAN + rest * _REST_MEAN
    surplus = own * (_OWN_MEAN - _SHARE)
    effective = (
        sides.with_columns(effect=_design_effect())
        .with_columns(own=_OWN_ROWS / effect, rest=_REST_ROWS / effect)
        .with_columns(events=events, share=events / (own + rest))
        .with_columns(excess=surplus - surplus.clip(-0.5, 0.5))
    )
    table = [
        (own * _SHARE, excess),
        (own * (1 - _SHARE), -excess),
        (rest * _SHARE, -excess),
        (rest * (1 - _SHARE), excess),
    ]
    terms = ((expected + more) * (more / expected).log1p() for expected, more in table)
    statistic = (2 * pl.sum_horizontal(terms)).clip(0).sqrt()
    return effective.with_columns(of_shares=pl.when(_SHARE * (1 - _SHARE) > NUDGE).then(statistic))


def _design_effect() -> pl.Expr:
    """How many rows count as one. A side with no events shows no variance, so take the worst."""
    observed = _OWN_VARIANCE + _REST_VARIANCE - 2 * _COVARIANCE
    own, rest = ((mean * (1 - mean)).clip(1e-9) for mean in (_OWN_MEAN, _REST_MEAN))
    return pl.max_horizontal(
        observed / (own / _OWN_ROWS + rest / _REST_ROWS),
        ratio(_MODELLED, pl.col("variance") * (1 / _OWN_ROWS + 1 / _REST_ROWS)),
        1,
    )
