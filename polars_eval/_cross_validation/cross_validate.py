"""The verb `cross_validate`: from a feature table and models to an estimate."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, product
from typing import Any, Literal

import polars as pl

from polars_eval._api.call import engine_for
from polars_eval._cross_validation.choose_split import choose_split
from polars_eval._cross_validation.estimators import asks_for_groups, fit_keywords, is_estimator
from polars_eval._cross_validation.features import readable_by, select_features
from polars_eval._cross_validation.out_of_fold import what_was_tested
from polars_eval._cross_validation.result import CrossValidation
from polars_eval._cross_validation.scoring import KEYS, WEIGHT, Scoring
from polars_eval._cross_validation.target import UNCHOSEN, Target
from polars_eval._docstrings import described
from polars_eval._errors import EvalError, refusal
from polars_eval._inputs.columns import (
    IntoColumn,
    IntoColumns,
    IntoNumber,
    Label,
    read_column,
    spelling,
)
from polars_eval._inputs.costs import CostTable, cost_options
from polars_eval._inputs.counts import EVAL_DIGITS
from polars_eval._inputs.foreign_frames import Convertible, is_a
from polars_eval._options import bad_option, flag, whole_number
from polars_eval._splits.folds import SPLIT_COLUMNS, SplitColumn, list_folds
from polars_eval._splits.split_columns import SplitBy, as_ids, as_polars, refuse_tally, values_of
from polars_eval._splits.time_splits import Gap
from polars_eval._splits.train_sizes import GrowingSample, read_train_sizes


@described()
def cross_validate(
    frame: pl.DataFrame | pl.LazyFrame | Convertible,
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
    threshold: float | Literal["best"] | None = None,
    score_train: bool = True,
    progress: bool | None = None,
    weight: IntoColumn | None = None,
    tp_cost: IntoNumber | None = None,
    fp_cost: IntoNumber | None = None,
    fn_cost: IntoNumber | None = None,
    tn_cost: IntoNumber | None = None,
    costs: CostTable | None = None,
    n_jobs: int | None = None,
    keep_models: bool = False,
    train_sizes: Iterable[float] | None = None,
) -> CrossValidation:
    """Fit a model on each fold of a split, and score it on the rows it did not see.

    Without split options it uses the table's `fold` and `split` columns, or else makes five folds.
    Costs add `total_cost` and `mean_cost`, unless `metrics` names either.

    Parameters
    ----------
    model
        A scikit-learn style estimator, cloned for each fold; or a function of the `train`,
        `validation` and `test` frames that returns the test rows' labels, or a frame or dict with
        `y_pred` and `y_score` (or each `y_score_<class>`). Only a function learns from validation
        rows; an estimator is scored on them. A mapping of names to models runs each on the same
        folds, for the result's `compare`.
    features
        The names, expressions or selectors that an estimator gets, as a DataFrame. One text
        column, not in a list, comes as a Series, and one Array column as a matrix. A function
        gets every column. Both get pandas if `frame` is pandas.
    y_true
        The labels. Rows with a null label are predicted, but neither trained on nor scored.
    k, test, time
        Make `k` folds (5 by default), a hold-out with this `test` fraction, or `k` time folds.
    fold, split
        Use the split in these columns instead, such as those that `kfold` and `holdout` add.
    validation
        The fraction of rows to set aside for validation, which train no estimator.
    stratify
        True stratifies by `y_true` where the split can; False or None does not.
    groups
        ... An estimator that asks for `groups`, such as a search with `GroupKFold`, gets those of
        its training rows.
    metrics
        Names of metrics (accuracy by default), or aggregates over the table's columns, `y_pred`
        and `y_score`. A prediction that is no class is wrong. A null one leaves its row out, and
        the result then counts those rows as the metric `n_unanswered`.
    average
        How to average over the classes: `"macro"`, `"weighted"` or `"micro"`. Without a positive
        class, more than two classes are macro-averaged.
    threshold
        Predict the positive class from this score up. A function may then return bare scores.
        With `"best"`, each fold chooses it on its `validation` rows (0.2 by default): by cost, or
        else by the first of the `metrics` that weighs both kinds of error, such as F1. A function
        then gets those rows among its `test` rows.
    score_train
        Score an estimator on its training rows too.
    progress
        Show a progress bar. By default, for a long run on a terminal or in a notebook.
    weight
        Row weights, for the metrics given by name and for an estimator's `sample_weight`.
    n_jobs
        How many fits to run at once, through joblib; -1 for one on each core.
    keep_models
        Keep each fitted estimator, or the `model` in a function's dict, in the result's `models`.
    train_sizes
        For a learning curve, fit on each of these fractions of a fold's training rows, or numbers
        of rows if all are integers.

    Examples
    --------
    >>> df = pl.DataFrame({"x": range(10), "y_true": [0] * 5 + [1] * 5})
    >>> result = df.eval.cross_validate(lambda train, validation, test: test["x"] >= 4)
    >>> result.summary.select("split", "metric", "mean", "n_folds").row(0)
    ('test', 'accuracy', 0.9, 5)
    """
    from polars_eval._cross_validation.fitting import Fit, FitSettings, Learner, run_all
    from polars_eval._cross_validation.fold_threshold import (
        require_validation,
        with_best_thresholds,
    )
    from polars_eval._cross_validation.tabulation import combine, gather

    amounts = cost_options(tp_cost, fp_cost, fn_cost, tn_cost) | {"weight": weight}
    used = (features, y_true, time, stratify, groups, key, metrics, *amounts.values())
    table = as_polars(frame, *used, fold, split, SPLIT_COLUMNS).lazy().collect()
    models, sizes = _named_models(model), read_train_sizes(train_sizes)
    estimators = [name for name, each in models.items() if is_estimator(each)]
    if n_jobs is not None and not whole_number("n_jobs", n_jobs, -(2**15), 2**15):
        raise bad_option("n_jobs", n_jobs, "runs nothing; pass a number of processes, or -1")
    column = read_column(engine_for(table), "y_true", y_true)
    labels, label_names = values_of(table, column), column.source.meta.root_names()
    chooses = isinstance(threshold, str)
    if isinstance(threshold, str):
        if threshold != "best":
            raise bad_option("threshold", threshold, "is not known; pass a number or 'best'")
        threshold = UNCHOSEN
    target = Target.of(column, labels, pos_label, threshold)
    scoring = Scoring(table, column, target, metrics, amounts, average=average, costs=costs)
    goal = scoring.goal() if chooses else None

    also_used = ["groups", "key", "seed"] if sizes else []
    if groups is not None and any(map(asks_for_groups, models.values())):
        also_used.append("groups")
    options: dict[str, Any] = {"k": k, "test": test, "time": time, "gap": gap}
    options |= {"validation": validation, "repeats": repeats, "replace": replace, "stable": stable}
    options |= {"stratify": stratify, "groups": groups, "key": key, "seed": seed}
    chosen = choose_split(table, column.source, also_used, fold, split, chooses, **options)
    by = SplitBy(table, None, groups, key)
    group_ids = [as_ids(each, values_of(table, each)) for each in by.groups]
    key_ids = [as_ids(each, values_of(table, each)) for each in by.key]
    if sizes and not group_ids:
        refuse_tally(table)
    sample = GrowingSample(labels, group_ids, key_ids, seed) if sizes else None

    run_keys = [] if None in models else ["model"]
    run_keys += ["train_size"] if sizes else []
    written = {*KEYS, *run_keys, "y_pred", "y_score", *target.score_columns.values()}
    written.add(spelling(table.columns, EVAL_DIGITS))  # which is about the table's own scores
    written.update(["threshold"] if chooses else [])
    if clash := written.intersection(label_names):
        raise EvalError(f"y_true column {clash.pop()!r} is named like a result column; rename it")
    kept = table.drop(written, strict=False)

    whole = frame if is_a(frame, "pandas", "DataFrame") else table
    learners = {name: Learner(name, each, whole, labels, {}) for name, each in models.items()}
    if estimators:
        inputs = select_features(table.drop(chosen.sources), frame, features, label_names)
        weights = scoring.truth.get_column(WEIGHT, default=None)
    for name in estimators:
        each = models[name]
        keywords = fit_keywords(name, each, weights, group_ids)
        learners[name] = Learner(name, each, readable_by(each, inputs), labels, keywords)

    keep_models = flag("keep_models", keep_models)
    settings = FitSettings(target, scoring.needs, score_train, keep_models, chooses)
    folds, wanted = list_folds(chosen), list(product(models, sizes or [None]))
    if chooses:
        require_validation(folds, labels)
    fits = (
        Fit(learners[name], settings, one, size, sample) for name, size in wanted for one in folds
    )
    results = run_all(fits, len(wanted) * len(folds), n_jobs, progress)
    runs = {}
    for name, size in wanted:
        own: Iterable[Any] = zip(folds, islice(results, len(folds)), strict=True)
        if goal is not None:
            own = with_best_thresholds(own, scoring, target, goal)
        runs[name, size] = gather(own, kept, scoring, may_give_margins=name in estimators)
    next(results, None)  # joblib and the progress bar finish only when asked for more.
    specs = {"y_true": y_true, **amounts}
    tested = what_was_tested(table, chosen, folds, target, group_ids, specs, costs, chooses)
    return combine(runs, run_keys, folds, keep_models, tested)


def _named_models(model: Any) -> dict[str | None, Any]:
    """Name the models. One on its own has no name."""
    if not isinstance(model, Mapping):
        return {None: model}
    if not model or not all(isinstance(name, str) for name in model):
        text = "{argument} needs text as names; pass a mapping such as {{'tree': estimator}}"
        raise refusal(text, argument="model")
    return dict(model)
