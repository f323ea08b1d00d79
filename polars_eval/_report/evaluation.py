"""What a report is about: its rows, its models and the options that every verb is given."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from polars_eval._api import intervals
from polars_eval._api.call import engine_for
from polars_eval._api.predictions import metrics
from polars_eval._engines.interface import Engine
from polars_eval._engines.polars.engine import EagerEngine
from polars_eval._errors import EvalError, is_limitation, refusal
from polars_eval._inputs.class_scores import default_labels, read_score_lists
from polars_eval._inputs.columns import (
    Column,
    IntoColumn,
    Label,
    as_expr,
    is_list,
    read_column,
    spelling,
)
from polars_eval._inputs.costs import has_costs, two_class_prices
from polars_eval._inputs.counts import tally_columns
from polars_eval._inputs.labels import as_classes, is_text
from polars_eval._inputs.request import read_thresholds
from polars_eval._inputs.sampling import read_weight_kind, require_weight_kind
from polars_eval._inputs.scores import OUTPUTS, default_score, unread_prediction
from polars_eval._options import as_list, number_in
from polars_eval._report.content import UNNAMED, Finding, Row, Topic
from polars_eval.plot._panels import Panels, caption, model_names


@dataclass(frozen=True)
class ReportedModel:
    """One model's scores or predictions."""

    name: str
    output: IntoColumn
    threshold: Any = None
    labels: Sequence[Label] | None = None
    """The classes, if it predicts one and the call names them."""


class Measure(NamedTuple):
    """Some models, a metric to judge them by, and its options."""

    models: list[ReportedModel]
    metric: str
    options: dict[str, Any]


class ScorePerClass(NamedTuple):
    """A `y_score` with a score for each of many classes, as `multiclass_auc` takes it."""

    scores: Mapping[Any, IntoColumn] | IntoColumn
    labels: Sequence[Label] | None


@dataclass
class Evaluation:
    frame: Engine[pl.DataFrame]
    y_true: IntoColumn
    scorers: list[ReportedModel]
    """The models that score the positive class."""
    predictors: list[ReportedModel]
    """The models that predict a class."""
    class_scores: ScorePerClass | None
    panels: Panels
    options: dict[str, Any]
    """What every verb takes: `pos_label`, `weight` and `count`."""
    sampling: dict[str, Any]
    """What every interval and test takes as well: `level`, `cluster` and `weight_kind`."""
    cost_options: dict[str, Any]
    """Those that were given."""
    is_rounded: bool
    """Whether the table is a stored tally that says how its scores were rounded."""
    features: Any = None
    period: IntoColumn | None = None
    split: IntoColumn | None = None
    with_training: Engine[pl.DataFrame] | None = None
    """With `split`, the whole table. `frame` then has only its test rows."""
    tests_costs: bool = True
    """Whether the table gives each row's own cost, which limits and tests of costs need."""
    omissions: list[Finding] = field(default_factory=list)

    @contextmanager
    def if_possible(self, topic: Topic, part: str) -> Iterator[None]:
        """Leave out a part that this kind of table cannot give, and note why."""
        try:
            yield
        except EvalError as error:
            if not is_limitation(error):
                raise
            note = Finding(topic, "note", f"Left out: {part}.", f"The reason: {error}.")
            if note not in self.omissions:
                self.omissions.append(note)

    @property
    def rows(self) -> pl.DataFrame | None:
        """The columns in use, unless the table lives elsewhere."""
        return self.frame.frame if isinstance(self.frame, EagerEngine) else None

    @property
    def prices(self) -> dict[str, Any]:
        """The cost options of intervals and tests."""
        return self.cost_options if self.tests_costs else {}

    @property
    def score_charges(self) -> dict[str, Any]:
        """What the cells cost where a threshold is chosen, as the four options."""
        if "costs" not in self.cost_options:
            return self.cost_options
        truth = self.frame.column("y_true", self.y_true)
        try:
            prices = two_class_prices(self.cost_options["costs"], truth, self.options["pos_label"])
        except EvalError:
            if self.predictors and self.predictors[0].threshold is None:
                return {}  # the matrix is for `y_pred`, which may have other classes
            raise
        return {f"{cell}_cost": price for cell, price in prices.items()}

    def arguments(self, models: list[ReportedModel]) -> dict[str, Any]:
        """Name the labels, the models and the options, as the verbs of predictions take them."""
        cut = any(model.threshold is not None for model in models)
        return self.options | {
            "y_true": self.y_true,
            "y_pred": [model.output for model in models],
            "threshold": [model.threshold for model in models] if cut else None,
            "labels": models[0].labels,
        }

    def intervals(self, models: list[ReportedModel], metric: str, **options: Any) -> pl.DataFrame:
        """Give the result of `interval`."""
        options = self.arguments(models) | self.sampling | options
        return intervals.interval(self.frame, metric=metric, **options)

    def interval(self, models: list[ReportedModel], metric: str, **options: Any) -> list[Row]:
        """Give each model's row of `interval`."""
        return self.intervals(models, metric, **options).rows(named=True)


