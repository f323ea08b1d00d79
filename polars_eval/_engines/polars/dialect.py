"""Columns and terms as Polars expressions."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from polars_eval._inputs.columns import Column, as_expr, not_found, not_one_column, stored_name
from polars_eval._inputs.terms import OPERATORS, Dialect, Term
from polars_eval._metrics.grid import on_grid
from polars_eval._metrics.registry import METRICS


def resolve(
    frame: pl.DataFrame | pl.LazyFrame, schema: pl.Schema, role: str, spec: Any, place: int = 0
) -> Column:
    """Find a column's type from the schema alone."""
    expr = as_expr(role, spec)
    if isinstance(spec, str):
        if spec not in schema:
            raise not_found(role, spec, schema.names())
        return Column(role, spec, schema[spec], expr, place, spec)
    try:
        found = frame.lazy().select(expr).collect_schema()
    except pl.exceptions.ColumnNotFoundError as error:
        missing = [name for name in expr.meta.root_names() if name not in schema]
        raise not_found(role, (missing or [str(expr)])[0], schema.names()) from error
    if len(found) != 1:
        raise not_one_column(role, len(found))
    ((name, dtype),) = found.items()
    return Column(role, name, dtype, expr, place, stored_name(expr))


def _price(actual: pl.Expr, predicted: pl.Expr, table: pl.DataFrame) -> pl.Expr:
    """Look up each row's cell in a table `actual, predicted, cost`."""
    classes = pl.concat([table["actual"], table["predicted"]]).unique()

    def cell(*pair: pl.Expr) -> pl.Expr:
        row, column = (
            each.replace_strict(classes, range(len(classes)), default=None, return_dtype=pl.Int64)
            for each in pair
        )
        return row * len(classes) + column

    listed = table.select(cell(pl.col("actual"), pl.col("predicted"))).to_series()
    return cell(actual, predicted).replace_strict(listed, table["cost"], default=None)


ON_SOURCE: Dialect = {
    **OPERATORS,
    **{name: getattr(pl.Expr, name) for name in ("cast", "is_null", "is_not_null", "is_nan")},
    "column": lambda column: column.source,
    "literal": pl.lit,
    "fill_null": pl.Expr.fill_null,
    "when": lambda condition, then, otherwise: pl.when(condition).then(then).otherwise(otherwise),
    "is_in": lambda value, classes: value.is_in(classes.implode()),
    "commonest": lambda value: value.drop_nulls().mode().max(),
    "length": lambda lists: lists.list.len().cast(pl.Int64),
    "first": lambda lists: lists.list.first(),
    "last": lambda lists: lists.list.last(),
    "smallest": lambda lists: lists.list.min(),
    "largest": lambda lists: lists.list.max(),
    "element": pl.element,
    "any_element": lambda lists, condition: lists.list.eval(condition).list.any(),
    "loss": lambda name, actual, score: METRICS[name].compute(actual, score),
    "price": _price,
    "on_grid": on_grid,
}
"""For the user's own frame."""
ON_ALIASES: Dialect = {**ON_SOURCE, "column": lambda column: pl.col(column.alias)}
"""For a frame that has a request's sources."""


def on_aliases(terms: Mapping[str, Term]) -> dict[str, pl.Expr]:
    return {name: term.translate(ON_ALIASES) for name, term in terms.items()}
