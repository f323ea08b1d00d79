"""Find the input files."""

import glob
import os
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from polars_eval._errors import EvalError


class File(NamedTuple):
    """Where a file is, and what a message calls it."""

    path: Path
    name: str


def find_files(patterns: Sequence[str], scratch: Path) -> list[File]:
    """Expand folders and globs. A pipe is saved in `scratch`, since files are read twice."""
    files: list[File] = []
    for pattern in patterns:
        path = Path(pattern)
        if pattern == "-" or path.is_fifo():
            saved = scratch / f"input-{len(os.listdir(scratch)) + 1}"
            with saved.open("wb") as copy:
                if pattern == "-":
                    shutil.copyfileobj(sys.stdin.buffer, copy)
                else:
                    copy.write(path.read_bytes())
            files.append(File(saved, "standard input" if pattern == "-" else pattern))
            continue
        matches = [pattern] if path.exists() else sorted(glob.glob(pattern, recursive=True))
        if not matches:
            raise EvalError(f"no file matches {pattern!r}; check the path")
        found = dict.fromkeys(file for match in matches for file in _inside(Path(match), pattern))
        if not found:
            raise EvalError(f"{pattern!r} holds no data files; check the path")
        files += (File(file, str(file)) for file in found)
    return files


def refuse_repeats(files: Sequence[File]) -> None:
    for path, times in Counter(file.path.resolve() for file in files).items():
        if times > 1:
            raise EvalError(f"{path} is given twice, which would read its rows twice; give it once")


def _inside(path: Path, pattern: str) -> list[Path]:
    """List the data files, without the `_SUCCESS` and `.crc` files that writers leave."""
    if not path.is_dir():
        return [path] if path == Path(pattern) or path.name != "_SUCCESS" else []
    children = (child for child in sorted(path.iterdir()) if "=" in child.name or _shown(child))
    return [file for child in children for file in _inside(child, pattern)]


def _shown(path: Path) -> bool:
    return not path.name.startswith((".", "_"))
