"""Read a calibrator's table back. Users store it, so what is read here today must always be."""

from typing import Any

import polars as pl

from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import find_in_any_case
from polars_eval._inputs.foreign_frames import ForeignFrame

_COLUMNS = {
    "isotonic": ("score", "probability"),
    "sigmoid": ("scale", "intercept", "slope", "low", "high"),
}
_SCORE, _PROBABILITY, _SCALE, _LOW, _HIGH = map(
    pl.col, ("score", "probability", "scale", "low", "high")
)
_RULES = {
    "isotonic": {
        "a score occurs twice, as when it holds several curves": _SCORE.is_unique(),
        "a probability lies outside [0, 1]": _PROBABILITY.is_between(0, 1),
        "its probabilities fall, as when it holds several curves": _PROBABILITY.diff() >= 0,
    },
    "sigmoid": {
        "it holds several curves": pl.len() == 1,
        "its scale is neither 'logit' nor 'score'": _SCALE.is_in(["logit", "score"]),
        "its low is not below its high": _LOW < _HIGH,
    },
}


def read_curve(stored: Any) -> pl.DataFrame:
    """Give the table as it was first made. Any other columns are left out."""
    is_polars = isinstance(stored, pl.DataFrame | pl.LazyFrame)
    table = stored.lazy().collect() if is_polars else ForeignFrame(stored).whole([])
    methods = _column(table, "method").unique().sort().to_list()
    if len(methods) != 1 or methods[0] not in _COLUMNS:
        raise _no_curve(f"its methods are {listing(methods)}" if methods else "it has no rows")
    curve = pl.DataFrame([_column(table, name) for name in ("method", *_COLUMNS[methods[0]])])
    curve = curve.sort(curve.columns)
    for problem, rule in _RULES[methods[0]].items():
        if not curve.select(rule.all()).item():
            raise _no_curve(problem)
    return curve


def _column(table: pl.DataFrame, name: str) -> pl.Series:
    if (spelt := find_in_any_case(table.columns, name)) is None:
        raise _no_curve(f"it has no column {name!r}")
    is_text = name in ("method", "scale")
    values = table[spelt].cast(pl.String if is_text else pl.Float64, strict=False)
    if values.has_nulls() or not (is_text or values.is_finite().all()):
        raise _no_curve(f"a value of {name!r} is missing" + ("" if is_text else " or not finite"))
    return values.alias(name)


def _no_curve(problem: str) -> EvalError:
    text = "{argument} is no calibrator's: {problem}; pass the rows of one .table, unchanged"
    return refusal(text, argument="table", problem=problem)
