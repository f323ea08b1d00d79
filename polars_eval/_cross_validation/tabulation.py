"""Gather the fits of `cross_validate` into the tables of its result."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from polars_eval._cross_validation.fitting import Fitted
from polars_eval._cross_validation.out_of_fold import Tested
from polars_eval._cross_validation.result import CrossValidation, summarise
from polars_eval._cross_validation.scoring import UNANSWERED, Scoring
from polars_eval._splits.folds import Fold

_SCORED_AT_ONCE = 1_000_000  # Scoring many folds in one query is faster; this bounds its rows.


class Run(NamedTuple):
    """One model at one training size: its tables, and what it fitted on each fold."""

    predictions: pl.DataFrame
    folds: pl.DataFrame
    models: list[Any]


def gather(
    fits: Iterable[tuple[Fold, Fitted]],
    table: pl.DataFrame,
    scoring: Scoring,
    *,
    may_give_margins: bool,
) -> Run:
    """Score the fits as they arrive, and keep their test rows beside the columns of `table`."""
    predictions, scores, models = [], [], []
    unscored: list[pl.DataFrame] = []
    rows_unscored = 0
    for fold, fitted in fits:
        models.append(fitted.model)
        repeat = pl.lit(fold.repeat).cast(fold.copy["repeat"].dtype).alias("repeat")
        label = pl.lit(fold.fold).cast(fold.copy["fold"].dtype).alias("fold")
        for part, rows in fitted.rows.items():
            new = fitted.predictions[part].select(repeat, label, pl.all())
            if part == "test":
                predictions.append(table[rows].hstack(new))
            new = new.hstack(scoring.truth[rows]).with_columns(split=pl.lit(part))
            unscored.append(table[rows].hstack(new) if scoring.aggregates else new)
            rows_unscored += len(rows)
        if rows_unscored > _SCORED_AT_ONCE:
            scores.append(scoring.by_fold(_stacked(unscored)))
            unscored, rows_unscored = [], 0
    if unscored:
        scores.append(scoring.by_fold(_stacked(unscored)))
    tested, folds = _stacked(predictions).rechunk(), pl.concat(scores)
    if may_give_margins and "y_score" in tested and not tested["y_score"].is_between(0, 1).all():
        # A margin is no probability, even in a fold where it happens to lie in [0, 1].
        folds = folds.with_columns(pl.when(~pl.col("metric").is_in(scoring.losses)).then("value"))
    return Run(tested, folds, models)


def combine(
    runs: Mapping[tuple[Any, Any], Run],
    keys: list[str],
    folds: Sequence[Fold],
    keep_models: bool,
    about: Tested,
) -> CrossValidation:
    """Stack the runs, under the `keys` that are in use of `model` and `train_size`."""
    predictions, scores = [], []
    models: dict[Any, dict[Any, Any]] = {}
    for (name, size), run in runs.items():
        own = pl.DataFrame({"model": [name], "train_size": [size]})
        labels = [pl.lit(own[key]).first().alias(key) for key in keys]
        predictions.append(run.predictions.with_columns(labels))
        scores.append(run.folds.with_columns(labels))
        models.setdefault(name, {})[size] = run.models
    tested, table = _stacked(predictions), pl.concat(scores)
    if keys:  # A later model's scores may have come after them.
        tested = tested.drop(keys).hstack(tested[keys])
    if not table.filter(metric=UNANSWERED)["value"].sum():
        table = table.remove(metric=UNANSWERED)
    # A level whose only key is None is not in use.
    by_name = {name: by_size.get(None, by_size) for name, by_size in models.items()}
    kept = by_name.get(None, by_name) if keep_models else None
    test_rows = sum(fold.sizes["test"] for fold in folds)
    all_rows = sum(sum(fold.sizes.values()) for fold in folds)
    summary = summarise(table, *keys)
    return CrossValidation(tested, table, summary, kept, test_rows / all_rows, about)


def _stacked(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Put tables one below the other, although a model may give no scores."""
    return pl.concat(tables, how="diagonal_relaxed")
