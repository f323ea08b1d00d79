"""Whether a value in [0, 1] has the same mean in each slice as in its reference.

The rows fall into *units*, and a unit's rows in one slice are a *cell*. A unit is a cluster.
Without clusters the value is 0 or 1, and a unit stands for a slice's rows of one value.
"""

import polars as pl

from polars_eval._inference.drift_pools import NUDGE, pool_roles
from polars_eval._inference.observations import AMOUNT, CLUSTER, WEIGHT
from polars_eval._metrics.arithmetic import ratio

_MODEL_DEGREES = 10
"""How many degrees of freedom the modelled variance is worth, beside the observed one."""
_AMOUNT, _MEAN, _ROW_SPREAD, _SPREAD = map(pl.col, ("amount", "mean", "row_spread", "spread"))
_OWN_MEAN, _REST_MEAN, _OWN_SIZE, _REST_SIZE, _OWN_ROWS, _REST_ROWS = (
    pl.col(f"{side}_{figure}") for figure in ("mean", "size", "rows") for side in ("own", "rest")
)
_OWN_VARIANCE, _REST_VARIANCE, _COVARIANCE, _MODELLED = map(
    pl.col, ("own_variance", "rest_variance", "covariance", "modelled")
)
_OBSERVED_DEGREES = (pl.min_horizontal(_OWN_SIZE, _REST_SIZE) - 1).clip(lower_bound=1)

DEGREES = pl.min_horizontal(_OBSERVED_DEGREES + _MODEL_DEGREES, pl.col("all_units") - 1)
"""Of either statistic's t distribution, if there are clusters."""


def two_sides(rows: pl.DataFrame, value: pl.Expr, slices: pl.DataFrame) -> pl.DataFrame:
    """Describe each tested slice (`own_`) and its reference (`rest_`).

    - `mean`, and its `variance` over the units; their `covariance`
    - `size`, `rows`: Kish's effective number of independent units, and of rows
    - `units`; `all_units`, on both sides together
    - `modelled`: the variance of the difference, were all units of the group correlated alike
    """
    cells = _cells(rows.with_columns(value=value.cast(pl.Float64)))
    totals = slices.join(cells.group_by("slice").agg(total=_AMOUNT.sum()), "slice")
    sides = _sides(_with_pool_sums(cells.join(pool_roles(totals), "slice")))
    variance, in_cell, across = map(pl.col, ("variance", "in_cell", "across_cells"))
    modelled = (
        across * (1 / _OWN_SIZE + 1 / _REST_SIZE - 2 * pl.col("overlap"))
        + (in_cell - across) * pl.col("cell_squares")
        + (variance - in_cell) * (1 / _OWN_ROWS + 1 / _REST_ROWS)
    )
    return sides.join(_covariances(cells), "group").with_columns(modelled=modelled)


def mean_statistic() -> pl.Expr:
    """Give t for the difference of means, on a blend of its observed and modelled variances."""
    # Residuals from a side's own mean are too small, by the share that each unit has in it.
    own, rest = ((size / (size - 1).clip(NUDGE)).sqrt() for size in (_OWN_SIZE, _REST_SIZE))
    observed = own**2 * _OWN_VARIANCE + rest**2 * _REST_VARIANCE - 2 * own * rest * _COVARIANCE
    blend = _OBSERVED_DEGREES * observed + _MODEL_DEGREES * _MODELLED
    variance = blend / (_OBSERVED_DEGREES + _MODEL_DEGREES)
    return (_OWN_MEAN - _REST_MEAN) / variance.clip(NUDGE**2).sqrt()


def share_statistic(fewest_events: float = 0) -> pl.Expr:
    """Give the root of the likelihood ratio statistic of two shares, with Yates' correction.

    It counts effective rows. It is null where both shares are 1, or where the events of both
    sides are none or too few.
    """
    effect = _design_effect()
    own, rest = _OWN_ROWS / effect, _REST_ROWS / effect
    share = (own * _OWN_MEAN + rest * _REST_MEAN) / (own + rest)
    excess = own * (_OWN_MEAN - share)
    excess = excess - excess.clip(-0.5, 0.5)
    table = [
        (own * share, excess),
        (own * (1 - share), -excess),
        (rest * share, -excess),
        (rest * (1 - share), excess),
    ]
    terms = ((expected + more) * (more / expected).log1p() for expected, more in table)
    is_testable = (share * (1 - share) > NUDGE) & ((own + rest) * share > fewest_events - 0.5)
    return pl.when(is_testable).then((2 * pl.sum_horizontal(terms)).clip(0).sqrt())


def _design_effect() -> pl.Expr:
    """How many rows count as one. A side with no events shows no variance, so take the worst."""
    observed = _OWN_VARIANCE + _REST_VARIANCE - 2 * _COVARIANCE
    own, rest = ((mean * (1 - mean)).clip(1e-9) for mean in (_OWN_MEAN, _REST_MEAN))
    return pl.max_horizontal(
        observed / (own / _OWN_ROWS + rest / _REST_ROWS),
        ratio(_MODELLED, pl.col("variance") * (1 / _OWN_ROWS + 1 / _REST_ROWS)),
        1,
    )


