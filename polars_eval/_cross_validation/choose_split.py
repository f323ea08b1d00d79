"""Decide which split `cross_validate` runs: the table's own, or a new one."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import polars as pl

from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError
from polars_eval._options import number_in
from polars_eval._splits.folds import SplitColumn, SplitTable, read_split
from polars_eval._splits.random_splits import holdout, kfold
from polars_eval._splits.split_columns import values_of
from polars_eval._splits.time_splits import time_folds

_ROW = "__eval_source_row"
_SET_ASIDE = 0.2
_DEFAULTS = {"validation": 0, "repeats": 1, "replace": False, "stable": False, "seed": 0}


def choose_split(
    frame: pl.DataFrame,
    labels: pl.Expr,
    also_used: Collection[str],
    fold: SplitColumn,
    split: SplitColumn,
    needs_validation: bool,
    **options: Any,
) -> SplitTable:
    """Read the table's split if one is named, or if it has one and no new one is asked for.

    The options that are `also_used` by something else may be given to a split that lacks them.
    If it `needs_validation` rows and nothing says which, some training rows are set aside.
    """
    given = {
        name: value
        for name, value in options.items()
        if value is not None and not (name in _DEFAULTS and value == _DEFAULTS[name])
    }
    if isinstance(given.get("stratify"), bool):
        del given["stratify"]
    unnamed = [name for name, option in (("fold", fold), ("split", split)) if option is None]
    found = [name for name in unnamed if name in frame]
    is_named = isinstance(fold, str) or isinstance(split, str)
    if is_named or (found and given.keys() <= {"validation"}):
        own = read_split(frame, fold, split)
        if needs_validation and not {"split", "is_validation"} & set(own.table.columns):
            given.setdefault("validation", _SET_ASIDE)
        return _with_validation(own, frame, given, also_used)

    has_time_folds = found == ["fold", "split"] and frame["split"].has_nulls()
    has_repeats = found and "repeat" in frame and frame["repeat"].n_unique() > 1
    if has_time_folds or has_repeats:
        raise EvalError(
            "the table holds stacked copies from an earlier split, so a new one would test on "
            "training rows; leave out the split options, or pass the original table"
        )
    if options["stratify"] is True and not given.keys() & {"time", "stable"}:
        given["stratify"] = labels
    if not needs_validation:
        return _new_split(frame, given, also_used)
    share = given.pop("validation", _SET_ASIDE)
    if "time" not in given:
        return _new_split(frame, given | {"validation": share}, also_used)
    return _with_latest_set_aside(_new_split(frame, given, also_used), frame, given["time"], share)


def _with_latest_set_aside(
    made: SplitTable, frame: pl.DataFrame, time: Any, share: float
) -> SplitTable:
    """Validate each time fold on a share of its training rows, the latest. Ties stay together."""
    times = values_of(frame, resolve(frame, frame.schema, "time", time))
    trained = pl.when(pl.col("split") == "train").then("time")
    earlier = trained.rank("min") - 1
    is_late = (earlier >= (1 - number_in("validation", share, 0, 1)) * trained.count()).over("fold")
    table = made.table.with_columns(time=times[made.table["row"]])
    part = pl.when(is_late).then(pl.lit("validation")).otherwise("split")
    return SplitTable(table.with_columns(split=part).drop("time"), made.sources)


def _new_split(
    frame: pl.DataFrame, given: Mapping[str, Any], also_used: Collection[str]
) -> SplitTable:
    verb: Callable[..., pl.LazyFrame]
    verb = time_folds if "time" in given else holdout if "test" in given else kfold
    own = {name: given[name] for name in inspect.signature(verb).parameters if name in given}
    if foreign := [name for name in given if name not in own and name not in also_used]:
        raise EvalError(
            f"{foreign[0]} is not an option of {verb.__name__}; leave it out, or choose the "
            "split with k= (kfold), test= (holdout) or time= (time_folds)"
        )
    # Lazily, so that repeats stack row numbers and not features. New columns come last.
    stacked = verb(frame.lazy().with_columns(pl.int_range(pl.len()).alias(_ROW)), **own)
    names = stacked.collect_schema().names()
    new = stacked.select(names[names.index(_ROW) :]).collect()
    made = read_split(new, "fold" if "fold" in new else False, "split" if "split" in new else False)
    return SplitTable(made.table.with_columns(row=new[_ROW]), sources=[])


def _with_validation(
    own: SplitTable, frame: pl.DataFrame, given: dict[str, Any], also_used: Collection[str]
) -> SplitTable:
    """Draw validation rows from every one of the table's own folds, if they are asked for."""
    can_draw = "validation" in given and "split" not in own.table
    usable = ("validation", "groups", "key", "seed") if can_draw else also_used
    if unusable := [name for name in given if name not in usable]:
        raise EvalError(
            f"{unusable[0]} is for making a split, but the table's own is used; leave it out, or "
            "pass fold=False and split=False"
        )
    if not can_draw:
        return own
    test = number_in("validation", given.pop("validation"), 0, 1)
    folds = [pl.lit(own.table[name]) for name in ("repeat", "fold")]
    drawn = holdout(frame, test=test, stratify=None if "groups" in given else folds, **given)
    return SplitTable(own.table.with_columns(is_validation=drawn["split"] == "test"), own.sources)
