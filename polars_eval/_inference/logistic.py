"""Logistic regression on one variable, by Newton's method, for every group at once."""

import polars as pl

from polars_eval._tally.groups import Groups

_MOST_ROUNDS, _TOLERANCE, _TINY = 200, 1e-8, 1e-150
_LEVEL, _SLOPE, _CENTRE, _SPAN = map(pl.col, ("level", "slope", "centre", "span"))
_RISE, _TILT, _STRIDE = map(pl.col, ("rise", "tilt", "stride"))
_REACH = _RISE.abs() + _TILT.abs() * _SPAN
"""The most that a whole step moves any point's log-odds."""
_TRIED = {"level": _LEVEL + _STRIDE * _RISE, "slope": _SLOPE + _STRIDE * _TILT}


def logit(probability: pl.Expr) -> pl.Expr:
    return probability.log() - (-probability).log1p()


def expit(log_odds: pl.Expr) -> pl.Expr:
    return ((-log_odds).exp() + 1).pow(-1)


def free_lines(points: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    """Fit both `intercept` and `slope`, for the groups whose classes overlap: no other has a best.

    The points are `x, pos, neg`, with weights that add up to about 1 in each group.
    """
    x, pos, neg = map(pl.col, ("x", "pos", "neg"))
    of_pos, of_neg = pl.when(pos > 0).then(x), pl.when(neg > 0).then(x)
    facts = [
        ((of_neg.max() > of_pos.min()) & (of_pos.max() > of_neg.min())).alias("overlaps"),
        (x.max() - x.min()).alias("span"),
        x.mean().alias("centre"),
        (pos.sum().log() - neg.sum().log()).alias("level"),
    ]
    flat = groups.agg(points, facts).filter("overlaps").with_columns(slope=0.0, surplus=0.0)
    return fit_lines(points, flat, groups, free_slope=True)


def fit_lines(
    points: pl.LazyFrame, start: pl.LazyFrame, groups: Groups, *, free_slope: bool
) -> pl.LazyFrame:
    """Give the likeliest `intercept` and `slope`, for the groups whose search settles.

    The points are `x, pos, neg`. Each group that is to be fitted has a row in `start`: the line
    `level + slope * (x - centre)`, the `span` of its x, and a `surplus` of positives to account
    for beyond its points' own.
    """
    lines = start.with_columns(rise=0.0, tilt=0.0, stride=0.0).collect()
    settled = (_RISE.abs() < _TOLERANCE) & (
        _TILT.abs() * _SPAN < _TOLERANCE * (1 + _SLOPE.abs() * _SPAN)
    )
    done = [lines.clear()]
    for _ in range(_MOST_ROUNDS):
        if lines.is_empty():
            break
        tried = lines.lazy().select(*groups.keys, "centre", **_TRIED)
        sums = groups.agg(_with_residuals(points, tried, groups), _SUMS)
        lines = (
            _advanced(groups.join(lines.lazy(), sums), free_slope).select(lines.columns).collect()
        )
        done.append(lines.filter(settled))
        lines = lines.filter(~settled)
    level, slope = _LEVEL + _RISE, _SLOPE + _TILT
    return (
        pl.concat(done).lazy().select(*groups.keys, intercept=level - slope * _CENTRE, slope=slope)
    )


def _with_residuals(points: pl.LazyFrame, lines: pl.LazyFrame, groups: Groups) -> pl.LazyFrame:
    if groups.keys:
        placed = points.join(lines, groups.keys, nulls_equal=True)
    else:
        placed = points.with_columns(**lines.collect().row(0, named=True))
    x, pos, neg, odds, yes, no = map(pl.col, ("x", "pos", "neg", "odds", "yes", "no"))
    return (
        placed.with_columns(x - _CENTRE)
        .with_columns(odds=(_LEVEL + _SLOPE * x).exp())
        .with_columns(yes=1 / (1 + 1 / odds), no=1 / (1 + odds))
        .with_columns(residual=pos * no - neg * yes, curve=(pos + neg) * yes * no)
    )


_SUMS = [
    term.sum().alias(name)
    for name, term in {
        "g0": pl.col("residual"),
        "g1": pl.col("residual") * pl.col("x"),
        "h0": pl.col("curve"),
        "h1": pl.col("curve") * pl.col("x"),
        "h2": pl.col("curve") * pl.col("x") ** 2,
    }.items()
]
"""The gradient of the log-likelihood, and its curvature."""


def _advanced(lines: pl.LazyFrame, free_slope: bool) -> pl.LazyFrame:
    """Keep the line that was tried and aim the next step, or else halve the stride.

    A step surely gains if the likelihood still rises at its end, or if it moves no log-odds by
    more than 1. Each new line is centred where the curvature is, which parts its two unknowns.
    """
    g0, h0, g1, h1, h2 = (
        pl.col("g0") + pl.col("surplus"),
        pl.col("h0") + _TINY,
        *map(pl.col, ("g1", "h1", "h2")),
    )
    gains = (_STRIDE * _REACH <= 1) | (_RISE * g0 + _TILT * g1 >= 0)
    shift = h1 / h0 if free_slope else pl.lit(0.0)
    spread = pl.max_horizontal(h2 - shift * h1, 1e-12 * h2) + _TINY
    rise, tilt = g0 / h0, (g1 - shift * g0) / spread if free_slope else pl.lit(0.0)
    room = 4 * pl.max_horizontal(_STRIDE * _REACH, 4)
    aimed = {
        "level": _TRIED["level"] + _TRIED["slope"] * shift,
        "slope": _TRIED["slope"],
        "centre": _CENTRE + shift,
        "rise": rise,
        "tilt": tilt,
        "stride": pl.min_horizontal(room / (rise.abs() + tilt.abs() * _SPAN), 1),
    }
    kept = {name: pl.col(name) for name in aimed} | {"stride": _STRIDE / 2}
    return lines.with_columns(
        pl.when(gains).then(aimed[name]).otherwise(kept[name]).alias(name) for name in aimed
    )
