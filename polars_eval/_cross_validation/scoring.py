"""Score a model's predictions with the package's own verbs."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from polars_eval._api import classes, predictions, scores, thresholds
from polars_eval._api.call import engine_for
from polars_eval._cross_validation.target import Target
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column, find_in_any_case, given, name_of, read_columns
from polars_eval._inputs.costs import has_costs
from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._metrics.averages import AVERAGES
from polars_eval._metrics.registry import CELLS, METRICS, OF_MANY, canonical, of_family
from polars_eval._options import as_list, one_of
from polars_eval._splits.split_columns import values_of

KEYS = ("repeat", "fold", "split")
_LABEL, WEIGHT, _ROWS = "__eval_label", "__eval_weight", "__eval_rows"
UNANSWERED = "n_unanswered"
"""The labelled rows that a model gave no prediction, which its metrics leave out."""
NEEDS_COSTS = "{argument=value} needs costs; pass {fp_cost=} and {fn_cost=}, or {costs=}"

SCORABLE = METRICS | {each.name: each for each in OF_MANY if each.name == "top_k_accuracy"}
"""The metrics that a model's predictions can be scored by."""
_CLASS_BLIND = {"accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa"}
_CLASS_BLIND |= {"auc", "log_loss", "brier", "top_k_accuracy"}
"""Metrics for which it does not matter which class is positive."""
_WEIGHS_BOTH_ERRORS = {"accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa"}
_WEIGHS_BOTH_ERRORS |= {"f1", "fbeta", "jaccard", "informedness"}
"""Metrics that can choose a threshold. For others, such as recall, an extreme one is best."""


def verb_for(metric: str, has_positive: bool) -> Callable[..., Any]:
    """Find the public function that computes a metric from a model's columns."""
    family = SCORABLE[metric].family
    if family in ("cells", "cost"):
        return predictions.metrics if family == "cells" else predictions.cost
    if has_positive and family != "classes":
        return scores.score_metrics
    return classes.multiclass_auc if family == "ranking" else classes.multiclass_metrics


def reads_scores(metric: str) -> bool:
    return SCORABLE[metric].family not in ("cells", "cost")


