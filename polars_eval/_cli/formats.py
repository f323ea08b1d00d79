"""Open files of any format as one table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from polars_eval._cli import delimited, records, workbooks
from polars_eval._cli.headers import spell_as, with_fields
from polars_eval._cli.partitions import with_partitions
from polars_eval._cli.paths import File
from polars_eval._cli.source import Source, numbered
from polars_eval._cli.text import decode
from polars_eval._cli.uses import Reading, Use
from polars_eval._cli.wording import engine_words
from polars_eval._errors import EvalError, listing
from polars_eval._inputs.counts import EVAL_DIGITS
from polars_eval._inputs.labels import is_text

_MAGIC = {
    rb"PAR1": "Parquet",
    rb"ARROW1": "Arrow",
    rb"\xff\xff\xff\xff": "Arrow stream",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a workbook",
}
_FOREIGN = {
    rb"(?s).{8}DUCK..\0": (
        "a DuckDB database; run the macros of `polars-eval sql` in it, "
        "or export a table with COPY name TO 'name.parquet'"
    ),
    rb"SQLite format 3\0": "an SQLite database; export the table as CSV",
    rb"(?i)(\xef\xbb\xbf)?(\s|%[^\n]*\n)*@relation\s": (
        "an ARFF file; save it as CSV, in Weka or with its weka.core.converters.CSVSaver"
    ),
    rb"\x80[\x02-\x05]|\x93NUMPY": "a pickle or a NumPy array; save the table as Parquet or CSV",
}


def open_files(files: Sequence[File], uses: Mapping[str, Use], reading: Reading) -> Source:
    """Stack the files, with the used columns spelled as they were asked for."""
    formats = {_format(file): file.name for file in files}
    if len(formats) > 1:
        mixed = " and ".join(f"{file} is {name}" for name, file in formats.items())
        raise EvalError(f"{mixed}; give files of one format")
    (kind,) = formats
    parts = []
    for file in files:
        with _blamed_on(file):
            part = _open(file, kind, uses, reading)
            parts.append(replace(part, frame=with_fields(part.frame, uses)))
    parts = with_partitions(files, parts, uses, reading, unused_too=kind in ("Parquet", "Arrow"))
    return _stack(_with_digits([_spelled(part, uses) for part in parts]), uses)


def blame(files: Sequence[File], uses: Mapping[str, Use], reading: Reading) -> None:
    """Raise for a file that is faulty further in than opening looks. CSV is opened whole."""
    for file in files:
        if (kind := _format(file)) in ("CSV", "a workbook"):
            continue
        with _blamed_on(file):
            try:
                _open(file, kind, uses, Reading(encoding=reading.encoding)).frame.select(
                    pl.all().hash().max()
                ).collect()
            except pl.exceptions.PolarsError:
                if kind == "JSON":
                    records.blame(decode(file.name, file.path, reading.encoding))
                raise


@contextmanager
def _blamed_on(file: File) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = engine_words(error)
        raise EvalError(f"cannot read {file.name}: {cause}; export it again") from error


def _format(file: File) -> str:
    with file.path.open("rb") as stream:
        start = stream.read(1 << 16)
    if not start:
        raise EvalError(f"{file.name} is empty; give a file with a header and rows")
    for magic, name in _MAGIC.items():
        if re.match(magic, start):
            return name
    for magic, advice in _FOREIGN.items():
        if re.match(magic, start):
            raise EvalError(f"{file.name} is {advice}")
    if (suffix := file.path.suffix.lower()) in (".parquet", ".arrow", ".feather", ".ipc"):
        raise EvalError(f"{file.name} is not a whole {suffix} file; export it again")
    named = {".json", ".jsonl", ".ndjson"} & {each.lower() for each in file.path.suffixes[-2:]}
    return "JSON" if named or start.startswith((b'{"', b"[{", b"[\n", b"{\n", b"{\r")) else "CSV"


def _open(file: File, kind: str, uses: Mapping[str, Use], reading: Reading) -> Source:
    if kind == "CSV":
        return delimited.scan(decode(file.name, file.path, reading.encoding), uses, reading)
    if kind == "a workbook":
        as_written = replace(reading, separator=",", quotes="csv")
        return delimited.scan(workbooks.as_csv(file, reading.sheet), uses, as_written)
    if reading.columns:
        raise EvalError(f"{file.name} names its own columns; leave out {reading.columns_flag}")
    if kind == "JSON":
        frame = records.scan(decode(file.name, file.path, reading.encoding), uses, reading.as_text)
    elif kind == "Arrow stream":
        frame = pl.read_ipc_stream(str(file.path)).lazy()
    else:
        scan = pl.scan_parquet if kind == "Parquet" else pl.scan_ipc
        frame = scan(file.path, glob=False, hive_partitioning=False)
    return Source(numbered(frame, file.name), (file.name,))


def _spelled(part: Source, uses: Mapping[str, Use]) -> Source:
    names = spell_as(part.files[0], part.schema, uses)
    cells = frozenset(names.get(name, name) for name in part.cells)
    return replace(part, frame=part.frame.rename(names), cells=cells)


def _with_digits(parts: list[Source]) -> list[Source]:
    """A tally that does not say how it was rounded stacks with those that do."""
    if not any(EVAL_DIGITS in part.schema for part in parts):
        return parts
    unknown = pl.lit(None).alias(EVAL_DIGITS)
    return [
        part
        if EVAL_DIGITS in part.schema
        else replace(part, frame=part.frame.with_columns(unknown))
        for part in parts
    ]


def _stack(parts: Sequence[Source], uses: Mapping[str, Use]) -> Source:
    schemas = {part.files[0]: part.frame.collect_schema() for part in parts}
    (first, schema), *others = schemas.items()
    for file, own in others:
        if odd := sorted(set(own) ^ set(schema)):
            raise EvalError(
                f"only one of {first} and {file} has {listing(odd)}; "
                "give files with the same columns, or join a file of labels with --truth"
            )
    for name in filter(schema.__contains__, uses):
        holders = {is_text(s[name]): file for file, s in schemas.items() if s[name] != pl.Null}
        if len(holders) > 1:
            raise EvalError(
                f"column {name!r} is text in {holders[True]} but not in {holders[False]}; "
                "write it with one type"
            )
    frames = (part.frame.select(pl.selectors.by_name(schema.names())) for part in parts)
    return Source(
        pl.concat(frames, how="vertical_relaxed"),
        tuple(part.files[0] for part in parts),
        frozenset().union(*(part.cells for part in parts)),
        frozenset().union(*(part.separators for part in parts)),
        unclear={name: error for part in parts for name, error in part.unclear.items()},
    )
