"""The hash behind every split. It is frozen: docs/hash.md defines it, and tests pin its values."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_eval._splits.blocks import blocks

Words: TypeAlias = NDArray[np.uint32]

ASSIGN, VALIDATE, DRAW, LEARNING_CURVE = 0, 1, 2, 3
"""What a hash is for. Each purpose has a start of its own, so they are unrelated."""
POISSON_CUTS = (
    *(1580030169, 3160060337, 3950075422, 4213413783, 4279248374, 4292415292),
    *(4294609778, 4294923276, 4294962463, 4294966817, 4294967253, 4294967292),
)
"""The Poisson(1) distribution function times 2**32. A hash draws once for each cut it reaches."""

_GOLDEN = 0x9E3779B9
_MASK = 0xFFFFFFFF
_LEADING_BYTES = np.array([0, 0xFF000000, 0xFFFF0000, 0xFFFFFF00], np.uint32)


def mix(x: Any) -> Any:
    """Scramble a 32-bit word, or an array of them. No two words give the same result."""
    for shift, multiplier in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
        x = x ^ (x >> shift)
        x *= multiplier
        if isinstance(x, int):  # An array wraps by itself.
            x &= _MASK
    return x ^ (x >> 15)


def absorb(state: Any, words: Sequence[Any]) -> Any:
    """Mix words into a state, one after another."""
    for word in words:
        state = mix(state ^ word)
    return state


@functools.lru_cache
def start(seed: int, repeat: int, purpose: int) -> int:
    """Return the state that the words of an id are mixed into."""
    return int(absorb(_GOLDEN, [seed & _MASK, seed >> 32, repeat, purpose]))


def hashes(words: Sequence[Words], count: int, seed: int, repeat: int, purpose: int) -> Words:
    """Hash `count` ids, given as `id_words`. With no words, a position is the id."""
    state = start(seed, repeat, purpose)
    result = np.empty(count, np.uint32)
    for block in blocks(count):
        own = [word[block] for word in words]
        result[block] = absorb(
            state, own or [np.arange(block.start, block.stop, dtype=np.uint32), 0]
        )
    return result


def id_words(ids: Sequence[pl.Series]) -> list[Words]:
    """Turn each integer or String column into two words a row."""
    return [word for column in ids for word in _column_words(column)]


def _column_words(column: pl.Series) -> tuple[Words, Words]:
    if column.dtype == pl.String:
        return _text_words(column)
    if column.dtype in (pl.Int128, pl.UInt128):
        return _wide_words(column)
    halves = np.ascontiguousarray(column.to_numpy(), "<i8").view("<u4")
    return halves[::2], halves[1::2]


def _wide_words(column: pl.Series) -> tuple[Words, Words]:
    """Read an integer that fits 64 bits as that, and any other as its decimal text."""
    narrow = column.cast(pl.Int64, strict=False).fill_null(
        column.cast(pl.UInt64, strict=False).cast(pl.Int64, wrap_numerical=True)
    )
    low, high = map(np.array, _column_words(narrow.fill_null(0)))
    beyond = narrow.is_null().arg_true().to_numpy()
    low[beyond], high[beyond] = _text_words(column.gather(beyond).cast(pl.String))
    return low, high


def _text_words(column: pl.Series) -> tuple[Words, Words]:
    lengths = column.str.len_bytes().to_numpy()
    digests = np.empty(len(column), np.uint32)
    for block in blocks(len(column), 1 << 13):
        text = column[block].str.join("").cast(pl.Binary).item()
        digests[block] = _digests(text, lengths[block].astype(np.int64))
    return digests, lengths.astype(np.uint32, copy=False)


def _digests(text: bytes, lengths: NDArray[np.int64]) -> Words:
    """Sum `mix(word ^ mix(place))` over the big-endian words of each of the joined texts."""
    counts = lengths // 4 + 1
    ends = counts.cumsum()
    firsts = ends - counts
    place = np.arange(ends[-1]) - np.repeat(firsts, counts)
    word_at = np.ndarray(len(text) + 1, ">u4", text + bytes(4), strides=(1,))
    text_starts = lengths.cumsum() - lengths
    words = word_at[np.repeat(text_starts, counts) + 4 * place].astype(np.uint32)
    words[ends - 1] &= _LEADING_BYTES[lengths % 4]
    salts = mix(np.arange(1, counts.max() + 1, dtype=np.uint32))
    digests: Words = np.add.reduceat(mix(words ^ salts[place]), firsts, dtype=np.uint32)
    return digests
