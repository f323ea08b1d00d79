"""Give a text file to Polars, which reads only UTF-8."""

import codecs
import io
import logging
from dataclasses import dataclass
from pathlib import Path

from polars_eval._cli.terminal import note
from polars_eval._errors import EvalError

_KNOWN = ("utf-8", "cp1252", "utf-16le", "utf-16be", "utf-32le", "utf-32be")
_NOT_SCANNED = (".bz2", ".lz4")
"""The compressions that Polars does not undo."""
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Text:
    """A file's text, and the name that the user knows it by."""

    name: str
    utf8: Path | bytes

    def lines(self) -> io.TextIOWrapper:
        """Open the text for Python, with its line ends as they are."""
        import pyarrow as pa

        source = str(self.utf8) if isinstance(self.utf8, Path) else pa.py_buffer(self.utf8)
        return io.TextIOWrapper(pa.input_stream(source), "utf-8", "surrogateescape", newline="")


def decode(name: str, file: Path, encoding: str | None) -> Text:
    """Recode a file in memory. Plain UTF-8 is scanned where it lies."""
    import pyarrow as pa
    from bs4.dammit import UnicodeDammit

    can_scan = file.suffix.lower() not in _NOT_SCANNED
    with pa.input_stream(str(file)) as stream:  # decompresses by the file's suffix
        data = stream.read(3)
        if can_scan and (encoding or "").lower() in ("utf-8", "utf8") and data != codecs.BOM_UTF8:
            return Text(name, file)
        data += stream.read()
    if encoding:
        try:
            return Text(name, data.decode(encoding).removeprefix("\ufeff").encode())
        except (UnicodeError, LookupError) as error:
            raise EvalError(f"cannot decode {name}: {error}; pass the right --encoding") from error
    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = found.unicode_markup or ""
    if found.original_encoding not in _KNOWN or found.contains_replacement_characters:
        raise EvalError(f"{name} is not text in a known encoding; name it with --encoding")
    if found.original_encoding == "cp1252":
        note(f"{name}: read it as Windows-1252; if it is not, pass --encoding")
    plain = found.original_encoding == "utf-8" and not data.startswith(codecs.BOM_UTF8)
    return Text(name, file if plain and can_scan else text.encode())
