"""The nested parts of a fold's training rows that make a learning curve."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import polars as pl

from polars_eval._options import bad_option, number_in, whole_number
from polars_eval._splits.split_options import portion


def read_train_sizes(train_sizes: Any) -> list[float] | list[int]:
    """Read fractions of the training rows, or numbers of rows if all are integers."""
    if train_sizes is None:
        return []
    is_several = isinstance(train_sizes, Iterable) and not isinstance(train_sizes, str)
    given = list(train_sizes) if is_several else [train_sizes]
    sizes: list[Any]
    if all(isinstance(size, Integral) for size in given) and given != [1]:
        sizes = [whole_number("train_sizes", size, 2) for size in given]
    else:
        sizes = [number_in("train_sizes", size, 0, 1, "(]") for size in given]
    if not 0 < len(sizes) == len(set(sizes)):
        text = "needs one or more different sizes; pass fractions such as [0.1, 0.5, 1.0]"
        raise bad_option("train_sizes", given, text)
    return sorted(sizes)


class GrowingSample:
    """The order in which the rows of a table join a growing training set.

    They come a group at a time, or else in proportion to their classes.
    """

    def __init__(
        self, labels: pl.Series, groups: list[pl.Series], keys: list[pl.Series], seed: int
    ) -> None:
        from polars_eval._splits.hashing import LEARNING_CURVE, hashes, id_words

        words = id_words(groups or keys)
        table = pl.DataFrame({"hash": hashes(words, len(labels), seed, 0, LEARNING_CURVE)})
        self._table = table.with_columns(stratum=pl.lit(0) if groups else labels)

    def first(self, rows: pl.Series, size: float) -> pl.Series:
        """Keep as many of some rows as a size says, in their order."""
        count = size if isinstance(size, int) else max(portion(size, len(rows)), 1)
        if count > len(rows):
            text = f"is more than a fold's {len(rows):,} training rows; pass fewer, or fractions"
            raise bad_option("train_sizes", size, text)
        share = ((pl.col("hash").rank("ordinal") - 1) / pl.len()).over("stratum")
        order = self._table[rows].select(pl.arg_sort_by(share, "hash", maintain_order=True))
        return rows.gather(order.to_series().head(count).sort())