def read_evaluation(
    frame: Any,
    y_true: IntoColumn,
    y_score: Any,
    y_pred: Any,
    threshold: Any,
    by: Any,
    labels: Any,
    costs: Any,
    *,
    charges: dict[str, Any],
    options: dict[str, Any],
    sampling: dict[str, Any],
    breakdowns: dict[str, Any],
) -> Evaluation:
    """Work out which models score and which predict, and read their columns once.

    `breakdowns` has the arguments `features`, `period` and `split`.
    """
    engine: Engine[Any] = engine_for(frame)
    truth = read_column(engine, "y_true", y_true)
    y_true = truth.name if isinstance(y_true, str) else y_true
    stored = tally_columns(engine.names, options["weight"], options["count"])
    options = options | {"count": stored["count"]}
    number_in("level", sampling["level"], 0, 1)
    require_weight_kind(options["weight"], read_weight_kind(sampling["weight_kind"]))
    if y_score is None and y_pred is None:
        y_score, y_pred = _default_outputs(engine, y_true, threshold, options)
    if threshold is not None and y_pred is not None:
        if y_score is not None:
            raise refusal("{y_pred} and {threshold} both give predictions; pass one of them")
        y_score, y_pred = y_pred, None
    is_binary = threshold is not None or options["pos_label"] is not None
    class_scores = _score_per_class(engine, truth, y_score, labels, is_binary)
    if labels is not None and class_scores is None and y_pred is None and threshold is None:
        text = "{argument} names the classes of predictions or of a column of lists; leave it out"
        raise refusal(text, argument="labels")
    has_costs(charges, costs)
    scores = list(y_score.values()) if isinstance(y_score, Mapping) else y_score
    named = {"y_true": y_true, "y_score": scores, "y_pred": y_pred, "threshold": threshold}
    named |= {"by": by, "weight": options["weight"], "cluster": sampling["cluster"]}
    used = _read_columns(engine, named | stored | charges | breakdowns)

    scorers = [] if class_scores else _models(engine, "y_score", y_score)
    if threshold is not None:
        predictors = _models(engine, "y_score", y_score, threshold, labels)
    elif class_scores and y_pred is None:
        if not (engine.is_in_memory or isinstance(frame, pl.LazyFrame)):
            text = "the likeliest class is found only in memory; name its column with {y_pred=}"
            raise refusal(text)
        guess = _likeliest_class(engine, truth, *class_scores)
        predictors = [ReportedModel(UNNAMED, guess.alias(UNNAMED))]
    else:
        predictors = _models(engine, "y_pred", y_pred, labels=None if class_scores else labels)
    if breakdowns["features"] is not None and not predictors:
        raise refusal("{features} searches for wrong decisions; pass {threshold=} or {y_pred=}")
    if isinstance(frame, pl.LazyFrame):
        names = [column.stored for column in used if column.stored is not None]
        if len(names) == len(used):  # an expression may read any column
            frame = frame.select(pl.selectors.by_name(set(names)))
        engine = EagerEngine(frame.collect())
    split = breakdowns["split"]
    return Evaluation(
        engine if split is None else _test_rows(engine, split),
        y_true,
        scorers,
        predictors,
        class_scores,
        Panels.of(by),
        options,
        sampling,
        cost_options=charges if costs is None else {"costs": costs},
        is_rounded=stored["digits"] is not None,
        with_training=None if split is None else engine,
        **breakdowns,
    )


def _test_rows(engine: Engine[Any], split: IntoColumn) -> EagerEngine:
    """Keep the test rows, since those that a model was trained on would flatter every figure."""
    if not isinstance(engine, EagerEngine):
        text = "{argument} needs a table in memory; pass a tally that has this column in its by"
        raise refusal(text, argument="split")
    column = engine.column("split", split)
    parts = engine.frame.select(as_expr("split", split).cast(pl.String)).to_series()
    for part in ("train", "test"):
        if not (parts == part).any():
            text = "{column} never holds {value!r}; mark the rows as 'train' and 'test'"
            raise refusal(text, column=column, value=part)
    return EagerEngine(engine.frame.filter(parts == "test"))


