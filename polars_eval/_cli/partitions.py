"""Read folder names such as `region=EU` as columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import unquote

import polars as pl

from polars_eval._cli.folding import fold
from polars_eval._cli.paths import File
from polars_eval._cli.source import Source
from polars_eval._cli.terminal import note
from polars_eval._cli.uses import Reading
from polars_eval._inputs.labels import is_text


def with_partitions(
    files: Sequence[File],
    parts: Sequence[Source],
    wanted: Collection[str],
    reading: Reading,
    *,
    unused_too: bool,
) -> list[Source]:
    """Add each folder's column to the files that have no such column of their own."""
    folders = [[part.partition("=") for part in file.path.parent.parts] for file in files]
    rows = [{key: unquote(value) for key, sign, value in each if key and sign} for each in folders]
    schemas = [part.frame.collect_schema() for part in parts]
    added: list[list[pl.Expr]] = [[] for _ in parts]
    for key in dict.fromkeys(key for row in rows for key in row):
        used = fold(key) in map(fold, wanted)
        if not (used or unused_too):
            continue
        own = [next((s[name] for name in s if fold(name) == fold(key)), None) for s in schemas]
        values = pl.Series(key, [row.get(key) or None for row in rows], pl.String)
        values = values.replace("__HIVE_DEFAULT_PARTITION__", None)
        if key not in reading.as_text and not any(map(is_text, filter(None, own))):
            values = _typed(values)
        lacking = [i for i, dtype in enumerate(own) if dtype is None]
        for i in lacking:
            added[i].append(pl.lit(values[i], values.dtype).alias(key))
        if used and (outside := [files[i].name for i in lacking if key not in rows[i]]):
            note(f"{outside[0]} has no column or folder for {key!r}, which is missing in its rows")
    return [replace(p, frame=p.frame.with_columns(a)) for p, a in zip(parts, added, strict=True)]


def _typed(written: pl.Series) -> pl.Series:
    """Read numbers and dates as such, unless that would merge folders, as it would 007 and 7."""
    as_csv = written.to_frame("value").with_row_index().write_csv().encode()
    values = pl.read_csv(as_csv, try_parse_dates=True, infer_schema_length=None)["value"]
    return values if values.n_unique() == written.n_unique() else written
