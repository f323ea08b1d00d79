"""The hash of docs/hash.md in Spark's built-in functions, on 64-bit integers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from polars_eval._engines.spark.dialect import F

if TYPE_CHECKING:
    from pyspark import sql

_MASK = 0xFFFFFFFF


def _mix(x: sql.Column) -> sql.Column:
    """Scramble a word. It names `x` eight times, so keep that formula short."""
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        x = (x.bitwiseXOR(F.shiftright(x, shift)) * multiplier).bitwiseAND(_MASK)
    return x.bitwiseXOR(F.shiftright(x, 15))


def absorb(state: sql.Column, words: Sequence[sql.Column]) -> sql.Column:
    """Mix words into a state, one after another."""
    # A chain of columns would be pasted into a later filter, eight times larger for each word.
    return F.aggregate(F.array(*words), state, lambda so_far, word: _mix(so_far.bitwiseXOR(word)))


def words(value: sql.Column, dtype: pl.DataType) -> list[sql.Column]:
    """Give the two words of an integer, a decimal of scale 0 or a text."""
    if dtype.is_integer():
        wide = value.cast("long")
        return [wide.bitwiseAND(_MASK), F.shiftrightunsigned(wide, 32)]
    data = F.encode(value.cast("string"), "UTF-8")
    as_text = [_digest(data), F.length(data).cast("long")]
    if not dtype.is_decimal():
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
