"""The studies of intervals, whose event is that the limits hold the truth."""

from functools import partial

import numpy as np
import polars as pl
from scipy import special

import polars_eval as pe

from .population import COSTS, FAIR, STRONG, WEAK, Model
from .samples import Sample
from .study import Study

_MANY_CLASSES = 30


def covers(sample: Sample, table: pl.DataFrame, truth: float, **options) -> pl.DataFrame:
    """A method that is given by name is not told of clusters."""
    options |= {"by": "trial"} if "method" in options else sample.options
    estimate, low, high = map(pl.col, ("estimate", "ci_low", "ci_high"))
    return pe.interval(table, "y", "a", progress=False, **options).select(
        event=pl.lit(truth).is_between(low, high),
        no_width=low == high,
        without_estimate=~estimate.is_between(low, high),
    )


def of_metric(sample: Sample, metric: str, separation: float = FAIR, **options) -> pl.DataFrame:
    model = Model(sample.setting.prevalence, separation)
    columns = {"a": model.output(sample.evidence(separation), metric)}
    if metric == "mean_cost":
        columns, options = columns | {"amount": sample.amounts()}, options | COSTS
    return covers(sample, sample.table(**columns), model.truth(metric), metric=metric, **options)


def of_rare_errors(sample: Sample, **options) -> pl.DataFrame:
    return covers(sample, sample.table(a=sample.y ^ sample.errs(0.02)), 0.02, **options)


def of_macro_f1(sample: Sample) -> pl.DataFrame:
    """The negatives make three classes. One row in five is given any of the wrong classes."""
    prevalence, split = sample.setting.prevalence, np.array([0.5, 0.3, 0.2])
    y = np.where(sample.y, 3, sample.rng.choice(3, sample.size, p=split))
    a = (y + sample.errs(0.2) * sample.rng.integers(1, 4, sample.size)) % 4
    actual = np.append((1 - prevalence) * split, prevalence)
    predicted = 0.8 * actual + 0.2 * (1 - actual) / 3
    truth = np.mean(2 * 0.8 * actual / (actual + predicted))
    return covers(sample, sample.table(y=y, a=a), truth, metric="f1", average="macro")


def of_many_classes(sample: Sample, metric: str, average: str) -> pl.DataFrame:
    """The k-th class has 1/k times the rows of the first. One row in five is given any class."""
    shares = 1 / np.arange(1, _MANY_CLASSES + 1)
    shares /= shares.sum()
    y, guess = sample.rng.choice(_MANY_CLASSES, (2, sample.size), p=shares)
    table = sample.table(y=y, a=np.where(sample.errs(0.2), guess, y))
    # Each class's precision, recall and F1 are equal.
    truth = np.average(0.8 + 0.2 * shares, weights=shares if average == "weighted" else None)
    return covers(sample, table, truth, metric=metric, average=average)


def of_operating_point(sample: Sample) -> pl.DataFrame:
    truth = Model(sample.setting.prevalence, cut=special.ndtri(0.95)).truth("recall")
    table = sample.table(a=sample.evidence(FAIR))
    return covers(sample, table, truth, metric="recall", at_least={"specificity": 0.95})


DEFAULT_INTERVALS = (
    Study("Error rate", partial(of_metric, metric="error_rate")),
    Study("Error rate of 2%", of_rare_errors),
    Study("Recall", partial(of_metric, metric="recall")),
    Study("Precision", partial(of_metric, metric="precision")),
    Study("F1", partial(of_metric, metric="f1")),
    Study("MCC", partial(of_metric, metric="mcc")),
    Study("Macro F1 of 4 classes", of_macro_f1),
    Study("Macro F1 of 30 classes", partial(of_many_classes, metric="f1", average="macro")),
    Study(
        "Balanced accuracy of 30 classes",
        partial(of_many_classes, metric="balanced_accuracy", average="macro"),
    ),
    Study(
        "Weighted precision of 30 classes",
        partial(of_many_classes, metric="precision", average="weighted"),
    ),
    Study("AUC of 0.80", partial(of_metric, metric="auc", separation=WEAK)),
    Study("AUC of 0.95", partial(of_metric, metric="auc", separation=STRONG)),
    Study("Average precision", partial(of_metric, metric="average_precision")),
    Study("Log loss", partial(of_metric, metric="log_loss")),
    Study("Skewed cost", partial(of_metric, metric="mean_cost")),
    Study("KS of 0.63", partial(of_metric, metric="ks")),
    Study("KS of 0.10", partial(of_metric, metric="ks", separation=0.25)),
    Study("Recall at 95% specificity", of_operating_point, most_rows=200),
)
NAMED_INTERVALS = (
    *(
        Study(f'Error rate of 2%, `"{method}"`', partial(of_rare_errors, method=method))
        for method in ("wilson", "exact", "normal")
    ),
    Study(
        'AUC of 0.95, `"delong"`',
        partial(of_metric, metric="auc", separation=STRONG, method="delong"),
    ),
    Study('Skewed cost, `"bootstrap"`', partial(of_metric, metric="mean_cost", method="bootstrap")),
)
