"""The verb `cross_validate`: from a feature table and a model to an estimate."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import polars as pl

from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError, refusal
from polars_eval._inputs.columns import IntoColumn, IntoColumns, Label, as_expr
from polars_eval._options import as_list, number_in
from polars_eval._splits import models
from polars_eval._splits.choice import choose_plan
from polars_eval._splits.plan import PARTS, Fold, Plan, SplitColumn
from polars_eval._splits.scoring import KEYS, LABEL, Scorer
from polars_eval._splits.time_splits import Gap

_SCORED_AT_ONCE = 1_000_000  # Scoring many folds in one query is faster; this bounds its rows.


@dataclass(frozen=True)
class CrossValidation:
    """What `cross_validate` found."""

    predictions: pl.DataFrame
    """The test rows with `repeat, fold, y_pred`, and `y_score` or each `y_score_<class>`."""
    folds: pl.DataFrame
    """`repeat, fold, split, metric, value`."""
    summary: pl.DataFrame
    """`split, metric, mean, std, n_folds`, over the folds where the metric is defined."""

    def __repr__(self) -> str:
        return f"CrossValidation of {self.predictions.height} predictions\n{self.summary}"


def cross_validate(
    frame: pl.DataFrame | pl.LazyFrame,
    model: Any,
    features: IntoColumns | None = None,
    y_true: IntoColumn = "y_true",
    k: int | Literal["loo"] | None = None,
    *,
    fold: SplitColumn = None,
    split: SplitColumn = None,
    test: float | None = None,
    time: IntoColumn | None = None,
    gap: Gap = None,
    validation: float = 0,
    repeats: int = 1,
    replace: bool = False,
    stable: bool = False,
    stratify: IntoColumns | bool | None = True,
    groups: IntoColumns | None = None,
    key: IntoColumns | None = None,
    seed: int = 0,
    metrics: str | pl.Expr | Sequence[str | pl.Expr] | None = None,
    average: Literal["binary", "macro", "micro", "weighted"] | None = None,
    pos_label: Label | None = None,
    threshold: float | None = None,
    score_train: bool = True,
    progress: bool | None = None,
) -> CrossValidation:
    """Fit a model on each fold of a split, and score it on the rows it did not see.

    Without split options it uses the table's `fold` and `split` columns, or else makes five folds.

    Parameters
    ----------
    model
        A scikit-learn style estimator, cloned for each fold; or a function of the `train`,
        `validation` and `test` frames that returns the test rows' labels, or a frame or dict with
        `y_pred` and `y_score` (or each `y_score_<class>`). Only a function learns from validation
        rows; an estimator is scored on them.
    features
        The names, expressions or selectors that an estimator gets, as a DataFrame. One text
        column, not in a list, comes as a Series. A function gets every column.
    y_true
        The labels. Rows with a null label are predicted, but neither trained on nor scored.
    k, test, time
        Make `k` folds (5 by default), a hold-out with this `test` fraction, or `k` time folds.
    fold, split
        Use the split in these columns instead, as `cv` does.
    gap, validation, repeats, replace, stable, groups, key, seed
        As for `kfold`, `holdout` and `time_folds`.
    stratify
        True stratifies by `y_true` where the split can; False or None does not.
    metrics
        Names of metrics (accuracy by default), or aggregates over the table's columns, `y_pred`
        and `y_score`.
    average, pos_label
        As for `metrics`. Without a positive class, more than two classes are macro-averaged.
    threshold
        Predict the positive class from this score up. A function may then return bare scores.
    score_train
        Score an estimator on its training rows too.
    progress
        Show a progress bar. By default, for a long run on a terminal or in a notebook.

    Examples
    --------
    >>> df = pl.DataFrame({"x": range(10), "y_true": [0] * 5 + [1] * 5})
    >>> result = df.eval.cross_validate(lambda train, validation, test: test["x"] >= 4)
    >>> result.summary.select("split", "metric", "mean", "n_folds").row(0)
    ('test', 'accuracy', 0.9, 5)
    """
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    estimator = models.is_estimator(model)
    column = resolve(frame, frame.schema, "y_true", y_true)
    target = models.Target.of(column, frame.select(column.source).to_series(), pos_label)
    scorer = Scorer.of(metrics, average, column, target)
    if threshold is not None:
        threshold = number_in("threshold", threshold, ends="[]")
        if target.positive is None or len(target.classes) != 2:
            text = "{argument} needs two classes in {column}; pass {pos_label=} or drop it"
            raise refusal(text, argument="threshold", column=column)
    options = {
        **{"k": k, "test": test, "time": time, "gap": gap, "validation": validation},
        **{"repeats": repeats, "replace": replace, "stable": stable, "stratify": stratify},
        **{"groups": groups, "key": key, "seed": seed},
    }
    plan = choose_plan(frame, fold, split, column.source, options)
    written = {*KEYS, "y_pred", "y_score", *target.score_columns.values()}
    if clash := written.intersection(column.source.meta.root_names()):
        raise EvalError(f"y_true column {clash.pop()!r} is named like a result column; rename it")
    inputs = None
    if estimator:
        inputs = _features(frame.drop(plan.sources), features, column.source.meta.root_names())
    run = _Run(frame, frame.drop(written, strict=False), model, inputs, scorer, threshold)

    predictions: list[pl.DataFrame] = []
    waiting: list[pl.DataFrame] = []
    scores: list[pl.DataFrame] = []
    rows_waiting = 0
    for one in _with_progress(plan, progress):
        parts = {part: one.rows(part) for part in PARTS}
        for part, predicted in run.predict(one, parts, score_train).items():
            rows = parts[part]
            keys = (plan.literal("repeat", one.repeat), plan.literal("fold", one.fold))
            new = predicted.select(*keys, pl.all())
            if part == "test":
                predictions.append(run.kept[rows].hstack(new))
            new = new.with_columns(target.values[rows].alias(LABEL), split=pl.lit(part))
            waiting.append(run.kept[rows].hstack(new) if scorer.reads_rows else new)
            rows_waiting += len(rows)
        if rows_waiting > _SCORED_AT_ONCE:
            scores.append(scorer.score(pl.concat(waiting, how="diagonal")))
            waiting, rows_waiting = [], 0
    if waiting:
        scores.append(scorer.score(pl.concat(waiting, how="diagonal")))
    tested = pl.concat(predictions, how="diagonal", rechunk=True)
    folds, value = pl.concat(scores), pl.col("value")
    if estimator and "y_score" in tested and not tested["y_score"].is_between(0, 1).all():
        # A margin is no probability, even in a fold where it happens to lie in [0, 1].
        folds = folds.with_columns(pl.when(~pl.col("metric").is_in(scorer.losses)).then(value))
    summary = folds.group_by("split", "metric", maintain_order=True).agg(
        mean=value.mean(), std=value.std(), n_folds=value.count().cast(pl.Int64)
    )
    return CrossValidation(tested, folds, summary)


def _features(
    frame: pl.DataFrame, features: IntoColumns | None, labels: list[str]
) -> pl.DataFrame | pl.Series:
    exprs = [as_expr("features", spec) for spec in as_list(features)]
    for spec in as_list(features):
        if isinstance(spec, str):
            resolve(frame, frame.schema, "features", spec)
    inputs = frame.select(exprs)
    if not inputs.width:
        raise EvalError("features selects no columns; pass those that the estimator learns from")
    if leaked := [name for name in labels if name in inputs]:
        raise EvalError(f"features includes the y_true column {leaked[0]!r}; leave it out")
    is_document = isinstance(features, str) and inputs.dtypes == [pl.String]
    return inputs.to_series() if is_document else inputs


class _Run(NamedTuple):
    frame: pl.DataFrame
    kept: pl.DataFrame
    """The columns of `frame` that no result column replaces."""
    model: Any
    inputs: pl.DataFrame | pl.Series | None
    """The features of an estimator. None for a function."""
    scorer: Scorer
    threshold: float | None

    def predict(
        self, fold: Fold, rows: Mapping[str, pl.Series], score_train: bool
    ) -> dict[str, pl.DataFrame]:
        """Fit the model, and predict each part of the fold that is to be scored."""
        try:
            predicted, advice = self._predict(rows, score_train)
            self.scorer.check(predicted["test"].columns, advice)
        except Exception as error:
            cause = error if isinstance(error, EvalError) else f"{type(error).__name__}: {error}"
            raise EvalError(f"the model failed on {fold}: {cause}") from error
        return {part: predicted[part] for part in predicted if score_train or part != "train"}

    def _predict(self, rows: Mapping[str, pl.Series], score_train: bool) -> models.Predicted:
        from polars_eval._splits.class_scores import judged

        target = self.scorer.target
        train, validation = (
            rows[part].filter(target.values[rows[part]].is_not_null())
            for part in ("train", "validation")
        )
        if self.inputs is None:
            returned = self.model(*(self.frame[part] for part in (train, validation, rows["test"])))
            test = models.as_columns(returned, len(rows["test"]), target, self.threshold)
            return models.Predicted({"test": test}, "return that column too")
        labels = target.values[train]
        fitted = models.fit(self.model, self.inputs[train], labels)
        if not score_train:
            rows = {**rows, "train": train[judged(len(train))]}
        features = {part: self.inputs[rows[part]] for part in rows if len(rows[part])}
        actual, learnt = target.values[rows["train"]], labels.unique().sort().to_list()
        return models.predict(fitted, features, actual, learnt, target, self.threshold)


def _with_progress(plan: Plan, progress: bool | None) -> Iterable[Fold]:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    watched = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if progress is None else progress):
        return plan
    from tqdm import tqdm

    return tqdm(plan, desc="cross_validate", unit="fold", delay=0 if progress else 1, leave=False)
