"""Build the aggregate expression of any metric, checks included."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import polars as pl

from polars_eval._engines.polars.dialect import ON_ALIASES, ON_SOURCE, on_aliases
from polars_eval._engines.polars.rows import RowValues
from polars_eval._errors import EvalError, amended
from polars_eval._inputs.checks import Check
from polars_eval._inputs.columns import (
    Column,
    Label,
    as_constant,
    as_expr,
    given,
    name_of,
    spelling,
    stored_name,
)
from polars_eval._inputs.costs import has_costs
from polars_eval._inputs.counts import EVAL_COUNT, EVAL_DIGITS, tally_columns
from polars_eval._inputs.models import Model
from polars_eval._inputs.outcomes import read_kappa_weights, read_outcomes
from polars_eval._inputs.predictions import ClassOptions, read_order
from polars_eval._inputs.rounding import Ties
from polars_eval._inputs.scores import (
    OUTPUTS,
    default_score,
    is_unnamed,
    no_second_score,
    unread_prediction,
)
from polars_eval._inputs.terms import Dialect, as_term
from polars_eval._metrics.arithmetic import ratio
from polars_eval._metrics.formulas import of_cells
from polars_eval._metrics.ranking import Ranking
from polars_eval._metrics.registry import METRICS, Metric
from polars_eval._options import number_in
from polars_eval._tally.groups import Groups
from polars_eval._tally.ordered_classes import KAPPA, placed_classes, with_distances
from polars_eval._tally.steps import RankedPairs
from polars_eval._versions import column_of, of_all_groups, typed_aggregate

_DEFAULTS = ("y_true", *OUTPUTS, "weight", EVAL_COUNT)


def aggregate(
    name: str,
    pos_label: Label | None,
    beta: float = 1,
    kappa_weights: str | None = None,
    **specs: Any,
) -> pl.Expr:
    """Give the metric of a group. The arithmetic waits until Polars knows the columns' types."""
    metric, specs = METRICS[name], given(specs)
    beta = number_in("beta", beta, 0)
    average = "macro" if read_kappa_weights(kappa_weights) else None
    finder = _ColumnFinder(specs)
    has_costs(specs)  # which refuses options that do not go together

    def build(typed: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        columns = finder.columns(typed)
        model = read_outcomes(metric, [columns], ClassOptions(pos_label), average)
        model = _weighed_by_count(model).with_checks(*no_second_score(columns))
        if kappa_weights:
            return _weighted_kappa(model, kappa_weights)
        if name in RankedPairs.FORMULAS and model.weight is None:
            return _of_pairs(model, name)
        actual, output = (term.translate(ON_SOURCE) for term in (model.actual, model.output))
        weight = None if model.weight is None else model.weight.translate(ON_SOURCE)
        rows = RowValues(actual, output, weight)
        # Past 2^32 rows a sum of Booleans wraps, but a count raises and names Polars' wider build.
        return _guarded(_value(metric, rows, beta) + 0 * actual.count(), model.checks)

    return typed_aggregate(finder.inputs, build).alias(name)


class _ColumnFinder:
    """Finds an aggregate's columns, though it has no table until Polars plans the query.

    It asks for the types of its `inputs`. The last of them is a struct of the package's own names,
    as far as the table has them.
    """

    def __init__(self, specs: Mapping[str, Any]) -> None:
        self._constants = {k: c for k, spec in specs.items() if (c := as_constant(k, spec))}
        varying = {role: spec for role, spec in specs.items() if role not in self._constants}
        self._own = {k: v for k, v in varying.items() if isinstance(v, str) and v in _DEFAULTS}
        self._other = {role: spec for role, spec in varying.items() if role not in self._own}
        self._seeks_score = is_unnamed(specs.get("y_pred")) and "threshold" in specs
        self._weight = specs.get("weight")
        sought = {EVAL_COUNT, EVAL_DIGITS, *self._own.values()}
        if self._seeks_score:
            sought.update(OUTPUTS)
        fields = [_any_case(sought)]
        if "weight" not in sought:
            # It is only looked for, so its length need not be that of the other inputs.
            fields.append(_any_case({"weight"}).first())
        others = (as_expr(role, spec) for role, spec in self._other.items())
        self.inputs = [*others, pl.struct(*fields, none=pl.lit(0))]

    def columns(self, typed: Sequence[tuple[pl.Expr, pl.DataType]]) -> dict[str, Column]:
        """Give each column by its role, from the inputs and their types."""
        *others, (found, dtype) = typed
        schema = pl.Schema(cast(pl.Struct, dtype).to_schema())
        columns = self._constants | {
            role: Column(role, name_of(spec), dtype, expr, stored=stored_name(spec))
            for (role, spec), (expr, dtype) in zip(self._other.items(), others, strict=True)
        }
        for role, own in self._own_names(schema).items():
            name = spelling(schema.names(), own)
            # For a column that the table lacks, Polars raises its own error.
            source = column_of(found, name) if name in schema else pl.col(name)
            columns[role] = Column(role, name, schema.get(name, pl.Null()), source, stored=name)
        return columns

    def _own_names(self, schema: pl.Schema) -> dict[str, str]:
        names = dict(self._own)
        if self._seeks_score:
            names["y_pred"] = default_score({k.lower(): dtype for k, dtype in schema.items()})
            names |= unread_prediction(names)
        stored = tally_columns(schema.names(), self._weight, None)
        if self._weight is not None and _includes_count(self._weight):
            del stored["count"]
        return names | {role: stored[role] for role in ("count", "digits") if stored.get(role)}


def _includes_count(weight: Any) -> bool:
    """A weight that is made of the count has counted each row already."""
    return EVAL_COUNT in map(str.lower, as_expr("weight", weight).meta.root_names())


def _any_case(names: set[str]) -> pl.Expr:
    """A pattern finds any letter case, and only a name finds a key of `group_by`."""
    listed = sorted(names)
    pattern = pl.selectors.matches(f"(?i)^({'|'.join(listed)})$")
    return (pl.selectors.by_name(listed, require_all=False) | pattern).as_expr()


def _weighed_by_count(model: Model) -> Model:
    """An aggregate has no `n`, so a count is one more weight."""
    if model.count is None:
        return model
    return replace(model, weight=model.amount(as_term(1.0)), count=None)


def _value(metric: Metric, rows: RowValues, beta: float) -> pl.Expr:
    formula = of_cells(metric.name, beta, pl.field) if metric.family == "cells" else None
    if formula is not None and metric.needs_positive_class:
        return _once(formula, **rows.cells())
    if formula is not None:  # every row is positive
        hits, misses, none = rows.total(rows.output), rows.total(~rows.output), pl.lit(0)
        return _once(formula, tp=hits, fp=none, fn=misses, tn=none)
    if metric.family != "ranking":
        # `actual` alone says which rows are kept, and is far cheaper to mention than a loss.
        value, rows = rows.output, RowValues(rows.actual, rows.actual, rows.weight)
        if metric.name == "total_cost":
            return pl.when(rows.counted.any()).then(rows.sum(value))
        mean = ratio(pl.field("part"), pl.field("total"))
        return _once(mean, part=rows.sum(value), total=rows.total(rows.kept))
    return _over_steps(rows, metric.compute)


def _once(formula: pl.Expr, **parts: pl.Expr) -> pl.Expr:
    """Apply a formula over `pl.field`s to aggregates, which `agg` would compute at each mention."""
    packed = pl.struct(part.alias(name) for name, part in parts.items())
    return packed.struct.with_fields(value=formula).struct.field("value")


def _over_steps(rows: RowValues, formula: Callable[[Ranking], pl.Expr]) -> pl.Expr:
    """Tally the group's steps inside one list, so that the formula's parts share one sort."""
    amounts = pl.struct(
        score=rows.output, pos=rows.amount(rows.actual), neg=rows.amount(~rows.actual)
    ).filter(rows.counted)
    ordered = amounts.sort_by(rows.output.filter(rows.counted), descending=True).implode()
    field = pl.element().struct.field
    ends_tie = field("score").ne_missing(field("score").shift(-1))
    running = pl.struct(tp=field("pos").cum_sum(), fp=field("neg").cum_sum())
    steps = ordered.list.eval(running.filter(ends_tie))
    return steps.list.agg(formula(Ranking(field("tp"), field("fp"))))


def _of_pairs(model: Model, name: str) -> pl.Expr:
    """Hand all the groups' rows to the sort kernel at once."""
    from polars_eval._engines.polars.ranked_pairs import ranked_pairs

    formula = RankedPairs.FORMULAS[name]
    sums = list(dict.fromkeys(formula.meta.root_names()))
    return _of_all_rows(
        model, lambda rows: ranked_pairs(rows, ["group"], sums).select("group", formula)
    )


def _weighted_kappa(model: Model, kind: str) -> pl.Expr:
    try:
        order = read_order(None, model)
    except EvalError as error:
        raise amended(error, "cast both columns to one Enum that lists them in order") from None
    groups = Groups(("group",))
    amount = pl.len().cast(pl.Int64) if model.weight is None else pl.col("weight").sum()

    def kappas(rows: pl.DataFrame) -> pl.DataFrame:
        pairs = rows.group_by("group", "actual", predicted="output").agg(count=amount)
        counted = pairs.drop_nulls().filter(pl.col("count") > 0).lazy()
        apart = with_distances(counted, placed_classes(counted, groups, order), groups, kind)
        return groups.agg(apart, [KAPPA]).collect()

    return _of_all_rows(model, kappas)


def _of_all_rows(model: Model, compute: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.Expr:
    """Give the aggregate that `compute` finds for all groups at once, from their checked rows.

    It gets each row's `group` and the model's terms, and gives each `group` and its value.
    """
    terms = on_aliases(model.terms)
    checks = _of_one_group(model.checks)
    suspect = pl.any_horizontal(False, *(c.broken.translate(ON_ALIASES).any() for c in checks))

    def of_groups(rows: pl.DataFrame, groups: int) -> pl.Series:
        values = pl.Series([None], dtype=pl.Float64).new_from_index(0, groups)
        if rows.is_empty():
            return values
        if rows.select(suspect).item():
            _raise_for(checks, rows.group_by("group").agg(_findings(checks, ON_ALIASES)))
        return values.scatter(*compute(rows.select("group", **terms)))

    sources = {c.alias: c.source for c in model.columns.values() if not c.is_constant}
    return of_all_groups(sources, of_groups)


def _guarded(value: pl.Expr, checks: Sequence[Check]) -> pl.Expr:
    """Make an aggregate raise if its group fails a check, in one call for all groups."""

    def zeros(groups: pl.Series) -> pl.Series:
        _raise_for(checks, groups.struct.unnest())
        return pl.zeros(len(groups), pl.Float64, eager=True)

    if not (checks := _of_one_group(checks)):
        return value
    # Packing the value into the same struct is much slower when groups are many.
    found = pl.struct(_findings(checks, ON_SOURCE))
    return value + found.map_batches(zeros, pl.Float64, is_elementwise=True)


def _of_one_group(checks: Sequence[Check]) -> list[Check]:
    """An aggregate sees only its group, so it cannot know what the rest of a table would clear."""
    of_rows = (check for check in checks if not isinstance(check, Ties))
    return [check for check in of_rows if check.unless_any is None and not check.apart]


def _findings(checks: Sequence[Check], dialect: Dialect) -> list[pl.Expr]:
    findings: dict[str, pl.Expr] = {}
    for i, check in enumerate(checks):
        broken = check.broken.translate(dialect)
        findings[str(i)] = broken.any()
        if check.same is not None:
            same = check.same.translate(dialect)
            findings[str(i)] = same.min() < same.max()
            findings |= {f"{i}_min": same.min(), f"{i}_max": same.max()}
        if check.only_if_any is not None:
            findings[str(i)] &= check.only_if_any.translate(dialect).any()
        if check.least_total is not None:
            total = check.column.term.cast(pl.Float64).translate(dialect).sum()
            findings[str(i)] &= total >= check.least_total
        for part, term in check.quotes.items():
            findings[f"{i}_{part}"] = pl.when(broken).then(term.translate(dialect)).max()
    return [each.alias(name) for name, each in findings.items()]


def _raise_for(checks: Sequence[Check], found: pl.DataFrame) -> None:
    for i, check in enumerate(checks):
        if found[str(i)].any():
            row = found.filter(found[str(i)]).row(0, named=True)
            quoted = {part: row[f"{i}_{part}"] for part in check.quotes}
            if check.same is not None:
                raise check.differing(row[f"{i}_min"], row[f"{i}_max"]).error(**quoted)
            raise check.error(seen=quoted.get("value", check.parts.get("value")), **quoted)