def _cells(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each cell's `amount`, and the `mean` and `mean_square` of its values.

    The squared weights of its rows add up to `row_spread` times its squared amount, and those of
    its independent parts to `spread` times that.
    """
    value, is_clustered = pl.col("value"), CLUSTER in rows.columns
    unit = pl.col(CLUSTER) if is_clustered else 2 * pl.col("slice") + value
    share, weight = AMOUNT / pl.col("scale"), WEIGHT / pl.col("scale")
    sums = rows.group_by("slice", unit=unit).agg(
        pl.col("group").first(),
        amount=AMOUNT.sum(),
        mean=(AMOUNT * value).sum() / AMOUNT.sum(),
        mean_square=(AMOUNT * value**2).sum() / AMOUNT.sum(),
        row_spread=ratio((share * weight).sum(), share.sum() ** 2).fill_null(1),
    )
    return sums.with_columns(spread=1.0 if is_clustered else _ROW_SPREAD)


def _with_pool_sums(cells: pl.DataFrame) -> pl.DataFrame:
    """Add a cell's `share` of its pool, what its unit `held` and `gave` there, and pool totals."""
    share, held, gave, in_pool = map(pl.col, ("share", "held", "gave", "in_pool"))
    of_units = {"held": share, "gave": share * _MEAN, "sharers": in_pool}
    of_pools = {
        "pool_mean": share * _MEAN,
        "held_held": _SPREAD * share * held,
        "held_gave": _SPREAD * share * gave,
        "gave_gave": _SPREAD * share * _MEAN * gave,
        "pool_cells": _SPREAD * share**2,
        "pool_rows": _ROW_SPREAD * share**2,
    }
    return (
        cells.with_columns(share=pl.when(in_pool).then(_AMOUNT / pl.col("pool_total")).otherwise(0))
        .with_columns(**{name: each.sum().over("pool", "unit") for name, each in of_units.items()})
        .with_columns(
            **{name: each.sum().over("pool") for name, each in of_pools.items()},
            pool_units=pl.col("unit").filter(in_pool).n_unique().over("pool"),
        )
    )


def _sides(cells: pl.DataFrame) -> pl.DataFrame:
    """Take each tested slice's cells out of the sums of its pool."""
    share, held, sharers = map(pl.col, ("share", "held", "sharers"))
    own, left = _AMOUNT / pl.col("total"), 1 - share.sum()
    own_mean = (_AMOUNT * _MEAN).sum() / _AMOUNT.sum()
    rest_mean = (pl.col("pool_mean").first() - (share * _MEAN).sum()) / left
    tested = cells.filter("tested").with_columns(
        own_mean=own_mean.over("slice"), rest_mean=rest_mean.clip(0, 1).over("slice")
    )
    own_residual = own * (_MEAN - _OWN_MEAN)
    pool_residual = pl.col("gave") - _REST_MEAN * held
    rest_residual = pool_residual - share * (_MEAN - _REST_MEAN)
    held_held, held_gave, gave_gave = map(pl.col, ("held_held", "held_gave", "gave_gave"))
    pool_variance = gave_gave - 2 * _REST_MEAN * held_gave + _REST_MEAN**2 * held_held

    def of_rest(of_pool: pl.Expr, lost: pl.Expr) -> pl.Expr:
        return (of_pool.first() - lost.sum()) / left**2

    return tested.group_by("slice").agg(
        pl.col("group", "own_mean", "rest_mean").first(),
        own_variance=(_SPREAD * own_residual**2).sum(),
        rest_variance=of_rest(pool_variance, _SPREAD * (pool_residual**2 - rest_residual**2)),
        covariance=(own_residual * rest_residual).sum() / left,
        own_size=1 / (_SPREAD * own**2).sum(),
        rest_size=1 / of_rest(held_held, _SPREAD * share * (2 * held - share)),
        own_rows=1 / (_ROW_SPREAD * own**2).sum(),
        rest_rows=1 / of_rest(pl.col("pool_rows"), _ROW_SPREAD * share**2),
        cell_squares=(_SPREAD * own**2).sum() + of_rest(pl.col("pool_cells"), _SPREAD * share**2),
        overlap=(own * (held - share)).sum() / left,
        own_units=pl.len(),
        rest_units=pl.col("pool_units").first() - (pl.col("in_pool") & (sharers == 1)).sum(),
        all_units=pl.col("pool_units").first() + (sharers == 0).sum(),
    )


def _covariances(cells: pl.DataFrame) -> pl.DataFrame:
    """Give each group's `variance`, and the covariance of two rows of a unit.

    They are `in_cell` or `across_cells`. Large and small units count about alike.
    """
    centre, residual, square, part = map(pl.col, ("centre", "residual", "square", "part"))
    centred = cells.with_columns(
        centre=((_AMOUNT * _MEAN).sum() / _AMOUNT.sum()).over("group"),
        part=_AMOUNT / _AMOUNT.sum().over("group", "unit"),
    ).with_columns(
        residual=_MEAN - centre, square=pl.col("mean_square") - 2 * centre * _MEAN + centre**2
    )
    others = (part * residual).sum().over("group", "unit") - part * residual

    def mean_product(products: pl.Expr, pairs: pl.Expr) -> pl.Expr:
        return pl.when(pairs.sum() > 1e-6).then(products.sum() / pairs.sum()).otherwise(0)

    found = (
        centred.with_columns(others=others)
        .group_by("group")
        .agg(
            variance=((_AMOUNT * square).sum() / _AMOUNT.sum()).clip(0),
            in_cell=mean_product(residual**2 - _ROW_SPREAD * square, 1 - _ROW_SPREAD),
            across_cells=mean_product(part * residual * pl.col("others"), part * (1 - part)),
        )
    )
    across = pl.col("across_cells").clip(0, "variance")
    return found.with_columns(across, pl.col("in_cell").clip(across, "variance"))
