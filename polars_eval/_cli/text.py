"""Give a text file to Polars, which reads only UTF-8."""

from pathlib import Path

from polars_eval._errors import EvalError

_HEAD_BYTES = 1 << 22
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
"""The first that decodes wins. By how likely the text looks, short UTF-8 can lose to cp1252."""


def as_utf8(file: Path, encoding: str | None) -> tuple[str, Path | bytes]:
    """Give the start of the text, and the file itself or, if it is not UTF-8, its recoded bytes."""
    import pyarrow as pa
    from charset_normalizer import from_bytes

    with pa.input_stream(str(file)) as stream:  # decompresses by the file's suffix
        head = stream.read(_HEAD_BYTES)
        if encoding is None:
            # Ending on a whole line keeps the last character whole.
            sample = head[: head.rfind(b"\n")] if len(head) == _HEAD_BYTES else head
            fits = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10)
            found = min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default=None)
            if found is None:
                raise EvalError(f"{file} is not text in a known encoding; name it with --encoding")
            if found.encoding == "utf_8" and not found.bom:
                return str(found), file
            encoding = found.encoding
        try:
            text = (head + stream.read()).decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise EvalError(f"cannot decode {file}: {error}; pass the right --encoding") from error
    return text[:_HEAD_BYTES], text.encode()
