"""The public functions that set a model beside a baseline."""

from __future__ import annotations

from functools import partial

from polars_eval._api.call import Call
from polars_eval._api.requests import ask_for_cells
from polars_eval._inference import baselines
from polars_eval._inference.methods import read_level
from polars_eval._inputs.columns import Frame, IntoColumn, IntoColumns, Label, Thresholds
from polars_eval._inputs.defaults import Y_PRED
from polars_eval._inputs.sides import with_sides
from polars_eval._options import number_in


def baseline(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Test whether a model is more accurate than always predicting the most common class.

    Parameters
    ----------
    y_true, y_pred
        The labels, of any number of classes, and one model's predictions or a list of several.
    level
        `beats_baseline` is `p_value < 1 - level`, by the one-sided exact binomial test.
    threshold, pos_label, by
        As in `metrics`. With `threshold` or `pos_label` the classes are Boolean.

    Returns
    -------
    `n, n_dropped, accuracy, majority_class, baseline_accuracy, chance_accuracy, p_value,
    beats_baseline`. Of equally common classes the lowest is named. Chance is the accuracy of
    the same predictions, shuffled.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0] * 99 + [1], "y_pred": [0] * 100})
    >>> df.eval.baseline().select("accuracy", "baseline_accuracy", "beats_baseline").row(0)
    (0.99, 0.99, False)
    """
    verb = partial(baselines.baseline, level=read_level(level))
    return ask_for_cells(frame, y_true, y_pred, pos_label, by, threshold=threshold).run(verb)


def fit_check(
    frame: Frame,
    y_true: IntoColumn = "y_true",
    y_pred: IntoColumns = Y_PRED,
    *,
    split: IntoColumn = "split",
    train: Label = "train",
    test: Label = "test",
    tolerance: float = 0.02,
    level: float = 0.95,
    threshold: Thresholds | None = None,
    pos_label: Label | None = None,
    by: IntoColumns | None = None,
) -> Frame:
    """Diagnose underfitting and overfitting from predictions for training and test rows.

    Parameters
    ----------
    split, train, test
        The column that tells the rows apart, and its value in each kind. Rows with any other
        value, such as validation rows, are in neither `n` nor `n_dropped`.
    tolerance
        How much higher the test error may be before it is overfitting.
    y_true, y_pred, level, threshold, pos_label, by
        As in `baseline`.

    Returns
    -------
    `n, n_dropped, train_error, test_error, baseline_error, gap, ci_low, ci_high, verdict`. The
    gap is test minus training error, with Newcombe's interval. The verdict is `"underfit"` if
    the training rows fail the test of `baseline`, else `"overfit"` if `ci_low > tolerance`,
    else `"ok"`.

    Examples
    --------
    >>> df = pl.DataFrame({"y_true": [0, 1] * 40, "y_pred": [0, 1] * 20 + [1] * 40})
    >>> df = df.with_columns(split=pl.Series(["train"] * 40 + ["test"] * 40))
    >>> df.eval.fit_check().select("train_error", "test_error", "verdict").row(0)
    (0.0, 0.5, 'overfit')
    """
    level, tolerance = read_level(level), number_in("tolerance", tolerance, 0, 1, "[]")
    call: Call[Frame] = ask_for_cells(frame, y_true, y_pred, pos_label, by, threshold=threshold)
    sides = partial(with_sides, split=call.engine.column("split", split), train=train, test=test)
    call = call.changed(models=tuple(map(sides, call.request.models)))
    return call.run(partial(baselines.fit_check, tolerance=tolerance, level=level))
