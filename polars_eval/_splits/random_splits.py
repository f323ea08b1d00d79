"""The verbs `kfold` and `holdout`."""

from functools import partial
from typing import Any, Literal

from polars_eval._docstrings import described
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Frame, IntoColumns
from polars_eval._inputs.foreign_frames import Convertible
from polars_eval._splits.split_columns import SplitBy, as_polars, refuse_tally
from polars_eval._splits.split_options import Holdout, KFold
from polars_eval._splits.stacking import with_leading_keys_checked, with_new_columns


@described()
def kfold(
    frame: Frame | Convertible,
    k: int | Literal["loo"] = 5,
    *,
    repeats: int = 1,
    validation: float = 0,
    stable: bool = False,
    stratify: IntoColumns | None = None,
    groups: IntoColumns | None = None,
    key: IntoColumns | None = None,
    seed: int = 0,
) -> Frame:
    """Add a `fold` column, from 0, for k-fold cross-validation.

    Fold sizes differ by at most 1, overall and within each stratum. A seed gives the same folds
    in DuckDB and in every release.

    Parameters
    ----------
    k
        The number of folds, or `"loo"` for a fold per row (per group, with `groups`).
    validation
        Mark this fraction of every fold (of the groups, with `groups`) in `is_validation`. Those
        rows validate whenever their fold is not the test fold.

    Examples
    --------
    >>> df = pl.DataFrame({"y": [0, 0, 0, 0, 1, 1]})
    >>> df.eval.kfold(2, stratify="y").group_by("fold").agg(pl.len(), pl.sum("y")).sort("fold")
    shape: (2, 3)
    ┌──────┬─────┬─────┐
    │ fold ┆ len ┆ y   │
    │ ---  ┆ --- ┆ --- │
    │ i64  ┆ u32 ┆ i64 │
    ╞══════╪═════╪═════╡
    │ 0    ┆ 3   ┆ 1   │
    │ 1    ┆ 3   ┆ 1   │
    └──────┴─────┴─────┘
    """
    options = KFold(k, repeats=repeats, validation=validation, stable=stable, seed=seed)
    return _split(frame, options, stratify, groups, key)


@described()
def holdout(
    frame: Frame | Convertible,
    *,
    test: float = 0.2,
    validation: float = 0,
    repeats: int = 1,
    replace: bool = False,
    stable: bool = False,
    stratify: IntoColumns | None = None,
    groups: IntoColumns | None = None,
    key: IntoColumns | None = None,
    seed: int = 0,
) -> Frame:
    """Add a `split` column of `"train"`, `"validation"` and `"test"`.

    Parameters
    ----------
    test, validation
        The fractions to hold out. Each gets `floor(fraction * rows + 0.5)` rows, or about that
        many with `groups` or `stable`.

    Examples
    --------
    >>> df = pl.DataFrame({"id": range(10)}).eval.holdout(test=0.2, validation=0.1)
    >>> df["split"].value_counts(sort=True).rows()
    [('train', 7), ('test', 2), ('validation', 1)]
    """
    options = Holdout(
        test, replace, repeats=repeats, validation=validation, stable=stable, seed=seed
    )
    return _split(frame, options, stratify, groups, key)


def _split(
    frame: Frame | Convertible, options: KFold | Holdout, stratify: Any, groups: Any, key: Any
) -> Frame:
    from polars_eval._splits.assignment import assign

    table: Frame = as_polars(frame, stratify, groups, key)
    by = SplitBy(table, stratify, groups, key)
    if not by.groups:
        refuse_tally(table)
    if options.stable and by.stratify:
        raise refusal("a stable split cannot stratify; leave out {stratify} or {stable=True}")
    if options.stable and not (by.groups or by.key):
        raise refusal("a stable split assigns by id; pass {key} or {groups}")
    if options.stable and by.key:
        table = with_leading_keys_checked(table, by)
    return with_new_columns(
        table,
        by.columns,
        partial(assign, options, by),
        options.new_columns,
        copies=options.repeats,
        streams=options.stable,
    )
