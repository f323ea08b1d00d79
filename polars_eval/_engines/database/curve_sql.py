"""Write a calibrator's curve as one SQL expression. This needs no connection, and no SQLGlot."""

import json
import math
import re
from collections.abc import Sequence
from itertools import pairwise

from polars_eval._engines.database.systems import System

_TO_DOUBLE = {
    "postgres": "CAST({} AS DOUBLE PRECISION)",
    "clickhouse": "toFloat64({})",
    "bigquery": "CAST({} AS FLOAT64)",
}
_LINE = "{2} + ({0} - {1}) / {3} * {4}"
"""At the score, a line with a point and its value there, a run and a rise."""
_WAYS = 8
"""The branches of one CASE. SQLite's parser allows little nesting."""
_LARGEST_EXPONENT = 650.0
"""PostgreSQL raises where `exp` underflows."""


class CurveSql:
    """Functions of one column. Null and NaN pass through them as they are."""

    def __init__(self, system: System, name: str) -> None:
        self._system, self._number = system, system.number
        if system.name == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_$]*", name):
            name = name.upper()  # as it stores a name that was written without quotes
        column = system.identifier(name)
        if system.name == "sqlite":
            # In double quotes, a name that is not found would be read as text, and so as 0.
            column = "`" + name.replace("`", "``") + "`"
        self._score = _TO_DOUBLE.get(system.name, "CAST({} AS DOUBLE)").format(column)

    def sigmoid(
        self, intercept: float, slope: float, low: float, high: float, *, of_logit: bool
    ) -> str:
        x = self._clipped(self._score, low, high)
        if of_logit:
            x = f"ln({x} / (1 - {x}))"
        line = f"{self._number(-intercept)} - {self._number(slope)} * {x}"
        power = self._clipped(line, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        return self._unless_missing(f"1 / (1 + exp({power}))")

    def interpolation(self, scores: Sequence[float], values: Sequence[float]) -> str:
        """Join some corners by straight lines, and stay level beyond the first and the last."""
        if self._system.name == "trino" and len(scores) > 1:
            return self._unless_missing(self._from_arrays(scores, values))
        pieces = [self._number(values[0])]
        for (x0, y0), (x1, y1) in pairwise(zip(scores, values, strict=True)):
            # From the upper end, since PostgreSQL raises if the tiniest scores underflow.
            line = _LINE.format(self._score, *map(self._number, (x1, y1, x1 - x0, y1 - y0)))
            pieces.append(self._number(y1) if y0 == y1 else line)
        pieces.append(self._number(values[-1]))
        return self._unless_missing(self._search(list(map(self._number, scores)), pieces))

    def _search(self, ends: Sequence[str], pieces: Sequence[str]) -> str:
        """Pick the first piece whose end the score does not pass. The last piece has no end."""
        if len(pieces) == 1:
            return pieces[0]
        step = math.ceil(len(pieces) / _WAYS)
        starts = range(0, len(pieces), step)
        *runs, last = (self._search(ends[i : i + step], pieces[i : i + step]) for i in starts)
        bounded = zip(ends[step - 1 :: step], runs, strict=False)
        cases = " ".join(f"WHEN {self._score} <= {end} THEN {run}" for end, run in bounded)
        return f"CASE {cases} ELSE {last} END"

    def _from_arrays(self, scores: Sequence[float], values: Sequence[float]) -> str:
        """Trino cannot compile a CASE of hundreds of branches."""
        runs, rises = ([high - low for low, high in pairwise(each)] for each in (scores, values))
        arrays = [
            f"CAST(JSON '{json.dumps(each)}' AS ARRAY(DOUBLE))"
            for each in (scores[:-1], values[:-1], runs, rises)
        ]
        x = self._clipped(self._score, scores[0], scores[-1])
        return _LINE.format(x, *(f"{each}[width_bucket({x}, {arrays[0]})]" for each in arrays))

    def _clipped(self, value: str, low: float, high: float) -> str:
        greatest, least = ("MAX", "MIN") if self._system.name == "sqlite" else ("greatest", "least")
        return f"{least}({greatest}({value}, {self._number(low)}), {self._number(high)})"

    def _unless_missing(self, value: str) -> str:
        is_missing = f"{self._score} IS NULL OR {self._system.is_nan.format(self._score)}"
        return f"CASE WHEN {is_missing} THEN {self._score} ELSE {value} END"
