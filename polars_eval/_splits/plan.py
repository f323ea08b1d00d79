"""Read a split back from its columns, as the row numbers of each fold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import polars as pl

from polars_eval._engines.polars.dialect import resolve
from polars_eval._errors import EvalError, listing, refusal
from polars_eval._options import check_rows
from polars_eval._splits.inputs import refuse_nan, refuse_null

SplitColumn: TypeAlias = str | Literal[False] | None
"""A column's name, None to look for the usual name, or False to ignore it."""

PARTS = ("train", "validation", "test")
SPLIT_COLUMNS = ("repeat", "fold", "split", "is_validation", "draws")


@dataclass(frozen=True)
class Fold:
    """One fit. It holds no row numbers of its own, so a list of many folds is small."""

    repeat: Any
    fold: Any
    sizes: dict[str, int]
    """How many row numbers each part has."""
    copy: pl.DataFrame
    """The plan's table for this repeat."""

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


@dataclass(frozen=True)
class Plan:
    """A split: `row`, `repeat`, `fold`, and `split` and `draws` or else `is_validation`."""

    table: pl.DataFrame
    sources: Sequence[str]
    """The columns that it was read from."""

    @classmethod
    def read(
        cls, frame: pl.DataFrame | pl.LazyFrame, fold: SplitColumn, split: SplitColumn
    ) -> Plan:
        """Find and check the columns of a split."""
        schema = frame.collect_schema()
        names = {
            role: role if name is None else name
            for role, name in (("fold", fold), ("split", split))
            if name is not False and (name is not None or role in schema)
        }
        if not names:
            raise EvalError(
                "the table has no 'fold' or 'split' column; add one with kfold, holdout or "
                "time_folds, or name yours with fold= or split="
            )
        extras = ("repeat", "draws" if "split" in names else "is_validation")
        names |= {role: role for role in extras if role in schema}
        columns = {role: resolve(frame, schema, role, name) for role, name in names.items()}
        table = frame.lazy().select(**{role: c.source for role, c in columns.items()}).collect()
        for role in names.keys() - {"split"}:
            refuse_null(columns[role], table[role])
            refuse_nan(columns[role], table[role])
        if "split" in names:
            table = table.with_columns(pl.col("split").cast(pl.String))
            if unknown := set(table["split"].unique()) - {*PARTS, None}:
                text = f"use {listing(PARTS, 'or')}, or ignore the column with {{split=False}}"
                seen = listing(sorted(unknown))
                raise refusal("{column} holds {seen}; " + text, column=columns["split"], seen=seen)
        if draws := columns.get("draws"):
            if not (table["draws"].dtype.is_integer() and table["draws"].ge(0).all()):
                raise refusal("{column} must count draws, from 0; drop or rename it", column=draws)
            if table.filter(pl.col("split") != "train")["draws"].n_unique() > 1:
                text = "{column} counts draws of held-out rows, so it is not from this split; "
                raise refusal(text + "drop or rename it", column=draws)
        is_unnamed = not (isinstance(fold, str) or isinstance(split, str))
        if is_unnamed and "repeat" in names and table["repeat"].unique_counts().n_unique() > 1:
            raise refusal(
                "{column} has values of unequal frequency, unlike the copies of a split; drop or "
                "rename it, or name the split with {fold=} or {split=} if it does number repeats",
                column=columns["repeat"],
            )
        if (flags := columns.get("is_validation")) and flags.dtype != pl.Boolean:
            raise refusal("{column} must be Boolean; cast, drop or rename it", column=flags)
        absent = {role: pl.lit(0, pl.Int64) for role in ("repeat", "fold") if role not in names}
        table = table.with_columns(row=pl.int_range(pl.len()), **absent)
        if {"fold", "split"} <= names.keys() and split is None and table["split"].n_unique() == 1:
            return cls.read(frame, fold, False)  # Folds were made within one part of a hold-out.
        if {"fold", "split"} <= names.keys() and None in (fold, split) and not _expands(table):
            raise EvalError(
                f"columns {names['fold']!r} and {names['split']!r} come from two different splits; "
                "choose one with split=False or fold=False, or name both to split within each fold"
            )
        return cls(table, list(names.values()))

    def literal(self, name: str, value: Any) -> pl.Expr:
        """Write a repeat or a fold in the type of its column."""
        return pl.lit(value).cast(self.table.schema[name]).alias(name)

    def __len__(self) -> int:
        return self.table.n_unique(["repeat", "fold"])

    def __iter__(self) -> Iterator[Fold]:
        if self.table.is_empty():
            raise EvalError("the table has no rows to split")
        for (repeat,), copy in self.table.sort("repeat", maintain_order=True).group_by(
            "repeat", maintain_order=True
        ):
            for label, *sizes in _sizes(copy).iter_rows():
                fold = Fold(repeat, label, dict(zip(PARTS, sizes, strict=True)), copy)
                for part in ("train", "test"):
                    if not fold.sizes[part]:
                        raise EvalError(f"{fold} has no {part!r} rows; split the table again")
                if fold.sizes["train"] > copy.height:
                    fix = "drop or rename it, if it does not count draws"
                    check_rows(fold.sizes["train"], "the column 'draws'", fix)
                yield fold


def _expands(table: pl.DataFrame) -> bool:
    """Tell whether each fold trains on at least as many rows as the last, as time folds do."""
    sizes = (
        table.group_by("repeat", "fold")
        .agg(train=(pl.col("split") == "train").sum().cast(pl.Int64), used=pl.col("split").count())
        .sort("repeat", "fold")
    )
    growing = (pl.col("train").diff() >= 0) & (pl.col("used") > pl.col("used").shift())
    return bool(sizes.select(growing.over("repeat").all()).item())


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
    others, validating = (pl.col(name).sum() - pl.col(name) for name in ("len", "validates"))
    parts = {"train": others - validating, "validation": validating, "test": pl.col("len")}
    return own.select("fold", **parts).sort("fold")
