"""The function `calibrator`, and the curve that it returns."""

from __future__ import annotations

from typing import Any, Literal

import polars as pl

from polars_eval._api.call import IntoFrame
from polars_eval._api.requests import ask_for_scores
from polars_eval._docstrings import OF_ONE_MODEL, described
from polars_eval._engines.database.curve_sql import CurveSql
from polars_eval._engines.database.systems import SYSTEMS
from polars_eval._errors import refusal
from polars_eval._inference.logistic import expit, logit
from polars_eval._inputs.columns import IntoColumn, Label, as_expr
from polars_eval._inputs.foreign_frames import Convertible
from polars_eval._inputs.kinds import ByScore
from polars_eval._inputs.stored_curve import read_curve
from polars_eval._options import one_of
from polars_eval._verbs.calibrator import LOGIT_RANGE, isotonic, sigmoid

_FITS = {"isotonic": isotonic, "sigmoid": sigmoid}


@described(like=OF_ONE_MODEL)
def calibrator(
    frame: IntoFrame[pl.DataFrame] | pl.LazyFrame,
    y_true: IntoColumn = "y_true",
    y_score: IntoColumn = "y_score",
    *,
    method: Literal["isotonic", "sigmoid"] = "isotonic",
    pos_label: Label | None = None,
    weight: IntoColumn | None = None,
    count: IntoColumn | None = None,
) -> Calibrator:
    """Fit a curve that turns one model's scores into probabilities.

    Use rows on which the model was not fitted. They are read at the call, even from a LazyFrame.

    Parameters
    ----------
    y_score
        ... They need not lie in [0, 1].
    method
        `"isotonic"` is the rising curve that is nearest to the labels. `"sigmoid"` is a logistic
        fit on the score's logit, or on the score itself if any leaves [0, 1]. It needs fewer rows,
        and makes no new ties.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 1, 0, 1], "y_score": [1, 2, 3, 4]})
    >>> curve = df.eval.calibrator()
    >>> df.select(curve.expr("y_score")).to_series().to_list()
    [0.0, 0.5, 0.5, 1.0]
    """
    fit = _FITS[one_of("method", method, _FITS)]
    if isinstance(y_score, list | tuple):
        text = "{argument} lists models, and a calibrator is for one; call it for each"
        raise refusal(text, argument="y_score")
    table: Any = frame
    call = ask_for_scores(table, ByScore(), y_true, y_score, pos_label, weight=weight, count=count)
    (steps,) = call.tallies_in_memory()
    return Calibrator(fit(steps))


class Calibrator:
    """A curve from scores to probabilities. Get one from `calibrator` or `from_table`."""

    __module__ = "polars_eval"  # so that a pickle holds the public name

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table

    @property
    def table(self) -> pl.DataFrame:
        """The whole curve, to store anywhere. Every later release reads it.

        An isotonic one has a row `method, score, probability` for each corner. A sigmoid has one
        row, `method, scale, intercept, slope, low, high`.
        """
        return self._table.clone()

    @classmethod
    @described()
    def from_table(cls, table: pl.DataFrame | pl.LazyFrame | Convertible) -> Calibrator:
        """Read a stored `table`, with its rows in any order and its names in any letter case.

        Parameters
        ----------
        table
            The `table` of a calibrator, as any kind of frame or a mapping of columns.

        Examples
        --------
        >>> stored = {"method": ["isotonic"] * 2, "score": [0, 10], "probability": [0.0, 0.5]}
        >>> pl.select(pe.Calibrator.from_table(stored).expr(pl.lit(5))).item()
        0.25
        """
        return cls(read_curve(table))

    @described()
    def expr(self, score: IntoColumn = "y_score") -> pl.Expr:
        """Give the probability of each score, under the score's name. Null and NaN stay.

        Parameters
        ----------
        score
            The scores to calibrate: a column's name or an expression.
        """
        value, first = as_expr("score", score).cast(pl.Float64), self._table.row(0, named=True)
        if first["method"] == "isotonic":
            return value.map_batches(self._interpolated, pl.Float64, is_elementwise=True)
        x = value.clip(*self._range())
        line = (logit(x) if first["scale"] == "logit" else x) * first["slope"] + first["intercept"]
        return expit(line)

    @described()
    def sql(self, score: str = "y_score", dialect: str = "duckdb") -> str:
        """Write `expr` as a SQL expression, to paste into a query or a view.

        Parameters
        ----------
        score
            The name of a column, which is quoted. For Snowflake, one in lower case is taken to
            have been created without quotes.
        dialect
            `"duckdb"`, `"postgres"`, `"clickhouse"`, `"sqlite"`, `"snowflake"`, `"bigquery"`,
            `"databricks"` or `"trino"`.
        """
        if not isinstance(score, str):
            text = "{argument} got {got}; pass the name of a column"
            raise refusal(text, argument="score", got=type(score).__name__)
        writer = CurveSql(SYSTEMS[one_of("dialect", dialect, SYSTEMS)], score)
        first = self._table.row(0, named=True)
        if first["method"] == "isotonic":
            corners = self._table["score"].to_list(), self._table["probability"].to_list()
            return writer.interpolation(*corners)
        line, of_logit = (first["intercept"], first["slope"]), first["scale"] == "logit"
        return writer.sigmoid(*line, *self._range(), of_logit=of_logit)

    def _interpolated(self, scores: pl.Series) -> pl.Series:
        import numpy as np

        values = np.interp(scores.to_numpy(), self._table["score"], self._table["probability"])
        return pl.Series(scores.name, values.clip(0, 1)).zip_with(scores.is_not_nan(), scores)

    def _range(self) -> tuple[float, float]:
        """Give the ends to which a sigmoid clips a score."""
        scale, low, high = self._table["scale", "low", "high"].row(0)
        if scale == "logit":
            return max(low, LOGIT_RANGE[0]), min(high, LOGIT_RANGE[1])
        return low, high

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the table, which every later release reads."""
        return Calibrator.from_table, (self._table.to_dict(as_series=False),)

    def __repr__(self) -> str:
        return f"Calibrator\n{self._table}"


# doctest passes over a class that claims another module.
__test__ = {"from_table": Calibrator.from_table}
