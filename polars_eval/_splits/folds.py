"""Read a split back from its columns, as the row numbers of each fold, and the function `cv`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import polars as pl

from polars_eval._docstrings import described
from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._inputs.columns import Column
from polars_eval._inputs.foreign_frames import Convertible
from polars_eval._options import MAX_ROWS, check_rows, one_of
from polars_eval._splits.split_columns import as_foreign, refuse_missing

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SplitColumn: TypeAlias = str | Literal[False] | None
"""A column's name, None to look for the usual name, or False to ignore it."""

PARTS = ("train", "validation", "test")
SPLIT_COLUMNS = ("repeat", "fold", "split", "is_validation", "draws")


@dataclass(frozen=True)
class SplitTable:
    """A split, with a row for each row of the table that it splits."""

    table: pl.DataFrame
    """`row`, `repeat` and `fold`; and `split` with any `draws`, or else any `is_validation`."""
    sources: Sequence[str]
    """The user's columns that it was read from."""


@dataclass(frozen=True)
class Fold:
    """The rows of one fit. It lists them only when asked, so a list of many folds is small."""

    repeat: Any
    fold: Any
    sizes: dict[str, int]
    """How many row numbers each part has."""
    copy: pl.DataFrame
    """The split's table for this repeat."""

    def rows(self, part: str) -> pl.Series:
        """Find the row numbers of a part."""
        copy, in_fold = self.copy, self.copy["fold"] == self.fold
        if "split" in copy:
            own = copy.filter(in_fold & (copy["split"] == part))
            if part == "train" and "draws" in copy:
                drawn = own.filter(own["draws"] > 0)
                return drawn["row"].repeat_by(drawn["draws"]).explode(empty_as_null=False)
            return own["row"]
        if part == "test":
            return copy["row"].filter(in_fold)
        validates = copy.get_column("is_validation", default=in_fold)
        return copy["row"].filter(~in_fold & (validates if part == "validation" else ~validates))

    def __str__(self) -> str:
        return f"fold {self.fold!r} of repeat {self.repeat!r}"


@dataclass(frozen=True, eq=False, repr=False)
class _LazyPair(Sequence[Any]):
    """The training and the scored row numbers of a fold, made whenever they are read.

    The pairs are lazy and their list is not, because scikit-learn copies its `cv` into a list.
    """

    fold: Fold
    parts: tuple[str, str]

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        return self.fold.rows(self.parts[index]).to_numpy(writable=True)

    def __repr__(self) -> str:
        return f"({', '.join(f'<{self.fold.sizes[part]} {part} rows>' for part in self.parts)})"


@described()
def cv(
    frame: pl.DataFrame | pl.LazyFrame | Convertible,
    *,
    fold: SplitColumn = None,
    split: SplitColumn = None,
    score_on: Literal["test", "validation"] = "test",
) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """List the training and test row numbers of each fold, for scikit-learn's `cv=`.

    The numbers are rows of `frame`, stacked copies included, so take `X` and `y` from it too.
    `repeat`, `is_validation` and `draws` columns are honoured: validation rows never train, and
    a row drawn twice is listed twice. Above 100,000,000 numbers in all, as with leave-one-out on
    many rows, each pair makes its two arrays when they are read, and keeps neither.

    Parameters
    ----------
    fold, split
        The columns of the split, by default `"fold"` and `"split"` where the table has them.
        False ignores one.
    score_on
        `"validation"` pairs the training rows with the validation rows, to tune without seeing
        the test rows.

    Examples
    --------
    >>> pe.cv(pl.DataFrame({"fold": [0, 1, 0]}))
    [(array([1]), array([0, 2])), (array([0, 2]), array([1]))]
    """
    one_of("score_on", score_on, ("test", "validation"))
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        foreign, used = as_foreign(frame), (fold, split, *SPLIT_COLUMNS)
        frame = foreign.converted(specs=[name for name in foreign.names if name in used])
    folds = list_folds(read_split(frame, fold, split))
    for one in folds:
        if not one.sizes[score_on]:
            raise EvalError(f"{one} has no {score_on!r} rows; split with validation=")
    pairs: list[Any] = [_LazyPair(one, ("train", score_on)) for one in folds]
    row_numbers = sum(one.sizes["train"] + one.sizes[score_on] for one in folds)
    return list(map(tuple, pairs)) if row_numbers <= MAX_ROWS else pairs


