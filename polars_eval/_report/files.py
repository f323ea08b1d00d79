"""Write a file that appears whole or not at all."""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from polars_eval._errors import EvalError


def check_target(path: Path) -> None:
    """Refuse a path that cannot be written, before any long work."""
    if path.is_dir():
        raise EvalError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise EvalError(f"cannot write {path}: there is no folder {path.parent}; create it first")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a draft beside `path` that takes its place only if the block succeeds."""
    check_target(path)
    # A pipe or a device must not be replaced, nor the file that /dev/stdout is redirected to.
    if (path.exists() and not path.is_file()) or str(path.parent) in ("/dev", "/dev/fd"):
        with path.open("ab") as stream:
            yield stream
        return
    target = path.resolve()
    draft = target.with_name(f".polars-eval-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
