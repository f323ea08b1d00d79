"""Reduce a result to a few values that notice any change but rounding.

A column becomes `[type, values]`. A long one keeps three values, then a checksum of all but its
finite floats, then sums of those that weigh each by its position.
"""

import hashlib
import math

import numpy as np
import polars as pl

SHORT = 6
P_VALUES = ("p_value", "p_adjusted")


def digest(frame, types=None):
    types = types or [str(dtype) for dtype in frame.dtypes]
    columns = {c.name: [kind, _values(c)] for c, kind in zip(frame, types, strict=True)}
    return {"height": frame.height, "columns": columns}


def with_types(result, types):
    """Give a digest the type names of another engine."""
    pairs = zip(result["columns"].items(), types, strict=True)
    return result | {"columns": {name: [kind, values] for (name, (_, values)), kind in pairs}}


def _plain(value):
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, int | str) else str(value)


def _values(column):
    n = len(column)
    if n <= SHORT:
        return [_plain(value) for value in column]
    values = [_plain(column[i]) for i in (0, n // 2, n - 1)]
    if not column.dtype.is_float():
        return [*values, _checksum(column)]
    finite = column.is_finite().fill_null(False).to_numpy()
    others = [(i, column[i]) for i in np.flatnonzero(~finite).tolist()]
    terms = np.where(finite, column.to_numpy(), 0) * np.arange(1, n + 1) / n**2
    # Each sign has its own sum, so that no cancellation magnifies the rounding.
    sums = (float(terms[side].sum()) for side in (terms > 0, terms < 0))
    return [*values, _checksum(others), *map(_plain, sums)]


def _checksum(values):
    values = values.to_list() if isinstance(values, pl.Series) else values
    text = "\n".join("\0" if value is None else str(value) for value in values)
    return hashlib.sha256(text.encode()).hexdigest()[:10] if values else ""


def assert_matches(found, expected, call):
    """Hold a digest to a released one, within the tolerances of docs/conventions.md."""
    schema, released = ([(k, v[0]) for k, v in d["columns"].items()] for d in (found, expected))
    assert schema == released, f"the columns are {schema}, and were {released}"
    assert found["height"] == expected["height"], f"{found['height']} rows, {expected['height']=}"
    loose = (*P_VALUES, "ci_low", "ci_high") if "exact" in call else P_VALUES
    for name, (_, old) in expected["columns"].items():
        new, tolerance = found["columns"][name][1], 1e-5 if name in loose else 1e-9
        same = all(_close(a, b, tolerance) for a, b in zip(new, old, strict=True))
        assert same, f"{name} is {new}, and was {old}"


def _close(a, b, tolerance):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-12)
    return a == b
