"""Let each fold choose its own threshold, on its validation rows."""

from collections.abc import Iterable, Sequence

import polars as pl

from polars_eval._cross_validation.fitting import Fitted
from polars_eval._cross_validation.scoring import Scoring
from polars_eval._cross_validation.target import Target
from polars_eval._errors import EvalError, refusal
from polars_eval._splits.folds import Fold


def require_validation(folds: Sequence[Fold], labels: pl.Series) -> None:
    """Raise before any fit, if some fold has nothing to choose by."""
    for fold in folds:
        if labels[fold.rows("validation")].drop_nulls().n_unique() < 2:
            raise _cannot_choose(fold)


def with_best_thresholds(
    fits: Iterable[tuple[Fold, Fitted]], scoring: Scoring, target: Target, goal: str
) -> Iterable[tuple[Fold, Fitted]]:
    """Predict every part of each fold from the score at which `goal` is best."""
    for fold, fitted in fits:
        truth = scoring.truth[fitted.rows["validation"]]
        best = scoring.best(fitted.predictions["validation"].hstack(truth), goal).row(0, named=True)
        if best["threshold"] is None or not (best["tp"] + best["fn"] and best["fp"] + best["tn"]):
            raise _cannot_choose(fold)
        decided = {
            part: own.with_columns(
                target.of_flags(own["y_score"] >= best["threshold"]), threshold=best["threshold"]
            )
            for part, own in fitted.predictions.items()
        }
        yield fold, fitted._replace(predictions=decided)


def _cannot_choose(fold: Fold) -> EvalError:
    return refusal(
        "{argument='best'} needs validation rows of both classes, which {name} lacks; pass a "
        "larger share as {validation=}, or mark more in a split of your own",
        argument="threshold",
        name=str(fold),
    )