class Scoring:
    """The metrics that were asked for and the truth of each row, checked before any fit.

    `amounts` are the weight and the costs. Each verb gets those of the `options` that it has.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        y_true: Column,
        target: Target,
        metrics: Any,
        amounts: Mapping[str, Any],
        average: str | None = None,
        **options: Any,
    ) -> None:
        self._target, self._amounts, self._options = target, given(amounts), options
        has_four_costs = has_costs(self._amounts, options.get("costs"))
        self._is_costed = has_four_costs or options.get("costs") is not None
        # A table of costs for more than two classes prices each of them.
        is_binary = has_four_costs or len(target.classes) == 2
        self._costed_class = target.positive if is_binary else None

        asked = _read_metrics(metrics, self._is_costed)
        self._names = list(asked)
        self._named = {name: each for name, each in asked.items() if isinstance(each, str)}
        self.aggregates = [e.alias(name) for name, e in asked.items() if isinstance(e, pl.Expr)]
        self.losses = [name for name, m in self._named.items() if SCORABLE[m].family == "loss"]
        if average is not None:
            one_of("average", average, AVERAGES)
        for metric in sorted(self._named.values()):
            self._check(metric, y_true, average)
        if average in (None, "binary"):
            average = "macro" if target.positive is None else "binary"
        self._average = average

        self.needs: dict[str, str] = {}
        """Each score column that a metric reads, and the first that does."""
        columns = list(target.score_columns.values())
        for name, each in asked.items():
            if isinstance(each, pl.Expr):
                read = _columns_named_by(each, [*table.columns, *KEYS, "y_pred", *columns])
            else:
                read = set(columns) if reads_scores(each) else set()
            self.needs |= {c: name for c in columns if c in read and c not in self.needs}
        self.truth = self._truth(table, y_true)

    def _check(self, metric: str, y_true: Column, average: str | None) -> None:
        """Refuse a metric that these classes and options cannot give."""
        family, target = SCORABLE[metric].family, self._target
        if family == "classes" and target.positive is not None:
            text = "{name!r} needs a score for each of three or more classes, and no {pos_label=}"
            raise refusal(text, name=metric)
        if family == "cost" and not self._is_costed:
            raise refusal(NEEDS_COSTS, argument="metrics", value=metric)
        may_average = len(target.classes) > 2 if average is None else average != "binary"
        is_averaged = family == "cells" and may_average
        is_priced = family == "cost" and self._options.get("costs") is not None
        if target.positive is None and not (metric in _CLASS_BLIND or is_averaged or is_priced):
            text = "{column} holds {seen}; say which is positive for {name!r} with {pos_label=}"
            raise refusal(text, column=y_true, seen=listing(target.classes), name=metric)

    def _truth(self, table: pl.DataFrame, y_true: Column) -> pl.DataFrame:
        """Give each row's label, costs and `WEIGHT`, which includes a tally's count."""
        count = find_in_any_case(table.columns, EVAL_COUNT)
        if self._amounts or self._is_costed or count:
            # Perfect predictions meet every check of these columns, under the user's names.
            own = self._amounts | {"costs": self._options.get("costs")}
            perfect = y_true.source.alias(_LABEL)
            predictions.cost(table, y_true.source, perfect, pos_label=self._costed_class, **own)
        values = {_LABEL: values_of(table, y_true)}
        for role, column in read_columns(engine_for(table), **self._amounts).items():
            if not column.is_constant:
                values[f"__eval_{role}"] = values_of(table, column)
        if WEIGHT in values:
            values[WEIGHT] = values[WEIGHT].cast(pl.Float64)
        if count:
            values[_ROWS] = table[count].cast(pl.Float64)
            values[WEIGHT] = values[_ROWS] * values.get(WEIGHT, 1.0)
        return pl.DataFrame(values)

    @property
    def about_rows(self) -> dict[str, Any]:
        """The arguments that say what each row is and costs, for a table that has `truth`."""
        columns = {name.removeprefix("__eval_"): name for name in self.truth.columns}
        truth = pl.col(_LABEL).alias("y_true")  # as an error will call it
        own = {"y_true": truth, "pos_label": self._target.positive}
        return {**self._options, **self._amounts, **columns, **own}

    def goal(self) -> str:
        """Name the metric by which a fold chooses its threshold."""
        if self._is_costed:
            return "total_cost"
        goals = [metric for metric in self._named.values() if metric in _WEIGHS_BOTH_ERRORS]
        if not goals or self._average != "binary":
            raise refusal(
                "{argument='best'} needs to know how the two errors compare; pass {fp_cost=} and "
                "{fn_cost=}, or {metrics} such as 'f1' or 'accuracy' with no {average}",
                argument="threshold",
            )
        return goals[0]

    def best(self, scored: pl.DataFrame, metric: str) -> pl.DataFrame:
        """Give the `threshold` that is best for rows with `y_score` and `truth`, and its metric."""
        offered = self.about_rows | {"metric": metric, "select": [metric, *CELLS, "n", "n_dropped"]}
        found: pl.DataFrame = _with_its_own(thresholds.best_threshold, offered)(scored)
        return found

    def by_fold(self, scored: pl.DataFrame) -> pl.DataFrame:
        """Give `repeat, fold, split, metric, value` for rows that have `KEYS` and `truth`."""
        lacking = pl.any_horizontal(pl.col(name).is_null() for name in ("y_pred", *self.needs))
        rows = pl.col(_ROWS) if _ROWS in scored else 1
        unanswered = ((pl.col(_LABEL).is_not_null() & lacking) * rows).sum().alias(UNANSWERED)
        table = scored.group_by(KEYS, maintain_order=True).agg(*self.aggregates, unanswered)
        for found in self.by_verb(scored, KEYS):
            table = table.join(found, on=KEYS, how="left", maintain_order="left")
        names = [*self._names, UNANSWERED]
        values = pl.concat_list(pl.col(name).cast(pl.Float64) for name in names)
        long = table.select(*KEYS, metric=pl.lit(names), value=values)
        return long.explode("metric", "value", empty_as_null=False)

    def by_verb(self, scored: pl.DataFrame, by: Sequence[str] = ()) -> list[pl.DataFrame]:
        """Compute the metrics that were given by name, in one table for each verb."""
        wanted: dict[Callable[..., Any], dict[str, str]] = defaultdict(dict)
        for name, metric in self._named.items():
            wanted[verb_for(metric, self._target.positive is not None)][name] = metric
        # A tally's own columns are not about these predictions, and the verbs must not find them.
        scored = scored[[*by, "y_pred", *self.needs, *self.truth.columns]]
        return [self._call(verb, scored, own, by) for verb, own in wanted.items()]

    def _call(
        self,
        verb: Callable[..., Any],
        scored: pl.DataFrame,
        wanted: Mapping[str, str],
        by: Sequence[str],
    ) -> pl.DataFrame:
        """Call a verb, and name the classes for it, so that any other prediction is wrong."""
        target = self._target
        offered = {
            **self.about_rows,
            "y_pred": "y_pred",
            "scores": target.score_columns,
            "average": self._average,
            "by": by,
            "select": ["n", "n_dropped", *dict.fromkeys(wanted.values())],
        }
        is_averaged = verb is predictions.metrics and self._average != "binary"
        if is_averaged:
            target.refuse_pooled(scored["y_pred"])
            offered["pos_label"] = None
        elif verb is predictions.cost:
            offered["pos_label"] = self._costed_class
        elif verb is classes.multiclass_auc and self._average == "micro":
            offered["average"] = "macro"
        call = _with_its_own(verb, offered)

        # The order of the classes is not known, and `kappa_weights` would take it from `labels`.
        keeps_labels = "labels" in self._options or self._options.get("kappa_weights")
        found: pl.DataFrame
        if keeps_labels or verb not in (predictions.metrics, predictions.cost):
            found = call(scored)
        elif is_averaged:
            alike = self._folds_by_classes(scored, by).items()
            found = pl.concat([call(pl.concat(folds), labels=list(own)) for own, folds in alike])
        else:
            found = call(scored, labels=target.answers)
        return found.select(*by, **wanted)

    def _folds_by_classes(
        self, scored: pl.DataFrame, by: Sequence[str]
    ) -> dict[tuple[Any, ...], list[pl.DataFrame]]:
        """Gather the folds by the classes that occur in them, which an average is over."""
        alike = defaultdict(list)
        for fold in scored.partition_by(by) if by else [scored]:
            counted = fold.filter(fold[WEIGHT] > 0) if WEIGHT in fold else fold
            pairs = counted[[_LABEL, "y_pred"]].drop_nulls()
            seen = {label for side in pairs for label in side.unique()}
            occurring = [label for label in self._target.classes if label in seen]
            alike[tuple(occurring or self._target.classes)].append(fold)
        return alike


def _with_its_own(verb: Callable[..., Any], offered: Mapping[str, Any]) -> Callable[..., Any]:
    """Give a verb those of some arguments that it takes."""
    parameters = inspect.signature(verb).parameters
    return partial(verb, **{name: offered[name] for name in parameters if name in offered})


def _read_metrics(metrics: Any, is_costed: bool) -> dict[str, str | pl.Expr]:
    """Give the registry's name or the user's aggregate, under each name that is to be reported."""
    specs = as_list("accuracy" if metrics is None else metrics)
    asked: dict[str, str | pl.Expr] = {}
    for spec in specs:
        metric = spec if isinstance(spec, pl.Expr) else canonical("metrics", spec, SCORABLE)
        asked[name_of(spec)] = metric
    if not asked or len(asked) < len(specs) or asked.keys() & {*KEYS, UNANSWERED}:
        raise EvalError("metrics needs at least one metric, each with a name of its own")
    costs = of_family("cost")
    if is_costed and not any(isinstance(spec, str) and spec in costs for spec in specs):
        asked |= {name: name for name in costs if name not in asked}
    return asked


def _columns_named_by(expr: pl.Expr, columns: Sequence[str]) -> set[str]:
    """Find which columns an expression reads by name, be it through a selector, as ours do."""
    if not expr.meta.has_multiple_outputs():
        return set(expr.meta.root_names())
    if not expr.meta.is_column_selection():
        return {name for each in expr.meta.pop() for name in _columns_named_by(each, columns)}
    # A selector that takes whatever is there also takes a column with no name.
    selected = pl.DataFrame(schema=dict.fromkeys(["", *columns], pl.Null)).select(expr).columns
    return set() if "" in selected else set(selected)
