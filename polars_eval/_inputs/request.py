"""The request: all that an engine needs to know of a call, as plain data."""

from typing import Any, Literal, NamedTuple

from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column, Columns, ColumnSource, read_column, read_columns
from polars_eval._inputs.counts import tally_columns
from polars_eval._inputs.kinds import Kind
from polars_eval._inputs.models import Model
from polars_eval._inputs.terms import Term
from polars_eval._options import as_list

_OUTPUT_ROLES = ("y_pred", "y_score", "scores")
"""The arguments that may list several models."""


class Request(NamedTuple):
    """Which tally to make of each model, in which groups."""

    kind: Kind
    by: tuple[Column, ...]
    models: tuple[Model, ...]
    names: tuple[str, ...] = ()
    """The result's key `model`, for each model, if the call listed them."""
    cluster: Column | None = None
    """One more key for the engine, which a verb sees as a detail of the tally."""
    shortcut: Literal["placements", "pairs", "rows"] | None = None
    """What will do in place of the `kind`: `Placements`, `RankedPairs` with their `precisions`, or
    `Outcomes`. An engine gives that where it is faster."""

    @property
    def group_keys(self) -> dict[str, Column]:
        """The `by` columns, under names that no column of a tally or a result has."""
        return {f"by_{place}": column for place, column in enumerate(self.by)}

    @property
    def keys(self) -> dict[str, Column]:
        """All that an engine groups by."""
        return self.group_keys | ({} if self.cluster is None else {"cluster": self.cluster})

    @property
    def sources(self) -> dict[str, Any]:
        """What the engine must evaluate, by alias. Then no user's name can meet one of ours."""
        columns = list(self.keys.values())
        columns += (column for model in self.models for column in model.columns.values())
        return {column.alias: column.source for column in columns if not column.is_constant}

    @property
    def present(self) -> Term | None:
        """The rows to read, if not all. One with a count of 0 makes no group and no error."""
        count = self.models[0].count
        return None if count is None else count > 0


def read_by(table: ColumnSource, by: Any) -> tuple[Column, ...]:
    return tuple(read_column(table, "by", spec, place) for place, spec in enumerate(as_list(by)))


def read_models(table: ColumnSource, **specs: Any) -> tuple[tuple[str, ...], list[Columns]]:
    """Resolve each model's columns, and name the models if their argument lists them."""
    specs |= tally_columns(table.names, specs.get("weight"), specs.get("count"))
    role = next(role for role in _OUTPUT_ROLES if role in specs)
    thresholds = read_thresholds(role, specs[role], specs.get("threshold"))
    if not isinstance(specs[role], list | tuple):
        return (), [read_columns(table, **specs)]
    outputs = specs.pop(role)
    has_own_thresholds = isinstance(specs.get("threshold"), list | tuple)
    if has_own_thresholds:
        del specs["threshold"]
    shared, models = read_columns(table, **specs), {}
    for place, (output, threshold) in enumerate(zip(outputs, thresholds, strict=True)):
        own = {role: read_column(table, role, output, place)}
        if has_own_thresholds and threshold is not None:
            own["threshold"] = read_column(table, "threshold", threshold, place)
        if (name := own[role].name) in models:
            text = "{argument} lists {value!r} twice; tell the models apart with .alias()"
            raise refusal(text, argument=role, value=name)
        models[name] = shared | own
    return tuple(models), list(models.values())


def read_thresholds(role: str, models: Any, threshold: Any) -> list[Any]:
    """Give a threshold, or None, for each model."""
    several, count = isinstance(models, list | tuple), len(as_list(models))
    if isinstance(threshold, list | tuple) and not (several and len(threshold) == count):
        raise refusal(
            f"{{argument}} lists {len(threshold)} values for {count} model(s); "
            f"pass one threshold, or lists of equal length for {{{role}}} and {{argument}}",
            argument="threshold",
        )
    if several and not count:
        raise refusal("{argument} is an empty list; pass at least one column", argument=role)
    return list(threshold) if isinstance(threshold, list | tuple) else [threshold] * count
