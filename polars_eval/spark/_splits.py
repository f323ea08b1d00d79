"""Stable splits of a Spark DataFrame, equal to those of Polars and DuckDB."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import polars as pl

from polars_eval._engines.spark import dialect
from polars_eval._engines.spark.dialect import F
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column
from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._options import as_list
from polars_eval._splits import random_splits
from polars_eval._splits.inputs import null_id, refuse_tally
from polars_eval._splits.options import (
    POISSON_CUTS,
    STABLE_KEYS_CHECKED,
    Holdout,
    KFold,
    holdout_options,
    kfold_options,
    portion,
)
from polars_eval.spark._hashing import absorb, words

if TYPE_CHECKING:
    from pyspark import sql

IntoColumns: TypeAlias = "str | sql.Column | Sequence[str | sql.Column]"
_REPEAT = "__eval_repeat"


def kfold(
    frame: sql.DataFrame,
    k: int | Literal["loo"] = 5,
    *,
    repeats: int = 1,
    validation: float = 0,
    stable: bool = False,
    stratify: IntoColumns | None = None,
    groups: IntoColumns | None = None,
    key: IntoColumns | None = None,
    seed: int = 0,
) -> sql.DataFrame:
    """Add a `fold` column, from 0, by the hash of `key` or `groups`.

    The arguments and the new columns are those of `polars_eval.kfold`, and `stable=True` is
    required. The ids are checked at the call; the result is lazy and needs no shuffle.

    Examples
    --------
    >>> pe.spark.kfold(spark.range(1), key="id", stable=True).first()  # doctest: +SKIP
    Row(id=0, fold=1)
    """
    from polars_eval._splits.hashing import ASSIGN, VALIDATE

    options = kfold_options(k, repeats, validation, stable, seed)
    split = _Split(frame, options, {"stratify": stratify, "groups": groups, "key": key})
    new = {"fold": F.shiftright(split.hash(ASSIGN) * (options.k or 0), 32)}
    if options.validation:
        new["is_validation"] = split.hash(VALIDATE) < portion(options.validation)
    return split.finish(new)


def holdout(
    frame: sql.DataFrame,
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
) -> sql.DataFrame:
    """Add a `split` column of `"train"`, `"validation"` and `"test"`, as `kfold` adds folds.

    The arguments and the new columns are those of `polars_eval.holdout`, and `stable=True` is
    required.

    Examples
    --------
    >>> pe.spark.holdout(spark.range(1), test=0.3, key="id", stable=True).first()  # doctest: +SKIP
    Row(id=0, split='test')
    """
    from polars_eval._splits.hashing import ASSIGN, DRAW

    options = holdout_options(test, replace, repeats, validation, stable, seed)
    split = _Split(frame, options, {"stratify": stratify, "groups": groups, "key": key})
    place, tested = split.hash(ASSIGN), portion(options.test)
    held_out = place < tested + portion(options.validation)
    new = {"split": F.when(place < tested, "test").when(held_out, "validation").otherwise("train")}
    if options.replace:
        luck = split.hash(DRAW)
        draws = sum(((luck >= cut).cast("long") for cut in POISSON_CUTS), F.lit(0))
        new["draws"] = F.when(held_out, 0).otherwise(draws)
    return split.finish(new)


class _Split:
    """The user's frame, with a copy for each repeat, to which hashes are added on demand."""

    def __init__(
        self, frame: sql.DataFrame, options: KFold | Holdout, specs: Mapping[str, Any]
    ) -> None:
        dialect.require_spark(frame)
        if not options.stable:
            raise refusal(
                "Spark rows have no order to share out evenly; "
                "pass {stable=True} with {key} or {groups}"
            )
        columns = {
            role: [dialect.resolve(frame, role, spec, i) for i, spec in enumerate(as_list(given))]
            for role, given in specs.items()
        }
        if not columns["groups"]:
            counts = (name for name in frame.columns if name.lower() == EVAL_COUNT)
            types = {name: dialect.resolve(frame, "count", name, 0).dtype for name in counts}
            refuse_tally(pl.Schema(types).to_frame())
        _check_ids(frame, columns)
        ids = columns["groups"] or columns["key"]
        every = [word for column in ids for word in words(_not_null(column), column.dtype)]
        self._words = {f"__eval_word_{i}": word for i, word in enumerate(every)}
        self._options, self._own = options, frame.columns
        repeat = F.lit(0)
        if options.repeats > 1:
            repeat = F.explode(F.sequence(F.lit(0), F.lit(options.repeats - 1)))
        self._frame = frame.withColumns(self._words).withColumn(_REPEAT, repeat)

    def hash(self, purpose: int) -> sql.Column:
        """Hash each row's id."""
        from polars_eval._splits.hashing import start

        starts = [start(self._options.seed, i, purpose) for i in range(self._options.repeats)]
        name = f"__eval_hash_{purpose}"
        state = F.get(dialect.doubles(starts), _REPEAT).cast("long")
        self._frame = self._frame.withColumn(name, absorb(state, list(map(F.col, self._words))))
        return F.col(name)

    def finish(self, new: Mapping[str, sql.Column]) -> sql.DataFrame:
        """Append the new columns, in place of any that Spark would take for the same."""
        if self._options.repeats > 1:
            new = {"repeat": F.col(_REPEAT).cast("long"), **new}
        setting = self._frame.sparkSession.conf.get("spark.sql.caseSensitive") or ""
        exact = setting.strip().lower() == "true"
        kept = [
            dialect.by_name(name)
            for name in self._own
            if (name if exact else name.lower()) not in new
        ]
        return self._frame.select(*kept, *(value.alias(name) for name, value in new.items()))


def _check_ids(frame: sql.DataFrame, columns: Mapping[str, list[Column]]) -> None:
    """Let the Polars verb see the types, then a null id if there is one, and the leading keys."""
    every = [column for each in columns.values() for column in each]
    ids: Any = {
        k: [pl.col(c.alias).alias(c.name) for c in each] or None for k, each in columns.items()
    }
    random_splits.kfold(pl.Schema({c.alias: c.dtype for c in every}).to_frame(), stable=True, **ids)
    rows = frame.select(*(column.source.alias(column.alias) for column in every))
    nulls = F.array_contains(F.array(*(F.isnull(name) for name in rows.columns)), True)
    random_splits.kfold(dialect.to_polars(rows.filter(nulls).limit(1)), stable=True, **ids)
    if columns["key"]:
        random_splits.kfold(dialect.to_polars(rows.limit(STABLE_KEYS_CHECKED)), stable=True, **ids)


def _not_null(column: Column) -> sql.Column:
    """The result is lazy, and the table may have gained a null id by the time it is read."""
    return F.coalesce(column.source, F.raise_error(F.lit(str(null_id(column)))))
