"""The AUC for more than two classes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import polars as pl

from polars_eval._core.checks import Check
from polars_eval._core.columns import Frame, IntoColumn, IntoColumns
from polars_eval._core.errors import EvalError, one_of
from polars_eval._core.groups import Groups
from polars_eval._core.inputs import Inputs
from polars_eval._core.labels import as_classes, read_classes
from polars_eval._core.numbers import read_number, read_weight
from polars_eval._core.query import Query
from polars_eval._core.steps import exact
from polars_eval._formulas.glossary import ratio
from polars_eval._scores.auc import STEPS


def multiclass_auc(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    scores: Mapping[Any, IntoColumn] | None = None,
    *,
    average: Literal["macro", "weighted", "hand_till"] = "macro",
    weight: IntoColumn | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Average the AUC over the classes that occur in each group.

    Parameters
    ----------
    y_true
        The labels.
    scores
        Each class's score column. A row with any null score is left out.
    average
        Each class against the rest, counted equally (`"macro"`) or by its support
        (`"weighted"`); or every pair of classes (`"hand_till"`).
    weight, by
        Row weights, and the columns to group by.

    Returns
    -------
    `n, n_dropped, auc`

    Examples
    --------
    >>> df = pl.DataFrame({"y": ["a", "b", "b"], "pa": [0.7, 0.4, 0.8], "pb": [0.3, 0.6, 0.2]})
    >>> df.eval.multiclass_auc("y", {"a": "pa", "b": "pb"}).row(0)
    (3, 0, 0.5)
    """
    one_of("average", average, ("macro", "weighted", "hand_till"))
    if not isinstance(scores, Mapping) or len(scores) < 2:
        raise EvalError(
            "scores must map two or more classes to columns, like {'cat': 'p_cat', ...}"
        )
    query = Query(frame, by)
    groups: Groups = query.groups
    columns = query.columns(y_true=y_true, weight=weight)
    truth = columns["y_true"]
    (actual,), dtype, checks = read_classes([truth])
    if truth.dtype == pl.Null:
        dtype = pl.Series(list(scores), strict=False).dtype
        actual = truth.expr.cast(dtype)
    classes = as_classes("scores", scores, replace(truth, dtype=dtype))
    read = [read_number(query.column("scores", spec)) for spec in scores.values()]
    weights, weight_checks = read_weight(columns.get("weight"))
    complete = pl.when(pl.all_horizontal(score.is_not_null() for score, _, _ in read)).then(True)
    checks += weight_checks + [check for _, _, own in read for check in own]
    inputs = Inputs(actual, complete, pl.Boolean(), weights, checks)
    unknown = inputs.counted & ~actual.is_in(classes.implode())
    inputs.checks.append(
        Check(
            unknown.any(),
            lambda found: f"{truth} holds {found!r}, which has no score; add its column to scores",
            actual.filter(unknown).first(),
        )
    )
    rows = query.rows(inputs, **{f"score_{i}": score for i, (score, _, _) in enumerate(read)})

    counted = rows.frame.filter(rows.counted)
    if average == "hand_till":
        # With every class given the same total weight, one against the rest averages the pairs.
        amount = rows.amount(rows.kept)
        counted = counted.with_columns(weight=amount / groups.over(amount.sum(), "actual"))
        rows = replace(rows, weight=pl.col("weight"))
    counted = counted.cache()
    carried = [*groups.keys] if rows.weight is None else [*groups.keys, "weight"]

    def one_class(i: int) -> pl.LazyFrame:
        own = counted.select(*carried, actual=rows.actual == classes[i], output=f"score_{i}")
        steps = exact(replace(rows, frame=own)).steps()
        return groups.agg(steps, [STEPS.auc().alias("auc"), STEPS.positives.alias("support")])

    each = pl.concat(one_class(i) for i in range(len(classes))).drop_nulls("auc")
    area, support = pl.col("auc"), pl.col("support")
    mean = ratio((area * support).sum(), support.sum()) if average == "weighted" else area.mean()
    return query.finish(rows.with_sizes(groups.agg(each, [mean.alias("auc")])))
