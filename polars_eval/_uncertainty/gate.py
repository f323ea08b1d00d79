"""Hold any result to bounds, for a release check."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

from polars_eval._core.columns import Frame, IntoColumns
from polars_eval._core.errors import EvalError, number_in
from polars_eval._core.numbers import read_number
from polars_eval._core.query import Query
from polars_eval._formulas.catalogue import SYNONYMS
from polars_eval._uncertainty.options import read_flag

# A sum of weights or costs that meets its bound may round to just beyond it.
_SLACK = 1e-12


def gate(
    frame: Frame,
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    strict: bool = False,
    by: IntoColumns | None = None,
) -> Frame:
    """Check each row of a result against inclusive bounds.

    Parameters
    ----------
    at_least, at_most
        A bound for each of some numeric or Boolean columns, such as `{"recall": 0.8}`.
    strict
        Raise `EvalError` if any bound fails.
    by
        The columns that identify a row, to carry into the result.

    Returns
    -------
    `metric, value, bound, limit_value, passed` for each row and bound. A null value fails, and
    an empty table fails every bound.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 1, 1]})
    >>> df.eval.metrics().eval.gate(at_least={"recall": 0.9}, at_most={"fpr": 0.1}).rows()
    [('recall', 1.0, 'at_least', 0.9, True), ('fpr', 0.5, 'at_most', 0.1, False)]
    """
    read_flag("strict", strict)
    query: Query[Frame] = Query(frame, by)
    names: list[str] = frame.collect_schema().names()
    tests = [
        *_tests(query, names, "at_least", at_least, sign=1),
        *_tests(query, names, "at_most", at_most, sign=-1),
    ]
    if not tests:
        raise EvalError("gate has no bounds; pass at_least= or at_most=, such as {'recall': 0.8}")
    values = query.select(**{f"value_{i}": value for i, (value, _) in enumerate(tests)})
    # Joining to one row leaves an empty table with a row of nulls, which fails.
    one = pl.LazyFrame({"one": [1]})
    padded = one.join(values.with_columns(one=pl.lit(1, pl.Int64)).with_row_index(), "one", "left")
    outcomes = pl.concat_list(
        _outcome(pl.col(f"value_{i}"), *bound) for i, (_, bound) in enumerate(tests)
    )
    result = padded.sort("index").select(*query.groups.keys, outcome=outcomes)
    finished = query.finish(result.explode("outcome").unnest("outcome"))
    if not strict:
        return finished
    if isinstance(finished, pl.DataFrame):
        return _all_passed(finished)
    return finished.map_batches(_all_passed)


def _tests(
    query: Query[Any], names: list[str], option: str, bounds: Mapping[str, float] | None, sign: int
) -> list[tuple[pl.Expr, tuple[str, str, float, int]]]:
    if bounds is not None and not (
        isinstance(bounds, Mapping) and all(isinstance(key, str) for key in bounds)
    ):
        raise EvalError(f"{option} got {bounds!r}; pass a mapping such as {{'recall': 0.8}}")
    tests = []
    for key, given in (bounds or {}).items():
        column = query.column(option, key if key in names else SYNONYMS.get(key, key))
        value, dtype, checks = read_number(column)
        query.require(*checks)
        # Through text, a Float32 of 0.7 is 0.7 and meets that bound.
        value = value.cast(pl.String) if dtype == pl.Float32 else value
        number = float(given) if isinstance(given, bool) else given
        limit = number_in(f"{option}[{key!r}]", number, -math.inf, math.inf, "[]")
        tests.append((value.cast(pl.Float64), (column.name, option, limit, sign)))
    return tests


def _outcome(value: pl.Expr, metric: str, bound: str, limit: float, sign: int) -> pl.Expr:
    slack = _SLACK * abs(limit) if math.isfinite(limit) else 0
    return pl.struct(
        metric=pl.lit(metric),
        value=value,
        bound=pl.lit(bound),
        limit_value=pl.lit(limit, pl.Float64),
        passed=(sign * value >= sign * limit - slack).fill_null(False),
    )


def _all_passed(result: pl.DataFrame) -> pl.DataFrame:
    failed = result.filter(~pl.col("passed"))
    if failed.is_empty():
        return result
    reasons = []
    for *keys, metric, value, bound, limit, _ in failed.head(5).rows():
        where = ", ".join(f"{k}={v!r}" for k, v in zip(result.columns, keys, strict=False))
        shown = "null" if value is None else repr(value)
        reason = f"{metric} is {shown}, not {bound.replace('_', ' ')} {limit!r}"
        reasons.append(f"{reason} ({where})" if where else reason)
    raise EvalError(
        f"the gate failed {failed.height} of {result.height} checks: {'; '.join(reasons)}"
    )
