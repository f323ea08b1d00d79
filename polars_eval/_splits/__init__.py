"""Splits and the evaluation loop, which work on rows. May import `_api` and below."""

from polars_eval._splits.loop import cross_validate
from polars_eval._splits.pairs import cv
from polars_eval._splits.random_splits import holdout, kfold
from polars_eval._splits.result import CrossValidation
from polars_eval._splits.scorer import scorer
from polars_eval._splits.time_splits import time_folds

__all__ = ["CrossValidation", "cross_validate", "cv", "holdout", "kfold", "scorer", "time_folds"]
