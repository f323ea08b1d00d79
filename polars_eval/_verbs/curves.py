"""The ROC and precision-recall curves."""

import polars as pl

from polars_eval._metrics.cells import of_cells
from polars_eval._tally.steps import Steps


def roc(steps: Steps) -> pl.LazyFrame:
    return with_roc_rates(steps.curve())


def pr(steps: Steps) -> pl.LazyFrame:
    return steps.curve().with_columns(of_cells("precision"), of_cells("recall"))


def with_roc_rates(curve: pl.LazyFrame) -> pl.LazyFrame:
    return curve.with_columns(tpr=of_cells("recall"), fpr=of_cells("fpr"))
