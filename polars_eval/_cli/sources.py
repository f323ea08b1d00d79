"""Find the input files and open them as one table."""

import glob
import os
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from polars_eval._cli import delimited, text
from polars_eval._cli.headers import spell_as
from polars_eval._errors import EvalError, listing

_MAGIC = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\xff\xff\xff\xff": "Arrow stream",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}


@dataclass(frozen=True)
class Source:
    """The rows of every input file."""

    frame: pl.LazyFrame
    separators: frozenset[str] = frozenset()
    """Those of the CSV files, whose cells are all still text. Empty for typed formats."""

    def names(self) -> list[str]:
        """List the files' own columns."""
        private = (delimited.FILE, delimited.ROW)
        return [name for name in self.frame.collect_schema() if name not in private]


def find_files(patterns: Sequence[str], scratch: Path) -> list[Path]:
    """Expand folders and globs. A pipe is saved in `scratch`, since files are read twice."""
    files: list[Path] = []
    for pattern in patterns:
        path = Path(pattern)
        if pattern == "-" or path.is_fifo():
            files.append(scratch / f"input-{len(os.listdir(scratch)) + 1}")
            with files[-1].open("wb") as copy:
                if pattern == "-":
                    shutil.copyfileobj(sys.stdin.buffer, copy)
                else:
                    copy.write(path.read_bytes())
            continue
        matches = [pattern] if path.exists() else sorted(glob.glob(pattern, recursive=True))
        if not matches:
            raise EvalError(f"no file matches {pattern!r}; check the path")
        found = dict.fromkeys(file for match in matches for file in _inside(Path(match), pattern))
        if not found:
            raise EvalError(f"{pattern!r} holds no data files; check the path")
        files += found
    for file, times in Counter(file.resolve() for file in files).items():
        if times > 1:
            raise EvalError(f"{file} is given twice, which would double its rows; give it once")
    return files


def _inside(path: Path, pattern: str) -> list[Path]:
    """List the data files, without the `_SUCCESS` and `.crc` files that writers leave."""
    if not path.is_dir():
        return [path] if path == Path(pattern) or path.name != "_SUCCESS" else []
    children = (child for child in sorted(path.iterdir()) if "=" in child.name or _shown(child))
    return [file for child in children for file in _inside(child, pattern)]


def _shown(path: Path) -> bool:
    return not path.name.startswith((".", "_"))


def open_files(
    files: Sequence[Path], wanted: Collection[str], encoding: str | None, separator: str | None
) -> Source:
    """Stack the files, with the `wanted` columns spelled as they were asked for."""
    formats = {_format(file): file for file in files}
    if len(formats) > 1:
        mixed = " and ".join(f"{file} is {name}" for name, file in formats.items())
        raise EvalError(f"{mixed}; give files of one format")
    (kind,) = formats
    if kind == "workbook":
        raise EvalError(f"{files[0]} is a workbook or a zip archive; save the table as CSV")
    if kind in ("Parquet", "Arrow"):
        scan = pl.scan_parquet if kind == "Parquet" else pl.scan_ipc
        partitioned = any("=" in str(file.parent) for file in files)
        frame = scan(list(files), glob=False, hive_partitioning=partitioned)
        return Source(spell_as(frame, wanted))
    parts = {file: _open(file, kind, wanted, encoding, separator) for file in files}
    frames = {file: spell_as(part.frame, wanted) for file, part in parts.items()}
    return Source(_stack(frames), frozenset().union(*(p.separators for p in parts.values())))


def _format(file: Path) -> str:
    with file.open("rb") as stream:
        start = stream.read(8)
    if not start:
        raise EvalError(f"{file} is empty; give a file with a header and rows")
    for magic, name in _MAGIC.items():
        if start.startswith(magic):
            return name
    if file.suffix.lower() in (".parquet", ".arrow", ".feather", ".ipc"):
        raise EvalError(f"{file} is not a whole {file.suffix} file; export it again")
    named = {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in file.suffixes[-2:]}
    return "JSON" if named or start.startswith((b'{"', b"[{", b"[\n")) else "CSV"


def _open(
    file: Path, kind: str, wanted: Collection[str], encoding: str | None, separator: str | None
) -> Source:
    if kind == "Arrow stream":
        return Source(pl.read_ipc_stream(os.fspath(file)).lazy())
    head, source = text.as_utf8(file, encoding)
    if kind == "CSV":
        layout = delimited.find_layout(file, head, wanted, separator)
        return Source(delimited.scan(file, source, layout), frozenset(layout.separator))
    if head.lstrip().startswith("["):
        return Source(pl.read_json(source, infer_schema_length=None).lazy())
    literal = glob.escape(str(source)) if isinstance(source, Path) else source
    return Source(pl.scan_ndjson(literal, infer_schema_length=None))


def _stack(frames: dict[Path, pl.LazyFrame]) -> pl.LazyFrame:
    (first, names), *others = ((file, f.collect_schema().names()) for file, f in frames.items())
    for file, own in others:
        if odd := sorted(set(own) ^ set(names)):
            raise EvalError(
                f"only one of {first} and {file} has {listing(odd)}; "
                "give files with the same columns"
            )
    return pl.concat(
        (frame.select(pl.selectors.by_name(names)) for frame in frames.values()),
        how="vertical_relaxed",
    )
