"""Stable splits of a Spark DataFrame, equal to those of Polars and DuckDB."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import polars as pl

from polars_eval._docstrings import described
from polars_eval._engines.spark import dialect
from polars_eval._engines.spark.dialect import F
from polars_eval._errors import refusal
from polars_eval._inputs.columns import Column, find_in_any_case
from polars_eval._inputs.counts import EVAL_COUNT
from polars_eval._options import as_list
from polars_eval._splits import hashing, random_splits
from polars_eval._splits.split_columns import HOLDS_NULL, refuse_tally
from polars_eval._splits.split_options import STABLE_KEYS_CHECKED, Holdout, KFold, portion

if TYPE_CHECKING:
    from pyspark import sql

IntoColumns: TypeAlias = "str | sql.Column | Sequence[str | sql.Column]"
_REPEAT = "__eval_repeat"
_MASK = 0xFFFFFFFF


@described(like=random_splits.kfold)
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

    The ids are checked at the call; the result is lazy and needs no shuffle.

    Parameters
    ----------
    frame
        A Spark DataFrame.
    k
        The number of folds.
    stable
        Must be True: rows are assigned by hash alone, so sizes are only about even.
    stratify
        Must be None, since a stable split cannot stratify.

    Examples
    --------
    >>> pe.spark.kfold(spark.range(1), key="id", stable=True).first()  # doctest: +SKIP
    Row(id=0, fold=1)
    """
    options = KFold(k, repeats=repeats, validation=validation, stable=stable, seed=seed)
    rows = _HashedRows(frame, options, {"stratify": stratify, "groups": groups, "key": key})
    new = {"fold": F.shiftright(rows.hash(hashing.ASSIGN) * (options.k or 0), 32)}
    if options.validation:
        new["is_validation"] = rows.hash(hashing.VALIDATE) < portion(options.validation)
    return rows.with_new_columns(new)


@described(like=random_splits.holdout)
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

    Parameters
    ----------
    frame
        A Spark DataFrame.
    stable
        Must be True: rows are assigned by hash alone, so sizes are only about even.
    stratify
        Must be None, since a stable split cannot stratify.

    Examples
    --------
    >>> pe.spark.holdout(spark.range(1), test=0.3, key="id", stable=True).first()  # doctest: +SKIP
    Row(id=0, split='test')
    """
    options = Holdout(
        test, replace, repeats=repeats, validation=validation, stable=stable, seed=seed
    )
    rows = _HashedRows(frame, options, {"stratify": stratify, "groups": groups, "key": key})
    place, tested = rows.hash(hashing.ASSIGN), portion(options.test)
    held_out = place < tested + portion(options.validation)
    new = {"split": F.when(place < tested, "test").when(held_out, "validation").otherwise("train")}
    if options.replace:
        luck = rows.hash(hashing.DRAW)
        draws = sum(((luck >= cut).cast("long") for cut in hashing.POISSON_CUTS), F.lit(0))
        new["draws"] = F.when(held_out, 0).otherwise(draws)
    return rows.with_new_columns(new)


class _HashedRows:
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
        if not columns["groups"] and (count := find_in_any_case(frame.columns, EVAL_COUNT)):
            dtype = dialect.resolve(frame, "count", count, 0).dtype
            refuse_tally(pl.DataFrame(schema={count: dtype}))
        _check_ids(frame, columns)
        ids = columns["groups"] or columns["key"]
        every = [word for column in ids for word in _words(column)]
        self._words = {f"__eval_word_{i}": word for i, word in enumerate(every)}
        self._seed, self._repeats, self._own = options.seed, options.repeats, frame.columns
        repeat = F.lit(0)
        if options.repeats > 1:
            repeat = F.explode(F.sequence(F.lit(0), F.lit(options.repeats - 1)))
        self._frame = frame.withColumns(self._words).withColumn(_REPEAT, repeat)

    def hash(self, purpose: int) -> sql.Column:
        """Hash each row's id."""
        starts = [hashing.start(self._seed, i, purpose) for i in range(self._repeats)]
        name = f"__eval_hash_{purpose}"
        state = F.get(dialect.doubles(starts), _REPEAT).cast("long")
        # A chain of columns would be pasted into a later filter, eight times larger for each word.
        mixed = F.aggregate(F.array(*self._words), state, lambda x, word: _mix(x.bitwiseXOR(word)))
        self._frame = self._frame.withColumn(name, mixed)
        return F.col(name)

    def with_new_columns(self, new: Mapping[str, sql.Column]) -> sql.DataFrame:
        """Append the new columns, in place of any that Spark would take for the same."""
        if self._repeats > 1:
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
    ids: Any = {role: [pl.col(c.alias).alias(c.name) for c in columns[role]] for role in columns}

    def check(table: pl.DataFrame) -> None:
        random_splits.kfold(table, stable=True, **ids)

    check(pl.DataFrame(schema={column.alias: column.dtype for column in every}))
    rows = frame.select(*(column.source.alias(column.alias) for column in every))
    has_null = F.array_contains(F.array(*map(F.isnull, rows.columns)), True)
    check(dialect.to_polars(rows.filter(has_null).limit(1)))
    if columns["key"]:
        check(dialect.to_polars(rows.limit(STABLE_KEYS_CHECKED)))


def _mix(x: sql.Column) -> sql.Column:
    """Scramble a word. It names `x` eight times, so keep that formula short."""
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        x = (x.bitwiseXOR(F.shiftright(x, shift)) * multiplier).bitwiseAND(_MASK)
    return x.bitwiseXOR(F.shiftright(x, 15))


def _words(column: Column) -> list[sql.Column]:
    """Give the two words of an integer, a decimal of scale 0 or a text, as docs/hash.md does."""
    # The result is lazy, and the table may have gained a null id by the time it is read.
    value = F.coalesce(column.source, F.raise_error(F.lit(str(refusal(HOLDS_NULL, column=column)))))
    if column.dtype.is_integer():
        wide = value.cast("long")
        return [wide.bitwiseAND(_MASK), F.shiftrightunsigned(wide, 32)]
    data = F.encode(value.cast("string"), "UTF-8")
    as_text = [_digest(data), F.length(data).cast("long")]
    if not column.dtype.is_decimal():
        return as_text
    span = F.lit(2**32).cast("decimal(38, 0)")
    fits = value.between(F.lit(-(2**63)), span * span - 1)
    low = F.pmod(value, span)
    halves = [low.cast("long"), ((value - low) / span).cast("long").bitwiseAND(_MASK)]
    return [F.when(fits, half).otherwise(text) for half, text in zip(halves, as_text, strict=True)]


def _digest(data: sql.Column) -> sql.Column:
    padded = F.concat(data, F.lit(bytes(4)))

    def salted(place: sql.Column) -> sql.Column:
        word = F.conv(F.hex(padded.substr(4 * place - 3, F.lit(4))), 16, 10).cast("long")
        return word.bitwiseXOR(_mix(place.cast("long")))

    places = F.sequence(F.lit(1), F.shiftright(F.length(data), 2) + 1)
    zero = F.lit(0).cast("long")
    total = F.aggregate(F.transform(places, salted), zero, lambda so_far, x: so_far + _mix(x))
    return total.bitwiseAND(_MASK)
