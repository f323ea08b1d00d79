"""Match the column names that were asked for to those in a file."""

import unicodedata
from collections.abc import Collection

import polars as pl

from polars_eval._errors import EvalError, listing


def fold(text: str) -> str:
    """Drop the differences that people do not see or mean: case, spacing, Unicode form."""
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def spell_as(frame: pl.LazyFrame, wanted: Collection[str]) -> pl.LazyFrame:
    """Rename columns that differ from a wanted name only in case or spacing."""
    names = frame.collect_schema().names()
    renamed = {}
    for name in wanted:
        near = [known for known in names if fold(known) == fold(name)]
        if name in names or not near:
            continue
        if len(near) > 1:
            raise EvalError(f"column {name!r} could be {listing(near, 'or')}; spell it exactly")
        if near[0] not in wanted:
            renamed[near[0]] = name
    return frame.rename(renamed)
