"""One fit of one model, which carries its own rows to any process."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import polars as pl

from polars_eval._cross_validation.estimator_scores import predict, rows_to_judge
from polars_eval._cross_validation.estimators import fresh_copy, is_estimator
from polars_eval._cross_validation.model_output import as_columns, check_order
from polars_eval._cross_validation.target import Target
from polars_eval._errors import EvalError
from polars_eval._splits.folds import PARTS, Fold
from polars_eval._splits.train_sizes import GrowingSample


class Learner(NamedTuple):
    """A model, and all that it learns from."""

    name: str | None
    model: Any
    inputs: Any
    """An estimator's features, or a function's whole table."""
    labels: pl.Series
    keywords: Mapping[str, pl.Series]
    """The weights and groups for an estimator's `fit`."""


class FitSettings(NamedTuple):
    """What is the same for every fit."""

    target: Target
    needs: Mapping[str, str]
    score_train: bool
    keep_models: bool
    chooses_threshold: bool


class Fitted(NamedTuple):
    """The predictions for the `rows` of each part that is to be scored, and any model to keep."""

    rows: Mapping[str, pl.Series]
    predictions: Mapping[str, pl.DataFrame]
    model: Any


class Fit:
    """A model, and its inputs for the rows of each part of a fold."""

    def __init__(
        self,
        learner: Learner,
        settings: FitSettings,
        fold: Fold,
        size: float | None,
        sample: GrowingSample | None,
    ) -> None:
        self._model, self._settings, labels = learner.model, settings, learner.labels
        name = "the model" if learner.name is None else f"the model {learner.name!r}"
        self._failed = f"{name} failed on {fold}"
        rows = {part: fold.rows(part) for part in PARTS}
        train = _labelled(rows["train"], labels)
        if sample is not None and size is not None:
            self._failed += f" at train_size {size}"
            train = rows["train"] = sample.first(train, size)
        if is_estimator(learner.model):
            # It learns from the labelled rows. Its scores are checked on the part `train`.
            if not settings.score_train:
                rows["train"] = train[rows_to_judge(len(train))]
            rows = {part: own for part, own in rows.items() if len(own)}
            self._X, self._y = _take(learner.inputs, train), labels[train]
            self._keywords = {name: values[train] for name, values in learner.keywords.items()}
            self._train_labels = labels[rows["train"]]
        else:
            rows |= {"train": train, "validation": _labelled(rows["validation"], labels)}
        self._rows = rows
        if settings.chooses_threshold and not is_estimator(learner.model):
            # A function scores only its test rows, and must not learn from those that choose.
            unseen = pl.concat([rows["validation"], rows["test"]])
            rows = rows | {"validation": train.clear(), "test": unseen}
        self._inputs = {part: _take(learner.inputs, own) for part, own in rows.items()}

    def run(self) -> Fitted:
        """Fit the model, and predict each part that is to be scored."""
        try:
            model, parts = self._fit() if is_estimator(self._model) else self._call()
        except Exception as error:
            cause = error if isinstance(error, EvalError) else f"{type(error).__name__}: {error}"
            raise EvalError(f"{self._failed}: {cause}") from error
        if not self._settings.score_train:
            parts.pop("train", None)
        rows = {part: self._rows[part] for part in parts}
        return Fitted(rows, parts, model if self._settings.keep_models else None)

    def _call(self) -> tuple[Any, dict[str, pl.DataFrame]]:
        target, needs = self._settings.target, self._settings.needs
        returned = self._model(*(self._inputs[part] for part in PARTS))
        check_order(returned, self._inputs["test"])
        model = returned.get("model") if isinstance(returned, Mapping) else None
        predicted = as_columns(returned, len(self._inputs["test"]), target, needs)
        if not self._settings.chooses_threshold:
            return model, {"test": predicted}
        first = len(self._rows["validation"])
        return model, {"validation": predicted[:first], "test": predicted[first:]}

    def _fit(self) -> tuple[Any, dict[str, pl.DataFrame]]:
        target, needs = self._settings.target, self._settings.needs
        keywords = {name: values.to_numpy(writable=True) for name, values in self._keywords.items()}
        fitted = fresh_copy(self._model)
        fitted.fit(self._X, self._y.to_numpy(writable=True), **keywords)
        learnt = self._y.unique().sort().to_list()
        return fitted, predict(fitted, self._inputs, self._train_labels, learnt, target, needs)


def _labelled(rows: pl.Series, labels: pl.Series) -> pl.Series:
    return rows.filter(labels[rows].is_not_null())


def _take(table: Any, rows: pl.Series) -> Any:
    """Take rows by their numbers from a table of Polars, pandas or NumPy."""
    is_polars = isinstance(table, pl.DataFrame | pl.Series)
    return table[rows] if is_polars else table.take(rows.to_numpy(), axis=0)


def run_all(
    fits: Iterable[Fit], total: int, n_jobs: int | None, progress: bool | None
) -> Iterator[Fitted]:
    """Give each fit's result in order. Only a few fits hold their rows at a time."""
    # scikit-learn's version of joblib hands its configuration on to the workers.
    joblib = import_module("sklearn.utils.parallel" if "sklearn" in sys.modules else "joblib")
    results = joblib.Parallel(n_jobs, return_as="generator")(map(joblib.delayed(Fit.run), fits))
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    is_watched = hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())
    if progress or (progress is None and is_watched):
        from tqdm import tqdm

        delay = 0 if progress else 1
        results = tqdm(results, "cross_validate", total, unit="fit", delay=delay, leave=False)
    yield from results