def _models(
    engine: Engine[Any], role: str, specs: Any, threshold: Any = None, labels: Any = None
) -> list[ReportedModel]:
    if specs is None:
        return []
    # Results call a default column by the table's own spelling.
    outputs = [spelling(engine.names, s) if isinstance(s, str) else s for s in as_list(specs)]
    names, thresholds = model_names(role, outputs), read_thresholds(role, outputs, threshold)
    return [ReportedModel(*each, labels) for each in zip(names, outputs, thresholds, strict=True)]


def _default_outputs(
    engine: Engine[Any], y_true: IntoColumn, threshold: Any, options: dict[str, Any]
) -> list[str | None]:
    """Give those of `y_score` and `y_pred` that the table has. A threshold needs only one."""
    types = engine.types_of(OUTPUTS)
    if not types:
        raise refusal("there is no model to report on; name one with {y_score=} or {y_pred=}")
    if threshold is None:
        return [name if name in types else None for name in ("y_score", "y_pred")]
    score = default_score(types)
    if unread_prediction({"y_pred": score}):
        # Only the rows can show whether `y_pred` is a score too, and any verb raises if it is.
        frame: Any = engine
        metrics(frame, y_true, threshold=math.inf, **options).lazy().collect()
    return [str(score), None]


def _read_columns(engine: Engine[Any], named: dict[str, Any]) -> list[Column]:
    """Find every column that the report will read, before any work is done."""
    columns = []
    for role, specs in named.items():
        for spec in as_list(specs):
            column = read_column(engine, role, spec)
            if role == "y_score" and is_text(column.dtype):
                text = "{column} holds text; pass predicted classes as {y_pred=}"
                raise refusal(text, column=column)
            if not column.is_constant:
                caption(role, spec)  # raises for one that has no name
                columns.append(column)
    return columns


def _score_per_class(
    engine: Engine[Any], truth: Column, y_score: Any, labels: Any, is_binary: bool
) -> ScorePerClass | None:
    """Read a mapping or a column of lists, unless it is the score of a positive class."""
    if not isinstance(y_score, Mapping):
        columns = [read_column(engine, "y_score", spec) for spec in as_list(y_score)]
        widest = 2 if is_binary or len(columns) > 1 else 1
        if all(_width(column.dtype) <= widest for column in columns):
            return None
        if len(columns) > 1:
            raise refusal(
                "{argument} lists several models, and a report takes the class scores of one; "
                "pass the models' predicted classes as {y_pred=}",
                argument="y_score",
            )
        (y_score,) = as_list(y_score)
        labels = default_labels(truth, columns) if labels is None else labels
    elif labels is not None:
        text = "{argument} is for lists, and {y_score} names its own classes; leave it out"
        raise refusal(text, argument="labels")
    if is_binary:
        text = "{threshold} and {pos_label} are for one score, not one a class; leave them out"
        raise refusal(text)
    return ScorePerClass(y_score, labels)


def _width(dtype: pl.DataType) -> float:
    """Count the scores that a row of a type may have."""
    if isinstance(dtype, pl.Array):
        return dtype.size
    return float("inf") if is_list(dtype) else 1


def _likeliest_class(engine: Engine[Any], truth: Column, scores: Any, labels: Any) -> pl.Expr:
    """Predict the class with the highest score, the first of equals, where all have one."""
    if not isinstance(scores, Mapping):
        columns = {"y_true": truth, "scores": read_column(engine, "y_score", scores)}
        lists: pl.Expr = read_score_lists(columns, labels).columns["scores"].source
        place = lists.cast(pl.List(pl.Float64)).list.arg_max()
        if labels is None:
            return place.cast(pl.Int64)
        classes = as_classes("labels", labels, truth)
        return place.replace_strict(range(len(classes)), classes, default=None)
    if len(scores) < 2:
        raise refusal("{y_score} maps fewer than two classes; give each its scores")
    classes = as_classes("y_score", scores, truth)
    each = [as_expr("y_score", spec).cast(pl.Float64) for spec in scores.values()]
    complete = pl.all_horizontal(score.is_not_null() for score in each)
    top = pl.max_horizontal(each)
    return pl.coalesce(
        pl.when(complete, score == top).then(pl.lit(label, classes.dtype))
        for score, label in zip(each, classes, strict=True)
    )