def read_split(
    frame: pl.DataFrame | pl.LazyFrame, fold: SplitColumn, split: SplitColumn
) -> SplitTable:
    """Find and check the columns of a split."""
    schema = frame.collect_schema()
    names = {}
    for role, name in (("fold", fold), ("split", split)):
        if name is not False and (name is not None or role in schema):
            names[role] = role if name is None else name
    if not names:
        raise EvalError(
            "the table has no 'fold' or 'split' column; add one with kfold, holdout or "
            "time_folds, or name yours with fold= or split="
        )
    extras = ("repeat", "draws" if "split" in names else "is_validation")
    names |= {role: role for role in extras if role in schema}
    columns = {role: resolve(frame, schema, role, name) for role, name in names.items()}
    table = frame.lazy().select(**{role: c.source for role, c in columns.items()}).collect()
    if "split" in names:
        table = table.cast({"split": pl.String})
    _check_values(table, columns)
    is_named = isinstance(fold, str) or isinstance(split, str)
    if "repeat" in names and not is_named and table["repeat"].unique_counts().n_unique() > 1:
        raise refusal(
            "{column} has values of unequal frequency, unlike the copies of a split; drop or "
            "rename it, or name the split with {fold=} or {split=} if it does number repeats",
            column=columns["repeat"],
        )
    absent = {role: pl.lit(0, pl.Int64) for role in ("repeat", "fold") if role not in names}
    table = table.with_columns(row=pl.int_range(pl.len()), **absent)
    if "fold" in names and "split" in names:
        if split is None and table["split"].n_unique() == 1:
            return read_split(frame, fold, False)  # Folds were made within one part of a hold-out.
        if None in (fold, split) and not _are_time_folds(table):
            raise EvalError(
                f"columns {names['fold']!r} and {names['split']!r} come from two different splits; "
                "choose one with split=False or fold=False, or name both to split within each fold"
            )
    return SplitTable(table, list(names.values()))


def _check_values(table: pl.DataFrame, columns: Mapping[str, Column]) -> None:
    for role in columns.keys() - {"split"}:
        refuse_missing(columns[role], table[role])
    if "split" in columns and (unknown := set(table["split"].unique()) - {*PARTS, None}):
        fix = f"use {listing(PARTS, 'or')}, or ignore the column with {{split=False}}"
        seen = listing(sorted(unknown))
        raise refusal("{column} holds {seen}; " + fix, column=columns["split"], seen=seen)
    if draws := columns.get("draws"):
        if not (draws.dtype.is_integer() and table["draws"].ge(0).all()):
            raise refusal("{column} must count draws, from 0; drop or rename it", column=draws)
        if table.filter(pl.col("split") != "train")["draws"].n_unique() > 1:
            text = "{column} counts draws of held-out rows, so it is not from this split; "
            raise refusal(text + "drop or rename it", column=draws)
    if (flags := columns.get("is_validation")) and flags.dtype != pl.Boolean:
        raise refusal("{column} must be Boolean; cast, drop or rename it", column=flags)


def _are_time_folds(table: pl.DataFrame) -> bool:
    """Tell whether each fold uses more rows than the last, and trains on at least as many."""
    sizes = (
        table.group_by("repeat", "fold")
        .agg(train=(pl.col("split") == "train").sum().cast(pl.Int64), used=pl.col("split").count())
        .sort("repeat", "fold")
    )
    growing = (pl.col("train").diff() >= 0) & (pl.col("used") > pl.col("used").shift())
    return bool(sizes.select(growing.over("repeat").all()).item())


def list_folds(split: SplitTable) -> list[Fold]:
    """List the folds of every repeat in order, each of which must train and test."""
    if split.table.is_empty():
        raise EvalError("the table has no rows to split")
    folds = []
    for copy in split.table.sort("repeat", maintain_order=True).partition_by("repeat"):
        for label, *sizes in _sizes(copy).iter_rows():
            fold = Fold(copy["repeat"][0], label, dict(zip(PARTS, sizes, strict=True)), copy)
            for part in ("train", "test"):
                if not fold.sizes[part]:
                    raise EvalError(f"{fold} has no {part!r} rows; split the table again")
            if fold.sizes["train"] > copy.height:
                fix = "drop or rename it, if it does not count draws"
                check_rows(fold.sizes["train"], "the column 'draws'", fix)
            folds.append(fold)
    return folds


def _sizes(copy: pl.DataFrame) -> pl.DataFrame:
    """Count the rows of each of `PARTS` in each fold, in order, without listing them."""
    folds = copy.group_by("fold")
    if "split" in copy:
        sizes = {part: (pl.col("split") == part).cast(pl.Int128) for part in PARTS}
        if "draws" in copy:
            sizes["train"] *= pl.col("draws")
        return folds.agg(**{part: size.sum() for part, size in sizes.items()}).sort("fold")
    validates = pl.col("is_validation").sum() if "is_validation" in copy else pl.lit(0)
    own = folds.agg(pl.len(), validates=validates).cast({"len": pl.Int64, "validates": pl.Int64})
    others = pl.sum("len") - pl.col("len")
    validating = pl.sum("validates") - pl.col("validates")
    parts = {"train": others - validating, "validation": validating, "test": pl.col("len")}
    return own.select("fold", **parts).sort("fold")
