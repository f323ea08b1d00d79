"""Trace a long curve a band of scores at a time, for a verb that keeps few of its points."""

from collections.abc import Sequence

import polars as pl

from polars_eval._engines.polars.bands import band_floors, in_bands
from polars_eval._engines.polars.ordering import in_order
from polars_eval._engines.polars.rows import OPAQUE
from polars_eval._tally.groups import Groups
from polars_eval._tally.steps import Pick, Steps

_SCORE = pl.col("score")


def in_stretches(rows: pl.LazyFrame, as_steps: Sequence[pl.Expr], pick: Pick) -> pl.LazyFrame:
    """Stack what `pick` keeps of each stretch of the curve of one group's rows."""

    def picked(held: pl.DataFrame) -> pl.DataFrame:
        pools, bands = _pools(held, as_steps), in_bands(held, "output")

        def of_band(place: int) -> pl.DataFrame:
            """Its running cells are those of its own rows, between the other bands' pools."""
            own = in_order(next(bands), (), "output").lazy().select(as_steps)
            above, below = pools[:place], pools[place + 1 :]
            steps = _steps(pl.concat([above.lazy(), own, below.lazy()]))
            curve = steps.running().slice(place) if place else steps.curve()
            is_own = pl.col("threshold").shift(-below.height).is_not_null()
            return pick(curve.filter(is_own)).collect()

        return pl.concat(map(of_band, range(max(1, pools.height))))

    schema = pick(_steps(rows.select(as_steps)).curve()).collect_schema()
    return rows.map_batches(picked, schema=schema, **OPAQUE)


def _pools(rows: pl.DataFrame, as_steps: Sequence[pl.Expr]) -> pl.DataFrame:
    """Add up each band as one step, if there are several."""
    if not (floors := band_floors(rows["output"])):
        return rows.clear().select(as_steps)
    band = pl.sum_horizontal((floor > _SCORE).cast(pl.UInt8) for floor in floors)
    pools = rows.lazy().select(as_steps).group_by(band=band)
    return pools.agg(_SCORE.first(), pl.exclude("score").sum()).sort("band").collect().drop("band")


def _steps(ordered: pl.LazyFrame) -> Steps:
    return Steps(ordered, ordered, Groups(), presorted=ordered)
