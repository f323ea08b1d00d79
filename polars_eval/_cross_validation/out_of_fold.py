"""The test rows of every fold with the models side by side, as the verbs and the report take them.

What the result must remember for that is plain data, so that its pickle holds no private name.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import polars as pl

from polars_eval._api.call import engine_for
from polars_eval._cross_validation.target import Target
from polars_eval._errors import refusal
from polars_eval._inputs.columns import as_expr, read_columns
from polars_eval._options import one_of
from polars_eval._splits.folds import Fold, SplitTable
from polars_eval._splits.split_columns import side_by_side, values_of

ROW = "eval_row"
_PRIVATE = "__eval_"


class Tested(TypedDict):
    """What was tested, which is the same for each model and training size."""

    rows: pl.DataFrame
    """`ROW` for each test row, and under private names its label, weight, costs and cluster."""
    names: dict[str, str]
    """The user's name for each of those, by the argument that takes it."""
    options: dict[str, Any]
    """The arguments that are the same for every row."""
    outputs: list[str]
    """The columns of `predictions` that differ between the models."""


def what_was_tested(
    table: pl.DataFrame,
    split: SplitTable,
    folds: Sequence[Fold],
    target: Target,
    groups: list[pl.Series],
    specs: Mapping[str, Any],
    costs: Any,
    chose_thresholds: bool,
) -> Tested:
    """Note the test rows of the folds in turn. The `specs` are `y_true`, the weight and costs."""
    options = {"pos_label": target.positive, "labels": target.answers, "costs": costs}
    values, names = {ROW: pl.int_range(len(table), eager=True)}, {}
    if "repeat" in split.sources:  # The table itself is stacked copies.
        values[ROW] = table.select(pl.int_range(pl.len()).over("repeat")).to_series()
    for role, column in read_columns(engine_for(table), **specs).items():
        if column.is_constant:
            options[role] = column.source
        else:
            values[_PRIVATE + role], names[role] = values_of(table, column), column.name
    if groups:
        values[_PRIVATE + "cluster"] = side_by_side(groups).to_struct().rank("dense")
        names["cluster"] = ", ".join(each.name for each in groups)
    rows = pl.DataFrame(values)[pl.concat(fold.rows("test") for fold in folds)]
    outputs = ["y_pred", *target.score_columns.values()]
    outputs += ["threshold"] if chose_thresholds else []
    return Tested(rows=rows, names=names, options=options, outputs=outputs)


def side_by_side_models(
    models: Mapping[str | None, pl.DataFrame], tested: Tested, values: str | None
) -> pl.DataFrame:
    """Put each model's `values` beside the columns that they share."""
    first = next(iter(models.values()))
    scores = [name for name in tested["outputs"] if name.startswith("y_score") and name in first]
    choices = ["y_score", "y_pred"] if scores else ["y_pred"]
    values = one_of("values", values or choices[0], choices)
    value = as_expr("values", values)
    if values == "y_score" and scores != ["y_score"]:
        each = [as_expr("values", name) for name in scores]
        value = pl.when(each[0].is_not_null()).then(pl.concat_list(each))
    new = {name or values: own.select(value).to_series() for name, own in models.items()}
    if clash := new.keys() & {tested["names"]["y_true"], "repeat", "fold", ROW}:
        text = "the model {value!r} is named like a column that must stay; give it another name"
        raise refusal(text, argument="model", value=clash.pop())
    numbers = pl.concat([tested["rows"][ROW]] * (len(first) // len(tested["rows"])))
    shared = first.drop(pl.selectors.by_name(*tested["outputs"], *new, ROW, require_all=False))
    return shared.hstack([numbers, *(own.alias(name) for name, own in new.items())])


def report_arguments(
    models: Mapping[str | None, pl.DataFrame], tested: Tested, cluster: Any
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Give a table and the arguments of `report`, for models that were each run once."""
    wide, rows = side_by_side_models(models, tested, None), tested["rows"]
    arguments = tested["options"] | {
        role: pl.col(_PRIVATE + role).alias(name) for role, name in tested["names"].items()
    }
    if cluster is not None:
        arguments["cluster"] = cluster
    elif "cluster" not in arguments and rows[ROW].is_duplicated().any():
        if rows.n_unique([ROW, _PRIVATE + "y_true"]) > rows[ROW].n_unique():
            text = "the table's repeats are in different orders; pass a row's id as {argument=}"
            raise refusal(text, argument="cluster")
        arguments["cluster"] = ROW

    guesses = {f"{_PRIVATE}y_pred_{i}": own["y_pred"] for i, own in enumerate(models.values())}
    named = zip(guesses, models, strict=True)
    arguments["y_pred"] = [pl.col(own).alias(name or "y_pred") for own, name in named]
    first_score = tested["outputs"][1]
    scorers = [
        name or "y_score"
        for name, own in models.items()
        if first_score in own and own[first_score].count()
    ]
    # A report takes the scores of many classes from one model alone.
    if scorers and (first_score == "y_score" or len(models) == 1):
        arguments["y_score"] = scorers
    return wide.hstack(rows.drop(ROW)).with_columns(**guesses), arguments
