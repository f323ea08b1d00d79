"""Splits and the evaluation loop."""

from polars_eval._splits.random_splits import holdout, kfold

__all__ = ["holdout", "kfold"]
